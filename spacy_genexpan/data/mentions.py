"""Annotated text as plain records, from UFET rows and from JSONL with character offsets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .lines import field, read_objects, strings


class Mention(NamedTuple):
    """Character offsets with `types`, an NER `label`, both, or neither when unlabelled."""

    start: int
    end: int
    line: int
    types: list[str] | None = None
    label: str | None = None


class Passage(NamedTuple):
    """A text and its mentions. Pre-tokenized text is its `words` joined by single spaces."""

    text: str
    mentions: list[Mention]
    line: int
    words: list[str] | None = None
    id: Any = None


def type_phrase(name: str) -> str:
    """UFET joins the words of a type with underscores."""
    return " ".join(name.replace("_", " ").split())


def char_offsets(words: list[str], start: int, end: int) -> tuple[int, int]:
    """Where `words[start:end]` lies once the words are joined by spaces."""
    return sum(map(len, words[:start])) + start, sum(map(len, words[:end])) + end - 1


def read_jsonl_passages(path: Path | str) -> Iterator[Passage]:
    return read_objects(path, _parse)


def _parse(row: dict[str, Any], line: int) -> Passage:
    if "mention_span" in row:
        left, right = (
            " ".join(_strings(row, f"{side}_context_token")) for side in ("left", "right")
        )
        parts = left, field(row, "mention_span", str), right
        return _ufet(parts, _strings(row, "y_str"), line, row.get("annot_id"))
    if "left_sentence" in row:
        left, mention, right = (
            field(row, key, str) for key in ("left_sentence", "mention", "right_sentence")
        )
        keys = "labels", "fine_labels", "ultra_fine_labels"
        types = [name for key in keys for name in _strings(row, key)]
        return _ufet((left, mention, right), types, line, row.get("id"))
    text = field(row, "text", str)
    mentions = [_span(span, line) for span in field(row, "spans", list)]
    return Passage(text, mentions, line, id=row.get("id"))


def _ufet(parts: tuple[str, str, str], types: list[str], line: int, row_id: Any) -> Passage:
    left, mention, right = (part.split() for part in parts)
    if not mention:
        raise ValueError("the mention is empty.")
    words = left + mention + right
    start, end = char_offsets(words, len(left), len(left) + len(mention))
    phrases = [type_phrase(name) for name in types]
    return Passage(" ".join(words), [Mention(start, end, line, phrases)], line, words, row_id)


def _span(span: Any, line: int) -> Mention:
    start, end = field(span, "start", int), field(span, "end", int)
    if "types" not in span and "label" not in span:
        raise ValueError(
            f'the span ({start}, {end}) needs "types" or "label". Write "types": null if it '
            "is unlabelled."
        )
    types = None if span.get("types") is None else [t.strip() for t in _strings(span, "types")]
    label = None if span.get("label") is None else field(span, "label", str).strip()
    return Mention(start, end, line, types, label)


def _strings(row: dict[str, Any], key: str) -> list[str]:
    return strings(row.get(key), f'"{key}"')
