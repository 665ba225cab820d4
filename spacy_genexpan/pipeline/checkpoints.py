"""The state of an unfinished training run: weights, optimizer moments and progress."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from thinc.api import Optimizer, get_current_ops, to_numpy

from ..files import FORMAT_VERSION, check_version, reading, replacing
from .typer import CasentTyper

Pipes = list[tuple[str, Any]]
_TABLES = ("mom1", "mom2", "averages", "nr_update")


def write_checkpoint(
    path: Path, progress: dict[str, Any], pipes: Pipes, optimizer: Optimizer
) -> None:
    state = {
        "format_version": FORMAT_VERSION,
        "progress": progress,
        "pipes": {name: _state(pipe) for name, pipe in pipes},
        "moments": {
            name: torch.tensor(table[key] if isinstance(table[key], int) else to_numpy(table[key]))
            for name, table, key in _moments(pipes, optimizer)
            if key in table
        },
    }
    with replacing(path) as new:
        torch.save(state, new)


def read_checkpoint(
    path: Path, progress: dict[str, Any], pipes: Pipes, optimizer: Optimizer
) -> None:
    with reading(path, RuntimeError, EOFError, OSError, pickle.UnpicklingError):
        state = torch.load(path, map_location="cpu", weights_only=True)
    check_version(state.get("format_version"), path)
    if state["progress"]["inputs"] != progress["inputs"]:
        raise ValueError(
            f"{path.parent} holds an unfinished run with another config or other data. Restore "
            "them to resume it, or delete that folder to start afresh."
        )
    progress.update(state["progress"])
    for name, pipe in pipes:
        if isinstance(pipe, CasentTyper):
            pipe.typer.restore(state["pipes"][name], pipe.model.attrs["settings"].recipe)
        else:
            pipe.model.from_bytes(state["pipes"][name].numpy().tobytes())
    for name, table, key in _moments(pipes, optimizer):
        if (value := state["moments"].get(name)) is not None:
            table[key] = get_current_ops().asarray(value.numpy()) if value.ndim else value.item()


def _state(pipe: Any) -> Any:
    if isinstance(pipe, CasentTyper):
        return pipe.typer.state(pipe.model.attrs["settings"].recipe)
    return torch.frombuffer(bytearray(pipe.model.to_bytes()), dtype=torch.uint8)


def _moments(pipes: Pipes, optimizer: Optimizer) -> Iterator[tuple[str, Any, tuple[int, str]]]:
    """thinc keys its tables by ids that last for one process, so name each entry by position."""
    for name, pipe in pipes:
        for index, node in enumerate(pipe.model.walk()):
            keys = [(node.id, parameter) for parameter in node.param_names]
            for shim in node.shims:
                if isinstance(shim._model, torch.nn.Module):
                    keys += [(shim.id, parameter) for parameter in shim._model.state_dict()]
            for kind in _TABLES:
                if (table := getattr(optimizer, kind)) is not None:
                    yield from ((f"{name}/{index}/{key[1]}/{kind}", table, key) for key in keys)
