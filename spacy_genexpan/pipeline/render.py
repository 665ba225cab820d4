"""Types and sets drawn on the text with displaCy."""

from collections.abc import Iterable
from html import escape

from spacy import displacy
from spacy.tokens import Doc

from ..data.gold import stored_types

SET_COLOUR, TYPE_COLOUR = "#7aecec", "#feca74"


class Html(str):
    """Markup that a notebook displays."""

    def _repr_html_(self) -> str:
        return self


def render(
    docs: Doc | Iterable[Doc],
    *,
    prefix: str = "casent",
    spans_key: str = "set_expander",
    types: int = 3,
    page: bool = False,
) -> Html:
    """Each mention with its best `types` types, and each set member with its set."""
    parsed, colours = [], dict[str, str]()
    for doc in [docs] if isinstance(docs, Doc) else docs:
        marks = [(span, span.label_, SET_COLOUR) for span in doc.spans.get(spans_key, ())]
        for (start, end), found in stored_types(doc, prefix).items():
            if isinstance(found, dict) and found and (span := doc.char_span(start, end)):
                best = [f"{name} {p:.0%}" for name, p in list(found.items())[:types]]
                marks.append((span, ", ".join(best), TYPE_COLOUR))
        # displaCy escapes the tokens but not the labels, which users write too.
        colours |= {escape(label): colour for _, label, colour in marks}
        spans = [
            {"start_token": span.start, "end_token": span.end, "label": escape(label)}
            for span, label, _ in marks
        ]
        parsed.append({"text": doc.text, "tokens": [token.text for token in doc], "spans": spans})
    options = {"colors": colours}
    return Html(displacy.render(parsed, "span", page, manual=True, jupyter=False, options=options))
