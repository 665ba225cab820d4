"""Runs each page's `python` and `bash` blocks in order, on the real default models.

`sh` blocks need a clone or the benchmarks; `make smoke` runs those commands on fixtures.
"""

import re
import subprocess
from pathlib import Path

import pytest
import spacy

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.M | re.S)
PAGES = [
    p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(p.read_text())
]


@pytest.mark.hub
def test_a_small_vocabulary_of_mostly_other_words_still_yields_its_members():
    expander = spacy.blank("en").add_pipe("set_expander")
    expander.set_vocabulary(["Ruby", "Perl", "home", "server", "teaches", "Stanford"])
    assert set(expander.expand(["Python", "Java", "Rust"]).entities) == {"Ruby", "Perl"}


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
