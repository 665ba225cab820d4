"""Dropping the matches in which a name has another sense than its set's."""

from collections.abc import Collection, Mapping, Sequence

from spacy.tokens import Span

from ..expander.context import Occurrence, ambiguous_names, fits_context
from ..expander.expander import Expander
from ..expander.sets import EntitySet
from .marking import Match
from .windows import window


def in_context(
    expander: Expander,
    matches: list[Match],
    sets: Mapping[str, EntitySet],
    ambiguous: Mapping[str, frozenset[str]],
    sure: Collection[Match] = (),
) -> list[Match]:
    """The matches, less those of ambiguous names whose context does not fit their set."""
    doubtful = [m for m in matches if m.name in ambiguous[m.span.label_] and m not in sure]
    if not doubtful:
        return matches
    occurrences = [
        Occurrence(*window(span, words=16), name, sets[span.label_]) for span, name in doubtful
    ]
    fitting = fits_context(expander.model, expander.fits["context"], occurrences)
    dropped = {match for match, fits in zip(doubtful, fitting, strict=True) if not fits}
    return [match for match in matches if match not in dropped]


def beside_seeds(
    expander: Expander, matches: list[Match], sets: Mapping[str, EntitySet], inputs: Sequence[Span]
) -> list[Match]:
    """The same for sets grown from the doc's own `inputs`, whose seeds need no check there."""
    given = {(span.start, span.end) for span in inputs}
    sure = {
        match
        for match in matches
        if (match.span.start, match.span.end) in given
        and match.name in sets[match.span.label_].seeds
    }
    others = [match for match in matches if match not in sure]
    ambiguous = {
        label: ambiguous_names(
            expander.model, found, [name for span, name in others if span.label_ == label]
        )
        for label, found in sets.items()
    }
    return in_context(expander, matches, sets, ambiguous, sure)
