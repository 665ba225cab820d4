"""Spans to mentions: each gets a window of text around itself, whatever the doc's length."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence

from spacy.tokens import Doc, Span

from ..data.gold import gold_spans
from ..typer.mentions import Labelled, Mention

SpanGetter = Callable[[list[Doc]], list[list[Span]]]
#: more than any template keeps, since a word is at least one model token
WORDS, CHARACTERS = 64, 800


def window(span: Span, start: int = 0, end: int | None = None, words: int = WORDS) -> Mention:
    """The span in its context, which stays within the tokens from `start` to `end`."""
    doc, end = span.doc, len(span.doc) if end is None else end
    left = _text(doc, range(span.start - 1, start - 1, -1), words)[::-1]
    right = _text(doc, range(span.end, end), words)
    own = "".join(_text(doc, range(span.start, span.end), WORDS))
    return Mention(
        "".join(left)[-CHARACTERS:],
        own.strip()[:CHARACTERS],
        (own[len(own.rstrip()) :] + "".join(right))[:CHARACTERS],
    )


def _text(doc: Doc, indices: range, words: int) -> list[str]:
    tokens = (doc[i] for i in indices[:words])
    return [" " if token.is_space else token.text_with_ws for token in tokens]


def mentions_of(spans: Sequence[Span], get_spans: SpanGetter | None = None) -> list[Mention]:
    """With a span getter, a mention's context stays in the latest of its spans that covers it."""
    if get_spans is None:
        return [window(span) for span in spans]
    docs = list({id(span.doc): span.doc for span in spans}.values())
    bounds = {
        id(doc): sorted((part.start, part.end) for part in parts)
        for doc, parts in zip(docs, get_spans(docs), strict=True)
    }
    mentions = []
    for span in spans:
        parts = bounds[id(span.doc)]
        index = bisect_right(parts, (span.start, len(span.doc)))
        start, end = parts[index - 1] if index else (span.start, span.end)
        mentions.append(window(span, start, max(end, span.end)))
    return mentions


def labelled_mentions(
    docs: Iterable[Doc], prefix: str, get_spans: SpanGetter | None = None
) -> list[Labelled]:
    """The gold spans. Where a typer wrote the types, its probabilities weight them."""
    gold = [pair for doc in docs for pair in gold_spans(doc, prefix)]
    mentions = mentions_of([span for span, _ in gold], get_spans)
    result = []
    for mention, (span, types) in zip(mentions, gold, strict=True):
        stored = span._.get(f"{prefix}_types")
        weights = dict(stored) if isinstance(stored, Mapping) else dict.fromkeys(types, 1.0)
        result.append(Labelled(mention, weights))
    return result
