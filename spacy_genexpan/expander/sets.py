"""Sets of entities, and the JSONL file in which users edit them."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.lines import field as typed_field
from ..data.lines import read_objects
from ..files import FORMAT_VERSION, check_version, replacing
from ..limits import checked_name
from .names import spelling

FIELDS = ("label", "class_name", "name", "probability", "seed", "id")


@dataclass
class EntitySet:
    class_name: str
    seeds: list[str]
    #: the new members with their probabilities, best first
    entities: dict[str, float]
    #: the knowledge-base id of each seed and member that has one
    ids: dict[str, str] = field(default_factory=dict)

    @property
    def members(self) -> dict[str, float]:
        """The seeds, which are certain, and then the new members."""
        return dict.fromkeys(self.seeds, 1.0) | self.entities

    def only(self, names: Collection[str]) -> "EntitySet":
        """A copy that keeps the seeds, and of the new members only these."""
        kept = sorted(
            (n for n in names if n in self.entities), key=lambda n: (-self.entities[n], n)
        )
        ids = {name: self.ids[name] for name in [*self.seeds, *kept] if name in self.ids}
        return EntitySet(
            self.class_name, list(self.seeds), {n: self.entities[n] for n in kept}, ids
        )

    def to_json(self) -> dict[str, Any]:
        return {"class_name": self.class_name, "seeds": self.seeds, "entities": self.entities}


@dataclass(frozen=True)
class FixedSets:
    """Sets as they were grown, with the members that need a look at their context."""

    grown: dict[str, EntitySet] = field(default_factory=dict)
    ambiguous: dict[str, frozenset[str]] = field(default_factory=dict)

    @cached_property
    def shared(self) -> dict[str, EntitySet]:
        """The sets, with a name that several of them found left to the one that it fits best."""
        best: dict[str, float] = {}
        for found in self.grown.values():
            for name, p in found.members.items():
                best[name.casefold()] = max(p, best.get(name.casefold(), 0.0))
        return {
            label: found.only([n for n, p in found.entities.items() if p >= best[n.casefold()]])
            for label, found in self.grown.items()
        }

    def updated(
        self, sets: Mapping[str, EntitySet], ambiguous: Mapping[str, frozenset[str]]
    ) -> "FixedSets":
        return FixedSets({**self.grown, **sets}, {**self.ambiguous, **ambiguous})

    def without(self, label: str) -> "FixedSets":
        return FixedSets(
            {key: found for key, found in self.grown.items() if key != label},
            {key: names for key, names in self.ambiguous.items() if key != label},
        )


def write_sets(path: Path | str, sets: Mapping[str, EntitySet]) -> None:
    """A line that opens each set, and then a line for each member."""
    with replacing(path) as new, new.open("w", encoding="utf-8") as file:
        for label, found in sets.items():
            rows = [{"class_name": found.class_name, "format_version": FORMAT_VERSION}]
            for name, p in found.members.items():
                status = {"probability": p} if name in found.entities else {"seed": True}
                key = {"id": found.ids[name]} if name in found.ids else {}
                rows.append({"name": name, **status, **key})
            for row in rows:
                print(json.dumps({"label": label, **row}, ensure_ascii=False), file=file)


def read_sets(path: Path | str) -> dict[str, EntitySet]:
    """A member needs only a label and a name. Without a probability it is certain.

    A set that the file does not name has an empty class name.
    """
    sets: dict[str, EntitySet] = {}
    for _ in read_objects(path, lambda row, _: _add_row(sets, row, Path(path))):
        pass
    for found in sets.values():
        ranked = sorted(found.entities.items(), key=lambda item: -item[1])
        found.entities = {name: p for name, p in ranked if name not in found.seeds}
    return sets


def _add_row(sets: dict[str, EntitySet], row: dict[str, Any], path: Path) -> None:
    check_version(row.get("format_version", FORMAT_VERSION), path)
    if miscased := [key for key in row if key not in FIELDS and key.strip().lower() in FIELDS]:
        raise ValueError(f"write the field {miscased[0]!r} as {miscased[0].strip().lower()!r}.")
    label = checked_name(typed_field(row, "label", str)).strip()
    if label not in sets and "class_name" not in row:
        for other in sets:
            if spelling(other) == spelling(label):
                raise ValueError(
                    f"is the label {label!r} meant to be {other!r}? Spell them alike, or open a "
                    'second set with a line that has its "label" and "class_name".'
                )
    found = sets.setdefault(label, EntitySet("", [], {}))
    if "class_name" in row:
        found.class_name = typed_field(row, "class_name", str)
    if "name" in row or "class_name" not in row:
        _add_member(found, row)


def _add_member(found: EntitySet, row: dict[str, Any]) -> None:
    name, p = checked_name(typed_field(row, "name", str)).strip(), row.get("probability", 1.0)
    if not isinstance(p, int | float) or not 0 <= p <= 1:
        raise ValueError(f'"probability" must be a number from 0 to 1, not {p!r:.40}.')
    if row.get("id") not in (None, ""):
        found.ids[name] = str(row["id"])
    if not typed_field({"seed": False} | row, "seed", bool):
        found.entities[name] = float(p)
    elif name not in found.seeds:
        found.seeds.append(name)
