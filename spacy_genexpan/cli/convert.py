"""`genexpan convert`: annotated files to one DocBin with gold types."""

from pathlib import Path
from typing import Annotated

import typer


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="UFET, BIO, JSONL or .spacy files.")],
    output: Annotated[Path, typer.Argument(help="The .spacy file to write.")],
    lang: Annotated[str, typer.Option(help="Language whose tokenizer splits raw text.")] = "en",
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=phrase", help="A label's type phrase. Repeat for each label."),
    ] = None,
    types: Annotated[Path | None, typer.Option(help="File that lists the allowed types.")] = None,
    prefix: Annotated[str, typer.Option(help="The typer's extension prefix.")] = "casent",
) -> None:
    """Convert annotated text to a .spacy file for training, calibration or evaluation."""
    if output.suffix != ".spacy":
        raise ValueError(f"The last argument is the output and must end in .spacy, not {output}.")
    if output.resolve() in {path.resolve() for path in inputs}:
        raise ValueError(f"{output} is also an input. Choose another name for the output.")
    labels = _parse_labels(label or [])

    import spacy

    from ..data.docbin import write_docbin
    from ..data.names import read_names
    from ..data.typed import read_typed

    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        raise ValueError(f"Cannot load --lang {lang}: {error}") from error
    allowed = None if types is None else [name for name, _ in read_names(types)]
    docs = (
        doc
        for path in inputs
        for doc in read_typed(path, nlp, labels=labels, types=allowed, prefix=prefix)
    )
    typer.echo(f"Wrote {write_docbin(output, docs):,} docs to {output}")


def _parse_labels(pairs: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in pairs:
        old, _, phrase = (part.strip() for part in pair.partition("="))
        if not (old and phrase):
            raise ValueError(f"--label takes OLD=phrase, as in --label PER=person, not {pair!r}.")
        if labels.setdefault(old, phrase) != phrase:
            raise ValueError(f"--label gives {old} two phrases: {labels[old]!r} and {phrase!r}.")
    return labels
