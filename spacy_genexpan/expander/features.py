"""The default strategy's views of its candidates, as the inputs of the probability fit."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ..decoding.arrays import Floats

#: in a countable class, a name with this list score (3%) or more is likely to be a member
PROMINENT = -3.5


def describe(
    views: Floats,
    repeats: Floats,
    standard: slice,
    about: tuple[float, float, bool],
    read: Callable[[Floats], dict[int, float]],
) -> tuple[Floats, Floats]:
    """The features that order the candidates, and the traits that say how sure to be of the best.

    `views` holds each candidate's list score, two likenesses and class fit. The list score is the
    best guide when the candidates hold most of the probability, as a small class's members do.
    `repeats` holds two signs that a name repeats a likelier one: in its words, and in its meaning.
    The `standard` rows set the scale. `about` is the class's openness, the seeds' coherence, and
    whether those rows were freely written. `read` scores some rows again, given a rough ranking.
    """
    size_hint, coherence, free = about
    views = views.clip([-np.inf, -1, -1, -8], [0, 1, 1, 2])
    prominent = expit(2 * (views[:, 0] - PROMINENT)) * (1 - size_hint) * free
    z, again, views = standardised(views, views[standard]), views[:, 0].copy(), views[standard]
    scores = views[:, 0]
    share, mass = softmax(scores), max(logsumexp(scores), -8.0)
    covered, best = np.exp(mass), share @ views
    merit = covered * z[:, 0] + (1 - covered) * z.mean(1) - repeats[:, 0] / 2
    for row, score in read(merit).items():
        again[row] = score
    columns = [z, z[:, [0, 2]] * covered, repeats, again.clip(-12) * covered, prominent]
    spread = np.sqrt(share @ (scores - best[0]) ** 2)
    shape = np.array([size_hint, covered, spread, coherence])
    traits = [*shape, *(shape * free), free, mass, *best[1:], views[:, 1].mean()]
    return np.column_stack(columns), np.array(traits)


def standardised(views: Floats, standard: Floats) -> Floats:
    return (views - standard.mean(0)) / (standard.std(0) + 1e-6)
