"""Whether a name in a text is used as a member of its set."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp

from ..decoding.arrays import Floats
from .fits import Fit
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
BATCH = 32
#: a common word is ambiguous if, alone, it suggests the class this much less than typical members
AMBIGUITY_GAP = 1.5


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
    """Those of the names, or of all members, that are common words with another meaning."""
    names = list(dict.fromkeys(found.members if names is None else names))
    own = model.encode([f" {name}" for name in names])
    lower = model.encode([f" {name.lower()}" for name in names])
    ambiguous, common = set(), []
    for name, tokens, lower_tokens in zip(names, own, lower, strict=True):
        if len(lower_tokens) == 1 and not name.islower():
            ambiguous.add(name)  # the tokenizer holds it as an ordinary word too
        elif len(tokens) == 1 or len(name) <= 3:
            common.append(name)
    if common:
        scores = _alone(model, [(name, found) for name in common + _typical(found)])
        floor = np.median(scores[len(common) :]) - AMBIGUITY_GAP
        ambiguous.update(name for name, score in zip(common, scores, strict=False) if score < floor)
    return frozenset(ambiguous)


def fits_context(model: LanguageModel, fit: Fit, occurrences: Sequence[Occurrence]) -> list[bool]:
    return (fit.logistic(context_features(model, occurrences)) >= fit.threshold).tolist()


@torch.inference_mode()
def context_features(model: LanguageModel, occurrences: Sequence[Occurrence]) -> Floats:
    rows = []
    for at in range(0, len(occurrences), BATCH):
        part = occurrences[at : at + BATCH]
        texts = [(f"{o.left}{o.text}{o.right}", o.text, o.entity_set) for o in part]
        peers = [_peers(occurrence) for occurrence in part]
        alone = _alone(
            model,
            [(n, o.entity_set) for o, own in zip(part, peers, strict=True) for n in [o.name, *own]],
        ).reshape(len(part), -1)
        swapped = _swapped(model, part, peers)
        rows.append(
            np.column_stack([_ask(model, texts), alone[:, 0], alone[:, 1:].mean(1), swapped])
        )
    return np.concatenate(rows)


def _typical(found: EntitySet) -> list[str]:
    return list(found.members)[:8]


def _peers(occurrence: Occurrence) -> list[str]:
    """Three other members, with repeats if the set is smaller."""
    others = [name for name in _typical(occurrence.entity_set) if name != occurrence.name]
    return ((others or [occurrence.name]) * 3)[:3]


def _ask(model: LanguageModel, texts: Sequence[tuple[str, str, EntitySet]]) -> Floats:
    """The log-probability that the word in each text is glossed with its set's class name."""
    prompts = [f'{EXAMPLES} {" ".join(text.split())} ("{word}":' for text, word, _ in texts]
    classes = model.encode([f" {found.class_name}" for _, _, found in texts])
    pairs = list(zip(model.prompts(prompts), classes, strict=True))
    tree = model.tree(EXAMPLES)
    tree.steady = True  # these scores are kept, and must not depend on which doc came first
    return tree.score(pairs).cpu().numpy()


def _alone(model: LanguageModel, names: Sequence[tuple[str, EntitySet]]) -> Floats:
    """The same for names with no context, which is kept since it recurs in every doc."""
    keys = [(name, found.class_name) for name, found in names]
    new = {
        key: found for key, (_, found) in zip(keys, names, strict=True) if key not in model.glosses
    }
    if len(model.glosses) > 100_000:
        model.glosses.clear()
        return _alone(model, names)
    items = list(new.items())
    for at in range(0, len(items), 4 * BATCH):
        part = items[at : at + 4 * BATCH]
        scores = _ask(model, [(f"{name}.", name, found) for (name, _), found in part])
        model.glosses.update(zip((key for key, _ in part), scores.tolist(), strict=True))
    return np.array([model.glosses[key] for key in keys])


def _swapped(
    model: LanguageModel, occurrences: Sequence[Occurrence], peers: list[list[str]]
) -> Floats:
    """How much likelier each text is with other members in the name's place."""
    pairs = []
    for occurrence, others in zip(occurrences, peers, strict=True):
        left = " ".join(occurrence.left.split())
        if occurrence.text[0].isupper() and left[-1:] in ".!?":
            others = [name[0].upper() + name[1:] for name in others]
        space = " " if left and occurrence.left[-1].isspace() else ""
        (start,), (right,) = model.prompts([f"\n{left}"]), model.encode([occurrence.right or "\n"])
        names = model.encode([space + name for name in [occurrence.text, *others]])
        pairs += [(start, name + right[:5]) for name in names]
    scores = model.network.tree().score(pairs).cpu().numpy().reshape(len(occurrences), -1)
    return logsumexp(scores[:, 1:], axis=1) - scores[:, 0]
