"""Names that continue a list, from a vocabulary or freely written."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..decoding.arrays import Floats, Ints
from ..decoding.phrases import Phrases
from ..decoding.search import search
from ..decoding.tree import Tree
from ..decoding.vocabulary import Vocabulary
from .model import LanguageModel
from .names import spelling
from .styles import EXACT, PLAIN, Style

BLANK = "They are :  ,  ,  ,"
SMALL_VOCABULARY = 5_000
#: about sixty names
READ_TOKENS = 240


class Candidate(NamedTuple):
    name: str
    id: str | None
    score: float


@dataclass(frozen=True)
class Query:
    #: the seeds and negatives that go in prompts
    seeds: tuple[str, ...]
    negatives: tuple[str, ...]
    #: the spellings and ids of all seeds and negatives, which never come back
    known: frozenset[str]
    known_ids: frozenset[str]
    n: int
    class_name: str | None
    vocabulary: Vocabulary | None

    @property
    def written(self) -> bool:
        """Whether freely written names set the standard, as no large vocabulary can."""
        return self.vocabulary is None or len(self.vocabulary) < SMALL_VOCABULARY

    @property
    def style(self) -> Style:
        return EXACT if self.written else PLAIN


@dataclass(frozen=True)
class Ranking:
    class_name: str
    candidates: list[Candidate]
    #: a row for each candidate, whose fitted sum orders them. Further rows only set the standard
    features: Floats
    traits: Floats  # of the query as a whole, which move all its probabilities together


class Strategy(Protocol):
    """What a function in the `strategies` registry returns."""

    #: names the probability fit, which belongs to these features
    name: str

    def __call__(self, model: LanguageModel, query: Query) -> Ranking: ...


def list_items(model: LanguageModel, class_name: str, names: Sequence[str]) -> list[list[int]]:
    """The tokens of `They are {class}:`, and then those of each name with its comma."""
    return model.prompts([PLAIN.opening(class_name)]) + model.sequences(names)


def read_in_turn(
    model: LanguageModel, class_name: str, query: Query, names: Sequence[str], merit: Floats
) -> dict[int, float]:
    """The scores of the best names, by index, when they are read as one list after the seeds.

    A member grows likelier as its class runs out, and a second name for a member less likely.
    """
    (opening,) = model.prompts([query.style.opening(class_name)])
    text, items = list(chain(opening, *model.sequences(query.seeds))), model.sequences(names)
    limit, pairs = len(text) + READ_TOKENS, {}
    for index in np.argsort(-merit[: len(names)], kind="stable").tolist():
        if len(text) >= limit:
            break
        pairs[index], text = (text, items[index]), text + items[index]
    scores = model.tree(query.style.lists).score(list(pairs.values()))
    return dict(zip(pairs, scores.tolist(), strict=True))


def continuations(
    model: LanguageModel, tree: Tree, starts: Ints, query: Query, *, k: int, **options: Any
) -> list[list[Candidate]]:
    """For each row of `starts`, the best new names that a search finds, best first."""
    vocabulary, k = query.vocabulary, k + min(len(query.known), max(k, 20))
    found: list[tuple[int, str, str | None]]
    if vocabulary is None:
        space = Phrases(model.name_grammar, width=2 * k, longest=9)
        hits = search(tree, starts, space, k=k, **options)
        texts = model.weights.tokens.decode([space.paths[node] for node in hits.node])
        found = [(hit, text[:-1].strip(), None) for hit, text in enumerate(texts)]
        found = [item for item in found if "\ufffd" not in item[1]]  # half of a character
    else:
        hits = search(tree, starts, vocabulary.trie, k=k, **options)
        source, entries = vocabulary.trie.entries_at(hits.node)
        found = [(hit, *vocabulary.entry(i)) for hit, i in zip(source, entries, strict=True)]
    rows: list[dict[str, Candidate]] = [{} for _ in starts]
    for hit, name, key in found:
        # A vocabulary's entries are distinct things, however alike they are spelled.
        if (
            name if vocabulary else spelling(name)
        ) not in query.known and key not in query.known_ids:
            rows[hits.row[hit]].setdefault(name, Candidate(name, key, float(hits.score[hit])))
    return [list(row.values()) for row in rows]
