import json

import pytest

from spacy_genexpan.data.assets import verify_assets
from spacy_genexpan.data.ontology import read_wikidata
from spacy_genexpan.data.queries import Benchmark, Query, read_benchmark


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_counted_test_queries(tmp_path):
    entities = "3\tParis\tLOC\n1\tParis\tPER\n2\tAda\tPER\n1\tBonn , Germany\tLOC\n"
    seeds = '{"LOC": ["Paris", "Atlantis"], "PER": ["Ada"]}'
    write(tmp_path, {"entities.tsv": entities, "seeds.json": seeds})
    assert read_benchmark(tmp_path, "test") == Benchmark(
        ["Paris", "Ada", "Bonn , Germany"],
        [Query("LOC", ["Paris"], {"Bonn , Germany"}), Query("PER", ["Ada"], {"Paris"})],
    )


def test_dev_seeds_follow_the_counts_and_avoid_the_test_seeds(tmp_path):
    counts = {f"n{i}": 10_000 if i < 6 else 1 for i in range(60)}
    entities = "".join(f"{count}\t{name}\tX\n" for name, count in counts.items())
    write(tmp_path, {"entities.tsv": entities, "seeds.json": '{"X": ["n0"]}'})
    first, second = queries = read_benchmark(tmp_path, "dev").queries
    assert queries == read_benchmark(tmp_path, "dev").queries
    assert set(first.seeds) != set(second.seeds)
    for query in queries:
        assert len(set(query.seeds)) == 10 and "n0" not in query.seeds
        assert {"n1", "n2", "n3", "n4", "n5"} < set(query.seeds)
        assert query.gold == counts.keys() - query.seeds


def test_egoset(tmp_path):
    rows = ["C001\tOdd\t" + "\t".join("abcdefghij"), "C002\tEven\t" + "\t".join("abcdefghij")]
    rows += ["C004\tSmall\t" + "\t".join("abcdefghka"), "# SOURCES:", "#  example.org"]
    titles = 'Article,Vital_Level\nA,1\n"Rome, Italy",2\nK,3\n'
    write(tmp_path, {"egoset/classes.tsv": "\n".join(rows), "names/vital_articles.csv": titles})
    # By MD5: a 0cc1, h 2510, j 363b, c 4a8a, d 8277, i 865c, f 8fa1, b 92eb, g b2f5, e e167.
    assert read_benchmark(tmp_path / "egoset", "test") == Benchmark(
        [*"abcdefghijk", "Rome, Italy"],
        [Query("Even", list("ahj"), set("bcdefgi")), Query("Even", list("cdi"), set("abefghj"))],
    )
    assert [q.label for q in read_benchmark(tmp_path / "egoset", "dev").queries] == ["Odd", "Odd"]


def test_wiki_layout(tmp_path):
    files = {
        "entity2id.txt": "Ohio\t0\nNew York\t1\nUtah\t2\nRome\t3\n",
        "query/states.txt": "0 1\n2 \nEXIT\n3\n",
        "gt/states.txt": "0\tOhio\t1\n1\tNew York\t2\n2\tUtah\t1\n3\tRome\t0\n",
    }
    assert read_benchmark(write(tmp_path, files), "test") == Benchmark(
        ["Ohio", "New York", "Utah", "Rome"],
        [
            Query("states", ["Ohio", "New York"], {"Utah"}),
            Query("states", ["Utah"], {"Ohio", "New York"}),
        ],
    )
    with pytest.raises(ValueError, match="test queries only"):
        read_benchmark(tmp_path, "dev")
    with pytest.raises(ValueError, match="states.txt, line 1: the id '9'"):
        read_benchmark(write(tmp_path, {"query/states.txt": "0 9\n"}), "test")


def test_unknown_layout_and_split(tmp_path):
    with pytest.raises(ValueError, match="not a benchmark"):
        read_benchmark(tmp_path, "test")
    with pytest.raises(ValueError, match="not 'train'"):
        read_benchmark(tmp_path, "train")


def test_wikidata(tmp_path):
    concepts = [{"wd_qid": "Q1", "wd_label": "x", "ufet_labels": ["ice_cream", "gelato"]}]
    write(tmp_path, {"o.json": json.dumps({"concepts": concepts, "relations": []})})
    assert read_wikidata(tmp_path / "o.json") == {"ice cream": "Q1", "gelato": "Q1"}


def test_verify_assets_names_every_fault(tmp_path):
    md5_of_a = "0cc175b9c0f1b6a831c399e269772661"
    assets = [
        {"dest": f"${{vars.root}}/{n}", "checksum": md5_of_a} for n in ("good", "bad", "gone")
    ]
    assets.append({"dest": "assets/optional", "checksum": md5_of_a, "extra": True})
    project = json.dumps({"vars": {"root": "assets"}, "assets": assets})
    write(tmp_path, {"project.yml": project, "assets/good": "a", "assets/bad": "b"})
    with pytest.raises(ValueError, match="assets/bad has MD5 92eb.*\nassets/gone is missing") as e:
        verify_assets(tmp_path)
    assert "good" not in str(e.value) and "spacy project assets" in str(e.value)
    verify_assets(write(tmp_path, {"assets/bad": "a", "assets/gone": "a"}))
