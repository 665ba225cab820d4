"""Free text as a search space: any short phrase, up to the mark that ends it."""

import re
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .arrays import Ints
from .tokens import Tokens


@dataclass(frozen=True)
class Grammar:
    """Masks over the vocabulary: the tokens that may open, continue and end a phrase."""

    opening: Tensor
    inside: Tensor
    ending: np.ndarray

    @classmethod
    def build(cls, tokens: Tokens, *, opening: str, inside: str, ending: str) -> "Grammar":
        """Each pattern must match a token's whole text, as it reads after a word."""
        word = tokens.encode(["a"])[0]
        texts = [text[1:] for text in tokens.decode([[*word, i] for i in range(len(tokens))])]

        def mask(pattern: str) -> np.ndarray:
            found = np.array([bool(m) for m in map(re.compile(pattern).fullmatch, texts)])
            found[list(tokens.control)] = False
            return found

        ends = mask(ending)
        return cls(torch.from_numpy(mask(opening)), torch.from_numpy(mask(inside) | ends), ends)


class Phrases:
    """A trie that grows as it is searched: a node's children are its likeliest next tokens."""

    def __init__(self, grammar: Grammar, *, width: int, longest: int) -> None:
        self.grammar, self.width, self.longest = grammar, width, longest
        self.paths: list[tuple[int, ...]] = [()]

    def children(self, nodes: Ints, logprobs: Tensor) -> tuple[Ints, Ints, Ints]:
        at_root = not self.paths[nodes[0]]
        allowed = (self.grammar.opening if at_root else self.grammar.inside).to(logprobs.device)
        masked = logprobs[:, : len(allowed)].masked_fill(~allowed, -torch.inf)
        best = masked.topk(min(self.width if at_root else 8, int(allowed.sum()))).indices.cpu()
        first = len(self.paths)
        for node, tokens in zip(nodes, best.tolist(), strict=True):
            self.paths += [(*self.paths[node], token) for token in tokens]
        source = np.repeat(np.arange(len(nodes)), best.shape[1])
        return source, best.numpy().ravel(), np.arange(first, len(self.paths))

    def ends(self, nodes: Ints) -> np.ndarray:
        return self.grammar.ending[np.array([self.paths[node][-1] for node in nodes], np.int64)]

    def continues(self, nodes: Ints) -> np.ndarray:
        short = np.array([len(self.paths[node]) < self.longest for node in nodes], bool)
        return short & ~self.ends(nodes)

    def ahead(self, node: int) -> list[int]:
        return []
