"""What spaCy registers. Every `Language()` imports this, so the real work is imported late."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import catalogue
from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model

DEFAULT_LM = "HuggingFaceTB/SmolLM2-360M"
SHARED_DEFAULTS = {"device": "auto", "precision": "auto", "input_spans_key": None}

#: expansion strategies, which a config names with `@genexpan_strategies`
strategies = catalogue.create("spacy", "genexpan_strategies", entry_points=True)
setattr(registry, "genexpan_strategies", strategies)  # noqa: B010


def _forward(model: Model, inputs: Any, is_train: bool) -> Any:
    raise NotImplementedError("This model only holds settings; its component runs it in torch.")


@registry.architectures("spacy_genexpan.T5Typer.v1")
def t5_typer(
    name: str = "ufet-base",
    revision: str | None = None,
    lora_rank: int = 16,
    optimizer: str = "auto",
    gradient_checkpointing: bool = False,
    template: str = "compact",
    length_normalize: bool = False,
    calibration: str = "context",
    beams: int = 24,
) -> Model:
    from ..typer.settings import Settings
    from ..typer.training import Recipe

    recipe = Recipe(lora_rank, optimizer, gradient_checkpointing)
    settings = Settings(name, revision, template, length_normalize, calibration, beams, recipe)
    return Model("t5_typer", _forward, attrs={"settings": settings})


@Language.factory(
    "casent_typer",
    assigns=["span._.casent_types", "span._.casent_type", "span._.casent_ids"],
    requires=["doc.ents"],
    default_config={
        "model": {"@architectures": "spacy_genexpan.T5Typer.v1", "name": "ufet-base"},
        **SHARED_DEFAULTS,
        "types": None,
        "single_label": False,
        "threshold": None,
        "prefix": "casent",
        "get_spans": None,
    },
    default_score_weights={"casent_f": 1.0, "casent_p": 0.0, "casent_r": 0.0, "casent_ece": 0.0},
)
def make_casent_typer(
    nlp: Language,
    name: str,
    model: Model,
    device: str,
    precision: str,
    input_spans_key: str | None,
    types: list[str] | None,
    single_label: bool,
    threshold: float | None,
    prefix: str,
    get_spans: Callable | None,
) -> Any:
    from .typer import CasentTyper

    return CasentTyper(
        nlp.vocab,
        model,
        name,
        device=device,
        precision=precision,
        input_spans_key=input_spans_key,
        types=types,
        single_label=single_label,
        threshold=threshold,
        prefix=prefix,
        get_spans=get_spans,
    )


@registry.architectures("spacy_genexpan.CausalLM.v1")
def causal_lm(name: str = DEFAULT_LM, revision: str | None = None) -> Model:
    return Model("causal_lm", _forward, attrs={"name": name, "revision": revision})


@strategies.register("spacy_genexpan.Tuned.v1")
def tuned_strategy(
    candidates: float = 1.6, extra: int = 120, class_names: int | None = None
) -> Any:
    from ..expander.tuned import Tuned

    return Tuned(candidates, extra, class_names)


@strategies.register("spacy_genexpan.Paper.v1")
def paper_strategy(
    rounds: int = 10,
    permutations: int = 1,
    added: int = 5,
    beams: int = 30,
    mu: float = 0.5,
    ranking_weight: float = 0.9,
    class_naming: bool = True,
) -> Any:
    from ..expander.paper import Paper

    return Paper(rounds, permutations, added, beams, mu, ranking_weight, class_naming)


@Language.factory(
    "set_expander",
    assigns=["doc._.entity_sets", "doc.spans"],
    default_config={
        "model": {"@architectures": "spacy_genexpan.CausalLM.v1", "name": DEFAULT_LM},
        "strategy": {"@genexpan_strategies": "spacy_genexpan.Tuned.v1"},
        **SHARED_DEFAULTS,
        "n": 50,
        "threshold": None,
        "group_by": "label",
        "seeds": None,
        "spans_key": "set_expander",
        "annotate_ents": False,
        "check_context": True,
        "extension": "entity_sets",
    },
)
def make_set_expander(
    nlp: Language,
    name: str,
    model: Model,
    strategy: Callable,
    device: str,
    precision: str,
    input_spans_key: str | None,
    n: int,
    threshold: float | None,
    group_by: str,
    seeds: dict[str, list[str]] | None,
    spans_key: str | None,
    annotate_ents: bool,
    check_context: bool,
    extension: str,
) -> Any:
    from .expander import SetExpander

    for label in seeds or ():
        if not re.fullmatch(r"\w([\w /&-]*\w)?", label):
            raise ValueError(
                f"A saved config cannot hold the label {label!r}. Use add_set({label!r}, seeds)."
            )
    return SetExpander(
        nlp.vocab,
        nlp.tokenizer,
        model,
        cast(Any, strategy),
        name,
        device=device,
        precision=precision,
        input_spans_key=input_spans_key,
        n=n,
        threshold=threshold,
        group_by=group_by,
        seeds=seeds,
        spans_key=spans_key,
        annotate_ents=annotate_ents,
        check_context=check_context,
        extension=extension,
    )


@registry.readers("spacy_genexpan.TypedCorpus.v1")
def typed_corpus(
    path: str | None,
    more: dict[str, str | None] | None = None,
    limit: int = 0,
    prefix: str = "casent",
) -> Callable[[Language], Iterable[Example]]:
    """Examples from any files that `genexpan convert` reads, at most `limit` docs a file."""

    def read(nlp: Language) -> Iterator[Example]:
        from .examples import read_examples

        if not path:
            raise ValueError("A corpus has no path. Give --paths.train and --paths.dev.")
        paths = [path, *filter(None, (more or {}).values())]
        return read_examples(paths, nlp, limit=limit, prefix=prefix)

    return read


@registry.misc("spacy_genexpan.Names.v1")
def names(path: Path | None) -> list[str] | None:
    from ..data.names import read_names

    return [name for name, _ in read_names(path)] if path else None
