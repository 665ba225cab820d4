"""Copy calibrated models into the package.

python scripts/bundle.py typer PIPELINE NAME
python scripts/bundle.py expander TUNED_PIPELINE PAPER_PIPELINE
"""

import sys
from pathlib import Path

import spacy
import torch

from spacy_genexpan.expander import fits
from spacy_genexpan.files import replacing
from spacy_genexpan.typer.saved import BUNDLED, write_typer


def bundle_typer(pipeline: str, name: str) -> None:
    """Keep the adapter alone, in bfloat16, which halves it and is finer than int8 inference."""
    typer = spacy.load(pipeline).get_pipe("casent_typer").typer
    adapter = typer.network.adapter
    if adapter is None:
        sys.exit("Only a typer with a LoRA adapter is small enough to bundle.")
    adapter.state = {key: value.to(torch.bfloat16) for key, value in adapter.state.items()}
    with replacing(BUNDLED / name) as folder:
        write_typer(typer, folder, adapter_only=True)


def bundle_expander(tuned: str, paper: str) -> None:
    found = [fits.read_fits(Path(path, "set_expander", "fits.json")) for path in (tuned, paper)]
    recipe = {name: fit for name, fit in found[1].items() if name.startswith("paper")}
    fits.write_fits(fits.BUNDLED, found[0] | recipe)


if __name__ == "__main__":
    {"typer": bundle_typer, "expander": bundle_expander}[sys.argv[1]](*sys.argv[2:])
