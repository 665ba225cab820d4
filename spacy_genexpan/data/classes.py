"""The project's own classes and ambiguous contexts, as in `corpora/`."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .lines import field, filled_lines, located, parse_object, place, strings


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
    classes = []
    for number, line in filled_lines(path):
        with located(place(path, number)):
            row = parse_object(line)
            members = [strings(names, "A member's names") for names in field(row, "members", list)]
            neighbours = strings(row.get("neighbours", []), "The neighbours")
            seeds = strings(row.get("seeds", []), "The seeds")
            classes.append(KnownClass(field(row, "name", str), members, neighbours, seeds))
    return classes


def read_contexts(path: Path | str) -> list[Context]:
    contexts = []
    for number, line in filled_lines(path):
        with located(place(path, number)):
            row = parse_object(line)
            text, start, end = (
                field(row, "text", str),
                field(row, "start", int),
                field(row, "end", int),
            )
            contexts.append(
                Context(
                    field(row, "class_name", str),
                    strings(row.get("seeds"), "The seeds"),
                    field(row, "name", str),
                    (text[:start], text[start:end], text[end:]),
                    row.get("member") is True,
                )
            )
    return contexts


def shared_vocabulary(classes: Sequence[KnownClass]) -> list[str]:
    """Every class's members and neighbours, so that each class has near misses to resist."""
    lists = ([names[0] for names in closed.members] + closed.neighbours for closed in classes)
    return list(dict.fromkeys(name for names in lists for name in names))
