"""Users' text to token ids and back."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any


class Tokens:
    """A tokenizer that keeps text as text: a literal `</s>` never becomes a control token."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._spelled = {
            index: self._raw([token.content[0]])[0] + self._raw([token.content[1:]])[0]
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.special or token.content.startswith("<")
        }
        self.control = frozenset(self._spelled)
        if tokenizer.unk_token_id in self._raw(["\U000130b8"])[0]:  # <unk> stands for real text
            self._spelled.pop(tokenizer.unk_token_id, None)
        self._escaped = frozenset(self._spelled)

    def _raw(self, texts: Sequence[str]) -> list[list[int]]:
        return [e.ids for e in self._backend.encode_batch_fast(texts, add_special_tokens=False)]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [
            ids
            if self._escaped.isdisjoint(ids)
            else [part for index in ids for part in self._spelled.get(index, [index])]
            for ids in self._raw(texts)
        ]

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        return self._backend.decode_batch(sequences, skip_special_tokens=False)

    def __len__(self) -> int:
        return len(self.tokenizer)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for tokenizers that give the same ids, however they were saved."""
        vocabulary = sorted(self._backend.get_vocab().items())
        probe = self._raw([" Côte d'Ivoire, 1984 U.S. co-op,"])
        return hashlib.sha256(json.dumps([vocabulary, probe]).encode()).hexdigest()
