"""The `genexpan` command. Its modules import the heavy libraries only when they run."""

import sys

import typer

from . import evaluate
from .annotate import annotate
from .build import build_ontology, build_trie, verify_assets
from .calibrate import calibrate
from .convert import convert
from .expand import expand
from .train import train
from .type import type_text

app = typer.Typer(
    help="Grow sets of entities and give entities ultra-fine types.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(expand)
app.command("type")(type_text)
for command in (annotate, build_trie, convert, calibrate, build_ontology, verify_assets):
    app.command()(command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train)
app.add_typer(evaluate.app, name="evaluate")


def main() -> None:
    try:
        app(prog_name="genexpan")
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
