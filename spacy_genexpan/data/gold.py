"""Gold types on spaCy docs: a list in the span extension `{prefix}_types`."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from .docbin import stored_extensions
from .lines import strings

GENERIC_LABEL = "ENTITY"

TypedOffsets = tuple[int, int, Collection[str] | None]


def make_doc(
    nlp: Language, text: str, spans: Iterable[TypedOffsets], prefix: str = "casent"
) -> Doc:
    """Tokenize `text` and mark each `(start_char, end_char, types)`; `None` means unlabelled."""
    doc = nlp.make_doc(text)
    typed = []
    for span in spans:
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise ValueError(f"Give a list of (start_char, end_char, types); found {span!r:.60}.")
        typed.append((aligned_span(doc, span[0], span[1]), span[2]))
    set_gold(doc, typed, prefix)
    return doc


def make_example(
    nlp: Language, text: str, spans: Iterable[TypedOffsets], prefix: str = "casent"
) -> Example:
    """Build a training or calibration example from `(start_char, end_char, types)` triples."""
    return Example(nlp.make_doc(text), make_doc(nlp, text, spans, prefix))


def gold_spans(doc: Doc, prefix: str = "casent") -> list[tuple[Span, list[str]]]:
    """Every span that has types, in text order, whether or not an entity or a group holds it."""
    groups = (*doc.spans.values(), doc.ents)
    held = {(span.start_char, span.end_char): span for group in groups for span in group}
    gold = []
    for bounds, types in sorted(stored_types(doc, prefix).items()):
        if types is not None:
            span = held[bounds] if bounds in held else aligned_span(doc, *bounds)
            gold.append((span, _checked_types(span, types)))
    return gold


def stored_types(doc: Doc, prefix: str) -> dict[tuple[int, int], Any]:
    """The extension's raw values by character offsets, which is how spaCy keeps them."""
    return {
        (start, end): value
        for (_, name, start, end), value in stored_extensions(doc).items()
        if name == f"{prefix}_types" and start is not None and end is not None
    }


def types_extension(prefix: str) -> str:
    name = f"{prefix}_types"
    if not Span.has_extension(name):
        Span.set_extension(name, default=None)
    return name


def set_gold(doc: Doc, typed: Iterable[tuple[Span, Collection[str] | None]], prefix: str) -> None:
    """Make the spans the doc's entities. Spans with equal bounds pool their types."""
    extension = types_extension(prefix)
    spans: dict[tuple[int, int], Span] = {}
    for span, types in typed:
        spans.setdefault((span.start, span.end), span)
        pooled = span._.get(extension)
        if types is not None:
            pooled = list(dict.fromkeys([*(pooled or ()), *_checked_types(span, types)]))
        span._.set(extension, pooled)
    entities = filter_spans(spans.values())
    doc.set_ents(entities)
    if len(entities) < len(spans):
        doc.spans[prefix] = [spans[bounds] for bounds in sorted(spans)]


def aligned_span(doc: Doc, start: int, end: int, label: str = GENERIC_LABEL) -> Span:
    text = doc.text
    whole = isinstance(start, Integral) and isinstance(end, Integral)
    if not (whole and 0 <= start < end <= len(text)):
        raise ValueError(
            f"The span ({start!r}, {end!r}) must be character offsets with "
            f"0 <= start < end <= {len(text)}, the length of the text."
        )
    span = doc.char_span(start, end, label=label)
    if span is None:
        near = doc.char_span(start, end, alignment_mode="expand")
        hint = f" Nearest: ({near.start_char}, {near.end_char}), {near.text!r:.80}." if near else ""
        raise ValueError(
            f"The span ({start}, {end}), {text[start:end]!r:.80}, does not start and end on "
            f"token boundaries.{hint}"
        )
    return span


def _checked_types(span: Span, types: Any) -> list[str]:
    checked = strings(types, f"The types of {span.text!r:.60}")
    if not all(name.strip() for name in checked):
        raise ValueError(f"One of the types of {span.text!r:.60} is blank. Remove it.")
    return checked
