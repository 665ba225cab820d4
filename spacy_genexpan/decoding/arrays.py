"""Index arithmetic on ragged data."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Join the ranges end to end, and say which range each value came from."""
    sizes = stops - starts
    source = np.repeat(np.arange(len(sizes)), sizes)
    return source, np.arange(len(source)) + (starts - (np.cumsum(sizes) - sizes))[source]


def offsets(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def places(rows: Ints) -> Ints:
    """For each item, how many earlier items are in the same row."""
    order = np.argsort(rows, kind="stable")
    result = np.empty(len(rows), np.int64)
    result[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return result


def best_per_row(rows: Ints, scores: Floats, k: int) -> Ints:
    """Indices of each row's k best scores, by row and then best first."""
    order = np.lexsort((-scores, rows))
    return order[places(rows[order]) < k]
