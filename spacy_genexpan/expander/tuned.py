"""The default strategy: one search, and then a few cheap views of each candidate."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain

import numpy as np
import torch
from torch import Tensor

from ..decoding.arrays import Floats
from ..decoding.tree import Tree
from .candidates import Candidate, Query, Ranking, continuations, read_in_turn
from .features import describe, standardised
from .likeness import class_fit, likeness
from .model import LanguageModel
from .names import spelling
from .naming import name_class
from .size import openness
from .styles import PLAIN
from .variants import echoes, shadows, without_variants

#: a class is diffuse if the names first found hold less of the probability than this
DIFFUSE = 0.2
#: fewer examples than this have too little spread to set a scale
FEWEST_EXAMPLES = 10


@dataclass(frozen=True)
class Tuned:
    """For each name asked for, `candidates` are found, and `extra` in all if it is diffuse."""

    candidates: float
    extra: int
    class_names: int | None
    name = "tuned"

    def __call__(self, model: LanguageModel, query: Query) -> Ranking:
        class_name = query.class_name or self._name(model, query)
        # The probabilities were fitted for 50 names, so fewer are cut from the same ranking.
        size = math.ceil(self.candidates * max(query.n, 50) * (1.5 if query.negatives else 1))
        found = self._search(model, query, class_name, size)
        if not found:
            return Ranking(class_name, [], np.empty((0, 0)), np.empty(0))
        examples = self._examples(model, query, class_name)
        pool, count = found + examples, len(found)
        names = [candidate.name for candidate in pool]
        nearest, typical, twin, coherence = likeness(model, class_name, query.seeds, names)
        views = np.column_stack([[candidate.score for candidate in pool], nearest, typical])
        repeats: Floats = np.zeros((len(pool), 2))
        if query.vocabulary is None:
            repeats = np.column_stack([shadows(found, query.seeds), echoes(found, twin)])
        # Only the most promising candidates pay for the last view.
        best = np.sort(np.argsort(-standardised(views[:count], views[:count]).sum(1))[:size])
        kept = np.concatenate([best, np.arange(count, len(pool))])
        fit = class_fit(model, class_name, query.seeds, [names[i] for i in kept])
        description = describe(
            np.column_stack([views[kept], fit]),
            repeats[kept],
            slice(-len(examples), None),  # the examples, or every row if there are none
            (openness(model, class_name), coherence, query.written),
            partial(read_in_turn, model, class_name, query, [names[i] for i in best]),
        )
        return Ranking(class_name, [found[i] for i in best], *description)

    def _name(self, model: LanguageModel, query: Query) -> str:
        style = query.style if len(query.seeds) > 2 else PLAIN  # two seeds share much by chance
        return name_class(model, query.seeds, self.class_names or style.proposals, style)

    def _examples(self, model: LanguageModel, query: Query, class_name: str) -> list[Candidate]:
        """Typical members, where the vocabulary may hold too few to measure its names against."""
        if query.vocabulary is None or not query.written:
            return []
        free = replace(query, vocabulary=None, known=frozenset(map(spelling, query.known)))
        examples = self._search(model, free, class_name, math.ceil(self.candidates * 50))
        return examples if len(examples) >= FEWEST_EXAMPLES else []

    def _search(
        self, model: LanguageModel, query: Query, class_name: str, k: int
    ) -> list[Candidate]:
        tree = model.tree(query.style.lists)
        start, first = _first_tokens(model, tree, class_name, query)

        def best(k: int) -> list[Candidate]:
            return continuations(model, tree, start, query, k=k, beam=k + k // 4, first=first)[0]

        found = best(k)
        if query.vocabulary is None:
            return without_variants(found, query.seeds)
        if len(found) < k:
            return found
        diffuse = np.exp([candidate.score for candidate in found]).sum() < DIFFUSE
        return best(k + self.extra) if diffuse else found


def _first_tokens(
    model: LanguageModel, tree: Tree, class_name: str, query: Query
) -> tuple[np.ndarray, Tensor]:
    """The end of the seeds' list, and what follows a comma on average over orders and headings.

    The first token all but decides a name, so this gives most of the gain of searching each order.
    """
    seeds, style = query.seeds, query.style
    openings = model.prompts([style.opening(class_name), *style.other_headings])
    orders = [seeds, seeds[::-1]] + ([seeds[2:] + seeds[:2]] if 2 < len(seeds) < 5 else [])
    lists = [[opening, *model.sequences(order)] for opening in openings for order in orders]
    paths = tree.add([list(chain(*items)) for items in lists])
    late = min(len(seeds), max(2, len(seeds) // 2))
    commas = [
        nodes[end - 1]
        for nodes, items in zip(paths, lists, strict=True)
        for end in list(accumulate(map(len, items)))[-late:]
    ]
    logprobs = tree.logprobs(np.array(commas))
    closers = [ids[0] for ids in model.encode(style.closers) if len(ids) == 1]
    logprobs[:, closers] = -30.0
    mean = torch.logsumexp(logprobs.log_softmax(1), 0, keepdim=True) - math.log(len(commas))
    return np.array([paths[0][-1]]), mean
