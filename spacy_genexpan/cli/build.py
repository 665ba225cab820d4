"""`genexpan build-trie`, and the two small steps that only the workflow needs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from . import shared


def build_trie(
    names: Annotated[Path, typer.Argument(help="A file of names, or a benchmark's folder.")],
    output: Annotated[Path, typer.Argument(help="The .trie file to write.")],
    model: shared.ModelName = None,
    types: Annotated[bool, typer.Option("--types", help="Types, for the typer.")] = False,
) -> None:
    """Index a vocabulary once for a model's tokenizer, so that it loads at once from then on."""
    if output.suffix != ".trie":
        raise ValueError(f"The output must end in .trie, not {output}.")

    import spacy

    from ..data.mentions import type_phrase
    from ..data.queries import read_benchmark
    from ..pipeline.sources import vocabulary_from

    pipe = shared.component(spacy.blank("en"), "casent_typer" if types else "set_expander", model)
    source = read_benchmark(names, "test").vocabulary if names.is_dir() else names
    if types:
        vocabulary = vocabulary_from(source, pipe.typer.network, clean=type_phrase)
    else:
        vocabulary = vocabulary_from(source, pipe.expander.model)
    vocabulary.save(output)
    typer.echo(f"Wrote {len(vocabulary):,} names to {output}")


def build_ontology(
    source: Annotated[Path, typer.Argument(help="The CASENT authors' Wikidata ontology.")],
    output: Annotated[Path, typer.Argument(help="The JSON file to write.")],
) -> None:
    """Write the mapping from types to Wikidata ids, for set_ontology."""
    from ..data.ontology import read_wikidata

    mapping = read_wikidata(source)
    shared.write_text(output, json.dumps(mapping, indent=0))
    typer.echo(f"Wrote the ids of {len(mapping):,} types to {output}")


def verify_assets(
    stamp: Annotated[Path, typer.Argument(help="Written once every asset is right.")],
) -> None:
    """Check the assets of project.yml, since `spacy project assets` exits 0 when one fails."""
    from ..data import assets

    assets.verify_assets(Path())
    shared.write_text(stamp, "Every asset has its checksum.\n")
