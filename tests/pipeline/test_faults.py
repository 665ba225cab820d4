"""Models that cannot load, memory that runs out, and input past the limits."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest
import spacy
import torch

from spacy_genexpan.data.typed import read_typed
from spacy_genexpan.decoding import vocabulary
from spacy_genexpan.decoding.causal import CausalTree
from spacy_genexpan.decoding.t5 import T5Tree


def test_a_missing_model_and_the_wrong_kind_are_explained(make, t5, lm, tmp_path):
    with pytest.raises(OSError, match="Could not load the model"):
        make(typer={"model": {"name": str(tmp_path / "absent")}})("Paris")
    with pytest.raises(ValueError, match="needs a causal LM"):
        make(expander={"model": {"name": t5}})("Paris, Rome")
    with pytest.raises(ValueError, match="needs a T5"):
        make(typer={"model": {"name": lm}})("Paris")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_pickle(make, lm, tmp_path):
    folder = shutil.copytree(lm, tmp_path / "lm", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({"weight": Trap(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises((ValueError, OSError), match=str(folder)):
        make(expander={"model": {"name": str(folder)}})("Paris, Rome")
    assert not (tmp_path / "ran").exists()


def test_loading_runs_no_code_from_the_models_folder(make, lm, tmp_path):
    folder = shutil.copytree(lm, tmp_path / "lm")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="custom code"):
        make(expander={"model": {"name": str(folder)}})("Paris, Rome")
    assert not (tmp_path / "ran").exists()


def test_an_unreachable_hub_is_explained(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": "http://{}:{}".format(*closed.getsockname()), "NO_PROXY": "*"}
        done = subprocess.run(
            [sys.executable, "-m", "spacy_genexpan", "expand", "oak", "elm"],
            env=os.environ | hub | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=200,
        )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "SmolLM2-360M" in done.stderr and "must be reachable the first time" in done.stderr


@pytest.mark.parametrize("step", ["_forward", "_head"])
def test_running_out_of_memory_splits_the_work(make, monkeypatch, step):
    def results():
        nlp = make(typer={"precision": "float32"}, expander={"precision": "float32"})
        doc = nlp("Paris, Rome and Oslo saw Acme. " * 4)
        return [doc._.entity_sets["CITY"]["entities"], *(e._.casent_types for e in doc.ents)]

    def short_of_memory(work):
        def limited(tree, nodes):
            result = work(tree, nodes)  # a real failure may come after some layers have run
            if len(nodes) > 12:
                failures.add(type(tree))
                raise torch.OutOfMemoryError
            return result

        return limited

    expected, failures = results(), set()
    for kind in (CausalTree, T5Tree):
        monkeypatch.setattr(kind, step, short_of_memory(getattr(kind, step)))
    assert results() == [pytest.approx(found, abs=1e-3) for found in expected]
    assert failures == {CausalTree, T5Tree}


def test_an_interrupted_trie_build_leaves_the_last_good_one(make, tmp_path, monkeypatch):
    def interrupted(arrays, path, metadata):
        Path(path).write_bytes(b"half")
        raise KeyboardInterrupt

    pipe, path = make(expander={}).get_pipe("set_expander"), tmp_path / "names.trie"
    pipe.set_vocabulary(["Paris"])
    pipe.expander.vocabulary.save(path)
    pipe.set_vocabulary(["Rome"])
    monkeypatch.setattr(vocabulary, "save_file", interrupted)
    with pytest.raises(KeyboardInterrupt):
        pipe.expander.vocabulary.save(path)
    assert list(vocabulary.Vocabulary.load(path)) == [("Paris", None)]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("reader", ["set_vocabulary", "import_sets", "read_typed"])
@pytest.mark.parametrize("start", [b"Paris", b'{"name": "'])
def test_a_huge_record_is_refused_at_once_in_little_memory(make, tmp_path, reader, start):
    pipe, path, nlp = make(expander={}).get_pipe("set_expander"), tmp_path / "x", spacy.blank("en")
    pipe.set_vocabulary(["Paris"])
    path.write_bytes(start + b"x" * 11_000_000)
    os.truncate(path, 2**33)  # sparse, so it takes no room
    read = getattr(pipe, reader, lambda path: list(read_typed(path, nlp)))
    tracemalloc.start()
    began = time.process_time()
    try:
        with pytest.raises(ValueError, match="has over (10,000,000 characters|500,000,000 bytes)"):
            read(path)
        assert time.process_time() - began < 1 and tracemalloc.get_traced_memory()[1] < 2**27
    finally:
        tracemalloc.stop()
