"""How time and memory grow with the vocabulary, the doc and the corpus.

    python benchmarks/scale.py [vocabulary | documents | start]

Needs the assets. Each part runs in a new process, so that its peak memory is its own.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

SEEDS = [["Danube", "Rhine", "Volga"], ["Mozart", "Haydn", "Brahms"], ["Toyota", "Fiat", "Volvo"]]
NAMES = "assets/names/yago3.tsv"


def clock(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


def apart(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def blank(*factories):
    import spacy

    nlp = spacy.blank("en")
    return nlp, *[nlp.add_pipe(factory) for factory in factories]


def build(size, path):
    """Real names first, and then the first word of one joined to the rest of another."""
    from spacy_genexpan.data.names import read_names

    real = [name.replace("_", " ") for name, _ in read_names(NAMES)]
    rng, split = random.Random(0), [name.partition(" ") for name in real if " " in name]
    more = (f"{rng.choice(split)[0]} {rng.choice(split)[2]}" for _ in range(int(size) - len(real)))
    with open(f"{path}.txt", "w", encoding="utf-8") as file:
        file.writelines(f"{name}\n" for part in (real[: int(size)], more) for name in part)
    _, pipe = blank("set_expander")
    seconds = clock(lambda: pipe.set_vocabulary(f"{path}.txt"))
    pipe.expander.vocabulary.save(path)
    print(f"built in {seconds:.1f} s, {peak()}")


def vocabulary():
    from matplotlib.figure import Figure

    sizes, times = (6_000, 100_000, 1_000_000, 6_000_000), []
    with tempfile.TemporaryDirectory() as folder:
        built = {size: apart("build", size, Path(folder, f"{size}.trie")) for size in sizes}
        _, pipe = blank("set_expander")
        pipe.set_vocabulary(["warm", "up"])
        pipe.expand(["oak", "elm"])
        for size in sizes:
            load = clock(lambda size=size: pipe.set_vocabulary(Path(folder, f"{size}.trie")))
            times.append(clock(lambda: [pipe.expand(seeds) for seeds in SEEDS]) / len(SEEDS))
            print(
                f"{size:,} names: {built[size]}; loads in {load:.3f} s; {times[-1]:.1f} s a query"
            )
    figure = Figure(figsize=(5, 2.6), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="Names in the vocabulary", ylabel="Seconds a query"
    )
    axes.plot(sizes, times, "o-")
    axes.set_ylim(0, 1.3 * max(times))
    figure.savefig("docs/vocabulary-size.png")


def documents():
    from spacy.tokens import Doc, Span

    from spacy_genexpan.data.typed import read_typed

    nlp, typer, expander = blank("casent_typer", "set_expander")
    sentences = [doc for doc in read_typed("assets/wnut17/train.conll", nlp) if doc.ents]

    def joined(parts):
        whole = Doc.from_docs(parts, exclude=["user_data"])
        whole.ents = [Span(whole, ent.start, ent.end, ent.label_) for ent in whole.ents]
        return whole

    articles = [joined(sentences[at : at + 22]) for at in range(0, 22 * 8, 22)]
    words, entities = sum(map(len, articles)) // 8, sum(len(doc.ents) for doc in articles) // 8
    print(f"Articles of {words} words and {entities} entities, in docs a second:")
    typer(articles[0])
    expander.expand(["oak", "elm"])
    print(f"  typer {8 / clock(lambda: list(typer.pipe(articles))):.2f}")
    print(f"  expansion from each doc {1 / clock(lambda: expander(articles[0])):.2f}; {peak()}")
    expander.add_set("COMPANY", ["Microsoft", "Toyota", "Boeing"])
    print(f"  fixed sets {8 / clock(lambda: list(expander.pipe(articles))):.0f}")
    for count in (60, 600):
        parts = sentences[:count]
        whole = joined(parts)
        one = clock(lambda doc=whole: typer(doc)) / len(whole.ents)
        many = clock(lambda docs=parts: list(typer.pipe(docs))) / len(whole.ents)
        print(
            f"{len(whole.ents)} mentions: {1000 * one:.0f} ms in one doc, {1000 * many:.0f} in many"
        )
    stream = nlp.pipe(f"Toyota and Boeing grew by {i % 97} per cent." for i in range(100_000))
    for done in (10_000, 90_000):
        sum(1 for _ in islice(stream, done))
        print(f"After {done:,} more docs with fixed sets: {resident()}")


def resident():
    import psutil

    return f"resident {psutil.Process().memory_info().rss / 2**30:.2f} GB"


def first_result():
    nlp, typer, expander = blank("casent_typer", "set_expander")
    typer.predict_types([nlp.make_doc("The Danube floods.")[1:2]])
    expander.expand(SEEDS[0])


def libraries():
    import peft  # noqa: F401
    import spacy
    import transformers

    spacy.blank("en")
    for kind, name in (
        (transformers.AutoModelForSeq2SeqLM, "google/flan-t5-base"),
        (transformers.AutoModelForCausalLM, "HuggingFaceTB/SmolLM2-360M"),
    ):
        transformers.AutoTokenizer.from_pretrained(name)
        sum(weight.sum().item() for weight in kind.from_pretrained(name).parameters())


def plugin():
    import spacy  # noqa: F401

    print(f"{1000 * clock(lambda: __import__('spacy_genexpan.pipeline.factories')):.0f} ms")


def start():
    ours, floor = (clock(lambda part=part: apart(part)) for part in ("first_result", "libraries"))
    print(f"First results of both in {ours:.1f} s; libraries and weights alone take {floor:.1f} s")
    print(f"The plugin adds {apart('plugin')} to spacy.blank")


if __name__ == "__main__":
    if sys.argv[1:]:
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        for part in ("vocabulary", "documents", "start"):
            print(apart(part), flush=True)
