"""Freely written names that only repeat a likelier one."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from scipy.special import softmax

from ..decoding.arrays import Floats
from .candidates import Candidate
from .names import spelling

#: how much less likely than a name its misspelling is, at the least, in nats
MISSPELLING_GAP = 3.0


def without_variants(found: list[Candidate], seeds: Sequence[str]) -> list[Candidate]:
    """Drop respellings, plurals and pairs such as `Mars and Venus`. `found` is best first."""
    if not found:
        return []
    seen = dict.fromkeys(map(spelling, seeds), found[0].score)
    kept = []
    for candidate in found:
        key = spelling(candidate.name)
        forms = [key, f"{key}s", key.removesuffix("s"), key.removesuffix("es")]
        parts = re.split(r" (?:and|or|&) |/", candidate.name)
        if any(form in seen for form in forms) or (parts[1:] and spelling(parts[-1]) in seen):
            continue
        likelier = [
            other for other, score in seen.items() if score > candidate.score + MISSPELLING_GAP
        ]
        if not any(_misspells(key, other) for other in likelier):
            seen[key] = candidate.score
            kept.append(candidate)
    return kept


def _misspells(a: str, b: str) -> bool:
    if a[:1] != b[:1] or abs(len(a) - len(b)) > 2 or re.sub(r"\D", "", a) != re.sub(r"\D", "", b):
        return False
    return SequenceMatcher(None, a, b).ratio() >= 0.8


def shadows(found: list[Candidate], seeds: Sequence[str]) -> Floats:
    """How much likelier a name is that holds all of this one's words, or is held in them."""
    best = found[0].score + 1
    words = [
        (set(re.findall(r"\w+", name.casefold())), score)
        for name, score in [(seed, best) for seed in seeds] + [(c.name, c.score) for c in found]
    ]
    gaps = [
        max(score - own_score for other, score in words if own <= other or other <= own)
        for own, own_score in words[len(seeds) :]
    ]
    return np.log1p(gaps)


def echoes(found: list[Candidate], twin: Floats) -> Floats:
    """How much more than the likely names each resembles an earlier one, as a second name does."""
    return np.maximum(twin - softmax([candidate.score for candidate in found]) @ twin, 0)
