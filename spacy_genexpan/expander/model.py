"""The language model that the expander's steps share, and what it keeps between queries."""

from collections.abc import Sequence
from functools import cached_property

from torch import Tensor

from ..decoding.causal import CausalLM, CausalTree
from ..decoding.hardware import Hardware
from ..decoding.phrases import Grammar
from ..decoding.weights import Weights
from .names import listed


class LanguageModel:
    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        self.weights, self.hardware = weights, hardware
        self._prefixes: dict[str, CausalTree] = {}
        #: hidden states after unrelated names, against which likeness is measured
        self.background: Tensor | None = None
        #: the context check's hidden state for each name with no context
        self.glosses: dict[str, Tensor] = {}

    @cached_property
    def network(self) -> CausalLM:
        if self.weights.config.is_encoder_decoder:
            raise ValueError(f"The expander needs a causal LM; {self.weights.name!r} is not one.")
        device, precision = self.hardware.resolve()
        return CausalLM(self.weights.model(), device=device, precision=precision)

    @cached_property
    def _start(self) -> list[int]:
        """The token that the model expects first, if its tokenizer adds one."""
        tokenizer = self.weights.tokens.tokenizer
        return [i for i in tokenizer("a")["input_ids"][:1] if i == tokenizer.bos_token_id]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self.weights.tokens.encode(texts)

    def sequences(self, names: Sequence[str]) -> list[list[int]]:
        return self.encode(listed(names))

    def prompts(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._start + ids for ids in self.encode(texts)]

    def tree(self, prefix: str = "") -> CausalTree:
        """A new tree in which this fixed prompt has already been run."""
        if prefix not in self._prefixes:
            tree = self.network.tree()
            tree.add(self.prompts([prefix]))
            self._prefixes[prefix] = tree
        return self._prefixes[prefix].copy()

    @cached_property
    def name_grammar(self) -> Grammar:
        return Grammar.build(
            self.weights.tokens,
            opening=r" (?!(?:and|or|etc|but|as|with|which|including)$)[\w\ufffd][^,;:\n]*",
            inside=r"[^,;:\"“”()\[\]<>|\n\r\t]*[^\s,;:\"“”()\[\]<>|]",
            ending=r"[.+!']*,",
        )

    @cached_property
    def class_grammar(self) -> Grammar:
        return Grammar.build(
            self.weights.tokens, opening=r" \w+", inside=r" ?[\w'-]+", ending=r"\."
        )
