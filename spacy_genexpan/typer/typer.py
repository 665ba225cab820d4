"""Calibrated types for mentions: prediction, calibration and training on one set of weights."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit, softmax

from ..decoding.arrays import Floats
from ..decoding.trie import Trie
from ..decoding.vocabulary import Vocabulary
from .fits import SearchFit
from .labels import Labels, checked_types
from .lists import MAX_LIST, ListFit, practice_lists
from .mentions import Labelled, Mention
from .network import Candidates, Network
from .training import Holdout, Recipe, Trainer

Types = dict[str, float]
Fit = TypeVar("Fit")


@dataclass
class Fits:
    search: SearchFit | None = None
    any_list: ListFit | None = None
    own_list: ListFit | None = None


class Typer:
    def __init__(
        self, network: Network, labels: Labels, fits: Fits, *, method: str, beams: int
    ) -> None:
        self.network, self.labels, self.fits = network, labels, fits
        self.method, self.beams = method, beams
        #: the user's own types, in place of the model's
        self.types: list[str] | None = None
        self.holdout, self.stale = Holdout(), False
        self._trainer: Trainer | None = None
        self._index: tuple[list[str], Trie] | None = None

    @property
    def names(self) -> list[str]:
        return self.types or list(self.labels.counts)

    @property
    def short_list(self) -> list[str] | None:
        return self.types if self.types and len(self.types) <= MAX_LIST else None

    def use_types(self, vocabulary: Vocabulary) -> None:
        vocabulary.check_tokenizer(self.network)
        names = [name for name, _ in vocabulary]
        self.types, self._index = checked_types(names), (names, vocabulary.trie)

    def candidates(self, mentions: Sequence[Mention], floor: float = -np.inf) -> Candidates:
        if self._index is None or self._index[0] != self.names:
            self._index = self.names, Trie.build([self.network.sequences(self.names)])
        return self.network.search(mentions, *self._index, k=self.beams, floor=floor)

    def predict(
        self, mentions: Sequence[Mention], *, threshold: float | None = None, single: bool = False
    ) -> list[Types]:
        """Each mention's types, best first. If `single`, they are a whole distribution."""
        if not mentions:
            return []
        self.refresh()
        if single:
            threshold = 0.0
        if self.short_list:
            cutoff = self.list_fit(self.short_list).threshold if threshold is None else threshold
            rows = self.score_types(mentions, self.short_list, single=single)
            return [{name: p for name, p in row.items() if p >= cutoff} for row in rows]
        fit = self._fitted(self.fits.search)
        found = self.candidates(mentions, fit.floor(threshold)).first(fit.keep)
        return self.chosen(found, threshold=threshold, single=single)

    def chosen(
        self, found: Candidates, *, threshold: float | None = None, single: bool = False
    ) -> list[Types]:
        """The searched candidates that are returned, with their probabilities."""
        fit = self._fitted(self.fits.search)
        probabilities = fit.probabilities(found, self.labels, self.network.prior)
        if single:
            odds = probabilities / (1 + 1e-9 - probabilities)
            probabilities = odds / odds.sum(1, keepdims=True)
        rows = zip(
            found.label, probabilities, fit.kept(found, probabilities, threshold), strict=True
        )
        return [
            _best_first([found.names[label] for label in labels[kept]], row[kept])
            for labels, row, kept in rows
        ]

    def score_types(
        self, mentions: Sequence[Mention], types: list[str], *, single: bool = False
    ) -> list[Types]:
        """The probability of each of the types, for each mention."""
        if not mentions:
            return []
        self.refresh()
        fit = self.list_fit(types)
        types = fit.types or types
        logits = fit.logits(*self.list_scores(mentions, types))
        return [
            _best_first(types, row) for row in (softmax(logits, 1) if single else expit(logits))
        ]

    def list_fit(self, types: list[str]) -> ListFit:
        own = self.fits.own_list
        if own is not None and set(own.types or ()) == set(types):
            return own
        return self._fitted(self.fits.any_list)

    def list_scores(self, mentions: Sequence[Mention], types: list[str]) -> tuple[Floats, Floats]:
        self.network.check_distinct(types)
        scores = self.network.scores(mentions, [types] * len(mentions))
        return np.array(scores, float), self.network.prior(types)

    def _fitted(self, fit: Fit | None) -> Fit:
        if fit is None:
            raise ValueError(
                "This typer is not calibrated for these types, so its scores are not "
                "probabilities. Train it, or call calibrate(examples), or use 'ufet-base'."
            )
        return fit

    def calibrate(self, data: Sequence[Labelled]) -> None:
        """Refit the probabilities and the threshold, and keep the data for later refits."""
        self._fit(self.checked(data))
        self.holdout.given = list(data)

    @staticmethod
    def checked(data: Sequence[Labelled]) -> list[Labelled]:
        if not any(item.types for item in data):
            raise ValueError(
                "The calibration examples hold no gold types. Build them with make_example and "
                "the typer's prefix, and save a DocBin with store_user_data=True."
            )
        return list(data)

    def refresh(self) -> None:
        """Renew the fit if the weights have changed since it was made."""
        if not self.stale:
            return
        data = self.holdout.given or list(self.holdout.held.values())
        if not self.holdout.given and len(data) < 10:
            warnings.warn(
                "Too few mentions to hold any out, so the typer is calibrated on its training "
                "data and will be overconfident. Call calibrate(examples) with other examples.",
                stacklevel=2,
            )
            data += self.holdout.trained.values()
        self._fit(data)

    def _fit(self, data: Sequence[Labelled]) -> None:
        fits = Fits() if self.stale else Fits(**vars(self.fits))
        mentions, gold = [item.mention for item in data], [item.types for item in data]
        if self.types and not any(name in types for types in gold for name in self.types):
            raise ValueError(
                f"No gold type of the calibration data is among the typer's types. The data has "
                f"{sorted({name for types in gold for name in types})[:10]}."
            )
        if types := self.short_list:
            correct = np.array([[name in own for name in types] for own in gold])
            fits.own_list = ListFit.fit(*self.list_scores(mentions, types), correct, types)
        else:
            if not self.labels.counts:
                self.labels.add(name for own in gold for name in own)
            found = self.candidates(mentions)
            fits.search = SearchFit.fit(self.method, found, gold, self.labels, self.network.prior)
        if not types or fits.any_list is None:
            fits.any_list = self._fit_any_list(data[:: -(-len(data) // 500)])
        self.fits, self.stale = fits, False

    def _fit_any_list(self, data: Sequence[Labelled]) -> ListFit:
        lists = practice_lists([item.types for item in data], self.names)
        scores = self.network.scores([item.mention for item in data], lists)
        priors = self.network.prior([name for types in lists for name in types])
        correct = [[n in item.types for n in own] for item, own in zip(data, lists, strict=True)]
        return ListFit.fit(np.array(scores), priors.reshape(len(data), -1), np.array(correct))

    def learn_types(self, data: Iterable[Labelled]) -> None:
        for item in data:
            if self.holdout.trains_on(item):
                self.labels.count(item.types)
            else:
                self.labels.add(item.types)

    def trainer(self, recipe: Recipe) -> Trainer:
        if self._trainer is None:
            self._trainer = Trainer(self.network, recipe)
        return self._trainer

    def backward(self, data: Sequence[Labelled], recipe: Recipe, *, drop: float) -> float:
        self.labels.add(name for item in data for name in item.types)
        batch = [item for item in data if self.holdout.trains_on(item) and item.types]
        return self.trainer(recipe).backward(batch, drop=drop) if batch else 0.0

    def step(self, learn_rate: float) -> None:
        if self._trainer is not None and self._trainer.pending:
            self._trainer.step(learn_rate)
            self.stale = True

    def state(self, recipe: Recipe) -> dict[str, Any]:
        """What an interrupted run needs to go on, as tensors and plain values."""
        parts = (self.holdout.held, self.holdout.trained)
        holdout = [[(list(i.mention), dict(i.types)) for i in part.values()] for part in parts]
        return {**self.trainer(recipe).state(), "holdout": holdout, "labels": vars(self.labels)}

    def restore(self, state: dict[str, Any], recipe: Recipe) -> None:
        self.trainer(recipe).restore(state)
        self.holdout.held, self.holdout.trained = (
            {Mention(*text): Labelled(Mention(*text), types) for text, types in part}
            for part in state["holdout"]
        )
        self.labels, self.stale = Labels(**state["labels"]), True


def _best_first(names: Sequence[str], probabilities: Floats) -> Types:
    return {names[i]: float(probabilities[i]) for i in np.argsort(-probabilities, kind="stable")}
