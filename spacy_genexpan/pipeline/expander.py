"""The `set_expander` component."""

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..decoding.hardware import Hardware
from ..decoding.weights import Weights
from ..expander.candidates import Strategy
from ..expander.context import ambiguous_names
from ..expander.expander import Expander, check_n, checked_names
from ..expander.fits import read_fits
from ..expander.model import LanguageModel
from ..expander.saved import read_expander, write_expander
from ..expander.sets import EntitySet, FixedSets, read_sets, write_sets
from ..limits import checked_name
from .component import Saveable, check_threshold, input_spans, register
from .grouping import GROUPINGS, seed_sets
from .harvest import harvest
from .marking import Marker, Match, Tokenizer, add_entities, patterns
from .senses import beside_seeds, in_context
from .sources import Source, vocabulary_from


class SetExpander(Saveable, Pipe):
    """Grows sets of entities from seeds and marks their members. Its weights load on first use."""

    _arguments: tuple[str, ...] = ("vocab", "tokenizer", "model", "strategy", "name", "device")
    _arguments += ("input_spans_key", "n", "threshold", "group_by", "spans_key", "annotate_ents")
    _arguments += ("precision", "check_context", "extension")

    def __init__(
        self,
        vocab: Vocab,
        tokenizer: Tokenizer,
        model: Model,
        strategy: Strategy,
        name: str = "set_expander",
        *,
        device: str = "auto",
        precision: str = "auto",
        input_spans_key: str | None = None,
        n: int = 50,
        threshold: float | None = None,
        group_by: str = "label",
        seeds: Mapping[str, Iterable[str]] | None = None,
        spans_key: str | None = "set_expander",
        annotate_ents: bool = False,
        check_context: bool = True,
        extension: str = "entity_sets",
    ) -> None:
        if group_by not in GROUPINGS:
            raise ValueError(f"Unknown group_by {group_by!r}. Use one of {GROUPINGS}.")
        if spans_key is not None and spans_key == input_spans_key:
            raise ValueError("spans_key would overwrite the input. Choose another one.")
        self.vocab, self.tokenizer, self.model, self.name = vocab, tokenizer, model, name
        self.device, self.precision, self.input_spans_key = device, precision, input_spans_key
        self.n, self.threshold, self.group_by = check_n(n), check_threshold(threshold), group_by
        self.spans_key, self.annotate_ents, self.extension = spans_key, annotate_ents, extension
        self.check_context, self._lock = check_context, threading.RLock()
        weights = Weights(model.attrs["name"], model.attrs["revision"])
        language_model = LanguageModel(weights, Hardware(device, precision))
        #: the model under the component, which works on strings
        self.expander = Expander(language_model, strategy, read_fits())
        # The config's seeds wait for first use, so that a vocabulary can be set before then.
        self._waiting = {key: checked_names(names, "seeds") for key, names in (seeds or {}).items()}
        self._fixed = FixedSets()
        self._marker: Marker | None = None
        register(Doc, extension)

    @property
    def strategy(self) -> Strategy:
        return self.expander.strategy

    @property
    def sets(self) -> Mapping[str, EntitySet]:
        """The fixed sets by label. Change them with `add_set`, `remove_set` or `import_sets`."""
        with self._lock:
            for label, seeds in list(self._waiting.items()):
                self.add_set(label, seeds)
            return MappingProxyType(self._fixed.shared)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple({**self._fixed.grown, **self._waiting})

    def expand(
        self,
        seeds: Iterable[str],
        n: int | None = None,
        threshold: float | None = None,
        class_name: str | None = None,
        negatives: Iterable[str] = (),
    ) -> EntitySet:
        """At most `n` new members, each at or above the threshold, best first."""
        threshold = self.threshold if threshold is None else check_threshold(threshold)
        with self._lock:
            return self.expander.expand(
                seeds, self.n if n is None else n, threshold, class_name, negatives
            )

    def add_set(self, label: str, seeds: Iterable[str], *args: Any, **options: Any) -> EntitySet:
        """Expand once, with the options of `expand`, and keep the result as a fixed set."""
        checked_name(label)
        with self._lock:
            self._keep({label: self.expand(seeds, *args, **options)})
            return self._fixed.shared[label]

    def remove_set(self, label: str) -> None:
        with self._lock:
            self._waiting.pop(label, None)
            self._fixed, self._marker = self._fixed.without(label), None

    def _keep(self, sets: Mapping[str, EntitySet]) -> None:
        model = self.expander.model
        ambiguous = {label: ambiguous_names(model, found) for label, found in sets.items()}
        self._fixed, self._marker = self._fixed.updated(sets, ambiguous), None
        self._waiting = {key: seeds for key, seeds in self._waiting.items() if key not in sets}

    def expand_corpus(self, docs: Iterable[Doc], **options: Any) -> Mapping[str, EntitySet]:
        """Group the entities of all the docs, and keep each group's expansion as a fixed set."""
        groups = seed_sets((span for doc in docs for span in self._inputs(doc)), self.group_by)
        if not groups:
            raise ValueError("The docs hold no two entities of one kind. Run an NER on them first.")
        for label, seeds in groups.items():
            self.add_set(label, seeds, **options)
        return self.sets

    def export_sets(self, path: Path | str) -> None:
        write_sets(path, self.sets)

    def import_sets(self, path: Path | str) -> None:
        """Load sets from a JSONL file. They replace any sets of the same labels."""
        with self._lock:
            sets = read_sets(path)
            for found in sets.values():
                if found.members and not found.class_name:
                    found.class_name = self.expander.name(list(found.members)[:12])
            self._keep(sets)

    def set_vocabulary(self, source: Source | None) -> None:
        """Return only exact names from the source. `None` lets the model write freely."""
        with self._lock:
            model = self.expander.model
            self.expander.set_vocabulary(None if source is None else vocabulary_from(source, model))

    def collect_vocabulary(self, docs: Iterable[Doc]) -> None:
        self.set_vocabulary(harvest(docs, self.input_spans_key))

    def to_patterns(self) -> list[dict[str, Any]]:
        """For `EntityRuler` and `SpanRuler`. An ambiguous name matches only in its own case."""
        return [
            pattern
            for label, found in self.sets.items()
            for name in found.members
            for pattern in patterns(
                self.tokenizer,
                label,
                name,
                found.ids.get(name),
                exact=name in self._fixed.ambiguous[label],
            )
        ]

    def _inputs(self, doc: Doc) -> list:
        """The input spans, without the entities that this component added on an earlier run."""
        if not isinstance(doc, Doc):
            raise ValueError("Give docs, such as nlp.pipe(texts), not strings.")
        added = set(map(tuple, doc.user_data.get(f"{self.name}_entities", ())))
        spans = input_spans(doc, self.input_spans_key)
        return [span for span in spans if (span.start, span.end, span.label_) not in added]

    def __call__(self, doc: Doc) -> Doc:
        added = set(map(tuple, doc.user_data.pop(f"{self.name}_entities", ())))
        if added:
            stale = [ent for ent in doc.ents if (ent.start, ent.end, ent.label_) in added]
            doc.set_ents([], outside=stale, default="unmodified")
        with self._lock:
            sets, matches = self._match_fixed(doc) if self.sets else self._match_own(doc)
        doc._.set(self.extension, {label: found.to_json() for label, found in sets.items()})
        spans = [match.span for match in matches]
        if self.spans_key is not None:
            doc.spans[self.spans_key] = spans
        if self.annotate_ents and (new := add_entities(doc, spans)):
            doc.user_data[f"{self.name}_entities"] = [[s.start, s.end, s.label_] for s in new]
        return doc

    def _match_fixed(self, doc: Doc) -> tuple[dict[str, EntitySet], list[Match]]:
        sets = self._fixed.shared
        if self._marker is None:
            self._marker = Marker(self.vocab, self.tokenizer, sets)
        matches = self._marker(doc)
        if self.check_context:
            matches = in_context(self.expander, matches, sets, self._fixed.ambiguous)
        names: dict[str, set[str]] = {label: set() for label in sets}
        for span, name in matches:
            names[span.label_].add(name)
        return {label: found.only(names[label]) for label, found in sets.items()}, matches

    def _match_own(self, doc: Doc) -> tuple[dict[str, EntitySet], list[Match]]:
        spans = self._inputs(doc)
        groups = seed_sets(spans, self.group_by)
        sets = FixedSets({label: self.expand(seeds) for label, seeds in groups.items()}).shared
        matches = Marker(self.vocab, self.tokenizer, sets)(doc)
        if self.check_context:
            matches = beside_seeds(self.expander, matches, sets, spans)
        return sets, matches

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        vocabulary: Any = None,
        sets: Path | None = None,
    ) -> None:
        """Read a vocabulary and a file of sets, so that a saved pipeline needs neither file."""
        if vocabulary is not None:
            self.set_vocabulary(vocabulary)
        if sets is not None:
            self.import_sets(sets)

    def _write(self, folder: Path) -> None:
        _ = self.sets  # expands any seeds that are waiting
        write_expander(self.expander, self._fixed, folder)

    def _read(self, folder: Path) -> None:
        self.expander, self._fixed = read_expander(
            folder, self.strategy, self.expander.model.hardware
        )
        self._marker = None
        if self._fixed.grown:
            self._waiting = {}
