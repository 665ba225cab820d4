"""The expander on the set expansion benchmarks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ..data.queries import Query, read_benchmark
from .metrics import average_precision, calibration_errors, mean_interval, reliability, tabulate
from .tables import Table

CUTOFFS = (10, 20, 50)


def prepared(
    pipe: Any, folders: Sequence[Path], tries: Path | None, split: str, limit: int
) -> Iterator[tuple[str, list[Query]]]:
    """Each benchmark's name and queries, evenly thinned to `limit`, once its vocabulary is set."""
    for folder in folders:
        benchmark = read_benchmark(folder, split)
        pipe.set_vocabulary(tries / f"{folder.name}.trie" if tries else benchmark.vocabulary)
        count = len(benchmark.queries)
        kept = min(limit or count, count)
        yield folder.name, [benchmark.queries[i * count // kept] for i in range(kept)]


def expansion_tables(
    pipe: Any, folders: Sequence[Path], tries: Path | None, split: str, limit: int
) -> list[Table]:
    rows, curves = [], []
    for name, queries in prepared(pipe, folders, tries, split, limit):
        found = [pipe.expand(q.seeds, 50, 0.0).entities for q in tqdm(queries, name, disable=None)]
        gold = [query.gold for query in queries]
        row: list[Any] = [name, len(queries)]
        for k in CUTOFFS:
            each = np.array(
                [average_precision(list(f), g, k) for f, g in zip(found, gold, strict=True)]
            )
            row.append([float(each.mean()), *mean_interval(each)])
        probabilities, correct, _ = tabulate(found, gold)
        rows.append([*row, calibration_errors(probabilities, correct)[0]])
        curves += [[name, x, y, int(n)] for n, x, y in reliability(probabilities, correct).tolist()]
    return [
        Table(
            "Set expansion", ["Benchmark", "Queries", *(f"MAP@{k}" for k in CUTOFFS), "ECE"], rows
        ),
        Table("Membership", ["Benchmark", "Probability", "Right", "Count"], curves, "reliability"),
    ]
