"""Runs each page's `python` and `bash` blocks in order, on the real default models.

`sh` blocks need a clone or take long. Their `genexpan` commands run here on tiny models, and
`make smoke` runs the workflows on fixtures.
"""

import importlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import spacy

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.M | re.S)
PAGES = [
    p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(p.read_text())
]


@pytest.mark.parametrize("script", sorted(path.stem for path in ROOT.glob("benchmarks/*.py")))
def test_the_benchmarks_import_only_what_the_package_has(script, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    assert Path(importlib.import_module(script).__file__).parent == ROOT / "benchmarks"


@pytest.mark.hub
def test_a_small_vocabulary_of_mostly_other_words_still_yields_its_members():
    expander = spacy.blank("en").add_pipe("set_expander")
    expander.set_vocabulary(["Ruby", "Perl", "home", "server", "teaches", "Stanford"])
    assert set(expander.expand(["Python", "Java", "Rust"]).entities) == {"Ruby", "Perl"}


@pytest.mark.hub
def test_a_closed_class_with_a_customary_order_comes_back_whole_and_stops():
    found = spacy.blank("en").add_pipe("set_expander").expand(["Monday", "Thursday", "Saturday"])
    assert set(found.entities) == {"Tuesday", "Wednesday", "Friday", "Sunday"}


@pytest.mark.hub
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace, blocks = {}, BLOCK.findall(page.read_text())
    if any("en_core_web_sm" in code for _, code in blocks) and not spacy.util.is_package(
        "en_core_web_sm"
    ):
        pytest.skip("needs en_core_web_sm: python -m spacy download en_core_web_sm")
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize(
    "page, output", [("training", "mine/model-best"), ("expander", "my-pipeline")]
)
def test_the_long_commands_run_on_tiny_models(page, output, trained, lm, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    samples = {"train.jsonl": "corpora/names/train.jsonl", "dev.jsonl": "corpora/names/dev.jsonl"}
    samples |= {path: path for path in ("corpora/classes/dev.jsonl", "corpora/contexts/dev.jsonl")}
    for target, source in samples.items():
        (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / target).write_bytes(b"\n".join((ROOT / source).read_bytes().splitlines()[:4]))
    text = (ROOT / f"docs/{page}.md").read_text()
    (code,) = re.findall(r"^```sh\n(genexpan .*?)^```", text, re.M | re.S)
    code = code.replace("HuggingFaceTB/SmolLM2-1.7B", lm).replace("steps 200", "steps 2")
    code = code.replace("name ufet-base", f"name {trained}")
    subprocess.run(["bash", "-euc", code], cwd=tmp_path, check=True)
    assert spacy.load(tmp_path / output).pipe_names
