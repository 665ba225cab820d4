"""What the fast defaults cost against float32 with the full search, on the same inputs.

    python benchmarks/shortcuts.py

Needs the assets. It takes every second mention of UFET test and every second query of EgoSet test.
"""

import numpy as np
import spacy

from spacy_genexpan.data.queries import read_benchmark
from spacy_genexpan.data.typed import read_typed
from spacy_genexpan.evaluation.metrics import average_precision, precision_recall_f1
from spacy_genexpan.pipeline.windows import labelled_mentions


def typing(precision):
    nlp = spacy.blank("en")
    typer = nlp.add_pipe("casent_typer", config={"precision": precision}).typer
    data = labelled_mentions(read_typed("assets/ufet/test.jsonl", nlp), "casent")[::2]
    mentions = [item.mention for item in data]
    fast = precision == "auto"
    found = typer.predict(mentions) if fast else typer.chosen(typer.candidates(mentions))
    return precision_recall_f1(found, [item.types for item in data])[2]


def expansion(precision):
    pipe = spacy.blank("en").add_pipe("set_expander", config={"precision": precision})
    benchmark = read_benchmark("assets/egoset", "test")
    pipe.set_vocabulary(benchmark.vocabulary)
    return np.mean(
        [
            average_precision(list(pipe.expand(query.seeds, 50, 0.0).entities), query.gold, 50)
            for query in benchmark.queries[::2]
        ]
    )


if __name__ == "__main__":
    for metric, work in (("F1", typing), ("MAP@50", expansion)):
        fast, exact = (100 * work(precision) for precision in ("auto", "float32"))
        print(f"{metric}: {fast:.2f} by default, {exact:.2f} in float32", flush=True)
