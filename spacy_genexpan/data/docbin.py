"""`.spacy` files, always with their user data, where spaCy keeps extension values."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..files import reading, replacing


def pack(docs: Iterable[Doc]) -> bytes:
    return DocBin(store_user_data=True, docs=docs).to_bytes()


def unpack(data: bytes, vocab: Vocab) -> Iterator[Doc]:
    return DocBin(store_user_data=True).from_bytes(data).get_docs(vocab)


def read_docbin(path: Path | str, vocab: Vocab) -> Iterator[Doc]:
    data = Path(path).read_bytes()
    with reading(path, ValueError, LookupError, TypeError, AssertionError, zlib.error):
        yield from unpack(data, vocab)


def write_docbin(path: Path | str, docs: Iterable[Doc]) -> int:
    """Replace `path` once every doc has been read, and return their number."""
    packed = DocBin(store_user_data=True, docs=docs)
    with replacing(path) as temporary:
        packed.to_disk(temporary)
    return len(packed)


def stored_extensions(doc: Doc) -> dict[tuple[str, str, int | None, int | None], Any]:
    """Extension values by spaCy's key: "._.", name, start and end character.

    A doc's own values have neither offset, and a token's have no end.
    """
    user_data: dict[Any, Any] = doc.user_data
    return {
        key: value
        for key, value in user_data.items()
        if isinstance(key, tuple) and len(key) == 4 and key[0] == "._."
    }
