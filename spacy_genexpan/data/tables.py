"""Recognise how a text file lays out names and ids."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from .lines import FENCE, head, place

# Best first, for a header that has several.
_NAME_HEADINGS = (
    *("name", "alias", "entity name", "entity", "term", "seed", "type", "title", "article"),
    *("label", "text", "names", "aliases", "entities", "terms", "seeds", "types", "labels"),
)
# A list may really begin with "entity" or "title", so fewer words count as its heading.
_LIST_HEADING = re.compile(r"names?|types?|labels?|seeds|entities|terms|vocabulary", re.I)
_ID_HEADING = re.compile(r"(.* )?(ids?|identifier|qid|kbid|cui|uri|code)")
_ID = re.compile(r"[A-Za-z_]{0,12}[:_-]?[A-Za-z]?\d[\d.-]*|https?://\S+")
_SAMPLE_ROWS = 50
_TITLE_ROWS = 5
_ASK_FOR_HEADER = (
    'Put a header row with "name" and "id" first, or save one name a line in a .txt file.'
)

_Rows = list[tuple[int, list[str]]]


class Layout(NamedTuple):
    """With no `delimiter`, each line is one name."""

    delimiter: str = ""
    header_line: int = 0
    width: int = 1
    name_column: int = 0
    id_column: int | None = None


def split_row(line: str, delimiter: str) -> list[str]:
    """A row's stripped cells, less the empty ones that spreadsheets add at its end."""
    cells = line.split(delimiter)
    if '"' in line:
        try:
            rows = csv.reader(
                [line.rstrip()], delimiter=delimiter, skipinitialspace=True, strict=True
            )
            cells = next(rows)
        except csv.Error as error:
            if delimiter != "\t":  # most TSV has no quoting, so a stray quote is part of a name
                raise ValueError(f"bad quoting, or a line break in a cell ({error}).") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_columns(headings: list[str]) -> tuple[int | None, int | None]:
    """The positions of the name and of the id among a header's cells or a JSON object's keys."""
    words = [" ".join(re.split(r"[\s_-]+", text.lower().strip("# "))) for text in headings]
    ids = [i for i, word in enumerate(words) if _ID_HEADING.fullmatch(word)]
    ids.sort(key=lambda i: words[i] != "id")
    names = [words.index(word) for word in _NAME_HEADINGS if word in words]
    names += [i for i, word in enumerate(words) if word.endswith(" name")]
    if len(words) == 2 and len(ids) == 1:
        names.append(1 - ids[0])
    return next(iter(names), None), next(iter(ids), None)


def find_layout(path: Path | str) -> Layout:
    lines = [(n, line) for n, line in head(path, _SAMPLE_ROWS) if not line.startswith(FENCE)]
    suffix = Path(path).suffix.lower()
    tables = {delimiter: _rows(lines, delimiter) for delimiter in "\t;,"}
    for delimiter, rows in tables.items():
        for index, (number, cells) in enumerate(rows[: _TITLE_ROWS + 1]):
            if any(map(_ID.fullmatch, cells)):
                break
            name, id_ = find_columns(cells)
            if len(cells) < 2 or name is None:
                continue
            # "Boise, ID" and "Title, The" are names, so one familiar word is not enough.
            familiar = find_columns([cells[name]])[0] is not None
            ids_below = id_ is not None and any(
                _ID.fullmatch(cell) for _, row in rows[index + 1 :][:1] for cell in row
            )
            if (
                delimiter == "\t"
                or ids_below
                or (familiar and (id_ is not None or suffix == ".csv"))
            ):
                return Layout(delimiter, number, len(cells), name, id_)
    if any(len(cells) > 1 for _, cells in tables["\t"]):
        return _headerless(path, tables["\t"], "\t")
    for delimiter in ";,":
        pairs = [c for _, c in tables[delimiter] if len(c) == 2 and _ID.fullmatch(c[1])]
        # A comma before a bare number is often part of a name: "September 11, 2001".
        pairs = [cells for cells in pairs if suffix == ".csv" or not cells[1][0].isdigit()]
        if len(pairs) > len(lines) / 2:
            return _headerless(path, tables[delimiter], delimiter)
    if suffix == ".csv":
        delimiter = max(",;", key=lambda mark: sum(mark in line for _, line in lines))
        rows = tables[delimiter]
        if any(len(cells) > 1 for _, cells in rows):
            return _headerless(path, rows, delimiter)
        return Layout(delimiter, _list_header(rows, spreadsheet=True))
    return Layout(header_line=_list_header(tables["\t"], spreadsheet=suffix == ".tsv"))


def _rows(lines: list[tuple[int, str]], delimiter: str) -> _Rows:
    rows = []
    for number, line in lines:
        try:
            cells = split_row(line, delimiter)
        except ValueError:
            cells = [line]  # reported when the file is read, if this delimiter is the one
        if cells:
            rows.append((number, cells))
    return rows


def _list_header(rows: _Rows, spreadsheet: bool) -> int:
    """The last line of the title and heading above a single column of names, or 0."""
    header = 0
    for index, (number, cells) in enumerate(rows[: _TITLE_ROWS + 1]):
        at_top = index == 0 or rows[index - 1][0] == header
        after_gap = index > 0 and number > rows[index - 1][0] + 1
        if _LIST_HEADING.fullmatch(cells[0]) and (at_top or after_gap or spreadsheet and index < 3):
            return number
        if at_top and (cells[0].startswith("# ") or cells[0].endswith(":")):
            header = number
    return header


def _headerless(path: Path | str, rows: _Rows, delimiter: str) -> Layout:
    """Two columns with no header are name and id, or id and name where only the first fits."""
    for number, cells in rows:
        if len(cells) != 2:
            raise ValueError(
                f"{place(path, number)}: cannot tell the names from the ids in {cells!r:.80}, "
                f"since the rows do not all have two cells. {_ASK_FOR_HEADER}"
            )
    left, right = ([bool(_ID.fullmatch(cells[i])) for _, cells in rows] for i in (0, 1))
    id_column, is_id = (0, left) if sum(left) > max(sum(right), len(rows) / 2) else (1, right)
    unknown_header = len(rows) > 1 and not is_id[0] and all(is_id[1:])
    if unknown_header or (delimiter != "\t" and sum(is_id) <= len(rows) / 2):
        raise ValueError(
            f"{place(path, rows[0][0])}: cannot tell whether {rows[0][1]!r:.80} is a name and "
            f"its id. {_ASK_FOR_HEADER}"
        )
    return Layout(delimiter, 0, 2, 1 - id_column, id_column)
