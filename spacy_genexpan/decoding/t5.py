"""T5 as a packed encoder and a tree-step decoder, over the layers of a Hugging Face model."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from . import linear
from .arrays import Ints, places
from .forest import attention
from .tree import Path, Tree

Function = Callable[[Tensor], Tensor]


class Padding:
    """Moves packed items to [rows, longest row] and back. Only attention ever sees padding."""

    def __init__(self, rows: Ints, count: int, device: torch.device) -> None:
        place = places(rows)
        self.shape = (count, int(place.max()) + 1)
        self._slots = torch.from_numpy(rows * self.shape[1] + place).to(device)
        self._sources = torch.zeros(count * self.shape[1], dtype=torch.int64, device=device)
        self._sources[self._slots] = torch.arange(len(rows), device=device)
        self._full = len(rows) == len(self._sources) and bool((np.diff(rows) >= 0).all())

    def pad(self, x: Tensor) -> Tensor:
        return (x if self._full else x.index_select(0, self._sources)).unflatten(0, self.shape)

    def pack(self, x: Tensor) -> Tensor:
        x = x.flatten(2).flatten(0, 1)
        return x if self._full else x.index_select(0, self._slots)


def _exact_gelu(x: Tensor) -> Tensor:
    """Faster than T5's approximation, from which it differs by far less than int8 rounds."""
    return F.gelu(x.contiguous())  # a lone row is contiguous, and all must take the same kernel


class Block:
    def __init__(self, block: Any, t5: "T5") -> None:
        own, dense = block.layer[0].SelfAttention, block.layer[-1].DenseReluDense
        self.norms = [t5.norm(layer.layer_norm) for layer in block.layer]
        self.qkv, self.out = t5.fuse([own.q, own.k, own.v]), t5.fuse([own.o])
        self.gated = hasattr(dense, "wi_0")
        self.up = t5.fuse([dense.wi_0, dense.wi_1] if self.gated else [dense.wi])
        self.down = t5.fuse([dense.wo])
        self.act = t5.gelu if t5.config.dense_act_fn == "gelu_new" else dense.act
        self.heads = (own.n_heads, own.key_value_proj_dim)
        if block.is_decoder:
            cross = block.layer[1].EncDecAttention
            self.cross_q, self.cross_out = t5.fuse([cross.q]), t5.fuse([cross.o])
            self.cross_kv = t5.fuse([cross.k, cross.v])

    def __call__(self, x: Tensor, attend: Function, cross: Function | None, drop: float) -> Tensor:
        """[tokens, width] in and out. The residual stays in float32."""
        qkv = self.qkv(self.norms[0](x)).unflatten(1, (3, *self.heads))
        x = x + F.dropout(self.out(attend(qkv)), drop)
        if cross is not None:
            q = self.cross_q(self.norms[1](x)).unflatten(1, self.heads)
            x = x + F.dropout(self.cross_out(cross(q)), drop)
        up = self.up(self.norms[-1](x))
        if self.gated:
            gate, value = up.chunk(2, dim=1)
            return x + F.dropout(self.down(self.act(gate) * value), drop)
        return x + F.dropout(self.down(self.act(up)), drop)


class T5:
    """A frozen copy of the model at some precision or, if `trainable`, a view of its weights."""

    def __init__(
        self,
        model: Any,
        *,
        device: torch.device,
        precision: str,
        trainable: bool = False,
        checkpointing: bool = False,
    ) -> None:
        self.config, self.device, self.checkpointing = model.config, device, checkpointing
        self.attention_dtype = linear.attention_dtype(device, precision)
        if trainable and precision == "int8":  # a gradient depends on its batch in any case
            self.attention_dtype = torch.float32
        self.gelu: Function = (
            _exact_gelu if precision == "int8" else partial(F.gelu, approximate="tanh")
        )
        self.fuse: Callable[[Sequence[Any]], Function] = (
            partial(linear.TrainableLinear, precision=precision)
            if trainable
            else partial(linear.frozen, device=device, precision=precision)
        )
        self._keep: Function = (
            (lambda weight: weight)
            if trainable
            else (lambda weight: weight.detach().to(device, torch.float32, copy=True))
        )
        self.embeddings = self._keep(model.shared.weight)
        self.encoder = [Block(block, self) for block in model.encoder.block]
        self.decoder = [Block(block, self) for block in model.decoder.block]
        self.encoder_norm = self.norm(model.encoder.final_layer_norm)
        self.decoder_norm = self.norm(model.decoder.final_layer_norm)
        self.head: Function
        if trainable and precision == "int8":  # unlikely tokens' gradients would round to zero
            self.head = linear.TrainableLinear([model.lm_head], precision="float32")
        else:
            self.head = self.fuse([model.lm_head])
        self.encoder_bias = self._bias(model.encoder.block[0].layer[0].SelfAttention)
        self.decoder_bias = self._bias(model.decoder.block[0].layer[0].SelfAttention)

    def norm(self, layer: Any) -> Function:
        weight, eps = self._keep(layer.weight), layer.variance_epsilon
        return partial(F.rms_norm, normalized_shape=weight.shape, weight=weight, eps=eps)

    def _bias(self, layer: Any) -> Function:
        """Maps relative positions [...] to the bias [heads, ...]."""
        table = self._keep(layer.relative_attention_bias.weight)
        bucket = partial(
            layer._relative_position_bucket,
            bidirectional=not layer.is_decoder,
            num_buckets=layer.relative_attention_num_buckets,
            max_distance=layer.relative_attention_max_distance,
        )
        return lambda positions: table.T[:, bucket(positions)]

    def tree(self, inputs: Sequence[Path], *, drop: float = 0.0) -> "T5Tree":
        """Encode the inputs, one a row."""
        return T5Tree(self, inputs, drop)


def _attend_padded(padding: Padding, mask: Tensor, qkv: Tensor) -> Tensor:
    return padding.pack(attention(*padding.pad(qkv).unbind(2), mask=mask, scale=1.0))


def _attend_unpadded(lengths: Ints, bias: Tensor, qkv: Tensor) -> Tensor:
    """One call for each run of equal lengths. No input's sums then depend on the batch."""
    runs = [(len(list(run)), length) for length, run in groupby(lengths.tolist())]
    parts = qkv.split([count * length for count, length in runs])
    outputs = [
        attention(*part.unflatten(0, (count, n)).unbind(2), mask=bias[..., :n, :n], scale=1.0)
        for part, (count, n) in zip(parts, runs, strict=True)
    ]
    return torch.cat([out.flatten(2).flatten(0, 1) for out in outputs])


class T5Tree(Tree):
    def __init__(self, t5: T5, inputs: Sequence[Path], drop: float) -> None:
        super().__init__(device=t5.device, block=8)
        self.t5, self.drop = t5, drop
        lengths = np.array([len(ids) for ids in inputs])
        padding = Padding(np.repeat(np.arange(len(inputs)), lengths), len(inputs), self.device)
        position = torch.arange(padding.shape[1], device=self.device)
        beyond = (position >= self.tensor(lengths)[:, None])[:, None, None]
        self._input_mask = torch.where(beyond, -torch.inf, 0.0).to(t5.attention_dtype)
        bias = t5.encoder_bias(position - position[:, None])[None]
        if self.device.type == "cpu":
            attend = partial(_attend_unpadded, lengths, bias)
        else:
            mask = bias.to(t5.attention_dtype) + self._input_mask
            attend = partial(_attend_padded, padding, mask)
        x = F.embedding(self.tensor(list(chain.from_iterable(inputs))), t5.embeddings)
        for block in t5.encoder:
            x = self._run(block, x, attend, None)
        x = t5.encoder_norm(x)
        self._memory = [self._keys_and_values(block, x, padding) for block in t5.decoder]

    def _keys_and_values(self, block: Block, x: Tensor, padding: Padding) -> Tensor:
        """[rows, 2, heads, length, size], laid out and cast once for every later step."""
        both = padding.pad(block.cross_kv(x)).unflatten(2, (2, *block.heads))
        return both.permute(0, 2, 3, 1, 4).to(
            self.t5.attention_dtype, copy=True, memory_format=torch.contiguous_format
        )

    def _run(self, block: Block, x: Tensor, attend: Function, cross: Function | None) -> Tensor:
        if self.t5.checkpointing:
            return checkpoint(block, x, attend, cross, self.drop, use_reentrant=False)
        return block(x, attend, cross, self.drop)

    def _forward(self, tokens: Tensor) -> Tensor:
        forest, t5 = self.forest, self.t5
        bias = t5.decoder_bias(-forest.distance.clamp_min(0)).to(t5.attention_dtype)
        mask = bias.masked_fill(forest.distance < 0, -torch.inf).transpose(0, 1).contiguous()
        # Deep in a search few mentions are left, and only their inputs need reading.
        active, origin = np.unique(forest.origin, return_inverse=True)
        few = 2 * len(active) <= len(self._input_mask)
        rows = self.tensor(active) if few else slice(None)
        input_mask, memory = self._input_mask[rows], self._memory
        padding = Padding(origin if few else forest.origin, len(input_mask), self.device)

        def attend(layer: int, qkv: Tensor) -> Tensor:
            return forest.attend(layer, *qkv.unbind(1), mask=mask, scale=1.0).flatten(1)

        def cross(layer: int, q: Tensor) -> Tensor:
            k, v = memory[layer][rows].transpose(2, 3).unbind(1)
            return padding.pack(attention(padding.pad(q), k, v, mask=input_mask, scale=1.0))

        x = F.embedding(tokens, t5.embeddings)
        for layer, block in enumerate(t5.decoder):
            x = self._run(block, x, partial(attend, layer), partial(cross, layer))
        x = t5.decoder_norm(x)
        return x * t5.config.d_model**-0.5 if t5.config.scale_decoder_outputs else x

    def _head(self, hidden: Tensor) -> Tensor:
        return self.t5.head(hidden)
