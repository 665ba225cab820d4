"""The project's own classes and ambiguous contexts, as in `corpora/`."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .lines import field, read_objects, strings


@dataclass(frozen=True)
class KnownClass:
    name: str
    members: list[list[str]]  # each member's names, the usual one first
    neighbours: list[str]
    seeds: list[str]  # given for an open class, whose members are those that these seeds lead to

    def split(self) -> tuple[list[str], list[list[str]]]:
        """Three seeds, drawn the same way each time, and the other members."""
        if self.seeds:
            return self.seeds, self.members
        members = random.Random(self.name).sample(self.members, len(self.members))
        return [names[0] for names in members[:3]], members[3:]


@dataclass(frozen=True)
class Context:
    class_name: str
    seeds: list[str]
    name: str
    parts: tuple[str, str, str]  # the text before, of and after the match
    member: bool


def read_classes(path: Path | str) -> list[KnownClass]:
    return list(read_objects(path, _known_class))


def _known_class(row: dict[str, Any], line: int) -> KnownClass:
    members = [strings(names, "A member's names") for names in field(row, "members", list)]
    neighbours = strings(row.get("neighbours", []), "The neighbours")
    seeds = strings(row.get("seeds", []), "The seeds")
    if not all(members) or len(members) < (1 if seeds else 4):
        raise ValueError("a class needs four members, or seeds and one member, each with a name.")
    return KnownClass(field(row, "name", str), members, neighbours, seeds)


def read_contexts(path: Path | str) -> list[Context]:
    return list(read_objects(path, _context))


def _context(row: dict[str, Any], line: int) -> Context:
    text, name = field(row, "text", str), field(row, "name", str)
    start, end = field(row, "start", int), field(row, "end", int)
    if text[start:end].casefold() != name.casefold():
        raise ValueError(f"the offsets hold {text[start:end]!r:.60}, and not the name {name!r}.")
    parts = text[:start], text[start:end], text[end:]
    seeds = strings(row.get("seeds"), "The seeds")
    return Context(field(row, "class_name", str), seeds, name, parts, field(row, "member", bool))


def shared_vocabulary(classes: Sequence[KnownClass]) -> list[str]:
    """Every class's members and neighbours, so that each class has near misses to resist."""
    lists = ([names[0] for names in closed.members] + closed.neighbours for closed in classes)
    return list(dict.fromkeys(name for names in lists for name in names))
