"""A linear layer on oneDNN's 8-bit kernels."""

import math
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional as F

from .hardware import has_vnni

_UNSCALED_FLOATS = (1.0, 0, torch.float32, "none", list[float](), "")
_POINTWISE = ([1, 1], [0, 0], [1, 1], 1)  # stride, padding, dilation and groups


class Int8Linear(nn.Module):
    """Each input row has its own scale, so no row affects another.

    A few channels of a transformer's activations dwarf the rest. Rotating inputs and weights by
    the same Hadamard blocks leaves the product as it is and spreads those channels out.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        size = math.gcd(weight.shape[1], 32)
        self.rotation = torch.from_numpy(hadamard(size) / size**0.5).float()
        kernel = _MatrixProduct if has_vnni() else _Convolution
        weight = self._rotate(weight)
        scales = weight.amax(1).maximum(-weight.amin(1)).clamp_min(1e-12) / kernel.largest
        self.product, self.bias = kernel(weight.div_(scales[:, None]).round_(), scales), bias

    def _rotate(self, x: Tensor) -> Tensor:
        blocks = x.reshape(-1, len(self.rotation))
        # With few rows a thread, MKL takes another kernel, whose last bits differ.
        if (missing := 8 * torch.get_num_threads() - len(blocks)) > 0:
            return (F.pad(blocks, (0, 0, 0, missing)) @ self.rotation)[:-missing].view(x.shape)
        return (blocks @ self.rotation).view(x.shape)

    def forward(self, x: Tensor) -> Tensor:
        x = self._rotate(x)
        step = x.abs().amax(-1, keepdim=True).div_(127).clamp_min_(1e-12)
        # The fast kernels take unsigned input, and torch casts to signed bytes much faster.
        rounded = x.div_(step).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        out = self.product(rounded).mul_(step)
        return out if self.bias is None else out.add_(self.bias)


class Int8BothWays(nn.Module):
    """A frozen layer that also passes gradients to its input in 8 bits, for training an adapter."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.there, self.back = Int8Linear(weight, None), Int8Linear(weight.T.contiguous(), None)

    def forward(self, x: Tensor) -> Tensor:
        return _Through.apply(x, self)


class _Through(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: Int8BothWays) -> Tensor:
        context.back = layer.back
        return layer.there(x).detach()  # a view could not be added to in place

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.back(*gradients), None


class _MatrixProduct:
    """Multiplies bytes, in which 128 stands for zero, by whole weights and their rows' scales."""

    largest = 127

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
        self.weight = packed, scales, torch.zeros(len(weight), dtype=torch.int64), None

    def __call__(self, x: Tensor) -> Tensor:
        multiply = torch.ops.onednn.qlinear_pointwise.default
        return multiply(x, 1.0, 128, *self.weight, *_UNSCALED_FLOATS)


class _Convolution:
    """The same as a 1 x 1 convolution, the only kernel that keeps weights packed without VNNI."""

    #: Pairs of products are summed in 16 bits. At this size they saturate so seldom that the
    #: error is lower than with 63, at which they never would.
    largest = 90

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        filters, shape = weight.to(torch.int8)[:, :, None, None], [1, weight.shape[1], 1, 64]
        packed = torch.ops.onednn.qconv_prepack(filters, scales, 1.0, 0, *_POINTWISE, shape)
        offset = -128 * weight.sum(1) * scales  # a zero point would be repacked at each call
        self.weight = packed, scales, torch.zeros(len(weight), dtype=torch.int64), offset

    def __call__(self, x: Tensor) -> Tensor:
        image = x.view(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
        convolve = torch.ops.onednn.qconv_pointwise.default
        out = convolve(image, 1.0, 0, *self.weight, *_POINTWISE, *_UNSCALED_FLOATS)
        return out.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)
