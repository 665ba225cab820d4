"""The default strategy: one search, and then a few cheap views of each candidate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain

import numpy as np
import torch
from scipy.special import logsumexp, softmax
from torch import Tensor

from ..decoding.arrays import Floats
from ..decoding.tree import Tree
from .candidates import Candidate, Query, Ranking, continuations, list_items, read_in_turn
from .likeness import class_fit, likeness
from .model import LanguageModel
from .names import spelling
from .naming import name_class
from .size import openness
from .variants import shadows, without_variants

#: a class is diffuse if the names first found hold less of the probability than this
DIFFUSE = 0.2


@dataclass(frozen=True)
class Tuned:
    """For each name asked for, `candidates` are found, and `extra` in all if it is diffuse."""

    candidates: float
    extra: int
    class_names: int
    name = "tuned"

    def __call__(self, model: LanguageModel, query: Query) -> Ranking:
        class_name = query.class_name or name_class(model, query.seeds, self.class_names)
        # The probabilities were fitted for 50 names, so fewer are cut from the same ranking.
        size = math.ceil(self.candidates * max(query.n, 50) * (1.5 if query.negatives else 1))
        found = self._search(model, query, class_name, size)
        if not found:
            return Ranking(class_name, [], np.empty((0, 0)), np.empty(0))
        examples = self._examples(model, query, class_name)
        pool, count = found + examples, len(found)
        names = [candidate.name for candidate in pool]
        nearest, typical, coherence = likeness(model, class_name, query.seeds, names)
        views = np.column_stack([[candidate.score for candidate in pool], nearest, typical])
        shadow: Floats = np.zeros(len(pool))
        if query.vocabulary is None:
            shadow = shadows(found, query.seeds)
        # Only the most promising candidates pay for the last view.
        best = np.sort(np.argsort(-_standardised(views[:count], views[:count]).sum(1))[:size])
        kept = np.concatenate([best, np.arange(count, len(pool))])
        fit = class_fit(model, class_name, query.seeds, [names[i] for i in kept])
        description = describe(
            np.column_stack([views[kept], fit]),
            shadow[kept],
            slice(-len(examples), None),  # the examples, or every row if there are none
            (openness(model, class_name), coherence, query.written),
            partial(read_in_turn, model, class_name, query.seeds, [names[i] for i in best]),
        )
        return Ranking(class_name, [found[i] for i in best], *description)

    def _examples(self, model: LanguageModel, query: Query, class_name: str) -> list[Candidate]:
        """Typical members, where the vocabulary may hold too few to measure its names against."""
        if query.vocabulary is None or not query.written:
            return []
        free = replace(query, vocabulary=None, known=frozenset(map(spelling, query.known)))
        return self._search(model, free, class_name, math.ceil(self.candidates * 50))

    def _search(
        self, model: LanguageModel, query: Query, class_name: str, k: int
    ) -> list[Candidate]:
        tree = model.network.tree()
        start, first = _first_tokens(model, tree, class_name, query.seeds)

        def best(k: int) -> list[Candidate]:
            return continuations(model, tree, start, query, k=k, beam=k + k // 4, first=first)[0]

        found = best(k)
        if query.vocabulary is None:
            return without_variants(found, query.seeds)
        if len(found) < k:
            return found
        diffuse = np.exp([candidate.score for candidate in found]).sum() < DIFFUSE
        return best(k + self.extra) if diffuse else found


def describe(
    views: Floats,
    shadow: Floats,
    standard: slice,
    about: tuple[float, float, bool],
    read: Callable[[Floats], dict[int, float]],
) -> tuple[Floats, Floats]:
    """The features that order the candidates, and the traits that say how sure to be of the best.

    `views` holds each candidate's list score, two likenesses and class fit. The list score is the
    best guide when the candidates hold most of the probability, as a small class's members do.
    The `standard` rows set the scale. `about` is the class's openness, the seeds' coherence, and
    whether those rows were freely written. `read` scores some rows again, given a rough ranking.
    """
    size_hint, coherence, free = about
    views = views.clip([-np.inf, -1, -1, -8], [0, 1, 1, 2])
    z, again, views = _standardised(views, views[standard]), views[:, 0].copy(), views[standard]
    scores = views[:, 0]
    share, mass = softmax(scores), max(logsumexp(scores), -8.0)
    covered, best = np.exp(mass), share @ views
    for row, score in read(covered * z[:, 0] + (1 - covered) * z.mean(1) - shadow / 2).items():
        again[row] = score
    features = np.column_stack([z, z[:, [0, 2]] * covered, shadow, again.clip(-12) * covered])
    spread = np.sqrt(share @ (scores - best[0]) ** 2)
    shape = np.array([size_hint, covered, spread, coherence])
    return features, np.array([*shape, *(shape * free), free, mass, *best[1:], views[:, 1].mean()])


def _standardised(views: Floats, standard: Floats) -> Floats:
    return (views - standard.mean(0)) / (standard.std(0) + 1e-6)


def _first_tokens(
    model: LanguageModel, tree: Tree, class_name: str, seeds: tuple[str, ...]
) -> tuple[np.ndarray, Tensor]:
    """The end of the seeds' list, and what follows a comma on average over several orders.

    The first token all but decides a name, so this gives most of the gain of searching each order.
    """
    orders = [seeds, seeds[::-1]] + ([seeds[2:] + seeds[:2]] if 2 < len(seeds) < 5 else [])
    lists = [list_items(model, class_name, order) for order in orders]
    paths = tree.add([list(chain(*items)) for items in lists])
    late = min(len(seeds), max(2, len(seeds) // 2))
    commas = [
        nodes[end - 1]
        for nodes, items in zip(paths, lists, strict=True)
        for end in list(accumulate(map(len, items)))[-late:]
    ]
    logprobs = tree.logprobs(np.array(commas))
    closers = [ids[0] for ids in model.encode([" and", " or"]) if len(ids) == 1]
    logprobs[:, closers] = -30.0  # ending the list says nothing about who belongs in it
    mean = torch.logsumexp(logprobs.log_softmax(1), 0, keepdim=True) - math.log(len(commas))
    return np.array([paths[0][-1]]), mean
