"""The typer's calibrations: from the scores of searched candidates to probabilities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..calibration import Logistic, best_threshold
from ..decoding.arrays import Floats, Ints
from .choice import Choice
from .evidence import PLAUSIBLE, context_features
from .labels import Labels
from .network import Candidates

#: the default, the paper's, and the paper's three ablations
METHODS = ("context", "frequency", "no_bias", "per_type", "none")
BUCKET_EDGES = 2 ** np.arange(1, 9)
LEVELS = np.arange(101) / 100
Prior = Callable[[Sequence[str]], Floats]


@dataclass
class SearchFit:
    method: str
    logistic: Logistic | None = None
    #: the row of weights for each frequency bucket, and for types that have their own
    bucket_groups: list[int] = field(default_factory=lambda: list(range(9)))
    type_groups: dict[str, int] = field(default_factory=dict)
    threshold: float = 0.5
    type_thresholds: dict[str, float] = field(default_factory=dict)
    #: how many of a mention's best candidates may be returned, if not all
    keep: int | None = None
    #: for each hundredth of probability, the score below which hardly any type reaches it
    floors: list[float] = field(default_factory=list)
    #: if there is one, it decides in place of the threshold
    choice: Choice | None = None

    def probabilities(self, found: Candidates, labels: Labels, prior: Prior) -> Floats:
        """[mentions, k], with 0 for padding."""
        real, result = found.label >= 0, np.zeros(found.label.shape)
        if self.logistic is None:
            return np.exp(found.score)
        features = _features(self.method, found, labels, prior)
        result[real] = self.logistic(features, self._groups(found, labels))
        return result

    def kept(self, found: Candidates, probabilities: Floats, threshold: float | None) -> np.ndarray:
        """Which candidates are returned. Without a `threshold`, the fit decides."""
        real = found.label >= 0
        if threshold is not None:
            return real & (probabilities >= threshold)
        if self.choice is not None:
            return real & self.choice.kept(probabilities)
        cutoffs = np.full(real.shape, np.inf)
        cutoffs[real] = [self.type_thresholds.get(n, self.threshold) for n in found.flat_names()]
        return probabilities >= cutoffs

    def floor(self, threshold: float | None) -> float:
        """The score at which the search may stop."""
        if threshold is None:
            threshold = self.choice.lowest if self.choice else self.threshold
        if not self.floors or threshold < 0.05:
            return -np.inf
        return self.floors[int(threshold * 100 + 1e-6)]

    def _groups(self, found: Candidates, labels: Labels) -> Ints:
        names = found.flat_names()
        shared = np.array(self.bucket_groups)[_buckets(names, labels)]
        return np.array(list(map(self.type_groups.get, names, shared)), np.int64)

    @classmethod
    def fit(
        cls,
        method: str,
        found: Candidates,
        gold: Sequence[Mapping[str, float]],
        labels: Labels,
        prior: Prior,
    ) -> "SearchFit":
        fit, names, correct = cls(method), found.flat_names(), found.correct(gold)
        x, y = _features(method, found, labels, prior), correct[found.label >= 0]
        if method == "context":
            common = sorted({name for name in names if labels.counts.get(name, 0) >= 8})
            fit.type_groups = {name: 9 + index for index, name in enumerate(common)}
            groups, count = fit._groups(found, labels), 9 + len(common)
            fit.logistic = Logistic.fit_adjusted(x, y, groups, count=count, spread=0.2)
        elif method == "per_type":
            fit.type_groups = {name: 9 + index for index, name in enumerate(sorted(set(names)))}
            fit.logistic = Logistic.fit_apart(x, y, fit._groups(found, labels), 9 + len(set(names)))
        elif method != "none":
            fit.bucket_groups = _merged_buckets(_buckets(names, labels), y)
            fit.logistic = Logistic.fit_apart(x, y, fit._groups(found, labels), 9)
        probabilities = fit.probabilities(found, labels, prior)
        sizes = np.array(list(map(len, gold)))
        fit.threshold = best_threshold(probabilities, correct, sizes)
        if method == "context":
            fit.choice = Choice.fit(probabilities, correct, sizes, fit.threshold)
        fit.floors = _floors(found.score, probabilities)
        return fit

    def to_json(self) -> dict[str, Any]:
        logistic = self.logistic and self.logistic.to_json()
        return {**vars(self), "logistic": logistic, "choice": self.choice and vars(self.choice)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SearchFit":
        logistic = data["logistic"] and Logistic.from_json(data["logistic"])
        choice = data.get("choice") and Choice(**data["choice"])
        return cls(**{**data, "logistic": logistic, "choice": choice})


def _features(method: str, found: Candidates, labels: Labels, prior: Prior) -> Floats:
    """One row a candidate."""
    scores = found.score[found.label >= 0]
    if method == "context":
        return context_features(found, labels)
    if method in ("no_bias", "none"):
        return scores[:, None]
    return np.column_stack([scores, prior(found.flat_names())])


def _buckets(names: Sequence[str], labels: Labels) -> Ints:
    return np.searchsorted(BUCKET_EDGES, [labels.counts.get(name, 0) for name in names], "right")


def _merged_buckets(buckets: Ints, correct: np.ndarray) -> list[int]:
    """Each bucket's nearest one, perhaps itself, that holds both outcomes."""
    mixed = np.intersect1d(buckets[correct], buckets[~correct]).tolist() or [0]
    return [min(mixed, key=lambda other: abs(other - bucket)) for bucket in range(9)]


def _floors(scores: Floats, probabilities: Floats) -> list[float]:
    if len(scores) < 200:  # too few mentions to say what never happens
        return []
    reached = [scores[probabilities >= level] for level in LEVELS[5:]]
    floors = [np.quantile(some, 0.05) for some in reached if len(some) >= 100]
    if not floors:
        return []
    return np.pad(np.minimum(floors, PLAUSIBLE), (5, 96 - len(floors)), "edge").round(3).tolist()
