import json
import subprocess
import sys

import pytest
import spacy
import tiny
from typer.testing import CliRunner

from spacy_genexpan.cli import app
from spacy_genexpan.data.docbin import write_docbin


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    return run


@pytest.mark.parametrize(
    "code, heavy",
    [
        ("import spacy_genexpan.cli", "spacy torch"),
        ("import spacy_genexpan.pipeline.factories", "peft sklearn spacy_genexpan.decoding"),
        ("import spacy_genexpan.typer.saved, spacy_genexpan.expander.saved", "spacy"),
    ],
)
def test_imports_stay_light_and_point_one_way(code, heavy):
    check = f"{code}\nimport sys; print(sorted(set({heavy.split()}) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_type_marks_bracketed_mentions_even_inside_a_word(run, trained, tmp_path):
    out = run(
        "type",
        "[Acme] is here. [Ada Lovelace]x <i>",
        "--model",
        trained,
        "--json",
        "--html",
        "a.html",
    )
    rows = json.loads(out)
    assert [(r["text"], r["start"], r["end"]) for r in rows] == [
        ("Acme", 0, 4),
        ("Ada Lovelace", 14, 26),
    ]
    assert "person" in rows[1]["types"] and "<i>" not in (tmp_path / "a.html").read_text()
    with pytest.raises(ValueError, match="Mark a mention"):
        run("type", "Acme is here.")


def test_find_gives_a_type_and_its_id_one_probability(run, trained, tmp_path):
    (tmp_path / "ids.csv").write_text("type,id\ncity,Q515\n")
    options = ["--ontology", "ids.csv", "--find", "city", "--threshold", 0, "--json"]
    (row,) = json.loads(run("type", "It is [Paris]", "--model", trained, *options))
    assert row["ids"] == {"Q515": row["types"]["city"]}


def test_expand_takes_a_trie_and_writes_sets_patterns_and_a_pipeline(run, lm, tmp_path):
    (tmp_path / "names.csv").write_text("\ufeffName;ID\r\nLima;Q1\r\n\r\nRome;Q2\r\n")
    run("build-trie", "names.csv", "names.trie", "--model", lm)
    options = ["--vocabulary", "names.trie", "--threshold", 0, "--model", lm, "--label", "CITY"]
    out = run(
        "expand",
        "Rome",
        *options,
        "--json",
        "--patterns",
        "p.jsonl",
        "--export-sets",
        "s.jsonl",
        "-o",
        "nlp",
    )
    assert json.loads(out)["CITY"]["ids"] == {"Rome": "Q2", "Lima": "Q1"}
    assert '"id": "Q1"' in (tmp_path / "p.jsonl").read_text()
    assert list(spacy.load("nlp").get_pipe("set_expander").sets["CITY"].entities) == ["Lima"]
    assert "Lima" in run("expand", "--import-sets", "s.jsonl", "--model", lm)


def test_expand_takes_seeds_from_a_corpus(run, make, lm, tmp_path):
    make().to_disk("ruler")
    (tmp_path / "corpus.txt").write_text("Paris and Lima.\nRome and Acme.\n")
    options = ["--pipeline", "ruler", "--model", lm, "--threshold", 0, "--json"]
    found = json.loads(run("expand", "--corpus", "corpus.txt", *options))
    assert found["CITY"]["seeds"] == ["Paris", "Rome"] and set(found["CITY"]["entities"]) == {
        "Lima",
        "Acme",
    }


def test_an_output_never_replaces_an_unrelated_folder(run, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("keep")
    with pytest.raises(ValueError, match="not a saved pipeline"):
        run("expand", "Rome", "-o", "notes")


def test_calibrate_refits_the_typer_for_a_file_of_types(run, trained, tmp_path):
    swapped = tiny.examples(spacy.blank("en"), typed={"Paris": ["company"], "Acme": ["city"]})
    write_docbin("dev.spacy", [example.reference for example in swapped * 5])
    (tmp_path / "types.txt").write_text("city\ncompany\n")
    run(
        "calibrate",
        "nlp",
        "--model",
        trained,
        "--data",
        "dev.spacy",
        "--types-file",
        "types.txt",
        "--single-label",
    )
    assert (
        json.loads(run("type", "[Acme] is here.", "--pipeline", "nlp", "--json"))[0]["type"]
        == "city"
    )


def test_calibrate_refits_the_expander(run, lm, tmp_path):
    members = [[name] for name in ["Paris", "Rome", "Oslo", "Lima", "Berlin", "Madrid", "Cairo"]]
    row = {"name": "cities", "members": members, "neighbours": ["apple", "pear", "plum"]}
    (tmp_path / "classes.jsonl").write_text(json.dumps(row))
    run("calibrate", "nlp", "--model", lm, "--classes", "classes.jsonl")
    before = spacy.blank("en").add_pipe("set_expander").expander.fits["tuned"]
    after = spacy.load("nlp").get_pipe("set_expander").expander.fits["tuned"]
    assert len(after.ranker) == len(before.ranker) and after.ranker != before.ranker
