"""What the two components share: their input, their extensions and how they are saved."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from spacy.tokens import Doc, Span

from ..files import folder_from_bytes, folder_to_bytes, replacing


def input_spans(doc: Doc, key: str | None) -> list[Span]:
    return list(doc.ents if key is None else doc.spans.get(key, ()))


def has_noun_chunks(doc: Doc) -> bool:
    return doc.has_annotation("DEP") and doc.vocab.get_noun_chunks is not None


def register(kind: type[Doc] | type[Span], *names: str) -> None:
    for name in names:
        if not kind.has_extension(name):
            kind.set_extension(name, default=None)


def check_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"A threshold is a probability from 0 to 1, or None; got {threshold}.")
    return threshold


class Saveable:
    """Disk, bytes and pickle, all through one folder. Threads take turns under `_lock`."""

    #: the constructor's arguments, which are kept as attributes of the same names
    _arguments: tuple[str, ...]
    _lock: "threading.RLock"

    def _write(self, folder: Path) -> None:
        raise NotImplementedError

    def _read(self, folder: Path) -> None:
        raise NotImplementedError

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with self._lock, replacing(path) as folder:
            self._write(folder)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with self._lock:
            self._read(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return folder_to_bytes(self.to_disk)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        folder_from_bytes(bytes_data, self.from_disk)
        return self

    def __reduce__(self) -> Any:
        arguments = {name: getattr(self, name) for name in self._arguments}
        return _unpickle, (type(self), arguments, self.to_bytes())


def _unpickle(kind: type[Saveable], arguments: dict[str, Any], data: bytes) -> Saveable:
    return kind(**arguments).from_bytes(data)
