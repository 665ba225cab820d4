import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy
import pytest
import spacy
from filelock import FileLock
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Corpus

from spacy_genexpan.corpus import progress, worker
from spacy_genexpan.corpus.annotate import annotate_corpus
from spacy_genexpan.corpus.docs import read_corpus
from spacy_genexpan.data.docbin import read_docbin, write_docbin


@Language.component("corpus_test_marker")
def marker(doc):
    if "poison" in doc.text:
        raise RuntimeError("cannot digest")
    if "disk" in doc.text:
        raise OSError("no model")
    Doc.set_extension("corpus_test_sets", default=None, force=True)
    Span.set_extension("corpus_test_types", default=None, force=True)
    doc._.corpus_test_sets = object() if "opaque" in doc.text else {"n": len(doc.ents)}
    for entity in doc.ents:
        entity._.corpus_test_types = {"poet": numpy.float32(0.5)}
    doc.spans["group"] = [Span(doc, e.start, e.end, "SET", kb_id="Q7259") for e in doc.ents]
    return doc


def ruler_pipeline():
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Ada", "id": "ada"}])
    return nlp


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    nlp, path = ruler_pipeline(), tmp_path_factory.mktemp("pipeline")
    nlp.add_pipe("corpus_test_marker")
    nlp.to_disk(path)
    return path


@pytest.fixture
def source(tmp_path):
    lines = [json.dumps({"id": i, "text": f"Ada wrote {i}"}) if i != 3 else "{" for i in range(6)]
    return save(tmp_path / "in.jsonl", "\n".join(lines))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def ids(path):
    if path.suffix == ".jsonl":
        return [row["id"] for row in rows(path)]
    vocab = spacy.Vocab()
    return [d.user_data["id"] for file in sorted(path.iterdir()) for d in read_docbin(file, vocab)]


def test_jsonl_holds_ids_metadata_and_annotations(pipeline, tmp_path):
    row = {"id": "a", "text": "Zoë met Ada", "year": 1843, "meta": {"source": "diary"}}
    annotate_corpus(pipeline, save(tmp_path / "in", json.dumps(row)), tmp_path / "out.jsonl")
    ada = {"start": 8, "end": 11, "text": "Ada", "_": {"corpus_test_types": {"poet": 0.5}}}
    assert rows(tmp_path / "out.jsonl") == [
        {
            "id": "a",
            "text": "Zoë met Ada",
            "meta": {"source": "diary", "year": 1843},
            "ents": [{**ada, "label": "PER", "kb_id": "", "id": "ada"}],
            "spans": {"group": [{**ada, "label": "SET", "kb_id": "Q7259", "id": ""}]},
            "cats": {},
            "_": {"corpus_test_sets": {"n": 1}},
        }
    ]


def test_spacy_train_reads_the_shards(pipeline, source, tmp_path):
    output = tmp_path / "out.spacy"
    assert annotate_corpus(pipeline, source, output, batch_size=2)[:2] == (5, 1)
    assert len(list(output.iterdir())) == 3
    docs = [example.reference for example in Corpus(output)(spacy.blank("xx"))]
    assert [doc.user_data["id"] for doc in docs] == [0, 1, 2, 4, 5]
    assert all(doc.ents[0]._.corpus_test_types == {"poet": 0.5} for doc in docs)


def test_a_folder_of_every_kind(tmp_path):
    nlp = ruler_pipeline()
    save(tmp_path / "a.txt", "\ufeffAda one \r\n\r\ntwo\r\n")
    save(tmp_path / "b/c.jsonl", '{"text": "", "meta": {"x": 1}, "x": 2}')
    write_docbin(tmp_path / "d.spacy", [nlp.make_doc("Ada four")])
    for name in ("e.pdf", "f.spacy", ".hidden/g.txt"):
        save(tmp_path / name, "junk")
    with pytest.warns(UserWarning, match="Skipped .*(e.pdf|f.spacy)") as caught:
        docs = list(read_corpus(tmp_path, nlp))
    assert len(caught) == 2
    assert [(doc.user_data["id"], doc.text, len(doc.ents)) for doc in docs] == [
        ("a.txt:1", "Ada one", 1),
        ("a.txt:3", "two", 0),
        ("b/c.jsonl:1", "", 0),
        ("d.spacy:1", "Ada four", 1),
    ]
    assert docs[2].user_data["meta"] == {"meta": {"x": 1}, "x": 2}
    (whole,) = read_corpus(tmp_path / "a.txt", nlp, whole_files=True)
    assert (whole.user_data["id"], whole.text) == ("a.txt", "Ada one \n\ntwo\n")


@pytest.mark.parametrize("name", ["out.jsonl", "out.spacy"])
def test_bad_records_are_reported_and_the_rest_go_on(pipeline, tmp_path, name):
    bad = {
        b'{"text": "poison"}': "cannot digest",
        b'{"text": "caf\xe9"}': "not UTF-8",
        b'{"text": 5}': "must be of type str",
        b'{"body": "x"}': '"text" is missing',
        b'{"text": "x", "note": "\\ud83d"}': "cannot be saved",
        b'{"text": "%b"}' % (b"x" * 1_000_001): "the limit is 1,000,000",
        b'{"text": "%b"}' % (b"x" * 10_000_001): "over 10,000,000",
    }
    source = save(
        tmp_path / "in.jsonl", b"\n".join([b'{"text": "a"}', *bad, b'{"text": "opaque"}'])
    )
    with pytest.warns(UserWarning, match="corpus_test_sets is not JSON"):
        summary = annotate_corpus(pipeline, source, tmp_path / name)
    assert ids(tmp_path / name) == ["in.jsonl:1", "in.jsonl:9"]
    report = summary.report.read_text(encoding="utf-8").splitlines()
    for number, (line, reason) in enumerate(zip(report, bad.values(), strict=True), 2):
        assert f"in.jsonl, line {number}: " in line and reason in line


def test_a_failing_pipeline_stops_the_run_and_does_not_bind_the_next(pipeline, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.jsonl"
    for text, message in [
        ("poison\n" * 5, "pipeline itself"),
        ("fine\ndisk", "no model"),
        ("poison", "no record"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            annotate_corpus(pipeline, save(source, text), output)
        assert not output.exists()
    assert annotate_corpus(pipeline, save(source, "fine"), output)[:2] == (1, 0)


class Killed(BaseException):
    pass


def kill_at(patch, step):
    """Stop at the given write to disk: halfway through an append, or either side of a save."""
    steps, append, save_state = count(), progress._append, progress.Progress._save

    def tick():
        if next(steps) == step:
            raise Killed

    def torn_append(path, data):
        append(path, data[:5])
        tick()
        return 5 + append(path, data[5:])

    def interrupted_save(self):
        tick()
        save_state(self)
        tick()

    patch.setattr(progress, "_append", torn_append)
    patch.setattr(progress.Progress, "_save", interrupted_save)


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy"])
def test_resumes_after_a_stop_at_every_write(source, tmp_path, monkeypatch, suffix):
    nlp = ruler_pipeline()
    monkeypatch.setattr(spacy, "load", lambda name: nlp)
    for step in range(14):
        output = tmp_path / f"out{step}{suffix}"
        with monkeypatch.context() as patch, pytest.raises(Killed):
            kill_at(patch, step)
            annotate_corpus("ruler", source, output, batch_size=2)
        assert not output.exists()
        summary = annotate_corpus("ruler", source, output, batch_size=3)
        assert ids(output) == [0, 1, 2, 4, 5]
        assert summary[:2] == (5, 1) and summary.report.read_text().count("Skipped") == 1


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_resumes_after_sigkill_without_redoing_work(source, tmp_path, monkeypatch):
    code = """
import os, signal, spacy
from spacy_genexpan.corpus.progress import Progress
add = Progress.add
def add_or_die(self, chunk):
    if chunk.start == 4:
        os.kill(os.getpid(), signal.SIGKILL)
    add(self, chunk)
Progress.add = add_or_die
"""
    output = tmp_path / "out.jsonl"
    killer = save(tmp_path / "killer.py", code)
    result = run_python(COMMAND, "blank:xx", source, output, "--batch-size", 2, "--code", killer)
    assert result.returncode == -signal.SIGKILL and "in.jsonl, line 4" in result.stderr
    sizes, process = [], worker.process
    monkeypatch.setattr(worker, "process", lambda r, nlp: sizes.append(len(r)) or process(r, nlp))
    annotate_corpus("blank:xx", source, output)
    assert (ids(output), sizes) == ([0, 1, 2, 4, 5], [2])


def test_refuses_to_resume_after_a_change(pipeline, source, tmp_path, monkeypatch):
    output, original = tmp_path / "out.jsonl", source.read_text()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, 5)
        annotate_corpus(pipeline, source, output, batch_size=2)
    with pytest.raises(ValueError, match="The pipeline changed"):
        annotate_corpus("blank:xx", source, output)
    with pytest.raises(ValueError, match="The input changed"):
        annotate_corpus(pipeline, save(source, original.replace("Ada", "Bob")), output)
    save(source, original)
    with FileLock(tmp_path / "out.jsonl.run/.lock"), pytest.raises(ValueError, match="Another run"):
        annotate_corpus(pipeline, source, output)
    save(tmp_path / "out.jsonl.run/partial", "{")
    with pytest.raises(ValueError, match="lost data"):
        annotate_corpus(pipeline, source, output)


def test_a_finished_output_is_kept_and_a_deleted_one_is_made_again(pipeline, source, tmp_path):
    output = tmp_path / "out.spacy"
    summary = annotate_corpus(pipeline, source, output)
    stamps = [file.stat().st_mtime_ns for file in output.iterdir()]
    assert annotate_corpus(pipeline, source, output) == summary
    assert [file.stat().st_mtime_ns for file in output.iterdir()] == stamps
    shutil.rmtree(output)
    assert annotate_corpus(pipeline, save(source, '{"id": 9, "text": ""}'), output)[:2] == (1, 0)
    assert ids(output) == [9]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.run", "out.jsonl.run/skipped.txt"])
def test_unrelated_files_are_never_overwritten(source, tmp_path, name):
    precious = save(tmp_path / name, "precious")
    with pytest.raises(ValueError, match="already exists"):
        annotate_corpus("blank:xx", source, tmp_path / "out.jsonl")
    assert precious.read_text() == "precious"


def test_wrong_arguments(source, tmp_path):
    for arguments, options, message in [
        ((tmp_path, tmp_path / "out.jsonl"), {}, "outside the input"),
        ((source, tmp_path / "out.csv"), {}, "must end in"),
        ((tmp_path / "absent", tmp_path / "out"), {}, "not a file or a folder"),
        ((save(tmp_path / "a.csv", "text\nx"), tmp_path / "out"), {}, "is a table"),
        ((source, tmp_path / "out"), {"workers": 2}, "need Ray"),
        ((source, tmp_path / "out"), {"batch_size": 0}, "1 or more"),
    ]:
        with pytest.raises(ValueError, match=message):
            annotate_corpus("blank:xx", *arguments, **options)


def test_the_vocab_does_not_grow_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "MAX_NEW_STRINGS", 100)
    source = save(tmp_path / "in.txt", "\n".join(f"word{i}" for i in range(200)))
    job = worker.Job("blank:xx", source, True, False, 20, None)
    annotator = worker.Worker(job)
    limit = len(annotator.pipeline().vocab.strings) + 100
    for batch in job.batches(0):
        assert annotator(*batch).data.count(b"\n") == 20
        assert len(annotator.pipeline().vocab.strings) <= limit


COMMAND = "import typer; from spacy_genexpan.cli.annotate import annotate; typer.run(annotate)"
ON_RAY = f"""
import ray, subprocess, sys, tempfile
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    cluster = ray.init(
        "local", num_cpus=2, num_gpus=0, resources={{"TPU": 0}}, include_dashboard=False,
        object_store_memory=200_000_000, _node_ip_address="127.0.0.1", _temp_dir=scratch,
    )
    address = cluster.address_info["gcs_address"]
    assert address.startswith("127.0.0.1:"), address
    command = [sys.executable, "-c", {COMMAND!r}, *sys.argv[1:], "--ray-address", address]
    try:
        subprocess.run(command, check=True, timeout=120)
    finally:
        ray.shutdown()
"""


def run_python(code, *arguments, **env):
    root = str(Path(worker.__file__).parents[2])
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": root, **env},
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_ray_resumes_and_equals_one_process(source, tmp_path, monkeypatch):
    pytest.importorskip("ray")
    ruler_pipeline().to_disk(pipeline := tmp_path / "pipeline")
    expected = annotate_corpus(pipeline, source, tmp_path / "local.jsonl")
    output = tmp_path / "ray.jsonl"
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, 5)
        annotate_corpus(pipeline, source, output, batch_size=1)
    # Without this file Ray asks cloud metadata servers who hosts it, even with statistics off.
    home = save(tmp_path / "home/ray_bootstrap_config.yaml", "provider: {type: local}").parent
    result = run_python(
        ON_RAY,
        *(pipeline, source, output, "--batch-size", 1),
        HOME=str(home),
        USERPROFILE=str(home),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # loopback only, and no route probe to public DNS
    )
    assert result.returncode == 0, result.stderr
    assert output.read_bytes() == (tmp_path / "local.jsonl").read_bytes()
    assert (tmp_path / "ray.jsonl.run/skipped.txt").read_text() == expected.report.read_text()
