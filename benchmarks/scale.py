"""How time and memory grow with the vocabulary, the doc and the corpus.

    python benchmarks/scale.py [vocabulary | documents | mentions | memory | start]

Needs the assets. Each part runs in a new process, so that its peak memory is its own.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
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


def sentences(nlp):
    """Tweets that have entities, without end."""
    from spacy_genexpan.data.typed import read_typed

    return cycle(doc for doc in read_typed("assets/wnut17/train.conll", nlp) if doc.ents)


def with_entities(docs, count):
    """Copies of the next docs, until they hold this many entities."""
    taken = []
    while count > 0:
        taken.append(next(docs).copy())
        count -= len(taken[-1].ents)
    return taken


def documents():
    from spacy.tokens import Doc

    nlp, typer, expander = blank("casent_typer", "set_expander")
    stream = sentences(nlp)
    articles = [Doc.from_docs(with_entities(stream, 30), exclude=["user_data"]) for _ in range(8)]
    print(f"Articles of {sum(map(len, articles)) // 8} words and 30 entities, in docs a second:")
    typer(articles[0])
    expander.expand(["oak", "elm"])
    print(f"  typer {8 / clock(lambda: list(typer.pipe(articles))):.2f}")
    print(f"  expansion from each doc {1 / clock(lambda: expander(articles[0])):.3f}; {peak()}")
    expander.add_set("COMPANY", ["Microsoft", "Toyota", "Boeing"])
    expander(nlp.make_doc("Toyota"))
    print(f"  fixed sets {8 / clock(lambda: list(expander.pipe(articles))):.0f}")


def memory():
    nlp, _, expander = blank("casent_typer", "set_expander")
    expander.add_set("COMPANY", ["Microsoft", "General Motors", "Boeing"])
    expander.check_context = False  # 100,000 model calls would take hours
    stream = nlp.pipe(f"Microsoft and Boeing grew by {i % 97} per cent." for i in range(100_000))
    for done in (10_000, 90_000):
        sum(1 for _ in islice(stream, done))
        print(f"After {done:,} more docs with fixed sets: {resident()}")


def mentions():
    """On Flan-T5-small, beside which any cost that grows faster than the doc shows sooner."""
    from spacy.tokens import Doc
    from spacy.training import Example

    (nlp,) = blank()
    typer = nlp.add_pipe("casent_typer", config={"model": {"name": "google/flan-t5-small"}})
    stream = sentences(nlp)
    typer.calibrate([Example(doc, doc) for doc in with_entities(stream, 100)])
    for count in (100, 1_000, 10_000):
        parts = with_entities(stream, count)
        whole = Doc.from_docs(parts, exclude=["user_data"])
        one = 1000 * clock(lambda doc=whole: nlp(doc)) / count
        many = 1000 * clock(lambda docs=parts: list(nlp.pipe(docs))) / count
        print(f"{count:,} mentions: {one:.1f} ms each in one doc, {many:.1f} in many; {resident()}")


def resident():
    import psutil

    return f"resident {psutil.Process().memory_info().rss / 2**30:.2f} GB"


def first_result(factory):
    nlp, pipe = blank(factory)
    if factory == "casent_typer":
        pipe.predict_types([nlp.make_doc("The Danube floods.")[1:2]])
    else:
        pipe.expand(SEEDS[0])


def libraries(factory):
    """The imports, and a stock load that reads every weight."""
    import transformers

    blank()
    if factory == "casent_typer":
        import peft

        name, adapter = "google/flan-t5-base", "spacy_genexpan/models/ufet-base"
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        model = peft.PeftModel.from_pretrained(model, adapter)
    else:
        name = "HuggingFaceTB/SmolLM2-360M"
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
    transformers.AutoTokenizer.from_pretrained(name)
    sum(weight.sum().item() for weight in model.parameters())


def plugin():
    import spacy  # noqa: F401

    print(f"{1000 * clock(lambda: __import__('spacy_genexpan.pipeline.factories')):.0f} ms")


def start():
    for factory in ("casent_typer", "set_expander"):
        floor, ours = (
            min(clock(partial(apart, part, factory)) for _ in range(2))
            for part in ("libraries", "first_result")
        )
        print(f"{factory}: first result in {ours:.1f} s; libraries and weights in {floor:.1f} s")
    print(f"The plugin adds {apart('plugin')} to spacy.blank")


if __name__ == "__main__":
    if sys.argv[1:]:
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        for part in ("vocabulary", "documents", "mentions", "memory", "start"):
            print(apart(part), flush=True)
