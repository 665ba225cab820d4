"""`genexpan type`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from . import shared


def type_text(
    text: Annotated[str, typer.Argument(help="Text with its mentions in [square brackets].")],
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Your own type; repeat.")
    ] = None,
    types_file: shared.TypesFile = None,
    single_label: Annotated[bool, typer.Option("--single-label", help="Choose one type.")] = False,
    threshold: shared.Threshold = None,
    ontology: Annotated[Path | None, typer.Option(help="A table of types and their ids.")] = None,
    find: Annotated[str | None, typer.Option(help="List only the mentions of this type.")] = None,
    html: shared.HtmlFile = None,
    as_json: shared.AsJson = False,
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: shared.Output = None,
) -> None:
    """Give ultra-fine types to the bracketed mentions, or to the entities that --pipeline finds."""
    parts = re.split(r"\[([^\[\]]*[^\[\]\s][^\[\]]*)\]", text)
    if len(parts) == 1 and pipeline == shared.BLANK:
        raise ValueError(
            'Mark a mention, as in "[Marie Curie] won.", or give a --pipeline that finds entities.'
        )
    shared.check_output(output)

    import spacy

    from ..data.names import read_names

    nlp = spacy.load(pipeline)
    pipe = shared.component(
        nlp,
        "casent_typer",
        model,
        types=types,
        single_label=single_label or None,
        threshold=threshold,
    )
    if types_file:
        pipe.load_types(types_file)
    if ontology:
        pipe.set_ontology({name: key for name, key in read_names(ontology) if key})
    doc = nlp(_marked(nlp, parts))
    spans = pipe.find(doc, find) if find else list(doc.ents)
    found = pipe.predict_types(spans, [find]) if find else [None] * len(spans)
    rows = [_row(span, pipe, own) for span, own in zip(spans, found, strict=True)]
    if as_json:
        shared.print_json(rows)
    elif rows:
        cells = [(r["text"], r["type"] or "", _listed(r["types"]), _listed(r["ids"])) for r in rows]
        width = 3 if pipe.ontology is None else 4
        shared.print_table(["Mention", "Type", "Types", "Ids"][:width], [c[:width] for c in cells])
    else:
        typer.echo("No mention found.")
    if html:
        shared.write_html(html, doc)
    if output:
        shared.save(nlp, output)


def _marked(nlp: Any, parts: list[str]) -> Any:
    """A doc whose entities are the odd parts. Each part is tokenized alone, so that they align."""
    from spacy.tokens import Doc
    from spacy.util import get_words_and_spaces

    words, tags = [], []
    for index, part in enumerate(parts):
        own = [token.text for token in nlp.make_doc(part) if not token.is_space]
        inside = ["B-ENTITY"] + ["I-ENTITY"] * (len(own) - 1)
        words += own
        tags += inside if index % 2 else ["O"] * len(own)
    if len(parts) == 1:
        return nlp.make_doc(parts[0])
    words, spaces = get_words_and_spaces(words, " ".join("".join(parts).split()))
    return Doc(nlp.vocab, words, spaces, ents=tags)


def _row(span: Any, pipe: Any, found: dict[str, float] | None) -> dict[str, Any]:
    row = {"text": span.text, "start": span.start_char, "end": span.end_char}
    row |= {key: span._.get(f"{pipe.prefix}_{key}") for key in ("type", "types", "ids")}
    if found:
        row |= {"type": next(iter(found)), "types": found, "ids": pipe.ids_of(found)}
    return row


def _listed(values: dict[str, float] | None) -> str:
    return ", ".join(f"{name} {p:.2f}" for name, p in (values or {}).items())
