"""Calibration for short lists of types, where every type is scored."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ..calibration import Logistic, best_threshold
from ..decoding.arrays import Floats

#: a longer list is searched, and calibrated as the model's own types are
MAX_LIST = 100
Gold = Sequence[Mapping[str, float]]


@dataclass
class ListFit:
    """Fitted for one list of `types`, with weights for each, or for any list if that is None."""

    logistic: Logistic
    threshold: float
    types: list[str] | None = None

    def logits(self, scores: Floats, priors: Floats) -> Floats:
        """[mentions, types] in and out. A softmax of these gives the odds of a single label."""
        if self.types is None:
            return self.logistic.logits(_general_features(scores, priors))
        return self.logistic.logits(_own_features(scores, priors), np.arange(len(self.types)))

    @classmethod
    def fit(
        cls, scores: Floats, priors: Floats, correct: np.ndarray, types: list[str] | None = None
    ) -> "ListFit":
        x = (_general_features if types is None else _own_features)(scores, priors)
        if types is None:
            logistic = Logistic.fit(x.reshape(correct.size, -1), correct.ravel())
        else:
            groups = np.tile(np.arange(len(types)), len(scores))
            logistic = Logistic.fit_pooled(
                x.reshape(correct.size, -1), correct.ravel(), groups, count=len(types), spread=1.0
            )
        fit = cls(logistic, 0.5, types)
        probabilities = logistic(x, 0 if types is None else np.arange(len(types)))
        fit.threshold = best_threshold(probabilities, correct, correct.sum(1))
        return fit

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "logistic": self.logistic.to_json()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ListFit":
        return cls(**{**data, "logistic": Logistic.from_json(data["logistic"])})


def _general_features(scores: Floats, priors: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(scores, priors), axis=-1)


def _own_features(scores: Floats, priors: Floats) -> Floats:
    """The score and the type's share of the list, which tells of its rivals."""
    share = log_softmax(scores - priors / 2, axis=1)
    return np.stack([scores - priors / 2, share, np.exp(share)], axis=-1)


def practice_lists(gold: Gold, known: Sequence[str], size: int = 6) -> list[list[str]]:
    """For each mention, one of its types and some wrong ones that other mentions carry."""
    rng, pool = random.Random(0), [name for types in gold for name in types]
    spare = rng.sample(known, min(size, len(known)))
    lists = []
    for types in gold:
        drawn = [name for name in rng.choices(pool, k=4 * size) + spare if name not in types]
        own = rng.sample(list(types), min(1, len(types)))
        lists.append((list(dict.fromkeys(own + drawn)) * size)[:size] or list(known[:1]) * size)
    return lists
