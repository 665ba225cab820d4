"""The likeliest entries of a trie after each context, level by level."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor

from .arrays import Floats, Ints, best_per_row
from .tree import Tree

#: a step of this many prefixes or fewer also runs ahead
FEW = 24


class Space(Protocol):
    """The sequences that a search may write, as a tree whose root is node 0."""

    def children(self, nodes: Ints, logprobs: Tensor) -> tuple[Ints, Ints, Ints]:
        """Each edge out of the nodes: the index of its source, its token and its target."""

    def ends(self, nodes: Ints) -> np.ndarray:
        """Whether an entry ends at each node."""

    def continues(self, nodes: Ints) -> np.ndarray:
        """Whether each node has children."""

    def ahead(self, node: int) -> list[int]:
        """Tokens that a search from the node will probably go on to."""


class Prefixes(NamedTuple):
    """Parallel arrays, one item a prefix."""

    row: Ints
    node: Ints  # in the space
    score: Floats
    length: Ints
    token: Ints  # the last one
    before: Ints  # [prefixes, prompts]: the tree nodes that the last token follows

    def take(self, index: np.ndarray | slice) -> "Prefixes":
        fields: list[np.ndarray] = [field[index] for field in self]
        return Prefixes(*fields)


def _join(parts: Sequence[Prefixes]) -> Prefixes:
    return Prefixes(*map(np.concatenate, zip(*parts, strict=True)))


def search(
    tree: Tree,
    starts: Ints,
    space: Space,
    *,
    k: int,
    floor: float = -np.inf,
    beam: int | None = None,
    weights: Sequence[float] = (1.0,),
    per_token: bool = False,
    first: Tensor | None = None,
) -> Prefixes:
    """Each row's k best entries that score `floor` or more, by row and then best first.

    A prefix's summed log-probability bounds every entry below it, so without a `beam` the result
    is exact. `starts` is [rows, prompts]: a token scores the weighted sum of its log-probabilities
    after a row's prompts. A negative weight or `per_token` breaks the bound, so give a beam.
    `first` [rows, vocabulary] stands in for the log-probabilities of the first token.
    """
    bounded = not per_token and min(weights) >= 0
    nodes = starts.reshape(len(starts), len(weights))
    zeros = np.zeros(len(nodes), np.int64)
    frontier = Prefixes(np.arange(len(nodes)), zeros, zeros.astype(float), zeros, zeros, nodes)
    done = waiting = frontier.take(slice(0))
    bound = np.full(len(nodes), floor if bounded else -np.inf, float)
    while len(frontier.row):
        children = partial(_children, tree, frontier, nodes, space, weights, first, bound)
        new, first = _join(tree.in_chunks(children, range(len(nodes)))), None
        ended = new.take(space.ends(new.node))
        if per_token:
            ended = ended._replace(score=ended.score / ended.length)
        done = _join([done, ended.take(ended.score >= floor)])
        done = done.take(best_per_row(done.row, done.score, k))
        if bounded:
            counts = np.bincount(done.row, minlength=len(bound))
            bound[counts == k] = done.score[np.cumsum(counts)[counts == k] - 1]
        waiting = _join([waiting, new.take(space.continues(new.node))])
        waiting = waiting.take(waiting.score >= bound[waiting.row])
        chosen = best_per_row(waiting.row, waiting.score, beam or k)
        frontier = waiting.take(chosen)
        waiting = waiting.take(slice(0) if beam else np.delete(np.arange(len(waiting.row)), chosen))
        nodes = _step(tree, frontier, space)
    return done


def _step(tree: Tree, frontier: Prefixes, space: Space) -> Ints:
    """The frontier's tree nodes. A step has a fixed cost, so a small one also runs ahead."""
    paths = [[token] for token in frontier.token.tolist()]
    if len(paths) <= FEW:
        paths = [path + space.ahead(node) for path, node in zip(paths, frontier.node, strict=True)]
    prompts = frontier.before.shape[1]
    found = tree.extend(frontier.before.T.ravel().tolist(), paths * prompts)
    return np.array([nodes[0] for nodes in found], np.int64).reshape(prompts, -1).T


def _mix(tree: Tree, nodes: Ints, weights: Sequence[float]) -> Tensor:
    if list(weights) == [1]:
        return tree.logprobs(nodes[:, 0])
    terms = [
        weight * tree.logprobs(column) for column, weight in zip(nodes.T, weights, strict=True)
    ]
    return sum(terms[1:], terms[0])


def _children(
    tree: Tree,
    frontier: Prefixes,
    nodes: Ints,
    space: Space,
    weights: Sequence[float],
    first: Tensor | None,
    bound: Floats,
    some: Sequence[int],
) -> Prefixes:
    """The children of some of the frontier that reach their row's bound."""
    at = slice(some[0], some[-1] + 1)
    parents, nodes = frontier.take(at), nodes[at]
    logprobs = _mix(tree, nodes, weights) if first is None else first[at]
    source, token, child = space.children(parents.node, logprobs)
    steps = logprobs.take(tree.tensor(source * logprobs.shape[1] + token)).cpu().numpy()
    score = parents.score[source] + steps
    keep = np.flatnonzero((score >= bound[parents.row][source]) & (score > -np.inf))
    source = source[keep]
    return Prefixes(
        parents.row[source],
        child[keep],
        score[keep],
        parents.length[source] + 1,
        token[keep],
        nodes[source],
    )
