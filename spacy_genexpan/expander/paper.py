"""The recipe of the GenExpan paper."""

import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.stats import rankdata

from ..decoding.arrays import Floats
from .candidates import BLANK, Candidate, Query, Ranking, continuations, list_items
from .model import LanguageModel
from .naming import UNNAMED, name_class


@dataclass(frozen=True)
class Paper:
    """The paper gives no values for `mu`, `permutations` or `added`. Those are this project's."""

    rounds: int
    permutations: int
    added: int
    beams: int
    mu: float
    ranking_weight: float
    class_naming: bool
    name = "paper"

    def __call__(self, model: LanguageModel, query: Query) -> Ranking:
        class_name, candidates, ranks = self.reciprocal_ranks(model, query)
        fused = np.log(fuse(ranks, self.ranking_weight))
        return Ranking(class_name, candidates, fused[:, None], np.empty(0))

    def reciprocal_ranks(
        self, model: LanguageModel, query: Query
    ) -> tuple[str, list[Candidate], Floats]:
        """The class name, the candidates, and their M1, M2 and M3."""
        class_name = query.class_name
        if class_name is None:
            class_name = name_class(model, query.seeds, 1) if self.class_naming else UNNAMED
        found = self._generate(model, query, class_name)
        names = [candidate.name for candidate in found]
        to_seeds = _reverse(model, names, [f", {seed}" for seed in query.seeds[:3]])
        to_class = _reverse(model, names, [f" is one of {class_name}"])
        ranks = [1 / rankdata(-scores, "ordinal") for scores in (to_seeds, to_class)]
        return class_name, found, np.column_stack([[c.score for c in found], *ranks])

    def _generate(self, model: LanguageModel, query: Query, class_name: str) -> list[Candidate]:
        """Rounds of corrected beam search. A candidate's score is its sum of reciprocal ranks."""
        rng, members, tree = random.Random(0), list(query.seeds), model.tree(BLANK)
        totals: dict[tuple[str, str | None], float] = defaultdict(float)
        for _ in range(self.rounds):
            orders = [rng.sample(members, len(members)) for _ in range(self.permutations)]
            lists = [list(chain(*list_items(model, class_name, order))) for order in orders]
            *own, blank = tree.tips(lists + model.prompts([BLANK]))
            starts = np.array([[start, blank] if self.mu else [start] for start in own])
            weights = (1.0, -self.mu) if self.mu else (1.0,)
            for row in continuations(
                model, tree, starts, query, k=self.beams, beam=self.beams, weights=weights
            ):
                for rank, candidate in enumerate(row, 1):
                    totals[candidate.name, candidate.id] += 1 / rank
            best = sorted(totals, key=lambda entry: -totals[entry])
            members += [name for name, _ in best if name not in members][: self.added]
        return [Candidate(name, key, total) for (name, key), total in totals.items()]


def fuse(ranks: Floats, ranking_weight: float) -> Floats:
    return ranks @ [1 - ranking_weight, ranking_weight, ranking_weight]


def _reverse(model: LanguageModel, names: list[str], endings: list[str]) -> Floats:
    """Each name's mean log-probability a token of being followed by the endings."""
    tails = model.encode(endings)
    pairs = [(name, tail) for name in model.prompts(names) for tail in tails]
    scores = model.network.tree().score(pairs).cpu().numpy().reshape(len(names), len(tails))
    return (scores / [len(tail) for tail in tails]).mean(1)
