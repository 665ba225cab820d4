"""Annotated files as spaCy examples."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..data.typed import read_typed


def read_examples(
    paths: Iterable[Path | str], nlp: Language, *, limit: int = 0, prefix: str = "casent"
) -> Iterator[Example]:
    """The first file must hold some. A further one may be empty."""
    for index, path in enumerate(paths):
        docs = read_typed(path, nlp, prefix=prefix, may_be_empty=index > 0)
        for doc in islice(docs, limit or None):
            words, spaces = [t.text for t in doc], [bool(t.whitespace_) for t in doc]
            yield Example(Doc(nlp.vocab, words=words, spaces=spaces), doc)
