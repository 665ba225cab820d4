"""The benchmarks' metrics."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from ..calibration import macro_scores
from ..decoding.arrays import Floats

Predictions = Sequence[Mapping[str, float]]
Gold = Sequence[Collection[str]]


def tabulate(predictions: Predictions, gold: Gold) -> tuple[Floats, np.ndarray, np.ndarray]:
    """Probabilities [mentions, most types] padded with NaN, which are right, and gold sizes."""
    shape = (len(gold), max(map(len, predictions), default=0))
    probabilities, correct = np.full(shape, np.nan), np.zeros(shape, bool)
    for row, (found, types) in enumerate(zip(predictions, gold, strict=True)):
        probabilities[row, : len(found)] = list(found.values())
        correct[row, : len(found)] = [name in types for name in found]
    return probabilities, correct, np.array([len(types) for types in gold])


def precision_recall_f1(predictions: Predictions, gold: Gold) -> tuple[float, float, float]:
    probabilities, correct, sizes = tabulate(predictions, gold)
    return macro_scores(~np.isnan(probabilities), correct, sizes)


def reliability(probabilities: Floats, correct: np.ndarray) -> Floats:
    """Count, mean probability and share correct, for each of five equal bins that is not empty."""
    real = ~np.isnan(probabilities)
    probabilities, correct = probabilities[real], correct[real]
    bins = np.minimum(probabilities * 5, 4).astype(int)
    parts = [bins == index for index in np.unique(bins)]
    rows = [[part.sum(), probabilities[part].mean(), correct[part].mean()] for part in parts]
    return np.array(rows).reshape(-1, 3)


def calibration_errors(probabilities: Floats, correct: np.ndarray) -> tuple[float, float]:
    """ECE weights the bins' gaps by count, and TCE adds them."""
    count, expected, found = reliability(probabilities, correct).T
    gaps = np.abs(expected - found)
    return float(gaps @ count / max(count.sum(), 1)), float(gaps.sum())


def average_precision(ranking: Sequence[str], gold: Collection[str], k: int) -> float:
    ranks = [rank for rank, name in enumerate(ranking[:k], 1) if name in gold]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / max(min(k, len(gold)), 1)


def interval(statistic: Callable[[np.ndarray], float], size: int) -> list[float]:
    """The 95% bootstrap interval of a statistic of item indices."""
    samples = np.random.default_rng(0).integers(size, size=(1000, size))
    return np.quantile([statistic(sample) for sample in samples], [0.025, 0.975]).tolist()


def mean_interval(values: Floats) -> list[float]:
    return interval(lambda sample: values[sample].mean(), len(values))
