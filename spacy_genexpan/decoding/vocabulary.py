"""The names that a search may return: their text, ids and trie, in one mappable file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ..files import FORMAT_VERSION, check_version, reading, replacing
from ..limits import checked_name
from .arrays import Ints, offsets
from .trie import Trie
from .weights import Weights

Entry = tuple[str, str | None]


class Speller(Protocol):
    """A model, as far as it decides how a name is written in tokens."""

    weights: Weights

    def sequences(self, names: Sequence[str]) -> list[list[int]]: ...


@dataclass(frozen=True)
class Strings:
    """Many strings as one UTF-8 array."""

    data: Ints
    starts: Ints

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.starts[index + 1]].tobytes().decode()


class StringsBuilder:
    def __init__(self) -> None:
        self.data, self.sizes = bytearray(), [np.empty(0, np.int32)]

    def extend(self, texts: Iterable[str]) -> None:
        encoded = [text.encode() for text in texts]
        self.data += b"".join(encoded)
        self.sizes.append(np.fromiter(map(len, encoded), np.int32))

    def build(self) -> Strings:
        return Strings(np.frombuffer(self.data, np.uint8), offsets(np.concatenate(self.sizes)))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    trie: Trie
    names: Strings
    ids: Strings  # empty where a name has none
    fingerprint: str

    @classmethod
    def build(cls, entries: Iterable[Entry], model: Speller) -> "Vocabulary":
        """Where a name comes twice, its first id counts."""
        names, ids, stream = StringsBuilder(), StringsBuilder(), iter(entries)

        def batches() -> Iterator[list[list[int]]]:
            while batch := list(islice(stream, 20_000)):
                texts = [checked_name(name) for name, _ in batch]
                names.extend(texts)
                ids.extend("" if key is None else str(key) for _, key in batch)
                yield model.sequences(texts)

        trie = Trie.build(batches())
        vocabulary = cls(trie, names.build(), ids.build(), model.weights.tokens.fingerprint)
        if not len(vocabulary):
            raise ValueError("The vocabulary is empty. Give some names, or None to write freely.")
        return vocabulary

    def __len__(self) -> int:
        return len(self.trie.entries)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.entry, range(len(self)))

    def entry(self, index: int) -> Entry:
        return self.names[index], self.ids[index] or None

    def look_up(self, name: str, model: Speller) -> Entry | None:
        """The name's entry, or else that of the name in another letter case."""
        forms: Sequence[str] = (name, name.title(), name.capitalize(), name.lower(), name.upper())
        for form, sequence in zip(forms, model.sequences(forms), strict=True):
            for index in self.trie.find(sequence):
                if self.names[index] == form:
                    return self.entry(index)
        return None

    def save(self, path: Path | str) -> None:
        parts = {"trie": self.trie, "names": self.names, "ids": self.ids}
        arrays = {f"{p}.{key}": a for p, part in parts.items() for key, a in vars(part).items()}
        metadata = {"format_version": str(FORMAT_VERSION), "tokenizer": self.fingerprint}
        with replacing(path) as new:
            save_file(arrays, new, metadata)

    @classmethod
    def load(cls, path: Path | str) -> "Vocabulary":
        # The torch reader maps the file, where the numpy reader would copy it.
        with reading(path, SafetensorError, KeyError), safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            check_version(metadata.get("format_version"), Path(path))

            def arrays(part: str, *keys: str) -> list[Ints]:
                return [file.get_tensor(f"{part}.{key}").numpy() for key in keys]

            return cls(
                Trie(*arrays("trie", "token", "first_child", "first_entry", "entries")),
                Strings(*arrays("names", "data", "starts")),
                Strings(*arrays("ids", "data", "starts")),
                metadata["tokenizer"],
            )

    def check_tokenizer(self, model: Speller) -> None:
        name = model.weights.origin[0]
        if self.fingerprint != model.weights.tokens.fingerprint:
            raise ValueError(
                f"This trie was built for another tokenizer than that of {name!r}. Build it "
                f"again with `genexpan build-trie --model {name}`."
            )
