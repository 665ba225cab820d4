"""Safe writes, and the version that every saved format carries."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly

FORMAT_VERSION = 1


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield a path to write a file or folder at, and move it to `path` once it is whole.

    Where `path` is a folder already, only the entries that were written anew are replaced.
    """
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    home = path if path.is_dir() else path.parent
    with tempfile.TemporaryDirectory(prefix=".new-", dir=home, ignore_cleanup_errors=True) as top:
        new, old = Path(top, "new", path.name), Path(top, "old")
        new.parent.mkdir()
        yield new
        for file in filter(Path.is_file, [new, *new.rglob("*")]):
            file.chmod(new.parent.stat().st_mode & 0o666)  # safetensors ignores the umask
        if new.is_dir() and path.is_dir():
            old.mkdir()
            _swap(new, path, old)
        else:
            new.replace(path)


def _swap(new: Path, path: Path, old: Path) -> None:
    names = [entry.name for entry in new.iterdir()]
    moves = [(path / name, old / name) for name in names if (path / name).exists()]
    moves += [(new / name, path / name) for name in names]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def check_version(version: Any, path: Path) -> None:
    if not str(version).isdigit():
        raise ValueError(f"{path} has no format version, so spacy-genexpan did not write it.")
    if int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy-genexpan."
        )


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **record}), encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    with reading(path, ValueError, TypeError, FileNotFoundError):
        record = dict(json.loads(path.read_bytes()))
    check_version(record.pop("format_version", None), path)
    return record


@contextmanager
def reading(path: Path | str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a parser's errors into one that names the file."""
    try:
        yield
    except errors as error:
        raise ValueError(
            f"{path} is missing, truncated or damaged ({error}). Restore it or build it again."
        ) from error


def folder_to_bytes(write: Callable[[Path], object]) -> bytes:
    """Pack the folder that `write` makes, so that disk and bytes share one format."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "saved")
        write(folder)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        return srsly.msgpack_dumps(
            {p.relative_to(folder).as_posix(): p.read_bytes() for p in files}
        )


def folder_from_bytes(data: bytes, read: Callable[[Path], object]) -> None:
    with reading("The serialized component", ValueError):
        files = srsly.msgpack_loads(data)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        for name, content in files.items():
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                raise ValueError(f"The serialized component names a file outside itself: {name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        read(folder)
