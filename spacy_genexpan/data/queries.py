"""Set expansion benchmarks, in their published layouts."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .lines import located, place, read_json, read_lines, strings
from .names import read_names

_DEV_DRAWS = 2
_DEV_SEEDS = 10
_EGOSET_MIN_MEMBERS = 10


@dataclass(frozen=True)
class Query:
    """`gold` is the rest of the class, without the seeds."""

    label: str
    seeds: list[str]
    gold: frozenset[str]


@dataclass(frozen=True)
class Benchmark:
    vocabulary: list[str]
    queries: list[Query]


def read_benchmark(folder: Path | str, split: str) -> Benchmark:
    """Read the "dev" or "test" queries of CoNLL, OntoNotes, EgoSet, Wiki or APR."""
    if split not in ("dev", "test"):
        raise ValueError(f'The split must be "dev" or "test", not {split!r}.')
    layouts = {
        "entities.tsv": _read_counted,
        "classes.tsv": _read_egoset,
        "entity2id.txt": _read_wiki,
    }
    for name, read in layouts.items():
        if Path(folder, name).is_file():
            return read(Path(folder, name), split)
    raise ValueError(f"{folder} is not a benchmark: it holds none of {', '.join(layouts)}.")


def _read_counted(path: Path, split: str) -> Benchmark:
    """CoNLL and OntoNotes: count, name and label, beside the test seeds."""
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    vocabulary: dict[str, None] = {}
    for where, (count, name, label, *_) in _rows(path, "count", "name", "label"):
        if _integer(count, where) < 1:
            raise ValueError(f"{where}: a count must be 1 or more.")
        classes[label][name] += int(count)
        vocabulary[name] = None
    seeds_path = path.with_name("seeds.json")
    if not isinstance(listed := read_json(seeds_path), dict):
        raise ValueError(f"{seeds_path} must hold an object from label to seeds.")
    queries = []
    for label, names in listed.items():
        with located(seeds_path):
            seeds = [name for name in strings(names, f"The seeds of {label}") if name in vocabulary]
            if not seeds or label not in classes:
                raise ValueError(f"the label {label!r} or all its seeds are missing from {path}.")
        draws = [seeds] if split == "test" else _draw(label, classes[label], seeds)
        queries += [_query(label, draw, classes[label]) for draw in draws]
    return Benchmark(list(vocabulary), queries)


def _draw(label: str, counts: Counter[str], test_seeds: list[str]) -> Iterator[list[str]]:
    """Sample in proportion to the counts, without replacement (Efraimidis and Spirakis)."""
    pool = sorted(counts.keys() - test_seeds)
    if not pool:
        raise ValueError(f"The class {label} has no names but its test seeds, so no dev queries.")
    rng = random.Random(label)
    for _ in range(_DEV_DRAWS):
        yield sorted(pool, key=lambda name: -(rng.random() ** (1 / counts[name])))[:_DEV_SEEDS]


def _read_egoset(path: Path, split: str) -> Benchmark:
    vocabulary: dict[str, None] = {}
    queries = []
    for where, (class_id, label, *names) in _rows(path, "id", "name", "members"):
        vocabulary.update(dict.fromkeys(filter(None, names)))
        members = sorted(set(filter(None, names)), key=_md5)
        class_split = "dev" if _integer(class_id.removeprefix("C"), where) % 2 else "test"
        if class_split == split and len(members) >= _EGOSET_MIN_MEMBERS:
            queries += [_query(label, seeds, members) for seeds in (members[:3], members[3:6])]
    taken = {name.lower() for name in vocabulary}
    titles = read_names(path.absolute().parent.parent / "names" / "vital_articles.csv")
    vocabulary.update({title: None for title, _ in titles if title.lower() not in taken})
    return Benchmark(list(vocabulary), queries)


def _read_wiki(path: Path, split: str) -> Benchmark:
    """Wiki and APR, whose queries and gold sets hold ids."""
    if split != "test":
        raise ValueError(f"{path.parent} has test queries only. Tune on another benchmark.")
    names = {cells[1]: cells[0] for _, cells in _rows(path, "name", "id")}

    def name_of(id_: str, where: str) -> str:
        if id_ not in names:
            raise ValueError(f"{where}: the id {id_!r:.40} is not in {path}.")
        return names[id_]

    queries = []
    for file in sorted(path.parent.glob("query/*.txt")):
        members = [
            name_of(cells[0], where)
            for where, cells in _rows(path.parent / "gt" / file.name, "id", "name", "grade")
            if _integer(cells[2], where) >= 1
        ]
        for number, line in read_lines(file):
            if line.strip() == "EXIT":
                break
            if seeds := [name_of(id_, place(file, number)) for id_ in line.split()]:
                queries.append(_query(file.stem, seeds, members))
    if not queries:
        raise ValueError(f"{path.with_name('query')} holds no queries.")
    return Benchmark(list(dict.fromkeys(names.values())), queries)


def _query(label: str, seeds: list[str], members: Iterable[str]) -> Query:
    return Query(label, seeds, frozenset(members).difference(seeds))


def _rows(path: Path, *columns: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in read_lines(path):
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) >= len(columns):
            yield place(path, number), cells
        elif cells[0] and not cells[0].startswith("#"):
            raise ValueError(
                f"{place(path, number)}: expected {', '.join(columns)} with tabs between them, "
                f"found {line!r:.80}."
            )


def _integer(text: str, where: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{where}: expected a whole number, found {text!r:.40}.") from None


def _md5(name: str) -> str:
    return hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
