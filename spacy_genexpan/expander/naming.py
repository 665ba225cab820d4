"""A name for the class that the seeds belong to."""

from collections.abc import Sequence

import numpy as np

from ..decoding.arrays import Floats
from ..decoding.phrases import Phrases
from ..decoding.search import search
from .model import LanguageModel
from .names import listed

EXAMPLES = """\
Gorgonzola, Pecorino and Taleggio are Italian cheeses.
Bergen, Tromsø and Stavanger are ports in Norway.
Monet, Degas and Renoir are Impressionist painters.
hammer, chisel and pliers are hand tools.
Umbria, Liguria and Molise are regions of Italy.
wool, linen, nylon and denim are fabrics.
Persuasion, Emma and Mansfield Park are novels by Jane Austen.
"""
UNNAMED = "things"


def heading(class_name: str) -> str:
    return f"They are {class_name}:"


def propose(model: LanguageModel, seeds: Sequence[str], count: int) -> tuple[list[str], Floats]:
    """The likeliest class names after the examples, with their log-probabilities."""
    *others, last = seeds if len(seeds) > 1 else [*seeds, "the like"]
    subject = f"{', '.join(others)} and {last}"
    tree, space = model.tree(EXAMPLES), Phrases(model.class_grammar, width=count, longest=7)
    starts = tree.tips(model.prompts([f"{EXAMPLES}{subject} are"]))
    hits = search(tree, starts, space, k=count, beam=count)
    texts = model.weights.tokens.decode([space.paths[node][:-1] for node in hits.node])
    return ([text.strip() for text in texts], hits.score) if texts else ([UNNAMED], np.zeros(1))


def name_class(model: LanguageModel, seeds: Sequence[str], proposals: int) -> str:
    """Of several likely names, the one that also makes the seeds likely: the most exact one."""
    names, scores = propose(model, seeds, proposals)
    if len(names) > 1:
        (items,) = model.encode(["".join(listed(seeds))])
        pairs = [(prompt, items) for prompt in model.prompts(list(map(heading, names)))]
        scores = scores + model.network.tree().score(pairs).cpu().numpy()
    return names[int(scores.argmax())]
