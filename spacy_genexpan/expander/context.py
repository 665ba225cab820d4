"""Whether a name in a text is used as a member of its set."""

from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp
from torch import Tensor

from ..decoding.arrays import Floats
from .fits import Fit
from .likeness import BACKGROUND, directions
from .model import LanguageModel
from .sets import EntitySet

EXAMPLES = """\
 We ate Stilton with crackers. ("Stilton": cheeses)
 Please file the report today. ("file": verbs)
 He smoothed the edge with a file. ("file": hand tools)
 The bus stops in Stilton. ("Stilton": villages)
 It felt like a long day. ("felt": verbs)
 Emma Stone won again. ("Emma": first names)
 Her hat is made of felt. ("felt": fabrics)
"""
BATCH, PEERS = 32, 4
#: a short name is ambiguous if, alone, it is this much less like the members than they usually are
AMBIGUITY_GAP = 0.06
#: a tokenizer numbers its words by frequency, and those in this first share have several senses
COMMON = 0.2
#: in logits
SURE = 2.0
KEPT_GLOSSES = 10_000


class Occurrence(NamedTuple):
    left: str
    text: str
    right: str
    name: str  # as the set spells it
    entity_set: EntitySet


@torch.inference_mode()
def ambiguous_names(
    model: LanguageModel, found: EntitySet, names: Collection[str] | None = None
) -> frozenset[str]:
    """Those of the names, or of all members, that are words with another meaning."""
    names = list(dict.fromkeys(found.members if names is None else names))
    own = model.encode([f" {name}" for name in names])
    lower = model.encode([f" {name.lower()}" for name in names])
    ambiguous, short = set(), []
    for name, tokens, (word, *more) in zip(names, own, lower, strict=True):
        if not more and (not name.islower() or word < COMMON * len(model.weights.tokens)):
            ambiguous.add(name)  # the tokenizer holds it as an ordinary word too
        elif (len(tokens) <= 2 and " " not in name) or len(name) <= 3:
            short.append(name)
    if short:
        asked = short + _typical(found)
        scores = _likeness(model, _alone(model, asked), [_peers(name, found) for name in asked])
        floor = np.median(scores[len(short) :]) - AMBIGUITY_GAP
        ambiguous.update(name for name, score in zip(short, scores, strict=False) if score < floor)
    return frozenset(ambiguous)


def fits_context(model: LanguageModel, fit: Fit, occurrences: Sequence[Occurrence]) -> list[bool]:
    return (fit.logistic(context_features(model, occurrences, fit)) >= fit.threshold).tolist()


@torch.inference_mode()
def context_features(
    model: LanguageModel, occurrences: Sequence[Occurrence], fit: Fit | None = None
) -> Floats:
    """How like other members the name is in its text and alone, and how well they would fit.

    The last costs most, and stays 0 where `fit` is sure without it.
    """
    rows = []
    for at in range(0, len(occurrences), BATCH):
        part = occurrences[at : at + BATCH]
        peers = [_peers(o.name, o.entity_set) for o in part]
        in_text = _glosses(model, [(f"{o.left}{o.text}{o.right}", o.text) for o in part])
        alone = _alone(model, [o.name for o in part])
        likeness = [_likeness(model, glosses, peers) for glosses in (in_text, alone)]
        rows.append(np.column_stack([*likeness, np.zeros(len(part))]))
        logits = fit.logistic.logits(rows[-1]) if fit else np.zeros(len(part))
        if close := np.flatnonzero(abs(logits) < SURE).tolist():
            rows[-1][close, 2] = _swapped(model, [part[i] for i in close])
    return np.concatenate(rows)


def _typical(found: EntitySet) -> list[str]:
    return list(islice(chain(found.seeds, found.entities), PEERS + 1))


def _peers(name: str, found: EntitySet) -> list[str]:
    """Other members, with repeats if the set is small. The class's name stands in for none."""
    others = [other for other in _typical(found) if other != name]
    return ((others or [found.class_name]) * PEERS)[:PEERS]


def _glosses(model: LanguageModel, texts: Sequence[tuple[str, str]]) -> Tensor:
    """The hidden state from which the model would say what the word is in each text."""
    prompts = [f'{EXAMPLES} {" ".join(text.split())} ("{word}":' for text, word in texts]
    tree = model.tree(EXAMPLES)
    tree.steady = True  # these states are kept, and must not depend on which doc came first
    return tree.hidden(tree.tips(model.prompts(prompts))).float()


def _alone(model: LanguageModel, names: Sequence[str]) -> Tensor:
    """The same for names with no context, which is kept since it recurs in every doc."""
    if len(model.glosses) > KEPT_GLOSSES:
        model.glosses.clear()
    new = [name for name in dict.fromkeys(names) if name not in model.glosses]
    for at in range(0, len(new), 4 * BATCH):
        part = new[at : at + 4 * BATCH]
        model.glosses.update(zip(part, _glosses(model, [(f"{n}.", n) for n in part]), strict=True))
    return torch.stack([model.glosses[name] for name in names])


def _likeness(model: LanguageModel, glosses: Tensor, peers: list[list[str]]) -> Floats:
    """The mean cosine of each gloss with those of its peers."""
    reference = _alone(model, list(chain(*BACKGROUND.values())))
    others = directions(_alone(model, list(chain(*peers))), reference).unflatten(0, (-1, PEERS))
    return (others.mean(1) * directions(glosses, reference)).sum(1).cpu().numpy()


def _swapped(model: LanguageModel, occurrences: Sequence[Occurrence]) -> Floats:
    """How much likelier each text is with other members in the name's place."""
    pairs = []
    for occurrence in occurrences:
        others = _peers(occurrence.name, occurrence.entity_set)
        left = " ".join(occurrence.left.split())
        if occurrence.text[0].isupper() and left[-1:] in ".!?":
            others = [name[0].upper() + name[1:] for name in others]
        space = " " if left and occurrence.left[-1].isspace() else ""
        (start,), (right,) = model.prompts([f"\n{left}"]), model.encode([occurrence.right or "\n"])
        names = model.encode([space + name for name in [occurrence.text, *others]])
        pairs += [(start, name + right[:5]) for name in names]
    scores = model.network.tree().score(pairs).cpu().numpy().reshape(len(occurrences), -1)
    return logsumexp(scores[:, 1:], axis=1) - scores[:, 0]
