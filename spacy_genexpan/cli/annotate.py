"""`genexpan annotate`: a corpus through any pipeline."""

from pathlib import Path
from typing import Annotated

import typer


def annotate(
    pipeline: Annotated[str, typer.Argument(help="A pipeline's folder or package name.")],
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A text, JSONL or .spacy file, or a folder.")
    ],
    output: Annotated[
        Path, typer.Argument(help="NAME.jsonl, or NAME.spacy for a folder of DocBin shards.")
    ],
    whole_files: Annotated[
        bool, typer.Option("--whole-files", help="One doc a text file, in place of one a line.")
    ] = False,
    batch_size: Annotated[int, typer.Option(help="Records saved at a time.")] = 100,
    code: Annotated[
        Path | None, typer.Option(help="Python file that registers custom components.")
    ] = None,
    ray_address: Annotated[
        str | None, typer.Option(help="Run on Ray Data: HOST:PORT, 'auto' or 'local'.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Ray workers. Default: one a GPU, or else one a CPU.")
    ] = None,
) -> None:
    """Annotate a corpus. Run the same command again to resume."""
    from ..corpus.annotate import annotate_corpus

    summary = annotate_corpus(
        pipeline,
        source,
        output,
        whole_files=whole_files,
        batch_size=batch_size,
        code=code,
        ray_address=ray_address,
        workers=workers,
    )
    skipped = f" Skipped {summary.skipped:,}: see {summary.report}" if summary.skipped else ""
    typer.echo(f"{output} holds {summary.written:,} docs.{skipped}")
