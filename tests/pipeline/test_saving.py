import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
import tiny
import torch
from safetensors.torch import load_file, save_file
from spacy.tokens import Doc, DocBin

from spacy_genexpan.decoding.vocabulary import Vocabulary
from spacy_genexpan.decoding.weights import Weights

TEXTS = ["Paris, Rome and Lima.", "", "Acme saw Ke$ha."] * 2
NAMES = {"Paris": "Q1", "Rome": "Q2", "Lima": "Q3", "Ke$ha": "Q4"}
EXTENSIONS = ["casent_types", "casent_type", "casent_ids", "entity_sets"]


def dump(docs):
    rows = [doc.to_json(underscore=EXTENSIONS if doc.ents else EXTENSIONS[-1:]) for doc in docs]
    return json.loads(json.dumps(rows))


@pytest.fixture
def nlp(make):
    nlp = make(typer={}, expander={"seeds": {"THING": ["Ke$ha", "Paris"]}})
    nlp.get_pipe("set_expander").set_vocabulary(NAMES)
    nlp.get_pipe("casent_typer").set_ontology({"city": "Q515"})
    return nlp


@pytest.fixture
def saved(nlp, tmp_path):
    nlp.to_disk(tmp_path / "nlp")
    return tmp_path / "nlp"


def run(script, *arguments, **environment):
    command = [sys.executable, script, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, timeout=200
    )
    assert done.returncode == 0
    return json.loads(done.stdout)


def test_saved_weights_are_as_readable_as_other_files(saved):
    assert len({path.stat().st_mode for path in saved.rglob("*") if path.is_file()}) == 1


def test_disk_bytes_and_pickle_keep_everything(nlp, saved, make):
    expected, loaded = dump(nlp.pipe(TEXTS)), spacy.load(saved)
    loaded.to_disk(saved)  # over the files that it was loaded from
    again = spacy.load(saved)
    shutil.rmtree(saved)
    absent = {"model": {"name": "/no/such/model"}}
    from_bytes = make(typer=absent, expander=absent)
    from_bytes.from_bytes(nlp.to_bytes(), exclude=["entity_ruler"])
    for other in (loaded, again, from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert dump(other.pipe(TEXTS)) == expected
        assert other.get_pipe("set_expander").sets["THING"].seeds == ["Ke$ha", "Paris"]
        assert other.get_pipe("set_expander").expand(["Lima"]).ids == NAMES


def test_saving_after_fast_inference_keeps_every_bit_of_the_weights(nlp, t5, lm, tmp_path):
    nlp(TEXTS[0])
    nlp.to_disk(tmp_path)
    for name, source in (("casent_typer", t5), ("set_expander", lm)):
        found, original = (Weights(path).model() for path in (tmp_path / name / "base", source))
        torch.testing.assert_close(found.state_dict(), original.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_new_offline_process_and_its_workers_give_the_same(nlp, saved, tmp_path, method):
    script = tmp_path / "script.py"
    script.write_text(f"""
import json, multiprocessing, sys, spacy, torch
if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    torch.set_num_threads(2)
    nlp = spacy.load(sys.argv[1])
    runs = [list(nlp.pipe({TEXTS!r}, n_process=n, batch_size=2)) for n in (1, 2)]
    names = {EXTENSIONS!r}
    print(json.dumps([[d.to_json(names if d.ents else names[-1:]) for d in run] for run in runs]))
""")
    alone, workers = run(script, saved, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "empty"))
    assert alone == workers == dump(nlp.pipe(TEXTS))


def test_results_survive_docbin_json_and_pickle(nlp):
    docs = list(nlp.pipe(TEXTS))
    packed = DocBin(docs=docs, store_user_data=True).to_bytes()
    assert dump(DocBin(store_user_data=True).from_bytes(packed).get_docs(nlp.vocab)) == dump(docs)
    assert dump(pickle.loads(pickle.dumps(docs))) == dump(docs)
    assert dump(Doc(nlp.vocab).from_json(row) for row in dump(docs)) == dump(docs)


def test_threads_share_one_pipeline(nlp):
    with ThreadPoolExecutor(4) as pool:
        found = dump(pool.map(nlp, TEXTS * 3))
    assert found == dump(map(nlp, TEXTS * 3))


def test_an_absent_device_falls_back_and_says_so(nlp, saved):
    absent = {f"components.{name}.device": "cuda:7" for name in nlp.pipe_names[1:]}
    with pytest.warns(UserWarning, match="'cuda:7' is absent"):
        assert spacy.load(saved, config=absent)(TEXTS[0]).ents[0]._.casent_types


def test_own_types_outrank_a_config_that_mangles_them(make, tmp_path):
    nlp = make(typer={"types": ["US$ price", "city"]})
    for _ in range(2):
        nlp.to_disk(tmp_path)
        nlp = spacy.load(tmp_path)
    assert nlp.get_pipe("casent_typer").labels == ("US$ price", "city")
    with pytest.raises(ValueError, match="Use add_set"):
        make(expander={"seeds": {"a:b": ["x"]}})


@pytest.mark.parametrize("name", ["casent_typer", "set_expander"])
def test_a_failed_save_leaves_the_last_good_one(nlp, saved, monkeypatch, name):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(Weights, "save", fail)
    with pytest.raises(OSError, match="disk full"):
        nlp.get_pipe(name).to_disk(saved / name)
    assert dump(spacy.load(saved).pipe(TEXTS)) == dump(nlp.pipe(TEXTS))


def test_saving_into_a_folder_keeps_its_other_files(nlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    for _ in range(2):
        nlp.get_pipe("set_expander").to_disk(".")
    assert Path("notes.txt").read_text() == "mine" and Path("expander.json").exists()
    assert not list(Path().glob(".*"))


def test_every_truncated_file_is_named_in_the_error(saved):
    paths = [p for p in saved.glob("*_*/**/*") if p.is_file() and "entity_ruler" not in p.parts]
    paths = [path for path in paths if path.name != "generation_config.json"]  # never read
    assert len(paths) >= 12
    for path in paths:
        whole = path.read_bytes()
        path.unlink()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises((ValueError, OSError), match=str(path.parent)):
            spacy.load(saved)
        path.write_bytes(whole)


@pytest.mark.parametrize("file", ["casent_typer/typer.json", "set_expander/expander.json"])
def test_a_newer_format_asks_for_an_upgrade(saved, file):
    record = json.loads((saved / file).read_text())
    (saved / file).write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(ValueError, match="format version 99.*Upgrade"):
        spacy.load(saved)


def test_a_built_trie_loads_only_with_its_own_tokenizer(nlp, make, tmp_path):
    nlp.get_pipe("set_expander").expander.vocabulary.save(tmp_path / "names.trie")
    assert dict(Vocabulary.load(tmp_path / "names.trie")) == NAMES
    other = tiny.save("gpt2", tmp_path / "other", tiny.bpe_tokenizer(300))
    pipe = make(expander={"model": {"name": other}}).get_pipe("set_expander")
    with pytest.raises(ValueError, match="another tokenizer"):
        pipe.set_vocabulary(tmp_path / "names.trie")


def test_the_authors_layout_gives_the_papers_probabilities(make, tmp_path):
    tokenizer, types = tiny.unigram_tokenizer(), ["city", "place", "New York", "company"]
    tokenizer.add_tokens(["<M>", "</M>"])
    model, _ = tiny.build("t5", tokenizer)
    model.config.update(
        dict(type_vocab=types, decode_prefix="In this sentence, {} is", entity_max_length=128)
        | dict(pred_num_beams=24, pred_num_decode=12)
    )
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    extra = dict(prior=-torch.rand(4), weights=torch.rand(4, 2), bias=torch.rand(4))
    extra["threshold"] = torch.tensor([0.0, 1.0, 0.0, 0.0])
    state = load_file(tmp_path / "model.safetensors") | {
        f"calibration.{k}": v for k, v in extra.items()
    }
    save_file(
        {k: v.clone() for k, v in state.items()}, tmp_path / "model.safetensors", {"format": "pt"}
    )

    def ids(text):
        return torch.tensor([tokenizer(text, add_special_tokens=False).input_ids])

    prompt = ids("It is <M> Paris </M> here</s> In this sentence, Paris is</s>")
    scores = torch.tensor([-model(prompt, labels=ids(f"{name}</s>")).loss.item() for name in types])
    logits = (
        extra["weights"][:, 0] * scores + extra["weights"][:, 1] * extra["prior"] + extra["bias"]
    )
    expected = dict(zip(types, logits.sigmoid().tolist(), strict=True))
    del expected["place"]
    nlp = make(typer={"model": {"name": str(tmp_path)}, "precision": "float32"})
    for other in (nlp, pickle.loads(pickle.dumps(nlp))):
        assert other("It is Paris here").ents[0]._.casent_types == pytest.approx(expected, rel=1e-3)
