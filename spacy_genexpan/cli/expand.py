"""`genexpan expand`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from . import shared


def expand(
    seeds: Annotated[list[str] | None, typer.Argument(help="Names of one class.")] = None,
    label: Annotated[str, typer.Option(help="The label of that set.")] = "SET",
    seeds_file: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=FILE", help="One more set; repeat it.")
    ] = None,
    n: Annotated[int | None, typer.Option("--n", "-n", help="Most new members a set.")] = None,
    threshold: shared.Threshold = None,
    class_name: Annotated[str | None, typer.Option(help="What the SEEDS are, if known.")] = None,
    negative: Annotated[list[str] | None, typer.Option(help="A name unlike the SEEDS.")] = None,
    vocabulary: Annotated[Path | None, typer.Option(help="Names and ids, or a built trie.")] = None,
    corpus: Annotated[
        Path | None, typer.Option(help="Take the vocabulary, and any missing seeds, from this.")
    ] = None,
    group_by: Annotated[str | None, typer.Option(help="Group the corpus by label or type.")] = None,
    import_sets: Annotated[Path | None, typer.Option(help="Start from this file of sets.")] = None,
    export_sets: Annotated[Path | None, typer.Option(help="Write the sets as JSONL.")] = None,
    patterns: Annotated[Path | None, typer.Option(help="Write ruler patterns as JSONL.")] = None,
    text: Annotated[str | None, typer.Option(help="A text to mark, for --html.")] = None,
    html: shared.HtmlFile = None,
    as_json: shared.AsJson = False,
    pipeline: shared.Pipeline = shared.BLANK,
    model: shared.ModelName = None,
    output: shared.Output = None,
) -> None:
    """Grow sets of entities from a few seeds, or from the entities of a corpus."""
    if not (seeds or seeds_file or corpus or import_sets):
        raise ValueError("Give some seeds, as in: genexpan expand Python Java Rust")
    if (html is None) != (text is None):
        raise ValueError("--html shows the members in --text. Give both.")
    shared.check_output(output)
    listed = _read_seeds(seeds_file or [])

    import spacy

    from ..corpus.docs import read_corpus

    nlp = spacy.load(pipeline)
    expander = shared.component(
        nlp, "set_expander", model, n=n, threshold=threshold, group_by=group_by, annotate_ents=True
    )
    with nlp.select_pipes(disable=[expander.name]):
        if vocabulary:
            expander.set_vocabulary(vocabulary)
        elif corpus:
            expander.collect_vocabulary(read_corpus(corpus, nlp))
        if corpus and not (seeds or listed or import_sets):
            if group_by == "type":
                shared.component(nlp, "casent_typer")
            expander.expand_corpus(read_corpus(corpus, nlp))
    if import_sets:
        expander.import_sets(import_sets)
    if seeds:
        expander.add_set(label, seeds, class_name=class_name, negatives=negative or ())
    for name, names in listed.items():
        expander.add_set(name, names)

    _print(expander.sets, as_json)
    if export_sets:
        expander.export_sets(export_sets)
    if patterns:
        shared.write_text(patterns, "".join(f"{json.dumps(p)}\n" for p in expander.to_patterns()))
    if html and text:
        shared.write_html(html, nlp(text))
    if output:
        shared.save(nlp, output)


def _read_seeds(pairs: list[str]) -> dict[str, list[str]]:
    from ..data.names import read_names

    seeds: dict[str, list[str]] = {}
    for pair in pairs:
        label, _, path = pair.partition("=")
        if not (label and path):
            raise ValueError(f"--seeds-file takes LABEL=FILE, as in DRUG=drugs.txt, not {pair!r}.")
        seeds.setdefault(label, []).extend(name for name, _ in read_names(path))
    return seeds


def _print(sets: Any, as_json: bool) -> None:
    if as_json:
        return shared.print_json({label: asdict(found) for label, found in sets.items()})
    for label, found in sets.items():
        typer.echo(f"{label}: {found.class_name}, like {', '.join(found.seeds[:5])}\n")
        rows = [(name, f"{p:.2f}", found.ids.get(name, "")) for name, p in found.entities.items()]
        width = 3 if found.ids else 2
        if rows:
            shared.print_table(["Name", "Probability", "Id"][:width], [row[:width] for row in rows])
        else:
            typer.echo("No name reached the threshold. Try --threshold 0, or other seeds.\n")
