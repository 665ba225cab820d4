"""Scores to probabilities by logistic regression, for both components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from .decoding.arrays import Floats, Ints


@dataclass(frozen=True)
class Logistic:
    """One row of weights a group of items. The last column is the intercept."""

    weights: Floats

    def logits(self, features: Floats, groups: Ints | int = 0) -> Floats:
        weights = self.weights[groups]
        return (features * weights[..., :-1]).sum(-1) + weights[..., -1]

    def __call__(self, features: Floats, groups: Ints | int = 0) -> Floats:
        return expit(self.logits(features, groups))

    @classmethod
    def fit(cls, features: Floats, correct: np.ndarray, *, penalty: float = 1.0) -> "Logistic":
        """One row of weights for all items."""
        groups = np.zeros(len(correct), np.int64)
        return cls.fit_pooled(features, correct, groups, count=1, spread=0.0, penalty=penalty)

    @classmethod
    def fit_apart(
        cls, features: Floats, correct: np.ndarray, groups: Ints, count: int
    ) -> "Logistic":
        """Each group on its own. A group without both outcomes takes the fit of all items."""
        weights = cls.fit(features, correct).weights.repeat(count, axis=0)
        for group in np.intersect1d(groups[correct], groups[~correct]):
            own = groups == group
            weights[group] = cls.fit(features[own], correct[own], penalty=1e-3).weights[0]
        return cls(weights)

    @classmethod
    def fit_pooled(
        cls,
        features: Floats,
        correct: np.ndarray,
        groups: Ints,
        *,
        count: int,
        spread: float,
        penalty: float = 1.0,
    ) -> "Logistic":
        """Shared weights, from which a group departs by about `spread` if its data say so."""
        from sklearn.linear_model import LogisticRegression  # slow to import, and only for fitting

        mean, scale = features.mean(0), np.maximum(features.std(0), 1e-6)
        # Two average items, one of each outcome, keep the fit defined on one-sided data.
        x = np.vstack([(features - mean) / scale, np.zeros((2, len(mean)))])
        x, width = np.column_stack([x, np.ones(len(x))]), len(mean) + 1
        columns = np.append(groups, [0, 0])[:, None] * width + np.arange(width)
        own = sparse.csr_array(
            (x.ravel() * spread, columns.ravel(), np.arange(len(x) + 1) * width),
            shape=(len(x), count * width),
        )
        design = sparse.hstack([sparse.csr_array(x), own], format="csr")
        design.indices, design.indptr = design.indices.astype("i"), design.indptr.astype("i")
        model = LogisticRegression(C=1 / penalty, solver="newton-cholesky", max_iter=200)
        model.fit(
            design, np.append(correct, [True, False]), np.append(np.ones(len(x) - 2), [0.1] * 2)
        )
        found = model.coef_.reshape(count + 1, width)
        weights = found[0] + spread * found[1:]
        slopes = weights[:, :-1] / scale
        return cls(np.column_stack([slopes, weights[:, -1] + model.intercept_ - slopes @ mean]))

    @classmethod
    def fit_adjusted(
        cls, features: Floats, correct: np.ndarray, groups: Ints, *, count: int, spread: float
    ) -> "Logistic":
        """Shared weights, which each group only scales and shifts: for many small groups."""
        shared = cls.fit(features, correct)
        logits = shared.logits(features)[:, None]
        scale, shift = cls.fit_pooled(logits, correct, groups, count=count, spread=spread).weights.T
        weights = np.outer(scale, shared.weights[0])
        weights[:, -1] += shift
        return cls(weights)

    def to_json(self) -> Any:
        return self.weights.tolist()

    @classmethod
    def from_json(cls, data: Any) -> "Logistic":
        return cls(np.array(data, float))


def macro_scores(kept: np.ndarray, correct: np.ndarray, sizes: Ints) -> tuple[float, float, float]:
    """Precision over rows with a prediction, recall over rows with gold, and their F1."""
    hits, predicted = (kept & correct).sum(1), kept.sum(1)
    if not hits.any():
        return 0.0, 0.0, 0.0
    precision = float(np.mean(hits[predicted > 0] / predicted[predicted > 0]))
    recall = float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))
    return precision, recall, 2 * precision * recall / (precision + recall)


def best_threshold(probabilities: Floats, correct: np.ndarray, sizes: Ints) -> float:
    """The middle one of the thresholds with the best F1. The arrays are [rows, candidates]."""
    grid = np.arange(1, 100) / 100
    f1 = np.array([macro_scores(probabilities >= t, correct, sizes)[2] for t in grid])
    best = grid[f1 == f1.max()]
    return float(best[len(best) // 2])
