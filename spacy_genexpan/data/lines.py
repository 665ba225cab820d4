"""Text files as numbered lines, and errors that say where they arose."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

MAX_RECORD_LENGTH = 10_000_000
MAX_JSON_BYTES = 500_000_000
FENCE = "```"  # around text pasted from Markdown

_JSON_START = re.compile(r"""\s*(\[\s*(["'{]|\[\s*"|]?\s*$)|{\s*(["']|}?\s*$))""")


def place(path: Path | str, number: int, unit: str = "line") -> str:
    return f"{path}, {unit} {number}"


@contextmanager
def located(where: Path | str) -> Iterator[None]:
    """Put `where` in front of any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from error


def open_text(path: Path | str) -> TextIO:
    """Bad bytes are let through for `check_text` to refuse, so that errors can name the line."""
    return open(path, encoding="utf-8-sig", errors="surrogateescape")


def scan_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    """Yield unchecked lines, so that a caller can go on past one that `check_text` refuses.

    An overlong line is cut just past the limit, and is never held whole.
    """
    with open_text(path) as file:
        pieces = iter(partial(file.readline, MAX_RECORD_LENGTH + 1), "")
        for number, line in enumerate(pieces, 1):
            yield number, line.removesuffix("\n")
            while line and line[-1] != "\n":
                line = next(pieces, "")


def not_empty(items: Iterator[T], message: str) -> Iterator[T]:
    """An empty file is more often a failed export than a wish."""
    try:
        yield next(items)
    except StopIteration:
        raise ValueError(message) from None
    yield from items


def is_unicode(text: str) -> bool:
    """Whether `text` is free of lone surrogates, which undecodable bytes and JSON escapes leave."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def check_text(text: str, limit: int = MAX_RECORD_LENGTH) -> None:
    if len(text) > limit:
        raise ValueError(f"the record has over {limit:,} characters. Split it.")
    if "\0" in text or not (text.isascii() or is_unicode(text)):
        raise ValueError("this is not UTF-8 text. Save the file as UTF-8.")


def read_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    for number, line in scan_lines(path):
        try:
            check_text(line)
        except ValueError as error:
            raise ValueError(f"{place(path, number)}: {error}") from None
        yield number, line


def head(path: Path | str, count: int) -> list[tuple[int, str]]:
    """The starts of the first lines that are not blank, from which readers recognise a layout."""
    lines = []
    for number, line in scan_lines(path):
        if line.strip():
            lines.append((number, line[:2000]))
        if len(lines) == count or len(line) > MAX_RECORD_LENGTH:  # which may have no end
            break
    return lines


def holds_json(path: Path | str) -> bool:
    """Go by the first characters, without mistaking a line such as `[18F]FDG` for JSON."""
    return any(_JSON_START.match(line) for _, line in head(path, 1))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        hint = "" if line else " In JSONL, each line is one whole object."
        raise ValueError(
            f"invalid JSON at {line}column {error.colno} ({error.msg}).{hint}"
        ) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply.") from None


def parse_object(line: str) -> dict[str, Any]:
    if not isinstance(row := parse_json(line), dict):
        raise ValueError(f"expected one JSON object a line, found {row!r:.60}.")
    return row


def read_objects(path: Path | str, parse: Callable[[dict[str, Any], int], T]) -> Iterator[T]:
    """`parse` of each JSONL object and its line number. Errors name the file and the line."""

    def parsed() -> Iterator[T]:
        for number, line in read_lines(path):
            if line.strip() and not line.startswith(FENCE):
                with located(place(path, number)):
                    item = parse(parse_object(line), number)
                yield item

    return not_empty(parsed(), f"{path} is empty.")


def read_json(path: Path | str) -> Any:
    with open_text(path) as file, located(path):
        if Path(path).stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"the JSON has over {MAX_JSON_BYTES:,} bytes. Give one item a line.")
        text = file.read()
        check_text(text, limit=len(text))
        return parse_json(text)


def field(row: Any, key: str, kind: type) -> Any:
    """The value of a required field of a JSON object."""
    if not isinstance(row, dict) or key not in row:
        raise ValueError(f'the field "{key}" is missing from {row!r:.80}.')
    value = row[key]
    if type(value) is not kind:
        raise ValueError(f'"{key}" must be of type {kind.__name__}, not {value!r:.60}.')
    if isinstance(value, str) and not is_unicode(value):
        raise ValueError(f'"{key}" holds half of a surrogate pair. Repair or remove that escape.')
    return value


def strings(values: Any, what: str) -> list[str]:
    """Check that `values` is a collection of strings, and not one bare string."""
    if isinstance(values, str):
        raise ValueError(f"{what} must be a list: write [{values!r:.60}], not {values!r:.60}.")
    if not isinstance(values, list | tuple | set | frozenset | dict) or not all(
        isinstance(value, str) and is_unicode(value) for value in values
    ):
        raise ValueError(f"{what} must be a list of strings, not {values!r:.60}.")
    return sorted(values) if isinstance(values, set | frozenset) else list(values)
