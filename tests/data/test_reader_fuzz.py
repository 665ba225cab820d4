"""Whatever a file holds, a reader returns values or raises ValueError."""

import json
from contextlib import suppress

import pytest
import spacy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_genexpan.corpus.docs import read_corpus
from spacy_genexpan.data.classes import read_classes, read_contexts
from spacy_genexpan.data.docbin import pack
from spacy_genexpan.data.gold import make_doc
from spacy_genexpan.data.names import MAX_NAME_LENGTH, read_names
from spacy_genexpan.data.ontology import read_wikidata
from spacy_genexpan.data.queries import read_benchmark
from spacy_genexpan.data.typed import read_typed
from spacy_genexpan.expander.sets import read_sets

NLP = spacy.blank("en")
DOCBIN = pack([make_doc(NLP, "Ada ran", [(0, 3, ["poet"])])])
VALUES = st.sampled_from(
    [None, True, -1, 0, 3, 1.5, 10**30, "", " ", "Ada", "\ud83d", [], {}, ["x"]]
)
ROWS = [
    {"id": 1, "text": "Ada ran", "spans": [{"start": 0, "end": 3, "types": ["x"], "label": "X"}]},
    {"left_context_token": [], "mention_span": "Ada", "right_context_token": [], "y_str": ["x"]},
    {"concepts": [{"wd_qid": "Q1", "ufet_labels": ["x"]}]},
    {"name": "Ada", "id": "Q1"},
    {"label": "X", "class_name": "x", "name": "Ada", "probability": 1, "format_version": 1},
    {"name": "x", "members": [["Ada"]], "neighbours": ["Bo"], "seeds": ["Cy"]},
    {"class_name": "x", "seeds": ["Bo"], "name": "Ada", "text": "Ada", "start": 0, "end": 3},
]
PIECES = [
    *'\t\t\n\n\n\r ,;"{}[]#\0\ufeffé1O',
    "name",
    "id",
    "Q1",
    "B-X",
    "I-X",
    "C002",
    "1\tAda\tX\n",
]


def damaged(value):
    """Strategy for `value`, with any part of it swapped for another kind of value."""
    if isinstance(value, dict):
        intact = st.fixed_dictionaries({key: damaged(item) for key, item in value.items()})
    else:
        intact = st.tuples(*map(damaged, value)) if isinstance(value, list) else st.just(value)
    return st.integers(0, 5).flatmap(lambda roll: VALUES if roll == 5 else intact)


CONTENT = st.one_of(
    st.binary(max_size=30),
    st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode()),
    st.lists(st.one_of(*map(damaged, ROWS)), min_size=1, max_size=2).map(
        lambda rows: "\n".join(map(json.dumps, rows)).encode()
    ),
    st.integers(0, len(DOCBIN)).map(lambda end: DOCBIN[:end]),
)


def checked_names(path):
    assert all(0 < len(name) <= MAX_NAME_LENGTH for name, _ in read_names(path))


@pytest.mark.filterwarnings("ignore:Skipped")
@settings(
    max_examples=500, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    content=CONTENT, suffix=st.sampled_from([".txt", ".csv", ".tsv", ".json", ".jsonl", ".spacy"])
)
def test_only_value_errors_escape(tmp_path, content, suffix):
    path = tmp_path / f"input{suffix}"
    for file in (path, tmp_path / "entities.tsv"):
        file.write_bytes(content)
    (tmp_path / "seeds.json").write_text('{"X": ["Ada"]}')
    for read in (
        lambda: checked_names(path),
        lambda: list(read_typed(path, NLP)),
        lambda: list(read_corpus(path, NLP)),
        lambda: read_wikidata(path),
        lambda: read_sets(path),
        lambda: [known.split() for known in read_classes(path)],
        lambda: read_contexts(path),
        lambda: read_benchmark(tmp_path, "dev"),
    ):
        with suppress(ValueError):
            read()
