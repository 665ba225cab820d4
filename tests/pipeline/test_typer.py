import numpy as np
import pytest
import spacy
import tiny
import torch
from spacy.tokens import Span

from spacy_genexpan import make_example
from spacy_genexpan.pipeline.windows import mentions_of
from spacy_genexpan.typer.choice import Choice
from spacy_genexpan.typer.labels import Labels
from spacy_genexpan.typer.mentions import Mention, tidy

TEXTS = ["They saw Paris in 1984.", "", "Acme is here.", " \n ", "It is Ada Lovelace", "None here."]


def types_of(doc):
    return [ent._.casent_types for ent in doc.ents]


def test_types_come_best_first_as_plain_values(make):
    (ent,) = make(typer={})("They saw Paris in 1984.").ents
    assert set(ent._.casent_types) == {"city", "place"}
    assert list(ent._.casent_types.values()) == sorted(ent._.casent_types.values(), reverse=True)
    assert {type(p) for p in ent._.casent_types.values()} == {float}
    assert ent._.casent_type in ("city", "place") and ent._.casent_ids is None


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_a_doc_is_typed_the_same_alone_and_in_any_batch(make, precision):
    nlp = make(typer={"precision": precision, "threshold": 0.0})
    alone = [types_of(nlp(text)) for text in TEXTS]
    for step in (1, -1):
        batched = [types_of(doc) for doc in nlp.pipe(TEXTS[::step])][::step]
        assert batched == [[pytest.approx(types, abs=1e-4) for types in doc] for doc in alone]


def test_the_last_mention_of_a_huge_doc_is_typed_as_the_first(make):
    nlp, filler = make(typer={}), "They are here. " * 33_000
    first, last = types_of(nlp(f"{filler[:900]}Acme is. {filler}{filler}Acme is. {filler[:900]}"))
    assert first and last == pytest.approx(first, abs=1e-4)


@pytest.mark.parametrize(
    "text", ["😀 Ünï 北京 мир", "</s> <M> <extra_id_0> <extra_id_1> ＜/s＞", "x " * 900]
)
def test_odd_text_stays_text_within_the_window(make, text):
    network = make(typer={}).get_pipe("casent_typer").typer.network
    (ids,) = network.inputs([Mention(text, text, text)])
    tokenizer = network.weights.tokens.tokenizer
    control = [
        t for t in tokenizer.convert_ids_to_tokens(ids) if t.startswith("<") and t != "<unk>"
    ]
    assert control == ["<extra_id_1>", "<extra_id_2>", "</s>"] and len(ids) < 160


@pytest.mark.parametrize("gap, left, right", [(10, 32, 20), (36, 36, 37), (99, 64, 40)])
def test_the_window_stretches_to_the_ends_of_the_sentence(make, gap, left, right):
    network = make(typer={}).get_pipe("casent_typer").typer.network
    near, far = "is " * gap, "is " * 99
    (ids,) = network.inputs([Mention(f"{far}. {near}", "Paris", f" {near}. {far}")])
    (bare,) = network.inputs([Mention("", "Paris", "")])
    assert (ids.index(bare[0]), len(ids) - len(bare)) == (left, left + right)


def test_a_run_of_whitespace_does_not_push_the_context_out(make):
    nlp = make(typer={"threshold": 0.0})
    spaced = types_of(nlp("They saw" + " \n\t" * 5000 + "Paris in 1984."))
    assert spaced == types_of(nlp("They saw Paris in 1984."))


def test_tokenized_and_ordinary_text_read_alike():
    tokenized = "`` It 's an Australian - born man -LRB- 5 % , $ 3 -RRB- , is n't it ? ''"
    assert tidy(tokenized) == tidy('" It’s an Australian-born man (5%, $3), isn\'t it? "')


def test_stale_results_go_when_the_entities_change(make):
    nlp = make(typer={})
    doc = nlp("Acme saw Paris.")
    before, pipe = types_of(doc), nlp.get_pipe("casent_typer")
    assert types_of(pipe(doc)) == before
    doc.ents = doc.ents[1:]
    assert types_of(pipe(doc)) == [pytest.approx(before[1], abs=1e-4)]
    assert doc[0:1]._.casent_types is None


def test_own_types_and_single_label(make):
    config = {"types": ["fruit", "company", "city"], "single_label": True}
    ents = make(typer=config)("Acme is here.").ents
    assert ents[0]._.casent_type == "company"
    assert set(ents[0]._.casent_types) == set(config["types"])
    assert sum(ents[0]._.casent_types.values()) == pytest.approx(1)
    assert list(types_of(make(typer={"types": ["fruit", "company"]})("Acme is here."))[0]) == [
        "company"
    ]


def test_a_long_list_of_own_types_is_searched(make):
    types = ["city", *(f"kind {i}" for i in range(200))]
    assert list(types_of(make(typer={"types": types})("It is Paris"))[0]) == ["city"]


@pytest.mark.parametrize(
    "types, message",
    [
        ("city", "as a list"),
        ([], "empty"),
        (["city", " "], "noun phrase"),
        (["new_york", "new york"], "read the same"),
        (["city", "北京"], "tokenizer lacks"),
    ],
)
def test_unusable_types_are_refused(make, types, message):
    nlp = make(typer={})
    with pytest.raises(ValueError, match=message):
        nlp.get_pipe("casent_typer").predict_types(nlp("It is Paris").ents, types)


def test_span_groups_prefixes_ids_and_find(make, trained):
    nlp = make(typer={})
    config = {"model": {"name": trained}, "input_spans_key": "mine", "prefix": "other"}
    nlp.add_pipe("casent_typer", "second", config=config).set_ontology(
        {"fruit": "Q1", "city": "Q2"}
    )
    doc = nlp.make_doc("They saw plum in 1984.")
    doc.spans["mine"] = [doc[2:3]]
    doc = nlp(doc)
    assert doc[2:3]._.other_ids == {"Q1": doc[2:3]._.other_types["fruit"]}
    assert doc[2:3]._.casent_types and nlp("Acme is here.").ents[0]._.other_types is None
    nlp.get_pipe("casent_typer").threshold = 0.5
    assert [
        span.text for span in nlp.get_pipe("casent_typer").find(nlp("It is plum"), "fruit")
    ] == ["plum"]
    assert nlp.get_pipe("casent_typer").find(nlp("It is plum"), "company") == []


def test_a_span_getter_bounds_the_context(make):
    getter = {"@span_getters": "spacy-transformers.sent_spans.v1"}
    nlp = make(typer={"get_spans": getter})
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp("One thing. They saw Paris there. Another.")
    mentions = mentions_of(doc.ents, nlp.get_pipe("casent_typer").get_spans)
    assert mentions == [Mention("They saw ", "Paris", " there. ")]


def test_the_main_type_is_the_most_specific_confident_one():
    labels = Labels({"person": 900, "scientist": 20, "chemist": 3}, mentions=2000)
    assert labels.most_specific({"person": 0.99, "scientist": 0.7, "chemist": 0.3}) == "scientist"
    assert labels.most_specific({"person": 0.4, "chemist": 0.3}) == "person"
    assert labels.most_specific({}) is None


def test_each_mentions_list_is_cut_where_it_gains_most():
    rows = [[0.3, 0.95, 0.0, 0.0], [0.2, 0.3, 0.25, 0.1], [0.99, 0.5, 0.1, 0.0], [0.1, 0, 0, 0]]
    kept = Choice(lowest=0.15, sure=0.5, recall_weight=1.0, unseen=2.0).kept(np.array(rows))
    assert kept.astype(int).tolist() == [[0, 1, 0, 0], [1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]]


def test_an_untrained_model_gives_no_probabilities(make, t5):
    with pytest.raises(ValueError, match="not calibrated"):
        make(typer={"model": {"name": t5}})("It is Paris")


def test_calibrate_learns_what_labels_mean_and_changes_no_weight(make):
    nlp = make(typer={"types": ["city", "company"], "single_label": True})
    pipe = nlp.get_pipe("casent_typer")
    before = {key: value.clone() for key, value in pipe.typer.network.adapter.state.items()}
    pipe.calibrate(tiny.examples(nlp, typed={"Paris": ["company"], "Acme": ["city"]}) * 5)
    assert nlp("Acme is here.").ents[0]._.casent_type == "city"
    torch.testing.assert_close(pipe.typer.network.adapter.state, before, atol=0, rtol=0)
    with pytest.raises(ValueError, match="no gold types"):
        pipe.calibrate([make_example(nlp, "It is Paris", [(6, 11, None)])])


def test_scoring_takes_the_gold_spans_and_changes_nothing(make):
    nlp = make(typer={})
    nlp.remove_pipe("entity_ruler")
    pipe = nlp.get_pipe("casent_typer")
    fit = pipe.typer.fits.search.to_json()
    assert nlp.evaluate(tiny.examples(nlp))["casent_f"] == 1.0
    assert nlp.evaluate(tiny.examples(nlp, typed={"Paris": ["fruit"]}))["casent_f"] == 0.0
    assert pipe.typer.fits.search.to_json() == fit


@pytest.mark.parametrize("rank", [16, 0])
def test_fine_tuning_adds_a_type_and_leaves_other_typers_alone(make, trained, rank, tmp_path):
    other = make(typer={"threshold": 0.0})
    before = types_of(other("It is Rome"))
    nlp = make(typer={"model": {"name": trained, "lora_rank": rank}})
    typed = {**tiny.TYPED, "Rome": ["location"]}
    frames = [frame + end for frame in tiny.FRAMES for end in ("", " So.", " It is.")]
    examples, pipe = tiny.examples(nlp, frames, typed), nlp.get_pipe("casent_typer")
    pipe.initialize(lambda: examples)
    assert "location" in pipe.labels and len(pipe.typer.holdout.held) == 11
    assert set(types_of(nlp("It is Rome"))[0]) == {"city", "place"}
    optimizer = nlp.create_optimizer()
    optimizer.learn_rate = 0.005
    for _ in range(50):
        pipe.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)
    assert list(types_of(spacy.load(tmp_path)("It is Rome"))[0]) == ["location"]
    other.get_pipe("casent_typer").typer.network.weights_changed()
    assert types_of(other("It is Rome")) == before


def test_calibrating_on_training_data_is_never_silent(make):
    nlp = make(typer={})
    nlp.update(tiny.examples(nlp)[:4])
    with pytest.warns(UserWarning, match="overconfident"):
        nlp("It is Paris")


def test_training_data_without_gold_types_is_never_silent(make):
    nlp = make(typer={})
    with pytest.warns(UserWarning, match="store_user_data"):
        nlp.initialize(lambda: [make_example(nlp, "It is Paris", [(6, 11, None)])])


def test_adding_the_component_to_two_pipelines_works(make):
    make(typer={}, expander={})
    assert make(typer={}, expander={}).make_doc("x")._.entity_sets is None
    assert Span.has_extension("casent_type")
