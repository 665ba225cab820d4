"""Have a large typer label further mentions in the training sentences, for a small one to learn.

    python scripts/distil.py TEACHER TRAIN.spacy OUTPUT.spacy COUNT

The mentions are pronouns, names and short noun phrases that the training data leave unlabelled.
"""

import random
import re
import sys
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span

from spacy_genexpan.data.docbin import write_docbin
from spacy_genexpan.data.typed import read_typed

NOUNS = set((Path(__file__).parent.parent / "corpora" / "nouns.txt").read_text().split())
PRONOUNS = {"he", "she", "they", "it", "we", "i", "you", "him", "them"}
DETERMINERS = {"the", "a", "an", "this", "his", "her", "its", "their", "some", "these"}
#: a pattern over one letter a token, with its share of the mentions
KINDS = {r"P": 0.25, r"(?<=[^C])C+": 0.25, r"D[CwN]{0,2}N": 0.5}


def letter(token) -> str:
    if token.lower_ in PRONOUNS or token.lower_ in DETERMINERS:
        return "P" if token.lower_ in PRONOUNS else "D"
    if token.is_stop or not token.is_alpha:
        return "."
    if token.text[0].isupper():
        return "C"
    return "N" if {token.text, token.text.removesuffix("s")} & NOUNS else "w"


def unlabelled(docs: list[Doc], pattern: str) -> list[Span]:
    spans = [
        Span(doc, *match.span(), label="ENTITY")
        for doc in docs
        for match in re.finditer(pattern, "".join(map(letter, doc)))
    ]
    return [span for span in spans if not any(token.ent_type for token in span)]


def main(teacher: str, train: str, output: str, count: str) -> None:
    nlp, rng = spacy.blank("en"), random.Random(0)
    nlp.add_pipe("casent_typer", config={"model": {"name": teacher}, "threshold": 0.15})
    sentences, docs = list(read_typed(train, nlp)), []
    for pattern, share in KINDS.items():
        spans = unlabelled(sentences, pattern)
        for span in rng.sample(spans, min(len(spans), round(share * int(count)))):
            docs.append(Doc(nlp.vocab, [token.text for token in span.doc]))
            docs[-1].ents = [Span(docs[-1], span.start, span.end, label="ENTITY")]
    print(f"Wrote {write_docbin(output, nlp.pipe(docs)):,} model-labelled mentions to {output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
