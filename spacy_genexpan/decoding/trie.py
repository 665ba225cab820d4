"""A prefix tree over token sequences, as flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from torch import Tensor

from .arrays import Ints, offsets, ranges


@dataclass(frozen=True)
class Trie:
    """Nodes are numbered level by level from the root, 0, with siblings in token order.

    Node i has the children `first_child[i]:first_child[i + 1]`, and the sequences that end at it
    are `entries[first_entry[i]:first_entry[i + 1]]`, so equal sequences all survive.
    """

    token: Ints
    first_child: Ints
    first_entry: Ints
    entries: Ints

    @classmethod
    def build(cls, batches: Iterable[Sequence[Sequence[int]]]) -> "Trie":
        """Index the sequences, numbered in order. Only one batch is held as Python lists."""
        parts, sizes = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        for batch in batches:
            parts.append(np.fromiter(chain.from_iterable(batch), np.int32))
            sizes.append(np.fromiter(map(len, batch), np.int32))
        flat, lengths = np.concatenate(parts), np.concatenate(sizes)
        del parts
        starts, base = offsets(lengths), int(flat.max(initial=0)) + 1
        node = np.zeros(len(lengths), np.int64)
        tokens, fanouts, count = [np.zeros(1, np.int32)], [], 1
        for depth in range(lengths.max(initial=0) + 1):
            active = np.flatnonzero(lengths > depth)
            edges = node[active] * base + flat[starts[active] + depth]
            edges, inverse = np.unique(edges, return_inverse=True)
            width = len(tokens[-1])
            fanouts.append(
                np.bincount(edges // base - (count - width), minlength=width).astype("i")
            )
            tokens.append((edges % base).astype(np.int32))
            node[active] = count + inverse
            count += len(edges)
        first_child = np.cumsum(np.concatenate([np.ones(1, np.int32), *fanouts]), dtype=np.int32)
        first_entry = np.zeros(count + 1, np.int32)
        np.add.at(first_entry, node + 1, 1)
        return cls(
            token=np.concatenate(tokens),
            first_child=first_child,
            first_entry=np.cumsum(first_entry, dtype=np.int32),
            entries=np.argsort(node, kind="stable").astype(np.int32),
        )

    def children(self, nodes: Ints, logprobs: Tensor) -> tuple[Ints, Ints, Ints]:
        source, child = ranges(self.first_child[nodes], self.first_child[nodes + 1])
        return source, self.token[child], child

    def ends(self, nodes: Ints) -> np.ndarray:
        return self.first_entry[nodes + 1] > self.first_entry[nodes]

    def continues(self, nodes: Ints) -> np.ndarray:
        return self.first_child[nodes + 1] > self.first_child[nodes]

    def ahead(self, node: int) -> list[int]:
        """The tokens that lead on from the node, as far as there is only one way on."""
        tokens: list[int] = []
        while len(tokens) < 4:
            children = np.arange(*self.first_child[node : node + 2])
            onward = children[self.continues(children)]
            if len(onward) != 1:
                break
            node = onward[0]
            tokens.append(int(self.token[node]))
        return tokens

    def entries_at(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The entries that end at the nodes, each with the index of its node."""
        source, index = ranges(self.first_entry[nodes], self.first_entry[nodes + 1])
        return source, self.entries[index]

    def find(self, sequence: Sequence[int]) -> list[int]:
        """The entries that equal the sequence."""
        node = 0
        for token in sequence:
            start, stop = self.first_child[node : node + 2]
            node = start + int(np.searchsorted(self.token[start:stop], token))
            if node == stop or self.token[node] != token:
                return []
        return self.entries_at(np.array([node]))[1].tolist()
