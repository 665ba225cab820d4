"""`genexpan evaluate`: one subcommand an experiment. Each prints tables and can save them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from . import shared

app = typer.Typer(help="Run the papers' experiments, and report them.", no_args_is_help=True)
Metrics = Annotated[Path | None, typer.Option("--output", "-o", help="Save the tables as JSON.")]
Benchmarks = Annotated[list[Path], typer.Argument(help="Benchmark folders.")]
Split = Annotated[str, typer.Option(help="test or dev.")]
Limit = Annotated[int, typer.Option(help="Use at most this many queries a benchmark; 0 for all.")]


def _load(pipeline: str, factory: str, model: str | None) -> tuple[Any, Any]:
    import spacy

    nlp = spacy.load(pipeline)
    return nlp, shared.component(nlp, factory, model)


def _finish(tables: list[Any], output: Path | None) -> None:
    from ..evaluation.tables import write_tables

    for table in tables:
        if table.plot != "reliability":
            typer.echo(table.title)
            shared.print_table(table.columns, table.cells())
    if output:
        write_tables(output, tables)


@app.command("typer")
def evaluate_typer(
    test: Annotated[Path, typer.Argument(help="Text with gold types.")],
    dev: Annotated[Path | None, typer.Option(help="Fit other calibrations here.")] = None,
    candidates: Annotated[bool, typer.Option(help="Also judge the unpruned search.")] = True,
    types_file: Annotated[Path | None, typer.Option(help="Also score with these types.")] = None,
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: Metrics = None,
) -> None:
    """Precision, recall, F1 and calibration error."""
    from ..evaluation.typing import typing_tables

    nlp, pipe = _load(pipeline, "casent_typer", model)
    _finish(
        typing_tables(nlp, pipe, test, candidates=candidates, dev=dev, types_file=types_file),
        output,
    )


@app.command()
def domains(
    folders: Annotated[
        list[Path], typer.Argument(help="Each holds test, and train or dev, .spacy.")
    ],
    sample: Annotated[int, typer.Option(help="Test mentions a domain.")] = 1000,
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: Metrics = None,
) -> None:
    """Single-label accuracy out of domain: zero-shot, recalibrated and fine-tuned."""
    from ..evaluation.domains import domain_tables

    _finish(domain_tables(lambda: _load(pipeline, "casent_typer", model), folders, sample), output)


@app.command()
def expander(
    benchmarks: Benchmarks,
    tries: Annotated[Path | None, typer.Option(help="Folder with a NAME.trie for each.")] = None,
    split: Split = "test",
    limit: Limit = 0,
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: Metrics = None,
) -> None:
    """MAP@10, 20 and 50, and the calibration of the membership probabilities."""
    from ..evaluation.expansion import expansion_tables

    _, pipe = _load(pipeline, "set_expander", model)
    _finish(expansion_tables(pipe, benchmarks, tries, split, limit), output)


@app.command()
def recipe(
    benchmarks: Benchmarks,
    ablate: Annotated[bool, typer.Option(help="Also switch off each step in turn.")] = True,
    split: Split = "test",
    limit: Limit = 0,
    model: shared.ModelName = None,
    output: Metrics = None,
) -> None:
    """The GenExpan paper's recipe, with its ablations, beam sizes and ranking weights."""
    from ..evaluation.recipe import recipe_tables

    _, pipe = _load(shared.BLANK, "set_expander", model)
    _finish(recipe_tables(pipe, benchmarks, split, limit, ablate=ablate), output)


@app.command()
def classes(
    classes: Annotated[Path, typer.Argument(help="Complete classes, as in corpora/classes.")],
    contexts: Annotated[Path, typer.Argument(help="Ambiguous names, as in corpora/contexts.")],
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: Metrics = None,
) -> None:
    """Whether closed classes stop, and whether ambiguous names are marked rightly."""
    from ..evaluation.classes import class_tables

    nlp, pipe = _load(pipeline, "set_expander", model)
    _finish(class_tables(nlp, pipe, classes, contexts), output)


@app.command()
def report(
    metrics: Annotated[Path, typer.Argument(help="Folder of the other subcommands' JSON files.")],
    output: Annotated[Path, typer.Argument(help="The HTML file to write.")],
) -> None:
    """One HTML page with every table and plot, beside the published figures."""
    from ..evaluation.report import report_html

    shared.write_text(output, report_html(metrics))
    typer.echo(f"Wrote {output}")
