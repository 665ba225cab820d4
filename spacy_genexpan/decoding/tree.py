"""The tree step that every model family offers, and scoring on top of it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from .arrays import Ints
from .forest import Forest, append
from .hardware import In, Out, in_fitting_parts

Path = Sequence[int]


class Tree(ABC):
    """Token nodes that a model has run, with their final hidden states.

    A root's parent is `-1 - row`, where the row picks the encoder input if the model has one.
    """

    def __init__(self, *, device: torch.device, block: int) -> None:
        self.device = device
        on_cpu = device.type == "cpu"
        self.forest = Forest(device=device, block=block if on_cpu else 128)
        #: nodes run at once, which bounds the memory for activations and logits
        self._chunk = 512 if on_cpu else 8192
        self._hidden = torch.empty(0)
        self._known: dict[tuple[int, int], int] = {}

    @abstractmethod
    def _forward(self, tokens: Tensor) -> Tensor:
        """The hidden states [nodes, width] of the forest's newest nodes."""

    @abstractmethod
    def _head(self, hidden: Tensor) -> Tensor:
        """Logits [nodes, vocabulary]."""

    def tensor(self, values: np.ndarray | Sequence[int]) -> Tensor:
        return torch.as_tensor(values, dtype=torch.int64).to(self.device)

    def copy(self) -> Self:
        """A tree that starts with these nodes, and can grow without changing this one."""
        other = copy.copy(self)
        other.forest, other._known = self.forest.copy(), dict(self._known)
        other._hidden = self._hidden[: len(self.forest)]
        return other

    def add(self, paths: Sequence[Path], rows: Sequence[int] | None = None) -> list[list[int]]:
        """The nodes of each path from its root. All new ones are run in one step."""
        return self.extend([-1 - row for row in rows or [0] * len(paths)], paths)

    def extend(self, starts: Sequence[int], paths: Sequence[Path]) -> list[list[int]]:
        """The nodes of each path below its start. Those not yet in the tree are run."""
        first, result = len(self.forest), []
        new: list[tuple[int, int]] = []
        for node, path in zip(starts, paths, strict=True):
            nodes = []
            for token in path:
                edge = node, token
                node = self._known.setdefault(edge, first + len(new))
                if node == first + len(new):
                    new.append(edge)
                nodes.append(node)
            result.append(nodes)
        if new and torch.is_grad_enabled():
            self._grow(new)
        elif new:
            self.in_chunks(self._grow, new)
        return result

    def _grow(self, edges: Sequence[tuple[int, int]]) -> None:
        """Run the (parent, token) edges. If that fails, the forest stays as it was."""
        parents, tokens = np.array(edges, np.int64).T
        first = len(self.forest)
        try:
            self.forest.grow(parents)
            hidden = self._forward(self.tensor(tokens))
            self._hidden = append(self._hidden, first, hidden) if first else hidden
        except torch.OutOfMemoryError:
            self.forest.parent = self.forest.parent[:first]
            raise

    def in_chunks(self, work: Callable[[Sequence[In]], Out], nodes: Sequence[In]) -> list[Out]:
        """`work`'s result for each chunk of the nodes. A chunk that does not fit is halved."""
        chunks = (nodes[at : at + self._chunk] for at in range(0, len(nodes), self._chunk))
        return [out for chunk in chunks for out in in_fitting_parts(lambda c: [work(c)], chunk)]

    def tips(self, paths: Sequence[Path], rows: Sequence[int] | None = None) -> Ints:
        """The last node of each path."""
        return np.array([nodes[-1] for nodes in self.add(paths, rows)], np.int64)

    def hidden(self, nodes: Ints) -> Tensor:
        return self._hidden[self.tensor(nodes)]

    def logprobs(self, nodes: Ints) -> Tensor:
        """The next-token distribution [nodes, vocabulary] after each node."""
        return self._head(self.hidden(nodes)).log_softmax(-1, dtype=torch.float32)

    def score(
        self, pairs: Sequence[tuple[Path, Path]], rows: Sequence[int] | None = None
    ) -> Tensor:
        """The summed log-probability of each (prefix, continuation), with gradients if enabled."""
        paths = self.add([[*prefix, *rest][:-1] for prefix, rest in pairs], rows)
        triples = [
            (pair, place, node, token)
            for pair, ((prefix, rest), nodes) in enumerate(zip(pairs, paths, strict=True))
            for place, (node, token) in enumerate(zip(nodes[len(prefix) - 1 :], rest, strict=True))
        ]
        pair, place, node, token = np.array(triples, np.int64).reshape(-1, 4).T
        distinct, index = np.unique(node, return_inverse=True)
        shape = (len(pairs), place.max(initial=0) + 1)
        terms = torch.zeros(shape, dtype=torch.float32, device=self.device)

        def fill(some: Sequence[int]) -> None:
            part = np.flatnonzero((index >= some[0]) & (index <= some[-1]))
            logprobs = self.logprobs(distinct[some])
            picked = logprobs[self.tensor(index[part] - some[0]), self.tensor(token[part])]
            terms[self.tensor(pair[part]), self.tensor(place[part])] = picked

        self.in_chunks(fill, range(len(distinct)))
        return terms.cumsum(1)[:, -1]  # unlike sum, the same whatever the padding
