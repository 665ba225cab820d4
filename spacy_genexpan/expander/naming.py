"""A name for the class that the seeds belong to."""

from collections.abc import Sequence

import numpy as np

from ..decoding.arrays import Floats
from ..decoding.phrases import Phrases
from ..decoding.search import search
from .model import LanguageModel
from .names import listed
from .styles import PLAIN, Style

UNNAMED = "things"


def propose(
    model: LanguageModel, seeds: Sequence[str], count: int, examples: str
) -> tuple[list[str], Floats]:
    """The likeliest class names after the examples, with their log-probabilities."""
    *others, last = seeds if len(seeds) > 1 else [*seeds, "the like"]
    subject = f"{', '.join(others)} and {last}"
    tree, space = model.tree(examples), Phrases(model.class_grammar, width=count, longest=7)
    starts = tree.tips(model.prompts([f"{examples}{subject} are"]))
    hits = search(tree, starts, space, k=count, beam=count)
    texts = model.weights.tokens.decode([space.paths[node][:-1] for node in hits.node])
    return ([text.strip() for text in texts], hits.score) if texts else ([UNNAMED], np.zeros(1))


def name_class(
    model: LanguageModel, seeds: Sequence[str], proposals: int, style: Style = PLAIN
) -> str:
    """Of several likely names, the one that also makes the seeds likely: the most exact one."""
    names, scores = propose(model, seeds, proposals, style.named)
    if len(names) > 1:
        (items,) = model.encode(["".join(listed(seeds))])
        pairs = [(prompt, items) for prompt in model.prompts(list(map(PLAIN.opening, names)))]
        scores = style.breadth * scores + model.network.tree().score(pairs).cpu().numpy()
    return names[int(scores.argmax())]
