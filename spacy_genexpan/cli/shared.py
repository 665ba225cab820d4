"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..files import replacing

BLANK = "blank:en"
Pipeline = Annotated[str, typer.Option(help="Pipeline to start from: a folder or a package name.")]
ModelName = Annotated[str | None, typer.Option(help="A hub id, a folder or a bundled model.")]
Threshold = Annotated[float | None, typer.Option(help="Lowest probability kept.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
HtmlFile = Annotated[Path | None, typer.Option(help="Write the marked text to this HTML file.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the pipeline here.")]
TypesFile = Annotated[Path | None, typer.Option(help="Your own types: a list or a built trie.")]


def component(nlp: Any, factory: str, model: str | None = None, **settings: Any) -> Any:
    """The pipeline's component, added if it has none, with the settings that are not None."""
    settings = {key: value for key, value in settings.items() if value is not None}
    names = [name for name, kind in nlp.pipe_factories.items() if kind == factory]
    if not names:
        config = settings | ({"model": {"name": model}} if model else {})
        first = factory == "casent_typer" and "set_expander" in nlp.pipe_names
        return nlp.add_pipe(factory, config=config, before="set_expander" if first else None)
    if model or "strategy" in settings:
        option = "--model" if model else "--strategy"
        raise ValueError(f"The pipeline already has a {factory}. Drop {option} or --pipeline.")
    pipe = nlp.get_pipe(names[0])
    for key, value in settings.items():
        setattr(pipe, key, value)
        nlp.get_pipe_config(names[0])[key] = value
    return pipe


def check_output(path: Path | None) -> None:
    """Refuse, before any work, to replace what is not an earlier pipeline."""
    saved = path and (path / "meta.json").exists()
    if path and path.exists() and not saved and (path.is_file() or any(path.iterdir())):
        raise ValueError(f"{path} exists and is not a saved pipeline. Choose another output.")


def save(nlp: Any, path: Path) -> None:
    with replacing(path) as folder:
        nlp.to_disk(folder)
    typer.echo(f"Saved {path}", err=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as new:
        new.write_text(text, encoding="utf-8")


def write_html(path: Path, docs: Any) -> None:
    from ..pipeline.render import render

    write_text(path, render(docs, page=True).replace("<head>", '<head><meta charset="utf-8">', 1))


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(columns: list[str], rows: list[Any]) -> None:
    from wasabi import table

    typer.echo(table(rows, header=columns, divider=True, max_col=100).strip("\n") + "\n")
