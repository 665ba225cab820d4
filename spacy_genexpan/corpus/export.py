"""Processed docs as the bytes of an output file."""

import json
import warnings
from collections import defaultdict
from typing import Any

import numpy
import srsly
from spacy.tokens import Doc, Span

from ..data.docbin import stored_extensions


def drop_unsaveable(doc: Doc) -> None:
    """Remove extension values that are not JSON, such as a transformer's tensors."""
    for key, value in stored_extensions(doc).items():
        try:
            _dumps(value)
        except (TypeError, ValueError):
            del doc.user_data[key]  # type: ignore[arg-type]
            warnings.warn(f"The extension {key[1]} is not JSON, so it is left out.", stacklevel=2)


def check_packable(doc: Doc) -> None:
    """DocBin would fail on such a doc halfway through adding it, and spoil its shard."""
    srsly.msgpack_dumps(doc.user_data)


def json_line(doc: Doc) -> bytes:
    extensions: dict[tuple[int | None, int | None], dict[str, Any]] = defaultdict(dict)
    for (_, name, start, end), value in stored_extensions(doc).items():
        extensions[start, end][name] = value

    def describe(span: Span) -> dict[str, Any]:
        return {
            "start": span.start_char,
            "end": span.end_char,
            "text": span.text,
            "label": span.label_,
            "kb_id": span.kb_id_,
            "id": span.id_,
            "_": extensions[span.start_char, span.end_char],
        }

    row = {
        "id": doc.user_data.get("id"),
        "text": doc.text,
        "meta": doc.user_data.get("meta", {}),
        "ents": [describe(span) for span in doc.ents],
        "spans": {key: [describe(span) for span in group] for key, group in doc.spans.items()},
        "cats": doc.cats,
        "_": extensions[None, None],
    }
    return _dumps(row) + b"\n"


def _dumps(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=_python_number).encode()


def _python_number(value: Any) -> Any:
    if not isinstance(value, numpy.generic):
        raise TypeError(f"{type(value).__name__} is not a JSON value")
    return value.item()
