"""What the default calibration knows about each candidate type."""

import numpy as np

from ..decoding.arrays import Floats
from .labels import Labels
from .mentions import Mention, tidy
from .network import Candidates

#: A candidate's features depend on the better ones and on those that score this or more. The
#: search never prunes above this, so pruning changes no probability.
PLAUSIBLE = -3.9


def context_features(found: Candidates, labels: Labels) -> Floats:
    """One row a candidate."""
    rows = [
        _features(mention, [found.names[i] for i in label[label >= 0]], score[label >= 0], labels)
        for mention, label, score in zip(found.mentions, found.label, found.score, strict=True)
        if label[0] >= 0
    ]
    return np.concatenate(rows) if rows else np.empty((0, 11))


def _features(mention: Mention, names: list[str], scores: Floats, labels: Labels) -> Floats:
    mass, implied = np.exp(scores), labels.implied(names)
    above, plausible = mass.cumsum() - mass, mass * (scores >= PLAUSIBLE)
    words, around = tidy(mention.text).lower().split(), (mention.left + mention.right).lower()
    columns = [
        scores,
        scores[0],
        np.log1p(np.arange(len(names))),
        above,
        np.log1p([labels.counts.get(name, 0) for name in names]),
        # how far the other candidates imply this one in the training data
        np.sqrt(np.tril(implied) @ mass / np.maximum(above, 1e-6)),
        np.sqrt(implied @ plausible),
        (implied * plausible).max(1) / max(mass[0], 1e-6),
        # whether the text itself holds the type's word
        [any(word.startswith(name) for word in words) for name in names],
        [name in around for name in names],
        np.log(min(max(len(words), 1), 20)),
    ]
    return np.column_stack(np.broadcast_arrays(*columns))
