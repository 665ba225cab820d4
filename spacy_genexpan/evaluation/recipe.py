"""The GenExpan paper's recipe and its ablations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..data.queries import Query
from ..expander.paper import fuse
from ..pipeline.factories import paper_strategy
from .expansion import CUTOFFS, prepared
from .metrics import average_precision
from .tables import Table

ABLATIONS: dict[str, dict[str, Any]] = {
    "No class name": {"class_naming": False},
    "No knowledge calibration": {"mu": 0.0},
    "10 beams": {"beams": 10},
}
RANKING_WEIGHTS = (0.0, 0.3, 0.5, 0.7, 0.9, 1.0)


@torch.inference_mode()
def recipe_tables(
    pipe: Any, folders: Sequence[Path], split: str, limit: int, *, ablate: bool
) -> list[Table]:
    paper, expander, rows, sweeps = paper_strategy(), pipe.expander, [], {}
    for name, queries in prepared(pipe, folders, None, split, limit):
        for title, changes in {"Full recipe": {}, **(ABLATIONS if ablate else {})}.items():
            runs = [
                replace(paper, **changes).reciprocal_ranks(
                    expander.model, expander.query(q.seeds, 50)
                )
                for q in tqdm(queries, f"{name}: {title}", disable=None)
            ]
            rows.append([name, len(queries), title, *_map(runs, queries, paper.ranking_weight)])
            if not changes:  # the ranking weight only mixes what this run has computed
                rows.append([name, len(queries), "No generative ranking", *_map(runs, queries, 0)])
                sweeps[name] = [_map(runs, queries, weight)[-1] for weight in RANKING_WEIGHTS]
    columns = ["Benchmark", "Queries", "Setting", *(f"MAP@{k}" for k in CUTOFFS)]
    sweep = [[str(w), *row] for w, *row in zip(RANKING_WEIGHTS, *sweeps.values(), strict=True)]
    return [
        Table("The paper's recipe", columns, rows),
        Table("MAP@50 by ranking weight", ["λ", *sweeps], sweep, "lines"),
    ]


def _map(runs: list[Any], queries: list[Query], ranking_weight: float) -> list[float]:
    scores = []
    for (_, candidates, ranks), query in zip(runs, queries, strict=True):
        order = np.argsort(-fuse(ranks, ranking_weight), kind="stable")
        ranking = [candidates[index].name for index in order]
        scores.append([average_precision(ranking, query.gold, k) for k in CUTOFFS])
    return np.mean(scores, axis=0).tolist()
