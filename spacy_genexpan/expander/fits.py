"""The fits that turn the expander's features into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from ..calibration import Logistic
from ..decoding.arrays import Floats
from ..files import read_record, reading, write_record
from .candidates import Ranking

BUNDLED = Path(__file__).parent.parent / "models" / "expander" / "fits.json"
#: after a strategy's name, marks its fit for queries in a large vocabulary
LARGE = ", large vocabulary"


@dataclass(frozen=True)
class Fit:
    logistic: Logistic
    threshold: float
    #: for a strategy: the weights of the features that order a query's candidates
    ranker: Sequence[float] = ()

    def membership(self, ranking: Ranking) -> Floats:
        if not ranking.candidates:
            return np.empty(0)
        return self.logistic(evidence(ranking, self.ranker))


def evidence(ranking: Ranking, ranker: Sequence[float]) -> Floats:
    """One row a candidate: its score, the typical score of the query's best, and the traits.

    The first trait also sets how steeply the probability falls behind the best.
    """
    scores = ranking.features @ np.array(ranker)
    best = softmax(scores) @ scores
    slopes = [(scores - best) * trait for trait in ranking.traits[:1]]
    columns = np.broadcast_arrays(scores, best, *slopes, *ranking.traits)
    return np.column_stack(columns)[: len(ranking.candidates)]


def read_fits(path: Path = BUNDLED) -> dict[str, Fit]:
    """The fit of each strategy by its name, and of the context check as "context"."""
    record = read_record(path)
    with reading(path, KeyError, TypeError):
        return {
            name: Fit(**{**fit, "logistic": Logistic.from_json(fit["logistic"])})
            for name, fit in record["fits"].items()
        }


def write_fits(path: Path, fits: dict[str, Fit]) -> None:
    rows = {name: {**vars(fit), "logistic": fit.logistic.to_json()} for name, fit in fits.items()}
    write_record(path, {"fits": rows})
