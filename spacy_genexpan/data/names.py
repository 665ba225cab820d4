"""Vocabulary, seed and type-list files as a stream of names and ids."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..limits import MAX_NAME_LENGTH
from .lines import (
    FENCE,
    head,
    holds_json,
    is_unicode,
    located,
    not_empty,
    parse_json,
    place,
    read_json,
    read_lines,
)
from .tables import Layout, find_columns, find_layout, split_row

Entry = tuple[str, str | None]


def read_names(path: Path | str) -> Iterator[Entry]:
    """Yield `(name, id)` from a list, a CSV or TSV table, JSONL or JSON, in file order.

    The id is `None` where the file gives none. Repeated names are all yielded.
    """
    return not_empty(_read_entries(path), f"{path} holds no names.")


def _read_entries(path: Path | str) -> Iterator[Entry]:
    suffix = Path(path).suffix.lower()
    layout = None
    if suffix not in (".json", ".jsonl", ".ndjson") and not holds_json(path):
        layout = find_layout(path)
    elif not _is_json_lines(path, suffix):
        yield from _read_document(path)
        return
    header_line = layout.header_line if layout else 0
    for number, line in read_lines(path):
        if number <= header_line or not (stripped := line.strip()) or stripped[:3] == FENCE:
            continue
        try:
            if layout is None:
                yield _from_json(parse_json(line))
            elif not layout.delimiter:
                yield _checked(stripped), None
            elif cells := split_row(line, layout.delimiter):
                yield _from_row(cells, layout)
        except ValueError as error:
            raise ValueError(f"{place(path, number)}: {error}") from None


def _is_json_lines(path: Path | str, suffix: str) -> bool:
    lines = [line.strip() for _, line in head(path, 2)]
    one_object_a_line = all(line[0] == "{" and line[-1] == "}" for line in lines[:1])
    return suffix in (".jsonl", ".ndjson") or (one_object_a_line and len(lines) == 2)


def _read_document(path: Path | str) -> Iterator[Entry]:
    document = read_json(path)
    if not isinstance(document, list | dict):
        raise ValueError(f"{path} must hold a list of names, or an object from name to id.")
    if isinstance(document, dict) and document.keys() == {"name", "id"}:
        document = [document]  # JSONL with a single line
    for number, item in enumerate(document.items() if isinstance(document, dict) else document, 1):
        with located(place(path, number, "item")):
            entry = _from_json(item)
        yield entry


@lru_cache(maxsize=64)
def _json_keys(keys: tuple[str, ...]) -> tuple[str | None, ...]:
    return tuple(None if index is None else keys[index] for index in find_columns(list(keys)))


def _from_json(item: Any) -> Entry:
    name, id_ = item, None
    if isinstance(item, dict):
        name, id_ = (item.get(key) for key in _json_keys(tuple(item)))
    elif isinstance(item, list | tuple) and len(item) == 2:
        name, id_ = item
    if not isinstance(name, str) or type(id_) not in (str, int, type(None)):
        raise ValueError(f'expected a name, or a "name" and one "id", found {item!r:.80}.')
    if not is_unicode(f"{name}{id_}") or "\n" in name.strip():
        raise ValueError(f"{item!r:.80} holds a line break or half of a surrogate pair.")
    return _checked(name.strip()), None if id_ is None else str(id_).strip() or None


def _from_row(cells: list[str], layout: Layout) -> Entry:
    if len(cells) > layout.width:
        raise ValueError(
            f"expected {layout.width} cells at most, found {cells!r:.80}. "
            f"Put double quotes around a name that holds {layout.delimiter!r}."
        )
    cells += [""] * (layout.width - len(cells))
    id_ = "" if layout.id_column is None else cells[layout.id_column]
    return _checked(cells[layout.name_column]), id_ or None


def _checked(name: str) -> str:
    if not name:
        raise ValueError("the name is empty. Fill it in or remove the entry.")
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(
            f"a name may have up to {MAX_NAME_LENGTH} characters, and {name[:40]!r}... has "
            f"{len(name):,}. Give one name a line."
        )
    if "\t" in name:
        raise ValueError(f"{name!r} holds a tab. For a table, start with a header: name, tab, id.")
    return name.replace("\N{NO-BREAK SPACE}", " ")
