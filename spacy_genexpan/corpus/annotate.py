"""Annotate a corpus, resuming where an earlier run stopped."""

import hashlib
import os
import sys
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from spacy.util import get_package_version
from tqdm import tqdm

from ..data.assets import file_digest
from .docs import BATCH_SIZE
from .progress import Chunk, Progress
from .records import corpus_files, read_records
from .worker import Job, Worker


class Summary(NamedTuple):
    """Totals over all runs, and the file that lists the skipped records."""

    written: int
    skipped: int
    report: Path


def annotate_corpus(
    pipeline: Path | str,
    source: Path | str,
    output: Path | str,
    *,
    whole_files: bool = False,
    batch_size: int = BATCH_SIZE,
    code: Path | str | None = None,
    ray_address: str | None = None,
    workers: int | None = None,
) -> Summary:
    """Run a saved or installed pipeline over `source`, in order.

    An `output` that ends in `.jsonl` is one file. One that ends in `.spacy`, or has no suffix, is
    a folder of DocBin shards. `code` is a Python file that registers custom components.
    """
    source, output = Path(source).absolute(), Path(output).absolute()
    if output.suffix not in (".jsonl", ".spacy", ""):
        raise ValueError(f"The output must end in .jsonl, or in .spacy for DocBin: {output}.")
    if output.resolve().is_relative_to(source.resolve()):
        raise ValueError(f"The output {output} must lie outside the input.")
    if batch_size < 1 or (workers is not None and workers < 1):
        raise ValueError("The batch size and the number of workers must be 1 or more.")
    if workers is not None and ray_address is None:
        raise ValueError(
            "Several workers need Ray. Add --ray-address local, or a cluster's address."
        )
    job = Job(
        str(Path(pipeline).absolute() if Path(pipeline).is_dir() else pipeline),
        source,
        output.suffix == ".jsonl",
        whole_files,
        batch_size,
        None if code is None else Path(code).absolute(),
    )
    progress = Progress(output, job.as_jsonl, _fingerprint(job))
    with progress.open():
        if not progress.state.finished:
            _run(job, progress, ray_address, workers)
        state = progress.state
        if state.records == state.skipped:
            see = f" See {progress.report}." if state.skipped else ""
            raise ValueError(f"{source} holds no record that could be annotated.{see}")
        progress.finish()
    return Summary(state.records - state.skipped, state.skipped, progress.report)


def _run(job: Job, progress: Progress, ray_address: str | None, workers: int | None) -> None:
    start = progress.state.records
    total = sum(1 for _ in read_records(job.source, job.whole_files))
    if ray_address is None:
        chunks = _local_chunks(job, start)
    else:
        from .cluster import ray_chunks

        chunks = ray_chunks(job, start, ray_address, workers)
    with closing(chunks), tqdm(total=total, initial=start, unit=" records", disable=None) as bar:
        for chunk in chunks:
            progress.add(chunk)
            for line in chunk.skipped:
                bar.write(line, file=sys.stderr)
            bar.update(chunk.size)
    if (
        progress.state.records != total
        or _digest(job.source) != progress.state.fingerprint["input"]
    ):
        raise ValueError(f"{job.source} changed during the run. Delete {progress.report.parent}.")


def _local_chunks(job: Job, start: int) -> Generator[Chunk, None, None]:
    worker = Worker(job)
    worker.pipeline()  # a wrong name is an error even when there is nothing to read
    for first, records in job.batches(start):
        yield worker(first, records)


def _fingerprint(job: Job) -> dict[str, str]:
    if (folder := Path(job.pipeline)).is_dir():
        pipeline = _digest(folder, sorted(file for file in folder.rglob("*") if file.is_file()))
    else:
        pipeline = f"{job.pipeline} {get_package_version(job.pipeline)}"
    return {
        "input": _digest(job.source),
        "pipeline": pipeline,
        "whole-files option": str(job.whole_files),
    }


def _digest(root: Path, files: list[Path] | None = None) -> str:
    digest = hashlib.sha256()
    for file in corpus_files(root) if files is None else files:
        name = file.name if file == root else file.relative_to(root)
        digest.update(os.fsencode(name) + b"\0" + file_digest(file, "sha256").encode())
    return digest.hexdigest()
