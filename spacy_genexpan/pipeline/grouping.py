"""Entities to seed sets."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations

from spacy.tokens import Span

from ..expander.names import spelling
from ..limits import MAX_NAME_LENGTH

GROUPINGS = ("label", "type")
NUMERIC = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
#: a group's commonest names become its seeds
MOST_SEEDS = 100
#: a less probable type does not bring names together
LIKELY = 0.25


def seed_sets(spans: Iterable[Span], group_by: str) -> dict[str, list[str]]:
    """The groups that have two or more distinct names. The spans are read once, as a stream."""
    labelled: dict[str, Counter[str]] = defaultdict(Counter)
    types: dict[str, dict[str, float]] = {}
    for span in spans:
        name = " ".join(span.text.split())
        if span.label_ in NUMERIC or len(name) > MAX_NAME_LENGTH or not any(map(str.isalpha, name)):
            continue
        label = span.label_ or "ENTITY"
        if group_by == "type":
            label = _main_type(span)
            likely = {t: p for t, p in span._.casent_types.items() if p >= LIKELY or t == label}
            types.setdefault(name, likely)
        if label:
            labelled[label][name] += 1
    groups = _by_shared_type(labelled, types) if group_by == "type" else labelled
    seeds = {label: _distinct(names)[:MOST_SEEDS] for label, names in groups.items()}
    return {label: names for label, names in seeds.items() if len(names) > 1}


def _distinct(names: Counter[str]) -> list[str]:
    first: dict[str, str] = {}
    for name, _ in names.most_common():
        first.setdefault(spelling(name), name)
    return list(first.values())


def _main_type(span: Span) -> str:
    if not Span.has_extension("casent_types") or span._.casent_types is None:
        raise ValueError("group_by='type' needs a casent_typer earlier in the pipeline.")
    return span._.casent_type


def _by_shared_type(
    by_main_type: dict[str, Counter[str]], types: dict[str, dict[str, float]]
) -> dict[str, Counter[str]]:
    """Start from each name's most specific type, and find company for the names left alone."""
    groups = dict(sorted(by_main_type.items(), key=lambda item: -len(item[1])))

    def carry(names: Iterable[str], label: str) -> bool:
        return all(label in types[name] for name in names)

    for a, b in combinations(list(groups), 2):  # types that mean the same here
        if a in groups and b in groups and carry(groups[a], b) and carry(groups[b], a):
            groups[a] += groups.pop(b)
    alone: Counter[str] = Counter()
    for label in [label for label, names in groups.items() if len(_distinct(names)) < 2]:
        alone += groups.pop(label)
    grouped = {name for names in groups.values() for name in names}
    while True:
        options = []
        for label in {label for name in alone for label in types[name]}:
            names = [name for name in alone if label in types[name]]
            if len(names) > 1 or label in groups:
                others = sum(label in types[name] for name in grouped - set(groups.get(label, ())))
                weakest = min(types[name][label] for name in names)
                options.append((others + len(names), -weakest, label, names))
        if not options:
            return groups
        _, _, label, names = min(options)  # the type that the fewest names carry
        groups.setdefault(label, Counter()).update({name: alone.pop(name) for name in names})
