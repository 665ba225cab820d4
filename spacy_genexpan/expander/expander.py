"""Seeds to a set: a strategy's ranking, turned into probabilities and cut."""

import zlib
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from ..decoding.arrays import Floats
from ..decoding.vocabulary import Entry, Vocabulary
from ..limits import checked_name
from .candidates import Candidate, Query, Ranking, Strategy, list_items
from .fits import LARGE, Fit
from .model import LanguageModel
from .names import spelling
from .naming import name_class
from .sets import EntitySet

MAX_N, MAX_SEEDS = 5_000, 10_000
#: more seeds, or longer ones, cost time and tell the model little
PROMPT_SEEDS, PROMPT_CHARACTERS = 12, 400
CACHED_SETS = 256


def checked_names(names: Iterable[str], what: str) -> list[str]:
    """The names without repeats, which may differ in letter case."""
    if isinstance(names, str | bytes | Path):
        raise ValueError(f"Give the {what} as a list, such as [{names!r:.60}], not as one string.")
    given = list(islice(names, MAX_SEEDS + 1))
    if len(given) > MAX_SEEDS:
        raise ValueError(f"A set takes at most {MAX_SEEDS:,} {what}.")
    distinct: dict[str, str] = {}
    for name in given:
        name = " ".join(checked_name(name).split())
        distinct.setdefault(name.casefold(), name)
    return list(distinct.values())


def check_n(n: int) -> int:
    if not isinstance(n, int) or not 0 <= n <= MAX_N:
        raise ValueError(f"n must be a whole number from 0 to {MAX_N:,}; got {n!r}.")
    return n


class Expander:
    def __init__(self, model: LanguageModel, strategy: Strategy, fits: dict[str, Fit]) -> None:
        self.model, self.strategy, self.fits = model, strategy, fits
        self.vocabulary: Vocabulary | None = None
        self._cache: OrderedDict[Query, tuple[str, list[Candidate]]] = OrderedDict()

    def set_vocabulary(self, vocabulary: Vocabulary | None) -> None:
        if vocabulary is not None:
            vocabulary.check_tokenizer(self.model)
        self.vocabulary = vocabulary
        self._cache.clear()

    def set_fits(self, general: Fit, large: Fit) -> None:
        self.fits |= {self.strategy.name: general, self.strategy.name + LARGE: large}
        self._cache.clear()

    def fit(self, query: Query) -> Fit:
        if self.strategy.name not in self.fits:
            raise ValueError(
                f"The strategy {self.strategy.name!r} is not calibrated, so its scores are not "
                "probabilities. Run `genexpan calibrate` on the pipeline."
            )
        return self.fits[self.strategy.name + ("" if query.written else LARGE)]

    def query(
        self,
        seeds: Sequence[str],
        n: int,
        class_name: str | None = None,
        negatives: Sequence[str] = (),
    ) -> Query:
        """The same for equal sets of seeds, whatever their order."""
        entries = [self._entry(name) for name in [*seeds, *negatives]]
        names = [name for name, _ in entries]
        return Query(
            seeds=_for_prompt(names[: len(seeds)]),
            negatives=_for_prompt(names[len(seeds) :]),
            known=frozenset(names if self.vocabulary else map(spelling, names)),
            known_ids=frozenset(key for _, key in entries if key is not None),
            n=n,
            class_name=class_name,
            vocabulary=self.vocabulary,
        )

    def _entry(self, name: str) -> Entry:
        found = self.vocabulary and self.vocabulary.look_up(name, self.model)
        return found or (name, None)

    @torch.inference_mode()
    def rank(self, query: Query) -> Ranking:
        return self.strategy(self.model, query)

    @torch.inference_mode()
    def name(self, members: Sequence[str]) -> str:
        return name_class(self.model, _for_prompt(members), 4)

    def expand(
        self,
        seeds: Iterable[str],
        n: int,
        threshold: float | None = None,
        class_name: str | None = None,
        negatives: Iterable[str] = (),
    ) -> EntitySet:
        seeds, negatives = checked_names(seeds, "seeds"), checked_names(negatives, "negatives")
        if not seeds:
            raise ValueError("Give at least one seed; three or more work best.")
        if both := {s.casefold() for s in seeds} & {name.casefold() for name in negatives}:
            raise ValueError(f"{both.pop()!r} is both a seed and a negative. Keep one of them.")
        if class_name is not None:
            class_name = " ".join(checked_name(class_name).split())
        query = self.query(seeds, check_n(n), class_name, negatives)
        fitted = self.fit(query).threshold
        cutoff = fitted if threshold is None else threshold
        class_name, members = self._members(query)
        members = [member for member in members if member.score >= cutoff][:n]
        ids = {seed: self._entry(seed)[1] for seed in seeds} | {m.name: m.id for m in members}
        return EntitySet(
            class_name,
            seeds,
            {member.name: member.score for member in members},
            {name: key for name, key in ids.items() if key is not None},
        )

    def _members(self, query: Query) -> tuple[str, list[Candidate]]:
        """The candidates with their probabilities, best first, and each thing only once."""
        if query not in self._cache:
            ranking = self.rank(query)
            probabilities = self.fit(query).membership(ranking)
            if query.negatives and ranking.candidates:
                probabilities = probabilities * self._against_negatives(query, ranking)
            members: dict[tuple[bool, str], Candidate] = {}
            for index in np.argsort(-probabilities, kind="stable"):
                name, key, _ = ranking.candidates[index]
                thing = (bool(key), key or (name if query.vocabulary else spelling(name)))
                members.setdefault(thing, Candidate(name, key, float(probabilities[index])))
            self._cache[query] = ranking.class_name, list(members.values())
            if len(self._cache) > CACHED_SETS:
                self._cache.popitem(last=False)
        self._cache.move_to_end(query)
        return self._cache[query]

    @torch.inference_mode()
    def _against_negatives(self, query: Query, ranking: Ranking) -> Floats:
        """The chance that each candidate continues the seeds' list and not the negatives'."""
        model = self.model
        lists = [
            list(chain(*list_items(model, ranking.class_name, query.seeds))),
            list(chain(*list_items(model, self.name(query.negatives), query.negatives))),
        ]
        names = model.sequences([candidate.name for candidate in ranking.candidates])
        scores = model.network.tree().score([(start, name) for start in lists for name in names])
        own, rival = scores.cpu().numpy().reshape(2, -1)
        return expit(2 * (own - rival))


def _for_prompt(names: Sequence[str]) -> tuple[str, ...]:
    """In a fixed order that is not alphabetical, which the model would try to continue."""
    chosen = sorted(names, key=lambda name: (zlib.crc32(name.encode()), name))[:PROMPT_SEEDS]
    while sum(map(len, chosen)) > PROMPT_CHARACTERS:
        chosen.remove(max(chosen, key=len))
    return tuple(chosen)
