"""The choice of device and precision."""

import functools
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch

PRECISIONS = ("auto", "float32", "bfloat16", "int8")
In = TypeVar("In")
Out = TypeVar("Out")


@dataclass(frozen=True)
class Hardware:
    """What the user asked for. It is resolved on first use, on the machine that runs it."""

    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            raise ValueError(f"Unknown precision {self.precision!r}. Use one of {PRECISIONS}.")
        try:
            torch.device("cpu" if self.device == "auto" else self.device)
        except RuntimeError:
            raise ValueError(
                f"Unknown device {self.device!r}. Use 'auto', 'cpu', 'cuda', 'cuda:1' or 'mps'."
            ) from None

    def resolve(self, *, frozen: bool = True) -> tuple[torch.device, str]:
        """Only weights that are `frozen`, as they are under an adapter, can run in int8."""
        _survive_forks()
        device, precision = self.present_device(), self.precision
        cpu = torch.cpu.get_capabilities()
        if precision == "int8" and frozen:
            if device.type == "cpu" and cpu.get("avx2"):
                return device, precision
            warnings.warn("int8 needs an x86 CPU; using precision 'auto'.", stacklevel=2)
        if precision in ("float32", "bfloat16"):
            return device, precision
        if device.type == "cuda":
            fast = torch.cuda.is_bf16_supported(including_emulation=False)
        elif device.type == "cpu" and cpu.get("avx2") and frozen:
            return device, "int8"
        else:
            fast = device.type == "cpu" and bool(cpu.get("avx512_bf16"))
        return device, "bfloat16" if fast else "float32"

    def present_device(self) -> torch.device:
        best = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        if self.device == "auto":
            return best
        device = torch.device(self.device)
        if device.type == "cpu" or (
            device.type == best.type and (device.index or 0) < torch.accelerator.device_count()
        ):
            return device
        warnings.warn(f"Device {self.device!r} is absent; using 'auto' ({best}).", stacklevel=2)
        return best


def has_vnni() -> bool:
    """Whether the CPU sums 8-bit products in 32 bits, so that they cannot saturate."""
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("avx512_vnni") or cpu.get("avx_vnni"))


@functools.cache
def _survive_forks() -> None:
    # A forked child that enters the OpenMP pool of its parent waits on it for ever.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def in_fitting_parts(work: Callable[[Sequence[In]], list[Out]], items: Sequence[In]) -> list[Out]:
    """Run `work` on the items, halving them for as long as the device runs out of memory."""
    try:
        return work(items)
    except torch.OutOfMemoryError:
        if len(items) == 1:
            raise
    half = len(items) // 2  # outside the handler, whose traceback holds the failed tensors
    return in_fitting_parts(work, items[:half]) + in_fitting_parts(work, items[half:])
