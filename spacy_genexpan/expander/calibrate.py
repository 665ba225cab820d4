"""Fitting the membership probabilities and the context check on dev data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..calibration import Logistic, best_threshold
from ..data.classes import Context, KnownClass, shared_vocabulary
from ..data.queries import Benchmark
from ..decoding.vocabulary import Vocabulary
from .candidates import Query, Ranking
from .context import Occurrence, context_features
from .expander import Expander
from .fits import Fit, evidence
from .names import spelling
from .sets import EntitySet

N, PAIRS = 50, 200
#: large vocabularies get their own weights from this many queries
ENOUGH = 30
#: open classes are common in use and costly to label, so each counts this many times
OPEN_WEIGHT = 3


class Lesson(NamedTuple):
    ranking: Ranking
    correct: np.ndarray
    size: int  # how many members there were to find
    free: bool

    @property
    def open(self) -> bool:
        return self.size >= 0.8 * N


def fit_membership(
    expander: Expander, benchmarks: Sequence[Benchmark], classes: Sequence[KnownClass]
) -> tuple[Fit, Fit]:
    """The general fit, and one for large vocabularies, where the list score says less."""
    vocabulary = expander.vocabulary
    try:
        queries = _queries(expander, benchmarks, classes)
        lessons = [_lesson(expander, *pair) for pair in tqdm(queries, "Dev queries", disable=None)]
    finally:
        expander.set_vocabulary(vocabulary)
    lessons = [lesson for lesson in lessons if lesson.ranking.candidates]
    bound, free = ([lesson for lesson in lessons if lesson.free == kind] for kind in (False, True))
    general = _fit(lessons + (OPEN_WEIGHT - 1) * [x for x in free if x.open], penalty=5)
    large = _fit(bound, penalty=100) if len(bound) >= ENOUGH else general
    closed = [lesson for lesson in bound if lesson.size and not lesson.open]
    return (
        replace(general, threshold=_threshold(general, free or bound)),
        replace(large, threshold=_threshold(large, closed or bound or free)),
    )


def _fit(lessons: Sequence[Lesson], *, penalty: float) -> Fit:
    """Fit the order within a query on pairs of a member and a non-member, and then the level."""
    ranker = _fit_ranker(lessons)
    rows = np.vstack([evidence(lesson.ranking, ranker) for lesson in lessons])
    correct = np.concatenate([lesson.correct for lesson in lessons])
    return Fit(Logistic.fit(rows, correct, penalty=penalty), 0.5, ranker)


def _threshold(fit: Fit, lessons: Sequence[Lesson]) -> float:
    """Where to stop for the best F1."""
    lessons = [lesson for lesson in lessons if lesson.size] or lessons
    probabilities, correct = np.zeros((len(lessons), N)), np.zeros((len(lessons), N), bool)
    for row, lesson in enumerate(lessons):
        found = fit.membership(lesson.ranking)
        best = np.argsort(-found)[:N]
        probabilities[row, : len(best)], correct[row, : len(best)] = (
            found[best],
            lesson.correct[best],
        )
    return best_threshold(probabilities, correct, np.array([min(x.size, N) for x in lessons]))


def _queries(
    expander: Expander, benchmarks: Sequence[Benchmark], classes: Sequence[KnownClass]
) -> Iterator[tuple[Query, Mapping[str, str]]]:
    """Each query with its members, by each of their names. Half of the queries are enough."""

    def use(names: Sequence[str]) -> None:
        expander.set_vocabulary(Vocabulary.build([(name, None) for name in names], expander.model))

    expander.set_vocabulary(None)
    for seeds, others in map(KnownClass.split, classes):
        yield expander.query(seeds, N), {spelling(n): names[0] for names in others for n in names}
    classes = [closed for closed in classes if not closed.seeds]
    if classes:
        use(shared_vocabulary(classes))
    for index, (seeds, others) in enumerate(map(KnownClass.split, classes)):
        query, members = expander.query(seeds, N), {names[0]: names[0] for names in others}
        if index % 2 == 0:
            yield query, members
        elif index % 4 == 1:  # a vocabulary may hold no member at all
            yield replace(query, known=query.known | set(members)), {}
    for benchmark in benchmarks:
        use(benchmark.vocabulary)
        for index, dev in enumerate(benchmark.queries):
            if index % 2:
                yield expander.query(dev.seeds, N), {name: name for name in dev.gold}
            elif len(dev.seeds) > 3:  # so that few seeds do not stand for a narrow class
                yield expander.query(dev.seeds[:3], N), {n: n for n in [*dev.gold, *dev.seeds[3:]]}


def _lesson(expander: Expander, query: Query, members: Mapping[str, str]) -> Lesson:
    """Only a member's likeliest name is right."""
    ranking = expander.rank(query)
    found = [
        members.get(c.name if query.vocabulary else spelling(c.name)) for c in ranking.candidates
    ]
    correct = [member is not None and found.index(member) == i for i, member in enumerate(found)]
    return Lesson(ranking, np.array(correct, bool), len(set(members.values())), query.written)


def _fit_ranker(lessons: Sequence[Lesson]) -> tuple[float, ...]:
    rng = np.random.default_rng(0)
    gaps = [
        rng.choice(ranking.features[np.flatnonzero(correct)], PAIRS)
        - rng.choice(ranking.features[np.flatnonzero(~correct)], PAIRS)
        for ranking, correct, *_ in lessons
        if correct.any() and not correct.all()
    ]
    if not gaps:
        raise ValueError(
            "No dev query found both members and non-members, so nothing can be fitted."
        )
    both = np.vstack([*gaps, *(-gap for gap in gaps)])
    fitted = Logistic.fit(both, np.arange(len(both)) < len(both) / 2, penalty=40)
    return tuple(fitted.weights[0, :-1].tolist())


def fit_context(expander: Expander, contexts: Sequence[Context]) -> Fit:
    occurrences = [
        Occurrence(*c.parts, c.name, EntitySet(c.class_name, c.seeds, {c.name: 1.0}))
        for c in contexts
    ]
    members = np.array([context.member for context in contexts])
    return Fit(Logistic.fit(context_features(expander.model, occurrences), members), 0.5)
