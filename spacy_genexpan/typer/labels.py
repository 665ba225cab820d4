"""The types that a model can give, and what training has shown about them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..decoding.arrays import Floats
from ..limits import MAX_NAME_LENGTH

MAX_TYPES = 100_000


def checked_types(types: Iterable[str]) -> list[str]:
    """The distinct types, in order."""
    if isinstance(types, str):
        raise ValueError(f"Give the types as a list, such as [{types!r}], not as one string.")
    names: dict[str, None] = {}
    for name in types:
        if not isinstance(name, str) or not name.strip() or len(name) > MAX_NAME_LENGTH:
            raise ValueError(
                f"A type is a noun phrase of 1 to {MAX_NAME_LENGTH} characters; got {name!r:.60}."
            )
        names[name] = None
        if len(names) > MAX_TYPES:
            raise ValueError(f"A typer takes at most {MAX_TYPES:,} types.")
    if not names:
        raise ValueError("The list of types is empty. Give at least one, or None for the model's.")
    return list(names)


@dataclass
class Labels:
    #: every type, with the number of training mentions that carry it
    counts: dict[str, int] = field(default_factory=dict)
    #: for each type, how many of its training mentions carry each other type
    pairs: dict[str, dict[str, int]] = field(default_factory=dict)
    mentions: int = 0

    def add(self, types: Iterable[str]) -> bool:
        """Say whether any type was new."""
        new = [name for name in types if name not in self.counts]
        if new:
            self.counts.update(dict.fromkeys(checked_types(new), 0))
        return bool(new)

    def count(self, types: Mapping[str, float]) -> None:
        self.add(types)
        gold = [name for name, weight in types.items() if weight == 1]
        self.mentions += bool(gold)
        for name in gold:
            self.counts[name] += 1
            others = Counter(self.pairs.get(name)) + Counter(o for o in gold if o != name)
            self.pairs[name] = dict(others)

    def implied(self, names: list[str]) -> Floats:
        """[i, j]: the share of the training mentions of type j that also carry type i."""
        together = [[self.pairs.get(a, {}).get(b, 0) for b in names] for a in names]
        return np.array(together) / [self.counts.get(name, 0) + 1 for name in names]

    def most_specific(self, types: Mapping[str, float]) -> str | None:
        """The confident type that is expected to say the most. Rarer types say more."""
        confident = [name for name, p in types.items() if p >= 0.5] or list(types)[:1]

        def information(name: str) -> float:
            return types[name] * np.log((self.mentions + 12) / (self.counts.get(name, 0) + 10))

        return max(confident, key=information, default=None)
