"""The default strategy: one search, and then a few cheap views of each candidate."""

import math
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
import torch
from scipy.special import logsumexp, softmax
from torch import Tensor

from ..decoding.arrays import Floats
from ..decoding.tree import Tree
from .candidates import Candidate, Query, Ranking, continuations, list_items
from .likeness import class_fit, likeness
from .model import LanguageModel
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
        if query.vocabulary is None:
            found = without_variants(found, query.seeds)
        if not found:
            return Ranking(class_name, [], np.empty((0, 0)), np.empty(0))
        names, scores = [c.name for c in found], np.array([c.score for c in found])
        nearest, typical, coherence = likeness(model, class_name, query.seeds, names)
        shadow = shadows(found, query.seeds) if query.vocabulary is None else np.zeros(len(found))
        views = np.column_stack([scores, nearest, typical])
        # Only the most promising candidates pay for the last view.
        kept = np.sort(np.argsort(-_standardised(views).sum(1))[:size])
        fit = class_fit(model, class_name, query.seeds, [names[i] for i in kept])
        views = np.column_stack([views[kept], fit])
        size_hint, free = openness(model, class_name), query.vocabulary is None
        description = describe(views, shadow[kept], coherence, size_hint, free=free)
        return Ranking(class_name, [found[i] for i in kept], *description)

    def _search(
        self, model: LanguageModel, query: Query, class_name: str, k: int
    ) -> list[Candidate]:
        tree = model.network.tree()
        start, first = _first_tokens(model, tree, class_name, query.seeds)

        def best(k: int) -> list[Candidate]:
            return continuations(model, tree, start, query, k=k, beam=k + k // 4, first=first)[0]

        found = best(k)
        if len(found) < k or query.vocabulary is None:
            return found
        diffuse = np.exp([candidate.score for candidate in found]).sum() < DIFFUSE
        return best(k + self.extra) if diffuse else found


def describe(
    views: Floats, shadow: Floats, coherence: float, size_hint: float, *, free: bool
) -> tuple[Floats, Floats]:
    """The features that order the candidates, and the traits that say how sure to be of the best.

    `views` holds each candidate's list score, two likenesses and class fit. The list score is the
    best guide when the candidates hold most of the probability, as a small class's members do.
    """
    views = views.clip([-np.inf, -1, -1, -8], [0, 1, 1, 2])
    scores, z = views[:, 0], _standardised(views)
    share, mass = softmax(scores), max(logsumexp(scores), -8.0)
    covered, best = np.exp(mass), share @ views
    features = np.column_stack([z, z[:, [0, 2]] * covered, shadow])
    spread = np.sqrt(share @ (scores - best[0]) ** 2)
    shape = np.array([size_hint, covered, spread, coherence])
    return features, np.array([*shape, *(shape * free), free, mass, *best[1:], views[:, 1].mean()])


def _standardised(views: Floats) -> Floats:
    return (views - views.mean(0)) / (views.std(0) + 1e-6)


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
