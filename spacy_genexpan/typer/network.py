"""T5 with its adapter: raw scores of types for mentions."""

import copy
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..decoding.arrays import Floats, Ints, places
from ..decoding.hardware import Hardware, in_fitting_parts
from ..decoding.search import search
from ..decoding.t5 import T5, T5Tree
from ..decoding.trie import Trie
from ..decoding.weights import LOADING, Weights
from .mentions import Mention, Template

Out = TypeVar("Out")


@dataclass
class Adapter:
    config: Any  # a peft LoraConfig
    state: dict[str, Tensor] | None  # None until it is trained


@dataclass(frozen=True)
class Candidates:
    """[mentions, k], best first. A row is padded with label -1 and score -inf."""

    mentions: Sequence[Mention]
    names: Sequence[str]
    label: Ints
    score: Floats

    def first(self, k: int | None) -> "Candidates":
        return Candidates(self.mentions, self.names, self.label[:, :k], self.score[:, :k])

    def flat_names(self) -> list[str]:
        return [self.names[label] for label in self.label[self.label >= 0]]

    def correct(self, gold: Sequence[Container[str]]) -> np.ndarray:
        return np.array(
            [
                [label >= 0 and self.names[label] in types for label in row]
                for row, types in zip(self.label, gold, strict=True)
            ]
        )


class Network:
    def __init__(
        self,
        weights: Weights,
        adapter: Adapter | None,
        template: Template,
        hardware: Hardware,
        *,
        per_token: bool,
    ) -> None:
        self.weights, self.adapter, self.template = weights, adapter, template
        self.hardware, self.per_token = hardware, per_token
        #: each type's score for the empty input, filled as types are met
        self.priors: dict[str, float] = {}

    def model(self, *, own: bool = False) -> Any:
        """The Hugging Face model with the adapter in it. It shares weights unless `own`."""
        import peft

        model = self.weights.model()
        if own:
            model = copy.deepcopy(model)
        else:
            shared = {id(p): torch.nn.Parameter(p.detach()) for p in model.parameters()}
            model = copy.deepcopy(model, shared)
        model.float()
        if self.adapter is not None:
            fresh = self.adapter.state is None
            with LOADING:
                peft.inject_adapter_in_model(
                    self.adapter.config, model, low_cpu_mem_usage=not fresh
                )
            if self.adapter.state is not None:
                state = {
                    name.removeprefix("base_model.model."): value.to(
                        "cpu", torch.float32, copy=True
                    )
                    for name, value in self.adapter.state.items()
                }
                peft.set_peft_model_state_dict(model, state, low_cpu_mem_usage=True)
        return model

    @cached_property
    def t5(self) -> T5:
        device, precision = self.hardware.resolve()
        return T5(self.model(), device=device, precision=precision)

    def weights_changed(self) -> None:
        self.__dict__.pop("t5", None)
        self.priors = {}

    @cached_property
    def start(self) -> list[int]:
        return [self.weights.config.decoder_start_token_id]

    def sequences(self, names: Sequence[str]) -> list[list[int]]:
        tokens = self.weights.tokens
        phrases = [name.replace("_", " ") for name in names]
        return [[*ids, tokens.tokenizer.eos_token_id] for ids in tokens.encode(phrases)]

    def check_distinct(self, types: Sequence[str]) -> None:
        """Refuse types that the model cannot read or cannot tell apart."""
        seen: dict[tuple[int, ...], str] = {}
        for name, ids in zip(types, self.sequences(types), strict=True):
            if self.weights.tokens.tokenizer.unk_token_id in ids:
                raise ValueError(
                    f"The type {name!r} has characters that the model's tokenizer lacks. "
                    "Spell it in plain Latin letters."
                )
            if seen.setdefault(tuple(ids), name) != name:
                raise ValueError(
                    f"The types {seen[tuple(ids)]!r} and {name!r} read the same to the model. "
                    "Remove or reword one."
                )

    def inputs(self, mentions: Sequence[Mention]) -> list[list[int]]:
        return self.template.encode(self.weights.tokens, mentions)

    def score(self, tree: T5Tree, lists: Sequence[Sequence[str]]) -> Tensor:
        """The scores of each row's types, end to end."""
        names = list(dict.fromkeys(name for types in lists for name in types))
        sequences = dict(zip(names, self.sequences(names), strict=True))
        pairs = [(self.start, sequences[name]) for types in lists for name in types]
        scores = tree.score(pairs, [row for row, types in enumerate(lists) for _ in types])
        return scores / tree.tensor([len(rest) for _, rest in pairs]) if self.per_token else scores

    def scores(self, mentions: Sequence[Mention], lists: Sequence[Sequence[str]]) -> list[Floats]:
        """The score of every listed type, for each mention and its list."""

        def work(tree: T5Tree, rows: Sequence[int]) -> list[Floats]:
            own = [lists[row] for row in rows]
            return np.split(
                self.score(tree, own).cpu().numpy(), np.cumsum(list(map(len, own)))[:-1]
            )

        return self._map(work, self.inputs(mentions))

    def prior(self, types: Sequence[str]) -> Floats:
        missing = [name for name in dict.fromkeys(types) if name not in self.priors]
        for at in range(0, len(missing), 512):
            part = missing[at : at + 512]
            with torch.inference_mode():
                tree = self.t5.tree([self.template.empty(self.weights.tokens)])
                scores = self.score(tree, [part]).tolist()
            self.priors.update(zip(part, (round(score, 3) for score in scores), strict=True))
        return np.array([self.priors[name] for name in types])

    def search(
        self, mentions: Sequence[Mention], names: Sequence[str], trie: Trie, *, k: int, floor: float
    ) -> Candidates:
        """Each mention's k best types. `trie` indexes the sequences of `names`."""

        def work(tree: T5Tree, rows: Sequence[int]) -> list[tuple[Ints, Floats]]:
            starts = tree.tips([self.start] * len(rows), range(len(rows)))
            beam = k if self.per_token else None
            hits = search(tree, starts, trie, k=k, floor=floor, beam=beam, per_token=self.per_token)
            source, entries = trie.entries_at(hits.node)
            place = places(hits.row[source])
            source, entries, place = source[place < k], entries[place < k], place[place < k]
            label, score = np.full((len(rows), k), -1), np.full((len(rows), k), -np.inf)
            label[hits.row[source], place], score[hits.row[source], place] = (
                entries,
                hits.score[source],
            )
            return list(zip(label, score, strict=True))

        labels, scores = zip(*self._map(work, self.inputs(mentions)), strict=True)
        return Candidates(mentions, names, np.array(labels), np.array(scores))

    def _map(
        self, work: Callable[[T5Tree, Sequence[int]], list[Out]], inputs: list[list[int]]
    ) -> list[Out]:
        """Encode the inputs in batches of like length, and return `work`'s results in order."""
        t5, results = self.t5, dict[int, Out]()
        with torch.inference_mode():
            for batch in _batches(inputs, 1024 if t5.device.type == "cpu" else 32768):
                found = in_fitting_parts(
                    lambda rows: work(t5.tree([inputs[row] for row in rows]), rows), batch
                )
                results.update(zip(batch, found, strict=True))
        return [results[row] for row in range(len(inputs))]


def _batches(inputs: list[list[int]], tokens: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for row in sorted(range(len(inputs)), key=lambda row: len(inputs[row])):
        if batch and (len(batch) + 1) * len(inputs[row]) > tokens:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
