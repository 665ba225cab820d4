"""Saved tables as one HTML page, with plots and the published figures."""

import io
from html import escape
from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from .tables import Table, read_tables

PUBLISHED = [
    Table(
        "Typing on UFET test",
        ["System", "F1", "ECE"],
        [
            ["MLMET", 0.491, None],
            ["LITE", 0.506, None],
            ["CASENT, T5-large", 0.513, 0.012],
            ["MCCE", 0.521, None],
        ],
    ),
    Table(
        "Set expansion: GenExpan with OPT-2.7B",
        ["Benchmark", "MAP@10", "MAP@20", "MAP@50"],
        [
            ["CoNLL", 1.0, 0.950, 0.934],
            ["OntoNotes", 0.773, 0.701, 0.563],
            ["Wiki", 0.998, 0.990, 0.935],
            ["APR", 1.0, 0.998, 0.969],
        ],
    ),
]
#: the published table that stands beside each of ours
BESIDE = {"Typing": 0, "Set expansion": 1, "The paper's recipe": 1}
STYLE = """
body {font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 75em; padding: 0 1em}
section {align-items: flex-start; display: flex; flex-wrap: wrap; gap: 1.5em 3em}
h2 {border-bottom: 2px solid #333; margin-top: 2em}
table {border-collapse: collapse} caption {font-weight: 600; text-align: left}
td, th {border-bottom: 1px solid #ddd; padding: .25em .8em; text-align: right}
td:first-child, th:first-child {padding-left: 0; text-align: left}
.published {background: #f4f1ea}
"""


def report_html(folder: Path) -> str:
    paths = sorted(folder.glob("*.json"))
    if not paths:
        raise ValueError(f"{folder} holds no results. Run `genexpan evaluate ... -o` first.")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        "<title>spacy-genexpan results</title>",
        f"<style>{STYLE}</style><h1>spacy-genexpan results</h1>",
        "<p>Scores are percentages. Brackets hold 95% bootstrap intervals.</p>",
    ]
    for path in paths:
        parts.append(f"<h2>{escape(path.stem)}</h2><section>")
        for table in read_tables(path):
            if table.plot != "reliability":
                parts.append(_table(table))
            if table.title in BESIDE:
                parts.append(_table(PUBLISHED[BESIDE[table.title]], published=True))
            if table.plot:
                parts.append(_plot(table))
        parts.append("</section>")
    return "\n".join([*parts, "</html>"])


def _table(table: Table, *, published: bool = False) -> str:
    rows = [[f"<th>{escape(cell)}</th>" for cell in table.columns]]
    rows += [[f"<td>{escape(cell)}</td>" for cell in row] for row in table.cells()]
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    start = '<table class="published"><caption>Published. ' if published else "<table><caption>"
    return f"{start}{escape(table.title)}</caption>{body}</table>"


def _plot(table: Table) -> str:
    figure = Figure(figsize=(4.2, 3.2), layout="constrained")
    axes = figure.add_subplot(title=table.title)
    if table.plot == "reliability":
        axes.plot([0, 100], [0, 100], ":", color="grey")
        for series, rows in groupby(table.rows, lambda row: row[0]):
            axes.plot(
                *zip(*[(100 * r[1], 100 * r[2]) for r in rows], strict=True), "o-", label=series
            )
        axes.set(xlabel="Probability (%)", ylabel="Right (%)")
    else:
        x, *columns = zip(*table.rows, strict=True)
        for name, values in zip(table.columns[1:], columns, strict=True):
            axes.plot(list(map(float, x)), [100 * value for value in values], "o-", label=name)
        axes.set(xlabel=table.columns[0], ylabel="%")
    axes.legend(frameon=False)
    figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()[svg.getvalue().index("<svg") :]
