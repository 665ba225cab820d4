"""Results as tables, which the command line prints and the report draws."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..files import read_record, reading, replacing, write_record


@dataclass
class Table:
    """A float cell is a share, shown as a percentage. A list is one with its 95% interval."""

    title: str
    columns: list[str]
    rows: list[list[Any]]
    #: "lines" draws each column against the first; "reliability" takes (series, x, y, count) rows
    plot: str | None = None

    def cells(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.rows]


def _shown(cell: Any) -> str:
    if isinstance(cell, list):
        return "{} ({} to {})".format(*map(_shown, cell))
    return f"{100 * cell:.1f}" if isinstance(cell, float) else "" if cell is None else str(cell)


def write_tables(path: Path, tables: list[Table]) -> None:
    with replacing(path) as new:
        write_record(new, {"tables": [asdict(table) for table in tables]})


def read_tables(path: Path) -> list[Table]:
    with reading(path, KeyError, TypeError):
        return [Table(**table) for table in read_record(path)["tables"]]
