"""How much candidates resemble the seeds, read from the model's hidden states."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..decoding.arrays import Floats
from ..decoding.tree import Tree
from .model import LanguageModel
from .styles import PLAIN

KINDS = """\
Names and their kinds
 Gorgonzola, Italian cheeses
 Bergen, ports in Norway
 Monet, Impressionist painters
 chisel, hand tools
 the Bauhaus, art schools
 Umbria, regions of Italy
 Persuasion, novels by Jane Austen
"""
#: unrelated lists, whose states show what every state has in common
BACKGROUND = {
    "cheeses": ["Brie", "Gouda", "feta"],
    "ports in Norway": ["Bergen", "Narvik", "Oslo"],
    "painters": ["Claude Monet", "Goya", "Frida Kahlo"],
    "tools": ["hammer", "saw", "pliers"],
    "publishers": ["Penguin", "Faber", "MIT Press"],
    "operas": ["Tosca", "Carmen", "The Magic Flute"],
    "virtues": ["patience", "courage", "thrift"],
    "file formats": ["PDF", "JPEG", "CSV"],
    "festivals": ["Diwali", "Carnival", "Oktoberfest"],
    "deserts": ["the Sahara", "Gobi", "Mojave"],
}
#: names a tree, which bounds the memory for keys and values
BATCH = 400
#: a name is compared with at most this many of the likelier ones
RIVALS = 200


class Likeness(NamedTuple):
    #: of each name: to its nearest seed, to all seeds, and to the nearest seed or earlier name
    nearest: Floats
    typical: Floats
    twin: Floats
    #: of the seeds themselves
    coherence: float


def likeness(
    model: LanguageModel, class_name: str, seeds: Sequence[str], names: Sequence[str]
) -> Likeness:
    """Every name is read as the first item of the class's list."""
    if model.background is None:
        lists = [_paths(model, PLAIN.opening(key), items) for key, items in BACKGROUND.items()]
        model.background = _states(model.network.tree(), list(chain(*lists)))[1]
    count, paths = len(seeds), _paths(model, PLAIN.opening(class_name), [*seeds, *names])
    parts = [_states(model.network.tree(), batch) for batch in _batches(paths)]
    last, comma = map(torch.cat, zip(*parts, strict=True))
    wide = _cosines(comma, model.background, count + RIVALS)
    near, twin = wide[:, :count], np.tril(wide + 1, -1)[count:].max(1) - 1
    coherence = np.sort(near[:count])[:, -2].mean() if count > 1 else near[count:].max()
    typical = _cosines(last, last, count)[count:].mean(1)
    return Likeness(near[count:].max(1), typical, twin, float(coherence))


def class_fit(
    model: LanguageModel, class_name: str, seeds: Sequence[str], names: Sequence[str]
) -> Floats:
    """The reverse question: how much more each name suggests the class than the seeds do."""
    ending = model.encode([f" {class_name}"])[0][:4]
    batches = _batches(_paths(model, KINDS, [*seeds, *names]))
    parts = [model.tree(KINDS).score([(path, ending) for path in paths]) for paths in batches]
    fit = torch.cat(parts).cpu().numpy()
    return fit[len(seeds) :] - fit[: len(seeds)].mean()


def _paths(model: LanguageModel, prompt: str, names: Sequence[str]) -> list[list[int]]:
    (start,) = model.prompts([prompt])
    return [start + name for name in model.sequences(names)]


def _batches(paths: list[list[int]]) -> list[list[list[int]]]:
    return [paths[at : at + BATCH] for at in range(0, len(paths), BATCH)]


def _states(tree: Tree, paths: list[list[int]]) -> tuple[Tensor, Tensor]:
    """The hidden states at each name's last token and at its comma."""
    last, comma = np.array([nodes[-2:] for nodes in tree.add(paths)]).T
    return tree.hidden(last).float(), tree.hidden(comma).float()


def directions(states: Tensor, reference: Tensor) -> Tensor:
    """Unit vectors, once the states are standardised by the reference."""
    return F.normalize((states - reference.mean(0)) / reference.std(0).clamp_min(1e-6))


def _cosines(states: Tensor, reference: Tensor, first: int) -> Floats:
    """Of every state with each of the `first` ones."""
    scaled = directions(states, reference)
    return (scaled @ scaled[:first].T).cpu().numpy()
