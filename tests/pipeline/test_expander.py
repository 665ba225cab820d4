import json
import time
from contextlib import nullcontext

import numpy as np
import pytest
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.tokens import Span

from spacy_genexpan import render
from spacy_genexpan.expander import tuned
from spacy_genexpan.expander.candidates import SMALL_VOCABULARY, Candidate, read_in_turn
from spacy_genexpan.expander.sets import EntitySet, read_sets
from spacy_genexpan.expander.styles import EXACT, PLAIN
from spacy_genexpan.expander.variants import echoes, without_variants
from spacy_genexpan.pipeline.component import register
from spacy_genexpan.pipeline.grouping import seed_sets
from spacy_genexpan.pipeline.harvest import harvest

CITIES = ["Paris", "Rome", "Oslo", "Lima", "New York", "New York City", "Berlin", "Cairo"]
ODD = ["Washington, D.C.", "Washington", "Ke$ha", "CD4", "Cd4", "北京", "<|endoftext|>"]
PAPER = {"@genexpan_strategies": "spacy_genexpan.Paper.v1", "rounds": 2}


@pytest.fixture
def pipe(make):
    pipe = make(expander={"n": 50}).get_pipe("set_expander")
    pipe.set_vocabulary(CITIES + ODD)
    return pipe


def marks(doc, attribute):
    return [getattr(span, attribute) for span in doc.spans["set_expander"]]


def with_sets(make, tmp_path, rows, **config):
    path = tmp_path / "sets.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    nlp = make(expander={"check_context": False, **config})
    nlp.get_pipe("set_expander").import_sets(path)
    return nlp


@pytest.mark.parametrize("config", [{}, {"strategy": PAPER}])
def test_a_small_vocabulary_comes_back_whole_and_exact_without_the_seeds(make, config):
    pipe = make(expander=config).get_pipe("set_expander")
    pipe.set_vocabulary(CITIES + ODD + CITIES)
    found = pipe.expand(["paris", "ROME", "Rome", "Atlantis"], n=50)
    assert sorted(found.entities) == sorted(CITIES[2:] + ODD)
    assert found.seeds == ["paris", "ROME", "Atlantis"]
    assert list(found.entities.values()) == sorted(found.entities.values(), reverse=True)


def test_reading_in_turn_scores_the_best_names_after_each_other(pipe):
    model, names = pipe.expander.model, ["Rome", "Lima", *(f"Oslo {i}" for i in range(200))]
    query = pipe.expander.query(["Paris"], 50)
    found = read_in_turn(model, "cities", query, names, np.array([1, 2, *[0] * 200]))
    (before,) = model.prompts([f"{query.style.lists}cities: Paris, Lima,"])
    expected = model.network.tree().score([(before, *model.sequences(["Rome"]))]).item()
    assert list(found)[:3] == [1, 0, 2] and len(found) < 100
    assert found[0] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("size, style", [(20, EXACT), (SMALL_VOCABULARY, PLAIN)])
def test_the_vocabularys_size_picks_the_style_and_its_fit(pipe, size, style):
    pipe.set_vocabulary([f"Town {i}" for i in range(size)])
    expander, seeds = pipe.expander, ["Town 1", "Town 2", "Town 3"]
    query = expander.query(seeds, 50)
    assert query.style is style
    assert (expander.fit(query) is expander.fits["tuned"]) == (style is EXACT)
    assert len(pipe.expand(seeds, n=10).entities) == 10


def test_only_a_name_unusually_like_an_earlier_one_is_an_echo():
    found = [Candidate(name, None, score) for name, score in zip("abc", (-1, -1, -30), strict=True)]
    assert echoes(found, np.array([0.8, 0.8, 0.95])) == pytest.approx([0, 0, 0.15])


def test_n_and_threshold_cut_one_ranking(pipe):
    ranked = list(pipe.expand(["Paris"]).entities.items())
    assert list(pipe.expand(["Paris"], n=3).entities.items()) == ranked[:3]
    assert list(pipe.expand(["Paris"], threshold=ranked[4][1]).entities.items()) == ranked[:5]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_model_that_writes_few_names_still_ranks_a_small_vocabulary(pipe, monkeypatch, count):
    written = [Candidate(name, None, -3.0) for name in ("Quito", "Accra")[:count]]
    monkeypatch.setattr(tuned, "without_variants", lambda *_: written)
    probabilities = list(pipe.expand(["Paris"]).entities.values())
    assert len(set(probabilities)) == len(probabilities) > 5
    assert 0 < min(probabilities) < max(probabilities) < 1


def test_hundreds_of_seeds_and_a_vocabulary_of_only_seeds(pipe):
    many = [f"Town {i}" for i in range(300)]
    pipe.set_vocabulary(many + ["Lima"])
    assert list(pipe.expand(many).entities) == ["Lima"]
    assert pipe.expand([*many, "Lima"]).entities == {}


def test_equal_seed_sets_are_expanded_once(pipe, monkeypatch):
    first = pipe.expand(["Paris", "Rome", "Oslo"])
    monkeypatch.setattr(pipe.expander, "rank", None)
    first.entities.clear()
    assert len(pipe.expand(["Oslo", "Paris", "Rome"]).entities) == 12


def test_free_names_leave_out_the_seeds(make):
    found = make(expander={}).get_pipe("set_expander").expand(["a", "b"], n=20, class_name="x y")
    assert found.class_name == "x y" and found.entities
    assert not {"a", "b", "A", "B"} & set(found.entities)


def test_spelling_variants_fold():
    names = ["AstraZeneca", "Austria", "Australia", "Astra Zeneca", "the Pfizer", "Pfizers"]
    names += ["Merck and Austria", "AstraZenica", "Novartiss"]
    found = [Candidate(name, None, -1.0 - i) for i, name in enumerate(names)]
    assert [c.name for c in without_variants(found, ["Pfizer", "Novartis"])] == names[:3]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (dict(seeds="Paris"), "as a list"),
        (dict(seeds=[]), "at least one seed"),
        (dict(seeds=[" "]), "1 to 200"),
        (dict(seeds=["x" * 10**7]), "1 to 200"),
        (dict(seeds=map(str, range(10**12))), "at most 10,000"),
        (dict(seeds=["Paris"], n=10**9), "0 to 5,000"),
        (dict(seeds=["Paris"], threshold=50), "probability"),
        (dict(seeds=["Paris"], negatives="Rome"), "as a list"),
        (dict(seeds=["Paris"], negatives=["paris"]), "both a seed and a negative"),
    ],
)
def test_bad_requests_are_refused_before_any_model_loads(make, arguments, message):
    pipe = make(expander={"model": {"name": "/no/such/model"}}).get_pipe("set_expander")
    start = time.monotonic()
    with pytest.raises(ValueError, match=message):
        pipe.expand(**arguments)
    assert time.monotonic() - start < 1


def test_negatives_never_return_and_only_lower_probabilities(pipe):
    found = pipe.expand(["Paris", "Rome"], negatives=["CD4"])
    assert "CD4" not in found.entities and "Cd4" in found.entities


def test_a_knowledge_base_gives_ids_and_each_id_counts_once(make):
    nlp = make(expander={"check_context": False})
    kb, pipe = InMemoryLookupKB(nlp.vocab, 1), nlp.get_pipe("set_expander")
    for key in ("Q1", "Q2", "Q3", "Q4"):
        kb.add_entity(key, 1, [0])
    for alias, ids in {
        "Paris": "1",
        "Lutetia": "1",
        "NYC": "2",
        "New York": "2",
        "Lima": "34",
    }.items():
        kb.add_alias(alias, [f"Q{i}" for i in ids], [0.2, 0.7][: len(ids)])
    pipe.set_vocabulary(kb)
    found = pipe.add_set("CITY", ["Paris"])
    assert sorted(found.ids.values()) == ["Q1", "Q2", "Q4"] and len(found.entities) == 2
    assert marks(nlp("Paris or Lima"), "kb_id_") == ["Q1", "Q4"]


def test_a_docs_entities_seed_its_sets_and_a_second_run_changes_nothing(make):
    nlp = make(expander={"annotate_ents": True, "n": 20, "check_context": False})
    pipe = nlp.get_pipe("set_expander")
    pipe.set_vocabulary(CITIES)
    doc = nlp("Paris and Rome, not Lima or Acme.")
    assert list(doc._.entity_sets) == ["CITY"] and doc._.entity_sets["CITY"]["seeds"] == [
        "Paris",
        "Rome",
    ]
    assert [span.text for span in doc.spans["set_expander"]] == ["Paris", "Rome", "Lima"]
    assert [ent.label_ for ent in doc.ents] == ["CITY", "CITY", "CITY", "COMPANY"]
    before = doc.to_json(underscore=["entity_sets"])
    assert pipe(doc).to_json(underscore=["entity_sets"]) == before
    doc.ents = doc.ents[1:]
    assert pipe(doc)._.entity_sets == {} and [ent.text for ent in doc.ents] == ["Rome", "Acme"]
    assert nlp("")._.entity_sets == {}


def test_numbers_and_repeats_of_one_name_make_no_set(marked):
    spans = [(0, 1, "DATE"), (1, 2, "DATE"), (2, 3, "ORG"), (3, 4, "ORG")]
    assert seed_sets(marked(spacy.blank("en"), "May June Acme ACME", *spans).ents, "label") == {}


def test_grouping_by_type_takes_the_most_specific_shared_one(marked):
    doc = marked(spacy.blank("en"), "A B C D E F G", *[(i, i + 1, "ORG") for i in range(7)])
    register(Span, "casent_types", "casent_type")
    with pytest.raises(ValueError, match="needs a casent_typer"):
        seed_sets(doc.ents, "type")
    types = ["firm company body", "company body", "university body", "university body"]
    types += ["school university body", "chemist person", "painter person"]
    for ent, names in zip(doc.ents, map(str.split, types), strict=True):
        ent._.casent_types, ent._.casent_type = dict.fromkeys(names, 0.9), names[0]
    expected = {"company": ["A", "B"], "university": ["C", "D", "E"], "person": ["F", "G"]}
    assert seed_sets(doc.ents, "type") == expected


def test_fixed_sets_match_longest_first_in_any_case_and_keep_entities(make, tmp_path):
    names = ["New York", "New York City", "U.S.", "Acme Bay", "Berlin"]
    rows = [{"label": "PLACE", "name": name} for name in names]
    nlp = with_sets(make, tmp_path, rows, annotate_ents=True)
    doc = nlp("NEW YORK CITY, new york, the u.s. and Acme Bay")
    assert [s.text for s in doc.spans["set_expander"]] == [
        "NEW YORK CITY",
        "new york",
        "u.s.",
        "Acme Bay",
    ]
    assert [ent.text for ent in doc.ents] == ["NEW YORK CITY", "new york", "u.s.", "Acme"]
    assert sorted(doc._.entity_sets["PLACE"]["entities"]) == sorted(names[:4])


def test_a_name_in_two_sets_is_one_entity_and_two_spans(make, tmp_path):
    rows = [{"label": label, "name": "Lima", "seed": True} for label in "AB"]
    doc = with_sets(make, tmp_path, rows, annotate_ents=True)("To Lima")
    assert sorted(marks(doc, "label_")) == ["A", "B"] and [e.text for e in doc.ents] == ["Lima"]


@pytest.mark.parametrize("config", [{}, {"seeds": {"CITY": ["Paris", "Rome"]}}])
def test_a_doc_gets_the_same_sets_alone_and_in_any_batch(make, config):
    texts = ["Paris and Rome.", "", "Oslo, Rome, plum, Lima.", " \n", "😀 Paris </s> Oslo 北京"]

    def results(run):
        nlp = make(expander=config)  # a new one, whose caches are empty
        return [doc.to_json(underscore=["entity_sets"]) for doc in run(nlp)]

    alone = results(lambda nlp: map(nlp, texts))
    assert alone[0]["_"]["entity_sets"]["CITY"]["seeds"] == ["Paris", "Rome"]
    assert results(lambda nlp: nlp.pipe(texts[::-1]))[::-1] == alone


def test_two_expanders_share_a_pipeline(make, lm):
    nlp = make(expander={"seeds": {"A": ["Paris"]}, "check_context": False})
    config = {"model": {"name": lm}, "seeds": {"B": ["plum"]}, "check_context": False}
    nlp.add_pipe("set_expander", "more", config=config | {"extension": "more", "spans_key": "more"})
    doc = nlp("Paris has a plum")
    assert (list(doc._.entity_sets), list(doc._.more)) == (["A"], ["B"])
    assert "plum" in [span.text for span in doc.spans["more"]] and "Paris" in marks(doc, "text")


def test_a_name_goes_to_the_set_that_it_fits_best(make, tmp_path):
    rows = [{"label": "A", "name": "Lima", "probability": 0.6}]
    rows += [{"label": "B", "name": "Lima", "probability": 0.9}]
    nlp = with_sets(make, tmp_path, rows)
    assert marks(nlp("Lima"), "label_") == ["B"]
    nlp.get_pipe("set_expander").remove_set("B")
    assert marks(nlp("Lima"), "label_") == ["A"]


@pytest.mark.parametrize("ruler", ["entity_ruler", "span_ruler"])
def test_patterns_load_in_both_rulers(make, tmp_path, ruler):
    rows = [{"label": "X", "name": name, "id": name[0]} for name in ("Washington, D.C.", "Ke$ha")]
    plain = spacy.blank("en")
    plain.add_pipe(ruler).add_patterns(
        with_sets(make, tmp_path, rows).get_pipe("set_expander").to_patterns()
    )
    doc = plain("Ke$ha in WASHINGTON, D.C.")
    spans = doc.ents or doc.spans["ruler"]
    assert [(span.text, span.id_) for span in spans] == [("Ke$ha", "K"), ("WASHINGTON, D.C.", "W")]


def test_sets_survive_export_and_import(pipe, make, tmp_path):
    pipe.set_vocabulary({name: f"id{i}" for i, name in enumerate(CITIES + ODD)})
    pipe.add_set("a:b", ["Paris", "Ke$ha"])
    pipe.export_sets(tmp_path / "sets.jsonl")
    other = make(expander={}).get_pipe("set_expander")
    other.import_sets(tmp_path / "sets.jsonl")
    assert other.sets == pipe.sets
    (tmp_path / "sets.jsonl").write_text('\n{"label": "A", "name": "x", "probability": 9}')
    with pytest.raises(ValueError, match="line 2.*probability"):
        other.import_sets(tmp_path / "sets.jsonl")
    assert other.sets == pipe.sets


@pytest.mark.parametrize(
    "line, message",
    [
        (" \t", None),
        ("```", None),
        ('{"label": "city", "name": "Oslo"}', "line 2.*'city' meant to be 'CITY'"),
        ('{"label": "CITY", "name": "Oslo", "Probability": 0.1}', "line 2.*as 'probability'"),
        ('{"label": "CITY", "name": "Oslo", "seed": "yes"}', 'line 2.*"seed" must be'),
    ],
)
def test_an_edited_sets_file_reads_rightly_or_is_explained(tmp_path, line, message):
    path = tmp_path / "sets.jsonl"
    path.write_text(f'\ufeff{{"label": "CITY", "name": "Lima"}}\r\n{line}\r\n', encoding="utf-8")
    with pytest.raises(ValueError, match=message) if message else nullcontext():
        assert read_sets(path) == {"CITY": EntitySet("", [], {"Lima": 1.0})}


def test_a_corpus_gives_the_vocabulary_and_the_seeds(make):
    docs = list(make().pipe(["Paris, Rome and New York.", "We left Oslo for heart surgery."] * 2))
    assert set(harvest(docs, None)) == {
        *("Paris", "Rome", "Oslo", "New", "York", "New York", "left", "left Oslo"),
        *("heart", "surgery", "heart surgery"),
    }
    pipe = make(expander={}).get_pipe("set_expander")
    pipe.collect_vocabulary(docs)
    (found,) = pipe.expand_corpus(iter(docs)).values()
    assert found.seeds == ["Paris", "Rome", "Oslo"] and set(found.entities) < set(
        harvest(docs, None)
    )
    with pytest.raises(ValueError, match="not strings"):
        pipe.collect_vocabulary(["some text"])


def test_knowledge_calibration_changes_which_candidates_are_found(make):
    found = []
    for mu in (0.0, 1.0):
        pipe = make(expander={"strategy": {**PAPER, "rounds": 1, "beams": 4, "mu": mu}}).get_pipe(
            "set_expander"
        )
        pipe.set_vocabulary([f"{a}{b}" for a in "ABCDEFGHIJ" for b in "abcdefghij"])
        found.append(set(pipe.expand(["Paris", "Rome"], n=50).entities))
    assert found[0] != found[1]


def test_rendering_escapes_text_and_labels(make, tmp_path):
    nlp = with_sets(make, tmp_path, [{"label": "<b>", "name": "Lima"}])
    html = render(nlp("<script>x</script> Lima"))
    assert (
        "<script" not in html
        and "<b>" not in html
        and "&lt;b&gt;" in html
        and "&amp;lt;" not in html
    )
