import pytest
import spacy

from spacy_genexpan.data.docbin import pack, unpack
from spacy_genexpan.data.gold import gold_spans, make_doc, make_example

NLP = spacy.blank("en")
TEXT = "New York City hired Ada."


def gold(doc, prefix="casent"):
    return [(span.text, types) for span, types in gold_spans(doc, prefix)]


def test_example_has_gold_on_the_reference_alone():
    example = make_example(NLP, TEXT, [(20, 23, ["person"]), (0, 13, None)])
    assert [(e.text, e._.casent_types) for e in example.reference.ents] == [
        ("New York City", None),
        ("Ada", ["person"]),
    ]
    assert gold(example.reference) == [("Ada", ["person"])]
    assert not example.predicted.ents and not example.reference.spans


def test_overlapping_spans_all_survive_a_docbin():
    spans = [(0, 8, ["state"]), (0, 13, ["city"]), (0, 13, ["place", "city"]), (20, 23, [])]
    (doc,) = unpack(pack([make_doc(NLP, TEXT, spans, prefix="other")]), NLP.vocab)
    assert [entity.text for entity in doc.ents] == ["New York City", "Ada"]
    assert [span.text for span in doc.spans["other"]] == ["New York", "New York City", "Ada"]
    assert gold(doc, "other") == [
        ("New York", ["state"]),
        ("New York City", ["city", "place"]),
        ("Ada", []),
    ]
    assert gold(doc) == []


def test_predictions_count_as_their_keys_even_outside_the_entities():
    doc = make_doc(NLP, TEXT, [])
    doc[4:5]._.casent_types = {"person": 0.9, "writer": 0.4}
    assert gold(doc) == [("Ada", ["person", "writer"])]


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ((0, 6, ["city"]), r"'New Yo'.*token boundaries.*\(0, 8\), 'New York'"),
        ((20, 99, ["person"]), "end <= 24"),
        ((3, 3, ["person"]), "start < end"),
        ((20, 23, "person"), r"write \['person'\]"),
        ((20, 23, [1]), "list of strings"),
        ((20, 23, [" "]), "blank"),
        ((20, 23), "start_char, end_char, types"),
    ],
)
def test_bad_spans_are_explained(span, message):
    with pytest.raises(ValueError, match=message):
        make_doc(NLP, TEXT, [span])
