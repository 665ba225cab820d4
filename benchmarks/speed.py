"""Times this package and each peer in turn, on the same weights, inputs and threads.

    python benchmarks/speed.py [typing] [training] [expansion] [marking]

Needs the assets and the `benchmarks` extra. It runs on the GPU if torch sees one.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import peers
import spacy
import torch
from wasabi import table

from spacy_genexpan.data.queries import read_benchmark
from spacy_genexpan.data.typed import read_typed
from spacy_genexpan.evaluation.metrics import average_precision, precision_recall_f1
from spacy_genexpan.pipeline.windows import labelled_mentions


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def apart(work, *arguments):
    """Run in a new process: two libraries' thread pools in one would slow each other down."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def pipeline(factory, model, **config):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe(factory, config=config | ({"model": {"name": model}} if model else {}))


def sample(nlp, options, count):
    docs = list(read_typed(options.assets / "ufet/test.jsonl", nlp))
    docs = random.Random(1).sample(docs, count)
    return docs, labelled_mentions(docs, "casent")


def row(work, peer, count, ours, theirs, accuracy=("", "")):
    times = [f"{1000 * seconds / count:,.1f}" for seconds in (ours, theirs)]
    return [work, peer, count, *times, f"{theirs / ours:.1f}", *accuracy]


def typing_run(contender, options):
    """Seconds and types, for batches and for one mention at a time."""
    nlp, pipe = pipeline("casent_typer", options.typer)
    docs, data = sample(nlp, options, options.mentions)
    items, typer = [item.mention for item in data], pipe.typer
    if contender == "generate":
        work, items = peers.Generate(typer), items[: len(items) // 16]
    elif contender == "ctranslate2":
        with tempfile.TemporaryDirectory() as folder:
            work = peers.CTranslate2(typer, folder)
    elif contender == "encoder":
        work, items = partial(typer.network._map, lambda _, rows: rows), typer.network.inputs(items)
    else:
        work, items = partial(our_types, nlp), docs
    work(items[: len(items) // 8])
    runs = [timed(work, items)]
    if contender in ("ours", "ctranslate2"):
        runs.append(timed(lambda: [work([item])[0] for item in items[: len(items) // 4]]))
    return runs


def our_types(nlp, docs):
    return [doc.ents[0]._.casent_types for doc in (nlp.pipe(docs) if docs[1:] else map(nlp, docs))]


def typing(options):
    gold = [item.types for item in sample(spacy.blank("en"), options, options.mentions)[1]]

    def compare(work, peer, ours, theirs):
        count = len(theirs[1])
        f1 = [precision_recall_f1(found[:count], gold[:count])[2] for _, found in (ours, theirs)]
        seconds = ours[0] * count / len(ours[1])
        return row(work, peer, count, seconds, theirs[0], [f"F1 {100 * f:.1f}" for f in f1])

    batches, singly = apart(typing_run, "ours", options)
    if not torch.cuda.is_available():
        peer_batches, peer_singly = apart(typing_run, "ctranslate2", options)
        yield compare("nlp.pipe", "CTranslate2 int8", batches, peer_batches)
        yield compare("nlp()", "CTranslate2 int8, one", singly, peer_singly)
    yield compare("nlp.pipe", "float32 generate", batches, *apart(typing_run, "generate", options))
    ((encoder, _),) = apart(typing_run, "encoder", options)
    yield row("nlp.pipe", "our encoder alone", len(gold), batches[0], encoder)


def training(options):
    nlp, pipe = pipeline("casent_typer", options.typer)
    _, data = sample(nlp, options, 12 * options.steps)
    batches = [data[at : at + 12] for at in range(0, len(data), 12)]
    peers.stock_training(pipe.typer.network, [batches[0][:1]])()
    theirs, _ = timed(peers.stock_training(pipe.typer.network, batches))
    trainer = pipe.typer.trainer(pipe.model.attrs["settings"].recipe)

    def train(batches):
        for batch in batches:
            trainer.backward(batch, drop=0.1)
            trainer.step(1e-3)

    train([batches[0][:1]])
    yield row("Training", "stock float32 T5", len(data), timed(train, batches)[0], theirs)


def expansion(options):
    _, pipe = pipeline("set_expander", options.lm)
    pipe.expand(["oak", "elm"])
    peer, times, scores = peers.PaperOnGenerate(pipe.expander), [], []
    for name in options.benchmarks:
        benchmark = read_benchmark(options.assets / name, "test")
        pipe.set_vocabulary(benchmark.vocabulary)
        query = random.Random(1).choice(benchmark.queries)
        runs = [
            timed(lambda q: [*pipe.expand(q.seeds, 50, 0.0).entities], query),
            timed(peer, query.seeds),
        ]
        times.append([seconds for seconds, _ in runs])
        scores.append([average_precision(ranking, query.gold, 50) for _, ranking in runs])
    accuracy = [f"MAP@50 {100 * score:.1f}" for score in np.mean(scores, axis=0)]
    yield row("expand", "the paper on generate", len(times), *np.sum(times, axis=0), accuracy)


def marking(options):
    nlp, pipe = pipeline("set_expander", options.lm)
    pipe.add_set("PLACE", ["Germany", "Canada", "Australia"], threshold=0.0)
    pipe.add_set("COMPANY", ["Microsoft", "Toyota", "Boeing"], threshold=0.0)
    ruler = spacy.blank("en")
    ruler.add_pipe("span_ruler").add_patterns(pipe.to_patterns())
    ambiguous = {name.lower() for names in pipe._fixed.ambiguous.values() for name in names}
    docs, _ = sample(nlp, options, 1998)
    clear = [
        doc.text for doc in docs if not any(f" {n} " in f" {doc.text.lower()} " for n in ambiguous)
    ]
    texts = 5 * [" ".join(clear[at : at + 16]) for at in range(0, len(clear), 16)]
    times = [min(timed(list, one.pipe(texts))[0] for _ in range(3)) for one in (nlp, ruler)]
    yield row("Fixed sets", "SpanRuler", len(texts), *times)


if __name__ == "__main__":
    works = {work.__name__: work for work in (typing, training, expansion, marking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=list(works))
    parser.add_argument("--assets", type=Path, default=Path("assets"))
    parser.add_argument("--typer")
    parser.add_argument("--lm")
    parser.add_argument("--mentions", type=int, default=320)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--benchmarks", nargs="+", default=["ontonotes", "egoset"])
    options = parser.parse_args()
    header = ["Work", "Peer", "Items", "Our ms", "Peer ms", "Ratio", "Ours", "Peer"]
    for name in options.works:
        print(table(list(works[name](options)), header=header, divider=True), flush=True)
