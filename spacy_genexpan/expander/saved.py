"""The expander's folder on disk."""

from dataclasses import asdict
from pathlib import Path

from ..decoding.hardware import Hardware
from ..decoding.vocabulary import Vocabulary
from ..decoding.weights import Weights
from ..files import read_record, reading, write_record
from .candidates import Strategy
from .expander import Expander
from .fits import read_fits, write_fits
from .model import LanguageModel
from .sets import EntitySet, FixedSets

RECORD, FITS, VOCABULARY, BASE = "expander.json", "fits.json", "vocabulary.trie", "base"


def write_expander(expander: Expander, fixed: FixedSets, folder: Path) -> None:
    folder.mkdir()
    expander.model.weights.save(folder / BASE)
    write_fits(folder / FITS, expander.fits)
    if expander.vocabulary is not None:
        expander.vocabulary.save(folder / VOCABULARY)
    record = {
        "origin": expander.model.weights.origin,
        "vocabulary": expander.vocabulary is not None,
        "sets": {label: asdict(found) for label, found in fixed.grown.items()},
        "ambiguous": {label: sorted(names) for label, names in fixed.ambiguous.items()},
    }
    write_record(folder / RECORD, record)


def read_expander(
    folder: Path, strategy: Strategy, hardware: Hardware
) -> tuple[Expander, FixedSets]:
    record = read_record(folder / RECORD)
    weights = Weights.open(folder / BASE)
    expander = Expander(LanguageModel(weights, hardware), strategy, read_fits(folder / FITS))
    with reading(folder / RECORD, KeyError, TypeError):
        weights.origin = tuple(record["origin"])
        if record["vocabulary"]:
            expander.set_vocabulary(Vocabulary.load(folder / VOCABULARY))
        sets = {label: EntitySet(**found) for label, found in record["sets"].items()}
        ambiguous = {label: frozenset(names) for label, names in record["ambiguous"].items()}
    return expander, FixedSets(sets, ambiguous)
