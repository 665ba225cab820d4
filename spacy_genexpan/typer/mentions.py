"""A mention in its context, and the model's input for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..decoding.tokens import Tokens


class Mention(NamedTuple):
    left: str
    text: str
    right: str


class Labelled(NamedTuple):
    mention: Mention
    types: Mapping[str, float]  # 1 for a gold type, or a teacher's probability


_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "(", "-RCB-": ")"}
_ESCAPES |= {"``": '"', "''": '"', "“": '"', "”": '"', "’": "'", "‘": "'", "`": "'"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_TOKENIZER_SPACE = re.compile(
    r" (?=[,.;:!?%)\]](?!\w)|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=[(\[$]) |(?<=\w) (?=- \w)|(?<=\w -) "
)


def tidy(text: str) -> str:
    """Give pre-tokenized and ordinary text the same spacing, quotes and brackets."""
    text = _ESCAPE.sub(lambda match: _ESCAPES[match[0]], " ".join(text.split()))
    return _TOKENIZER_SPACE.sub("", text)


@dataclass(frozen=True)
class Template:
    """`{left} MARK {mention} MARK {right} {question}`, with limits in the model's tokens.

    The context has `left` and `right` tokens, or up to `stretch` times as many of its sentence.
    """

    marks: tuple[str, str] = ("<extra_id_1>", "<extra_id_2>")
    question: str = "What is {}?"
    two_segments: bool = False
    left: int = 32
    mention: int = 24
    right: int = 20
    repeated: int = 8  # of the mention, in the question
    stretch: int = 1

    def encode(self, tokens: Tokens, mentions: Sequence[Mention]) -> list[list[int]]:
        (opening, closing), end = self._marks(tokens), [tokens.tokenizer.eos_token_id]
        before, after = self.question.split("{}")
        # Tokenizing after a word keeps the question mark from gaining a space of its own.
        asking, word, ending = tokens.encode([before, "it", "it" + after])
        asking, ending = (end if self.two_segments else []) + asking, ending[len(word) :] + end
        parts = tokens.encode([tidy(part) for mention in mentions for part in mention])
        stops = {ids[-1] for ids in tokens.encode(["it.", "it!", "it?"])}

        def context(ids: list[int], size: int, *, keep_stop: bool) -> list[int]:
            """The tokens run away from the mention."""
            stop = next((at for at, token in enumerate(ids) if token in stops), len(ids))
            return ids[: min(max(stop + keep_stop, size), size * self.stretch)]

        return [
            context(left[::-1], self.left, keep_stop=False)[::-1]
            + [opening, *text[: self.mention], closing]
            + context(right, self.right, keep_stop=True)
            + [*asking, *text[: self.repeated], *ending]
            for left, text, right in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]

    def empty(self, tokens: Tokens) -> list[int]:
        """The input that measures the model's bias towards each type."""
        return [*self._marks(tokens), tokens.tokenizer.eos_token_id]

    def _marks(self, tokens: Tokens) -> list[int]:
        ids = tokens.tokenizer.convert_tokens_to_ids(list(self.marks))
        if None in ids or tokens.tokenizer.unk_token_id in ids:
            raise ValueError(f"The model's tokenizer lacks the mention marks {self.marks}.")
        return ids


TEMPLATES = {
    "compact": Template(stretch=2),
    # At most 128 tokens in all, as the authors have it.
    "paper": Template(("<M>", "</M>"), "In this sentence, {} is", True, 43, 16, 43, 16),
}
