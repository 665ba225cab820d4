"""Finding the members of sets in docs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..expander.sets import EntitySet

Tokenizer = Callable[[str], Doc]


class Match(NamedTuple):
    span: Span
    name: str


def _tokenizations(tokenizer: Tokenizer, name: str) -> list[Doc]:
    """The name in each ordinary letter case that the tokenizer splits differently."""
    forms = [tokenizer(form) for form in (name, name.lower(), name.upper(), name.title())]
    return list({tuple(token.lower_ for token in doc): doc for doc in forms[::-1]}.values())


class Marker:
    """Matches names in any letter case."""

    def __init__(self, vocab: Vocab, tokenizer: Tokenizer, sets: Mapping[str, EntitySet]) -> None:
        self.sets, self._matcher = sets, PhraseMatcher(vocab, attr="LOWER")
        self._members: dict[int, tuple[str, str, str, float]] = {}
        for label, found in sets.items():
            for name, p in found.members.items():
                key = f"{label}\t{name}"
                self._members[vocab.strings.add(key)] = label, name, found.ids.get(name, ""), p
                self._matcher.add(key, _tokenizations(tokenizer, name))

    def __call__(self, doc: Doc) -> list[Match]:
        """In text order. The longest match wins, then the exact case, then the likeliest."""
        if not self._members:
            return []
        best: list[tuple[int, int, int]] = []
        taken: set[int] = set()
        places: dict[tuple[int, int], list[int]] = {}
        for key, start, end in self._matcher(doc):
            places.setdefault((start, end), []).append(key)
        for start, end in sorted(places, key=lambda place: (place[0] - place[1], place[0])):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                keys = places[start, end]
                best += [(start, end, key) for key in self._best(doc[start:end], keys)]
        matches = []
        for start, end, key in sorted(best):
            label, name, kb_id, _ = self._members[key]
            matches.append(Match(Span(doc, start, end, label=label, kb_id=kb_id), name))
        return matches

    def _best(self, span: Span, keys: list[int]) -> list[int]:
        """One key a label."""
        if len(keys) == 1:
            return keys
        members = self._members
        ranked = sorted(keys, key=lambda key: (members[key][1] == span.text, members[key][3]))
        return list({members[key][0]: key for key in ranked}.values())


def add_entities(doc: Doc, spans: Sequence[Span]) -> list[Span]:
    """Make entities of the spans that overlap none, and return those."""
    added: list[Span] = []
    for span in spans:
        if not any(token.ent_type for token in span) and not (added and added[-1].end > span.start):
            added.append(span)
    doc.set_ents(added, default="unmodified")
    return added


def patterns(
    tokenizer: Tokenizer, label: str, name: str, kb_id: str | None, *, exact: bool
) -> list[dict[str, Any]]:
    """Ruler patterns for one name: in any letter case, or only as it is if `exact`."""
    forms: list[Any] = [name]
    if not exact:
        forms = [[{"LOWER": t.lower_} for t in doc] for doc in _tokenizations(tokenizer, name)]
    return [{"label": label, "pattern": form, **({"id": kb_id} if kb_id else {})} for form in forms]
