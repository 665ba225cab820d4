"""A corpus as a stream of records: text, JSONL and `.spacy` files, or a folder of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..data.lines import MAX_RECORD_LENGTH, holds_json, open_text, place, scan_lines

_JSON_SUFFIXES = (".jsonl", ".ndjson")
_SUFFIXES = (".txt", ".text", ".md", ".spacy", *_JSON_SUFFIXES)
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_BATCH_CHARACTERS = 2_000_000


class Record(NamedTuple):
    """One unparsed input. A "doc" is a DocBin of one, and a "fault" says what is wrong."""

    place: str
    default_id: str
    kind: Literal["text", "json", "doc", "fault"]
    content: str | bytes


def corpus_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files at any depth in sorted order, less the hidden ones."""
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        files = sorted(
            file
            for file in found
            if not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        if not any(file.suffix.lower() in _SUFFIXES for file in files):
            raise ValueError(f"{path} holds no file that ends in {', '.join(_SUFFIXES)}.")
        return files
    if not path.is_file():
        raise ValueError(f"{path} is not a file or a folder.")
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise ValueError(f'{path} is a table. Save it as JSONL with a "text" field in each row.')
    return [path]


def read_records(path: Path, whole_files: bool = False) -> Iterator[Record]:
    """A text file gives one record a line, or one in all with `whole_files`."""
    for file in corpus_files(path):
        name = file.name if file == path else file.relative_to(path).as_posix()
        suffix = file.suffix.lower()
        if file != path and suffix not in _SUFFIXES:
            yield Record(str(file), name, "fault", f"not one of {', '.join(_SUFFIXES)}.")
        elif suffix == ".spacy":
            yield from _docs(file, name)
        elif suffix in _JSON_SUFFIXES or holds_json(file):
            yield from _lines(file, name, "json")
        elif whole_files:
            with open_text(file) as stream:
                text = stream.read(MAX_RECORD_LENGTH + 1)
            yield Record(str(file), name, "text", text)
        else:
            yield from _lines(file, name, "text")


def batches(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    """Up to `size` records at a time, and fewer when they are long."""
    batch: list[Record] = []
    length = 0
    for record in records:
        batch.append(record)
        length += len(record.content)
        if len(batch) >= size or length >= _BATCH_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _lines(file: Path, name: str, kind: Literal["text", "json"]) -> Iterator[Record]:
    for number, line in scan_lines(file):
        if text := line.strip():
            content = line if len(line) > MAX_RECORD_LENGTH else text  # keep it past the limit
            yield Record(place(file, number), f"{name}:{number}", kind, content)


def _docs(file: Path, name: str) -> Iterator[Record]:
    from spacy.vocab import Vocab

    from ..data.docbin import pack, read_docbin

    try:
        for number, doc in enumerate(read_docbin(file, Vocab()), 1):
            yield Record(place(file, number, "doc"), f"{name}:{number}", "doc", pack([doc]))
    except ValueError as error:
        yield Record(str(file), name, "fault", str(error))
