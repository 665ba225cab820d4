"""The typer's accuracy and calibration, and the CASENT paper's ablations."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..calibration import macro_scores
from ..data.gold import gold_spans
from ..data.typed import read_typed
from ..pipeline.windows import labelled_mentions
from ..typer.fits import SearchFit
from ..typer.mentions import Labelled
from ..typer.network import Candidates
from ..typer.typer import Typer
from .metrics import Gold, Predictions, calibration_errors, interval, reliability, tabulate
from .tables import Table

METHODS = {
    "none": "No calibration",
    "no_bias": "No bias term",
    "per_type": "Platt scaling for each type",
    "frequency": "The paper's method",
    "context": "This project's method",
}
#: a type is rare if fewer training mentions than this carry it
RARE = 10


def is_name(text: str) -> bool:
    """Capitalised words alone, with at least one that is not a function word."""
    from spacy.lang.en.stop_words import STOP_WORDS

    words = [word for word in text.split() if word.isalpha() and word.lower() not in STOP_WORDS]
    return bool(words) and all(word[0].isupper() for word in words)


def typing_tables(
    nlp: Any, pipe: Any, test: Path, *, candidates: bool, dev: Path | None, types_file: Path | None
) -> list[Table]:
    docs = list(read_typed(test, nlp, prefix=pipe.prefix))
    data, typer = labelled_mentions(docs, pipe.prefix, pipe.get_spans), pipe.typer
    spans = [span for doc in docs for span, _ in gold_spans(doc, pipe.prefix)]
    gold, predicted = [item.types for item in data], pipe.predict_types(spans)
    named = [index for index, span in enumerate(spans) if is_name(span.text)]

    def rare(name: str) -> bool:
        return typer.labels.counts.get(name, 0) < RARE

    rows = [
        _row("All mentions", predicted, gold),
        _row("Names", [predicted[i] for i in named], [gold[i] for i in named]),
        _row("Frequent types", *_only(predicted, gold, lambda name: not rare(name))),
        _row("Rare types", *_only(predicted, gold, rare)),
    ]
    tables = (
        []
        if typer.short_list or not candidates
        else _candidate_tables(typer, data, rare, nlp, pipe, dev)
    )
    if types_file:
        pipe.load_types(types_file)
        rows.append(
            _row(f"All, with the {len(pipe.types):,} given types", pipe.predict_types(spans), gold)
        )
    columns = ["Slice", "Mentions", "Precision", "Recall", "F1", "ECE of returned types"]
    return [Table("Typing", columns, rows), *tables]


def _only(predicted: Predictions, gold: Gold, keep: Callable[[str], bool]) -> tuple[Any, Any]:
    kept = [{name: p for name, p in types.items() if keep(name)} for types in predicted]
    return kept, [list(filter(keep, types)) for types in gold]


def _row(title: str, predicted: Predictions, gold: Gold) -> list[Any]:
    if not gold:
        return [title, 0, None, None, None, None]
    probabilities, correct, sizes = tabulate(predicted, gold)
    kept = ~np.isnan(probabilities)
    precision, recall, f1 = macro_scores(kept, correct, sizes)
    f1_range = interval(lambda i: macro_scores(kept[i], correct[i], sizes[i])[2], len(gold))
    ece = calibration_errors(probabilities, correct)[0]
    ece_range = interval(lambda i: calibration_errors(probabilities[i], correct[i])[0], len(gold))
    return [title, int((sizes > 0).sum()), precision, recall, [f1, *f1_range], [ece, *ece_range]]


def _candidate_tables(
    typer: Typer,
    data: Sequence[Labelled],
    rare: Callable[[str], bool],
    nlp: Any,
    pipe: Any,
    dev: Path | None,
) -> list[Table]:
    """What needs every mention's full list of candidates, with no pruning."""
    gold, found = [item.types for item in data], typer.candidates([item.mention for item in data])
    sizes, prior = np.array(list(map(len, gold))), typer.network.prior

    def judge(fit: SearchFit, found: Candidates, threshold: float | None = None) -> list[float]:
        p, correct = fit.probabilities(found, typer.labels, prior), found.correct(gold)
        f1 = macro_scores(fit.kept(found, p, threshold), correct, sizes)[2]
        return [f1, *calibration_errors(np.where(found.label >= 0, p, np.nan), correct)]

    own = typer.fits.search
    assert own is not None  # or predicting would have raised
    rows = [["As saved", *judge(own, found)]]
    rows += [["As saved, with one threshold", *judge(own, found, own.threshold)]]
    flat = own.probabilities(found, typer.labels, prior)[found.label >= 0]
    correct = found.correct(gold)[found.label >= 0]
    is_rare = np.array(list(map(rare, found.flat_names())))
    curves = [
        [series, expected, observed, int(count)]
        for series, part in (("Frequent types", ~is_rare), ("Rare types", is_rare))
        for count, expected, observed in reliability(flat[part], correct[part]).tolist()
    ]
    tables = [
        Table(f"Calibration over {typer.beams} candidates", ["Method", "F1", "ECE", "TCE"], rows),
        Table("Reliability", ["Types", "Probability", "Right", "Count"], curves, "reliability"),
    ]
    if dev:
        tuning = labelled_mentions(read_typed(dev, nlp, prefix=pipe.prefix), pipe.prefix)
        pool = typer.candidates([item.mention for item in tuning])

        def refit(method: str, k: int | None = None) -> list[float]:
            types = [item.types for item in tuning]
            return judge(
                SearchFit.fit(method, pool.first(k), types, typer.labels, prior), found.first(k)
            )

        rows += [[title, *refit(method)] for method, title in METHODS.items()]
        sweep = [[k, *refit(typer.method, k)] for k in (4, 8, 12, 16, 24) if k <= typer.beams]
        tables.append(
            Table("Candidates a mention", ["Candidates", "F1", "ECE", "TCE"], sweep, "lines")
        )
    return tables
