"""An output under construction, which survives a kill at any moment.

Data is appended first and the state is replaced after it, so whatever lies past the state's
counts is unfinished, and is cut off on resuming. The output gets its name only when it is whole.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..files import read_record, reading, replacing, write_record


class Chunk(NamedTuple):
    """The outcome of `size` records from index `start`: JSONL lines or one DocBin, and reports."""

    start: int
    size: int
    data: bytes
    skipped: list[str]


@dataclass
class State:
    fingerprint: dict[str, str]
    records: int = 0
    skipped: int = 0
    data_bytes: int = 0
    report_bytes: int = 0
    finished: bool = False


def run_folder(output: Path) -> Path:
    return output.with_name(f"{output.name}.run")


class Progress:
    def __init__(self, output: Path, as_jsonl: bool, fingerprint: dict[str, str]):
        self._output, self._as_jsonl = output, as_jsonl
        self._folder = run_folder(output)
        self._partial = self._folder / "partial"
        self._state_path = self._folder / "state.json"
        self.report = self._folder / "skipped.txt"
        self.state = State(fingerprint)

    @contextmanager
    def open(self) -> Iterator[None]:
        """Lock out other runs, and return to the last saved state."""
        if not self._state_path.exists():
            self._refuse_existing(self._output)
            if self._folder.is_file() or not all(map(_is_own_litter, self._folder.glob("*"))):
                self._refuse_existing(self._folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._folder / ".lock").acquire(timeout=0)
        except Timeout:
            raise ValueError(f"Another run is writing {self._output}. Wait for it.") from None
        with lock:
            self._restore()
            yield

    def add(self, chunk: Chunk) -> None:
        if chunk.start != self.state.records:
            raise RuntimeError(f"Expected record {self.state.records}, got {chunk.start}.")
        if chunk.data:
            shard = self._partial / f"{chunk.start:012d}.spacy"
            self.state.data_bytes += _append(self._partial if self._as_jsonl else shard, chunk.data)
        if chunk.skipped:
            lines = "".join(f"{line}\n" for line in chunk.skipped)
            self.state.report_bytes += _append(self.report, lines.encode(errors="backslashreplace"))
        self.state.records += chunk.size
        self.state.skipped += len(chunk.skipped)
        self._save()

    def finish(self) -> None:
        self.state.finished = True
        self._save()
        if self._partial.exists():
            self._refuse_existing(self._output)
            self._partial.rename(self._output)

    def _restore(self) -> None:
        if self._state_path.exists():
            with reading(self._state_path, TypeError):
                saved = State(**read_record(self._state_path))
            published = saved.finished and not self._partial.exists()
            # With nothing written, or all of it deleted, there is nothing to stay true to.
            if saved.data_bytes and (self._partial.exists() or self._output.exists()):
                self._check_unchanged(saved)
                self.state = saved
            if published and _size(self._output) == saved.data_bytes:
                return
        self._refuse_existing(self._output)
        self._save()
        self._cut_back()

    def _check_unchanged(self, saved: State) -> None:
        now = self.state.fingerprint
        if changed := [key for key in now if now[key] != saved.fingerprint.get(key)]:
            raise ValueError(
                f"The {' and the '.join(changed)} changed since {self._output} was begun. Put "
                f"things back to resume, or start again: choose another output, or delete "
                f"{self._output if self._output.exists() else self._folder}."
            )

    def _cut_back(self) -> None:
        _truncate(self.report, self.state.report_bytes)
        if self._as_jsonl:
            _truncate(self._partial, self.state.data_bytes)
        else:
            self._partial.mkdir(exist_ok=True)
            for shard in self._partial.glob("*.spacy"):
                if int(shard.stem) >= self.state.records:
                    shard.unlink()
        if _size(self._partial) != self.state.data_bytes:
            raise ValueError(
                f"{self._partial} has lost data. Delete {self._folder} to start again."
            )
        for scratch in self._folder.glob(".state.json.*"):
            shutil.rmtree(scratch)

    def _save(self) -> None:
        with replacing(self._state_path) as temporary:
            write_record(temporary, asdict(self.state))

    @staticmethod
    def _refuse_existing(path: Path) -> None:
        if os.path.lexists(path):
            raise ValueError(f"{path} already exists. Delete it, or choose another output.")


def _is_own_litter(file: Path) -> bool:
    """What a run leaves when it is killed before its first state is saved."""
    return file.name == ".lock" or file.name.startswith(".state.json.")


def _append(path: Path, data: bytes) -> int:
    with path.open("ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return len(data)


def _truncate(path: Path, size: int) -> None:
    path.touch()
    os.truncate(path, min(size, path.stat().st_size))


def _size(path: Path) -> int:
    files = [path] if path.is_file() else path.glob("*.spacy")
    return sum(file.stat().st_size for file in files)
