"""Whatever users keep their names in, as a vocabulary."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from spacy.kb import InMemoryLookupKB

from ..data.names import read_names
from ..decoding.vocabulary import Entry, Speller, Vocabulary

Source: TypeAlias = (
    Iterable[str] | Mapping[str, str] | str | PathLike | Vocabulary | InMemoryLookupKB
)


def vocabulary_from(
    source: Source, model: Speller, clean: Callable[[str], str] = str
) -> Vocabulary:
    """`clean` rewrites each name that is read from a text file."""
    if isinstance(source, Vocabulary):
        return source
    if isinstance(source, str | PathLike):
        path = Path(source)
        if not path.is_file():
            raise FileNotFoundError(
                f"There is no file {str(source)!r:.200}. Give a vocabulary as a list of names, a "
                "{name: id} mapping, or the path of a file."
            )
        with path.open("rb") as file:  # a built trie opens with the 8-byte length of its header
            built = path.suffix == ".trie" or file.read(9)[4:] == b"\0\0\0\0{"
        if built:
            return Vocabulary.load(path)
        return Vocabulary.build(((clean(name), key) for name, key in read_names(path)), model)
    if isinstance(source, InMemoryLookupKB):
        return Vocabulary.build(_aliases(source), model)
    if isinstance(source, Mapping):
        return Vocabulary.build(source.items(), model)
    return Vocabulary.build(((name, None) for name in source), model)


def _aliases(kb: InMemoryLookupKB) -> Iterator[Entry]:
    for alias in kb.get_alias_strings():
        if candidates := kb.get_alias_candidates(alias):
            yield alias, max(candidates, key=lambda candidate: candidate.prior_prob).entity_
