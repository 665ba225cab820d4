"""The CASENT authors' mapping from UFET types to Wikidata."""

from pathlib import Path

from .lines import field, located, read_json, strings
from .mentions import type_phrase


def read_wikidata(path: Path | str) -> dict[str, str]:
    """Each type's Wikidata id, as `set_ontology` takes them."""
    ontology = read_json(path)
    with located(path):
        return {
            type_phrase(name): field(concept, "wd_qid", str)
            for concept in field(ontology, "concepts", list)
            for name in strings(field(concept, "ufet_labels", list), '"ufet_labels"')
        }
