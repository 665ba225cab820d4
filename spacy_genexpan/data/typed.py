"""Docs with gold types, from any supported layout."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from .bio import read_bio_passages
from .docbin import read_docbin
from .gold import GENERIC_LABEL, aligned_span, gold_spans, set_gold, stored_types, types_extension
from .labels import LabelScheme
from .lines import holds_json, located, not_empty, place
from .mentions import Passage, read_jsonl_passages

_ZLIB_HEADER = b"\x78\x9c"


def read_typed(
    path: Path | str,
    nlp: Language,
    *,
    labels: Mapping[str, str] | None = None,
    types: Collection[str] | None = None,
    prefix: str = "casent",
    may_be_empty: bool = False,
) -> Iterator[Doc]:
    """Read a UFET, BIO, JSONL or `.spacy` file, told apart by content, or a folder of `.spacy`.

    `labels` gives the type phrase of each NER label, and `types` lists the phrases allowed. With
    either, an unknown label is an error. A row's id goes in `doc.user_data["id"]`.
    """
    docs = _read_docs(path, nlp, LabelScheme(labels, types), prefix)
    return docs if may_be_empty else not_empty(docs, f"{path} holds no docs.")


def _read_docs(path: Path | str, nlp: Language, scheme: LabelScheme, prefix: str) -> Iterator[Doc]:
    if shards := _docbin_files(Path(path)):
        for shard in shards:
            for number, doc in enumerate(read_docbin(shard, nlp.vocab), 1):
                with located(place(shard, number, "doc")):
                    _fill_types(doc, scheme, prefix)
                yield doc
    else:
        read = read_jsonl_passages if holds_json(path) else read_bio_passages
        for passage in read(path):
            yield _make_doc(passage, path, nlp, scheme, prefix)


def _docbin_files(path: Path) -> list[Path]:
    if path.is_dir():
        if not (shards := sorted(file for file in path.rglob("*.spacy") if file.is_file())):
            raise ValueError(f"{path} is a folder with no .spacy files. Name a file in it.")
        return shards
    with path.open("rb") as file:
        return [path] if file.read(2) == _ZLIB_HEADER or path.suffix == ".spacy" else []


def _make_doc(
    passage: Passage, path: Path | str, nlp: Language, scheme: LabelScheme, prefix: str
) -> Doc:
    if passage.words is None:
        with located(place(path, passage.line)):
            doc = nlp.make_doc(passage.text)
    else:
        doc = Doc(nlp.vocab, passage.words, [True] * (len(passage.words) - 1) + [False])
    typed = []
    for start, end, line, types, label in passage.mentions:
        with located(place(path, line)):
            if types is not None:
                types = scheme.phrases(types)
            elif label is not None:
                types = [scheme.phrase(label)]
            typed.append((aligned_span(doc, start, end, label or GENERIC_LABEL), types))
    with located(place(path, passage.line)):
        set_gold(doc, typed, prefix)
    if passage.id is not None:
        doc.user_data["id"] = passage.id
    return doc


def _fill_types(doc: Doc, scheme: LabelScheme, prefix: str) -> None:
    """Check a saved doc's types. One that has none takes them from its entities' labels."""
    extension = types_extension(prefix)
    if stored_types(doc, prefix):
        for span, types in gold_spans(doc, prefix):
            phrases, stored = scheme.phrases(types), span._.get(extension)
            predicted = isinstance(stored, dict) and list(stored) == phrases
            span._.set(extension, stored if predicted else phrases)  # keeps a typer's probabilities
        return
    for entity in doc.ents:
        if entity.label_ == GENERIC_LABEL:
            raise ValueError(
                f"{entity.text!r:.60} has no {extension}. Check the prefix, and save the DocBin "
                "with store_user_data=True."
            )
        entity._.set(extension, [scheme.phrase(entity.label_)])
