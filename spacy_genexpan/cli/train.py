"""`genexpan train`."""

from pathlib import Path
from typing import Annotated

import typer


def train(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(help="A spaCy training config.", exists=True)],
    output: Annotated[Path, typer.Option("--output", "-o", help="Gets model-best.")],
    save_every: Annotated[float, typer.Option(help="Seconds between checkpoints.")] = 120,
    gpu_id: Annotated[int, typer.Option(help="GPU for spaCy's own components (needs CuPy).")] = -1,
) -> None:
    """Train as `spacy train` does, with its overrides, and resume an interrupted run."""
    from spacy.cli._util import parse_config_overrides, setup_gpu
    from spacy.util import load_config

    from ..pipeline.training import Run

    if gpu_id >= 0:
        setup_gpu(gpu_id)
    loaded = load_config(config, overrides=parse_config_overrides(context.args))
    Run(loaded, output, save_every=save_every, use_gpu=gpu_id)()
    typer.echo(f"Saved {output / 'model-best'}")
