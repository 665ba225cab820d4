"""Linear layers that share an input, fused into one product at the chosen precision."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.pytorch_utils import Conv1D

from .int8 import Int8BothWays, Int8Linear

ADAPTER = "default"


def activation_dtype(precision: str) -> torch.dtype:
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


def attention_dtype(device: torch.device, precision: str) -> torch.dtype:
    """Short bfloat16 attention is slower on a CPU than float32.

    Attention is the one step whose last bits depend on the batch, and rounding to int8 would blow
    those up into different answers. In float64 they are lost on the way back to float32.
    """
    if precision == "int8":
        return torch.float64
    return torch.float32 if device.type == "cpu" else activation_dtype(precision)


def frozen(layers: Sequence[Any], *, device: torch.device, precision: str) -> nn.Module:
    """A copy for inference, with any LoRA merged. The layers themselves do not change."""
    with torch.no_grad():
        weight = _join([_merged(layer) for layer in layers]).to(device)
        bias = None
        if any(layer.bias is not None for layer in layers):
            bias = _join([_bias(layer) for layer in layers]).to(device, activation_dtype(precision))
        if precision == "int8":
            return Int8Linear(weight.float(), bias)
        return FloatLinear(weight.to(activation_dtype(precision)), bias)


def _merged(layer: Any) -> Tensor:
    if hasattr(layer, "lora_A"):
        return layer.get_delta_weight(ADAPTER).float().add_(layer.weight)
    return layer.weight.T if isinstance(layer, Conv1D) else layer.weight


def _bias(layer: Any) -> Tensor:
    return layer.weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias


def _join(tensors: list[Tensor]) -> Tensor:
    return torch.cat(tensors) if len(tensors) > 1 else tensors[0]


class FloatLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight.detach(), bias

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x.to(self.weight.dtype), self.weight, self.bias)


class Sibling(nn.Module):
    """Stands in for one of several fused layers. The first to see an input runs them all."""

    def __init__(self, fused: nn.Module, columns: slice, last: list[Tensor]) -> None:
        super().__init__()
        self.fused, self.columns, self.last = fused, columns, last

    def forward(self, x: Tensor) -> Tensor:
        if not self.last or self.last[0] is not x:
            self.last[:] = x, self.fused(x)
        return self.last[1][..., self.columns]


def siblings(layers: Sequence[Any], *, device: torch.device, precision: str) -> list[nn.Module]:
    """A stand-in for each of the layers, which their owner calls in turn on the same input."""
    fused, last = frozen(layers, device=device, precision=precision), list[Tensor]()
    edges = accumulate((layer.out_features for layer in layers), initial=0)
    return [Sibling(fused, slice(start, end), last) for start, end in pairwise(edges)]


class TrainableLinear:
    """Passes gradients to the float32 layers, or to their LoRA, whichever is trainable."""

    def __init__(self, layers: Sequence[Any], *, precision: str) -> None:
        self.layers, self.dtype = layers, activation_dtype(precision)
        self.fixed: nn.Module | None = None
        if not layers[0].weight.requires_grad:
            weight = self._weight()
            self.fixed = Int8BothWays(weight) if precision == "int8" else FloatLinear(weight, None)

    def _weight(self) -> Tensor:
        return _join([layer.weight.to(self.dtype) for layer in self.layers])

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self.dtype)
        out = F.linear(x, self._weight()) if self.fixed is None else self.fixed(x)
        if not hasattr(self.layers[0], "lora_A"):
            return out
        down = _join([layer.lora_A[ADAPTER].weight for layer in self.layers])
        up = torch.block_diag(*[layer.lora_B[ADAPTER].weight for layer in self.layers])
        low = F.linear(x, down.to(self.dtype))
        return out.addmm_(low, up.to(self.dtype).T, alpha=self.layers[0].scaling[ADAPTER])
