"""The names that a corpus offers as a vocabulary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from spacy.tokens import Doc, Span, Token

from ..limits import MAX_NAME_LENGTH
from .component import has_noun_chunks, input_spans

LONGEST_PHRASE = 4
#: at twice this many distinct phrases the rarer half is dropped, so that memory stays flat
MOST_NAMES = 1_000_000


def harvest(docs: Iterable[Doc], spans_key: str | None) -> list[str]:
    """Entities, with noun chunks or else phrases. Case variants fold into the commonest form."""
    counts: Counter[str] = Counter()
    for doc in docs:
        if not isinstance(doc, Doc):
            raise ValueError("Give docs, such as nlp.pipe(texts), not strings.")
        parsed = has_noun_chunks(doc)
        names = [*input_spans(doc, spans_key), *(_chunks(doc) if parsed else _plain_names(doc))]
        # A name counts double: it is kept on one sighting, where a phrase needs two.
        counts.update(2 * [span.text for span in names])
        counts.update(span.text for span in (() if parsed else _phrases(doc)))
        if len(counts) > 2 * MOST_NAMES:
            counts = Counter(dict(counts.most_common(MOST_NAMES)))
    forms: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for text, count in counts.most_common():
        name = " ".join(text.split())
        if len(name) <= MAX_NAME_LENGTH and any(map(str.isalpha, name)):
            totals[forms.setdefault(name.casefold(), name)] += count
    return [name for name, count in totals.most_common(MOST_NAMES) if count > 1]


def _is_word(token: Token) -> bool:
    """A capital inside a sentence tells a name, such as Go, from a stop word."""
    if token.is_punct or token.is_space:
        return False
    return not token.is_stop or (
        len(token) > 1
        and not token.is_lower
        and token.i > 0
        and (token.nbor(-1).is_lower or token.nbor(-1).text == ",")
    )


def _chunks(doc: Doc) -> Iterator[Span]:
    """Each noun chunk without its determiner, and also without its adjectives."""
    for chunk in doc.noun_chunks:
        words = [token for token in chunk if _is_word(token)]
        nouns = [token for token in words if token.pos_ in ("NOUN", "PROPN")]
        yield from (doc[i : chunk.end] for i in sorted({t.i for t in words[:1] + nouns[:1]}))


def _plain_names(doc: Doc) -> Iterator[Span]:
    """Single words, and runs of capitalised ones."""
    yield from (doc[token.i : token.i + 1] for token in doc if _is_word(token))
    for capitalised, run in groupby(doc, lambda token: token.text[0].isupper() and _is_word(token)):
        if capitalised and len(tokens := list(run)) > 1:
            yield doc[tokens[0].i : tokens[-1].i + 1]


def _phrases(doc: Doc) -> Iterator[Span]:
    words = [_is_word(token) for token in doc]
    joins = [token.text in ("-", "'", "'s") or token.lower_ in ("of", "s") for token in doc]
    for start in (i for i, word in enumerate(words) if word):
        for last in range(start + 1, min(start + LONGEST_PHRASE, len(doc))):
            if words[last]:
                yield doc[start : last + 1]
            elif not joins[last]:
                break
