"""`.spacy` files, always with their user data, where spaCy keeps extension values."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..files import reading, replacing


def read_docbin(path: Path | str, vocab: Vocab) -> Iterator[Doc]:
    data = Path(path).read_bytes()
    with reading(path, ValueError, LookupError, TypeError, AssertionError, zlib.error):
        yield from DocBin(store_user_data=True).from_bytes(data).get_docs(vocab)


def write_docbin(path: Path | str, docs: Iterable[Doc]) -> int:
    """Replace `path` once every doc has been read, and return their number."""
    packed = DocBin(store_user_data=True, docs=docs)
    with replacing(path) as temporary:
        packed.to_disk(temporary)
    return len(packed)
