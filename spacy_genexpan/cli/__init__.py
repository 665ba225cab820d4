"""The `genexpan` command. Its modules import the heavy libraries only when they run."""

import sys

import typer

from .convert import convert
from .train import train

app = typer.Typer(
    help="Grow sets of entities and give entities ultra-fine types.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (convert,):
    app.command()(command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train)


def main() -> None:
    try:
        app(prog_name="genexpan")
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
