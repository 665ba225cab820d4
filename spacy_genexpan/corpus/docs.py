"""Records to processed docs, where one bad record does not stop the rest."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..data.docbin import unpack
from ..data.lines import check_text, field, parse_object
from .records import Record, batches, read_records

BATCH_SIZE = 100

# Faults of the machine or the installation, which would strike any record alike.
_FATAL = (OSError, MemoryError, ImportError)
_MIN_FAILURES_TO_STOP = 5


class Skipped(NamedTuple):
    place: str
    reason: str

    def __str__(self) -> str:
        return f"Skipped {self.place}: {self.reason}"


def read_corpus(path: Path | str, nlp: Language, *, whole_files: bool = False) -> Iterator[Doc]:
    """Run `nlp` over a text, JSONL or `.spacy` file or a folder, and warn of each bad record.

    A doc's `user_data` holds its "id" and "meta".
    """
    for batch in batches(read_records(Path(path), whole_files), BATCH_SIZE):
        for result in process(batch, nlp):
            if isinstance(result, Skipped):
                warnings.warn(str(result), stacklevel=2)
            else:
                yield result


def process(records: list[Record], nlp: Language) -> list[Doc | Skipped]:
    """One result a record, in order."""
    results: dict[int, Doc | Skipped] = {}
    docs = {}
    for index, record in enumerate(records):
        try:
            docs[index] = _make_doc(record, nlp)
        except ValueError as error:
            results[index] = Skipped(record.place, str(error))
    try:
        results.update(zip(docs, list(nlp.pipe(docs.values())), strict=True))
    except _FATAL:
        raise
    except Exception:
        results.update(zip(docs, _one_by_one([records[i] for i in docs], nlp), strict=True))
    return [results[index] for index in range(len(records))]


def _one_by_one(records: list[Record], nlp: Language) -> list[Doc | Skipped]:
    results: list[Doc | Skipped] = []
    for record in records:
        try:
            results.append(nlp(_make_doc(record, nlp)))
        except _FATAL:
            raise
        except Exception as error:
            results.append(Skipped(record.place, f"the pipeline raised {error!r:.500}"))
    failures = [result for result in results if isinstance(result, Skipped)]
    if len(failures) >= max(_MIN_FAILURES_TO_STOP, len(records) / 2):
        raise ValueError(
            f"{len(failures)} of {len(records)} records in a row failed, so the pipeline itself "
            f"seems to be at fault. At {failures[0].place}, {failures[0].reason}"
        )
    return results


def _make_doc(record: Record, nlp: Language) -> Doc:
    if record.kind == "fault":
        raise ValueError(record.content)
    row: dict[str, Any] = {}
    if isinstance(record.content, bytes):
        doc = next(unpack(record.content, nlp.vocab))
        _check_length(doc.text, nlp)
    else:
        check_text(record.content)
        row = parse_object(record.content) if record.kind == "json" else {"text": record.content}
        doc = nlp.make_doc(_check_length(field(row, "text", str), nlp))
    doc.user_data.setdefault("id", row.get("id", record.default_id))
    doc.user_data.setdefault("meta", _metadata(row))
    return doc


def _check_length(text: str, nlp: Language) -> str:
    if len(text) > nlp.max_length:
        raise ValueError(
            f"the text has {len(text):,} characters, and the limit is {nlp.max_length:,}. Split it."
        )
    return text


def _metadata(row: dict[str, Any]) -> dict[str, Any]:
    """A row's other fields. Its own "meta" object merges with them unless a key would clash."""
    others = {key: value for key, value in row.items() if key not in ("id", "text")}
    if isinstance(meta := others.get("meta"), dict) and meta.keys().isdisjoint(others):
        del others["meta"]
        return meta | others
    return others
