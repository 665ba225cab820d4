"""The unit of work that one process and a Ray actor share: a batch of records to output bytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import spacy
from spacy.language import Language

from ..data.docbin import pack
from .docs import Skipped, process
from .export import check_packable, drop_unsaveable, json_line
from .progress import Chunk
from .records import Record, batches, read_records

# A Vocab keeps every new word. `memory_zone` would also free the strings that a component adds
# when it loads on first use, so the pipeline is loaded again instead.
MAX_NEW_STRINGS = 1_000_000


@dataclass(frozen=True)
class Job:
    pipeline: str
    source: Path
    as_jsonl: bool
    whole_files: bool
    batch_size: int
    code: Path | None

    def batches(self, start: int) -> Iterator[tuple[int, list[Record]]]:
        """The batches from record `start` on, each with the index of its first record."""
        records = islice(read_records(self.source, self.whole_files), start, None)
        for batch in batches(records, self.batch_size):
            yield start, batch
            start += len(batch)


class Worker:
    def __init__(self, job: Job):
        self._job = job
        self._nlp: Language | None = None
        self._max_strings = 0
        if job.code is not None:
            spacy.util.import_file("genexpan_code", job.code)

    def pipeline(self) -> Language:
        if self._nlp is None or len(self._nlp.vocab.strings) > self._max_strings:
            self._nlp = None  # free the old one first
            self._nlp = spacy.load(self._job.pipeline)
            self._max_strings = len(self._nlp.vocab.strings) + MAX_NEW_STRINGS
        return self._nlp

    def __call__(self, start: int, records: list[Record]) -> Chunk:
        lines, docs, skipped = [], [], []
        for record, result in zip(records, process(records, self.pipeline()), strict=True):
            if isinstance(result, Skipped):
                skipped.append(str(result))
                continue
            drop_unsaveable(result)
            try:
                if self._job.as_jsonl:
                    lines.append(json_line(result))
                else:
                    check_packable(result)
                    docs.append(result)
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                skipped.append(str(Skipped(record.place, f"it cannot be saved ({error}).")))
        return Chunk(start, len(records), pack(docs) if docs else b"".join(lines), skipped)
