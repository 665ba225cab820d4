"""Span offsets and saved data, on generated text."""

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_genexpan import make_example
from spacy_genexpan.data.gold import gold_spans
from spacy_genexpan.decoding.vocabulary import Vocabulary
from spacy_genexpan.decoding.weights import Weights
from spacy_genexpan.expander.model import LanguageModel
from spacy_genexpan.expander.sets import EntitySet, read_sets, write_sets
from spacy_genexpan.pipeline.marking import Marker
from spacy_genexpan.pipeline.windows import window

NLP = spacy.blank("en")
SEEDED = settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
PIECES = ["Lima", "New York", "é", "e\u0301", "😀", "北京", "İ", "</s>", *" \n\t\xa0,.-'$"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
NAMES = st.text(st.characters(codec="utf-8"), max_size=12).map(str.strip).filter(bool)


@SEEDED
@given(text=TEXTS.filter(str.strip), data=st.data())
def test_a_gold_span_keeps_its_offsets_and_its_window_keeps_the_text(text, data):
    words = [token for token in NLP(text) if not token.is_space]
    first, last = sorted(data.draw(st.sampled_from(words)) for _ in range(2))
    start, end = first.idx, last.idx + len(last)
    ((span, types),) = gold_spans(make_example(NLP, text, [(start, end, ["x"])]).reference)
    assert (span.start_char, span.end_char, types) == (start, end, ["x"])
    parts = [text[:start], text[start:end], text[end:]]
    assert [part.split() for part in window(span)] == [part.split() for part in parts]


@SEEDED
@given(before=TEXTS, name=TEXTS.map(str.split).map(" ".join).filter(bool), after=TEXTS)
def test_a_name_between_spaces_is_marked_at_its_offsets(before, name, after):
    name = f"Qa{name}z"
    marker = Marker(NLP.vocab, NLP.tokenizer, {"X": EntitySet("x", [name], {})})
    ((span, _),) = marker(NLP(f"{before} {name} {after}"))
    assert (span.start_char, span.text) == (len(before) + 1, name)


@pytest.fixture(scope="module")
def model(lm):
    return LanguageModel(Weights(lm), None)


@SEEDED
@given(entries=st.dictionaries(NAMES, st.none() | NAMES, min_size=1))
def test_a_saved_vocabulary_finds_every_name_with_its_id(model, tmp_path, entries):
    Vocabulary.build(entries.items(), model).save(tmp_path / "names.trie")
    loaded = Vocabulary.load(tmp_path / "names.trie")
    assert list(loaded) == [loaded.look_up(name, model) for name in entries] == [*entries.items()]


@SEEDED
@given(label=NAMES, members=st.dictionaries(NAMES, st.floats(0, 1), min_size=1), key=NAMES)
def test_exported_sets_come_back_equal(tmp_path, label, members, key):
    seed, _ = members.popitem()
    sets = {label: EntitySet(label, [seed], members, {seed: key})}
    write_sets(tmp_path / "sets.jsonl", sets)
    assert read_sets(tmp_path / "sets.jsonl") == sets
