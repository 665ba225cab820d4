"""`genexpan calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from . import shared


def calibrate(
    output: Annotated[Path, typer.Argument(help="Where to save the calibrated pipeline.")],
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    data: Annotated[list[Path] | None, typer.Option(help="Typer: text with gold types.")] = None,
    types_file: shared.TypesFile = None,
    single_label: Annotated[bool, typer.Option("--single-label", help="Choose one type.")] = False,
    benchmark: Annotated[
        list[Path] | None, typer.Option(help="Expander: a benchmark whose dev queries to use.")
    ] = None,
    classes: Annotated[Path | None, typer.Option(help="Expander: complete classes.")] = None,
    contexts: Annotated[Path | None, typer.Option(help="Expander: ambiguous names.")] = None,
    strategy: Annotated[str | None, typer.Option(help="Expander: a registered strategy.")] = None,
) -> None:
    """Refit a component's probabilities and threshold. No weight changes."""
    if bool(data) == bool(benchmark or classes or contexts):
        raise ValueError("Give --data for the typer, or --benchmark or --classes for the expander.")
    shared.check_output(output)

    import spacy

    nlp = spacy.load(pipeline)
    if data:
        from ..pipeline.examples import read_examples

        pipe = shared.component(nlp, "casent_typer", model, single_label=single_label or None)
        if types_file:
            pipe.load_types(types_file)
        pipe.calibrate(read_examples(data, nlp, prefix=pipe.prefix))
    else:
        from ..data.classes import read_classes, read_contexts
        from ..data.queries import read_benchmark
        from ..expander.calibrate import fit_context, fit_membership

        block = {"@genexpan_strategies": strategy} if strategy else None
        expander = shared.component(nlp, "set_expander", model, strategy=block).expander
        if benchmark or classes:
            benchmarks = [read_benchmark(folder, "dev") for folder in benchmark or ()]
            closed = read_classes(classes) if classes else []
            expander.set_fits(*fit_membership(expander, benchmarks, closed))
        if contexts:
            expander.fits["context"] = fit_context(expander, read_contexts(contexts))
    shared.save(nlp, output)
