"""Entity set expansion and calibrated ultra-fine entity typing for spaCy."""

from importlib import import_module
from typing import Any

# Imported on first use: spaCy loads this package for every Language(), and the CLI for --help.
_EXPORTS = {
    "CasentTyper": "pipeline.typer",
    "EntitySet": "expander.sets",
    "SetExpander": "pipeline.expander",
    "make_example": "data.gold",
    "render": "pipeline.render",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
