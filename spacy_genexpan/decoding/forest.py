"""Attention for nodes laid along the sequence axis, each seeing only its own ancestors."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .arrays import Ints


class Forest:
    """The parents, keys and values of all nodes so far. A negative parent marks a root.

    New nodes attend in blocks, each over the union of its ancestors, so that the cost of a node
    does not grow with the forest.
    """

    def __init__(self, *, device: torch.device, block: int) -> None:
        self.device, self.block = device, block
        self.parent: Ints = np.empty(0, np.int64)
        self.stores: dict[int, tuple[Tensor, Tensor]] = {}

    def __len__(self) -> int:
        return len(self.parent)

    def copy(self) -> "Forest":
        other = copy.copy(self)  # full stores are never written to, so the two can share them
        other.stores = {i: (k[: len(self)], v[: len(self)]) for i, (k, v) in self.stores.items()}
        return other

    def grow(self, parents: Ints) -> None:
        """Add nodes, whose parents may be earlier nodes of the same call, and plan their step."""
        self.start = len(self)
        self.parent = np.concatenate([self.parent, parents])
        line = [np.arange(self.start, len(self))]
        while line[-1].max() >= 0:
            line.append(np.where(line[-1] >= 0, self.parent[line[-1].clip(0)], line[-1]))
        ancestors = np.stack(line, axis=1)  # [new nodes, distance]
        self.origin = -1 - line[-1]
        self.depth = (ancestors >= 0).sum(1) - 1
        self._plan(ancestors)

    def _plan(self, ancestors: Ints) -> None:
        count = -(-len(ancestors) // self.block)
        width = -(-len(ancestors) // count)
        node, distance = np.nonzero(ancestors >= 0)
        block = node // width
        pairs, column = np.unique(
            block * len(self) + ancestors[node, distance], return_inverse=True
        )
        owner = pairs // len(self)
        place = np.arange(len(pairs)) - np.searchsorted(owner, owner)
        keys = np.zeros((count, place.max() + 1), np.int64)
        keys[owner, place] = pairs % len(self)
        distances = np.full((count * width, keys.shape[1]), -1)
        distances[node, place[column]] = distance
        distances[len(ancestors) :, 0] = 0  # padding must see something, or softmax gives NaN
        self._keys = torch.from_numpy(keys).to(self.device)
        #: [blocks, width, keys]: how far up each key is from each node, or -1 if it is hidden
        self.distance = torch.from_numpy(distances).to(self.device).view(count, width, -1)

    def attend(
        self, layer: int, q: Tensor, k: Tensor, v: Tensor, *, mask: Tensor, scale: float | None
    ) -> Tensor:
        """[new nodes, heads, size] in and out. `mask` is additive and sets the working dtype."""
        count, width, _ = self.distance.shape
        queries = F.pad(q, (0, 0, 0, 0, 0, count * width - len(q))).unflatten(0, (count, width))
        keys, values = (
            store.index_select(0, self._keys.flatten()).unflatten(0, self._keys.shape)
            for store in self._store(layer, k, v)
        )
        return attention(queries, keys, values, mask=mask, scale=scale).flatten(0, 1)[: len(q)]

    def _store(self, layer: int, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        if self.start:
            keys, values = self.stores[layer]
            k, v = append(keys, self.start, k), append(values, self.start, v)
        self.stores[layer] = k, v
        return k, v


def attention(q: Tensor, k: Tensor, v: Tensor, *, mask: Tensor, scale: float | None) -> Tensor:
    """[batch, length, heads, size] in and out, computed in the dtype of `mask`."""
    return (
        F.scaled_dot_product_attention(
            q.to(mask.dtype).transpose(1, 2),
            k.to(mask.dtype).transpose(1, 2),
            v.to(mask.dtype).transpose(1, 2),
            attn_mask=mask,
            scale=scale,
            enable_gqa=q.shape[2] != k.shape[2],
        )
        .transpose(1, 2)
        .to(q.dtype)
    )


def append(store: Tensor, used: int, new: Tensor) -> Tensor:
    """Write `new` after the `used` rows of `store`, in a larger store if it is full."""
    end = used + len(new)
    if end > len(store):
        larger = store.new_empty((end * 2, *store.shape[1:]))
        larger[:used] = store[:used]
        store = larger
    store[used:end] = new
    return store
