"""The `casent_typer` component."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..data.mentions import type_phrase
from ..decoding.hardware import Hardware
from ..evaluation.metrics import calibration_errors, precision_recall_f1, tabulate
from ..files import read_record, write_record
from ..typer.labels import checked_types
from ..typer.saved import open_typer, read_typer, write_typer
from ..typer.typer import Typer, Types
from .component import Saveable, check_threshold, has_noun_chunks, input_spans, register
from .grouping import NUMERIC
from .sources import vocabulary_from
from .windows import SpanGetter, labelled_mentions, mentions_of

Corpus = Callable[[Language], Iterable[Example]]


class CasentTyper(Saveable, TrainablePipe):
    """Puts calibrated ultra-fine types on each entity. Its weights load on first use."""

    _arguments: tuple[str, ...] = (
        "vocab",
        "model",
        "name",
        "device",
        "precision",
        "input_spans_key",
    )
    _arguments += ("types", "single_label", "threshold", "prefix", "get_spans")

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "casent_typer",
        *,
        device: str = "auto",
        precision: str = "auto",
        input_spans_key: str | None = None,
        types: Iterable[str] | None = None,
        single_label: bool = False,
        threshold: float | None = None,
        prefix: str = "casent",
        get_spans: SpanGetter | None = None,
    ) -> None:
        TrainablePipe.__init__(self, vocab, model, name)
        self.device, self.precision, self.input_spans_key = device, precision, input_spans_key
        self.single_label, self.prefix, self.get_spans = single_label, prefix, get_spans
        self.threshold = check_threshold(threshold)
        self.ontology: dict[str, str] | None = None
        self._types = None if types is None else checked_types(types)
        self._hardware, self._lock = Hardware(device, precision), threading.RLock()
        self._typer: Typer | None = None
        self._extensions = (f"{prefix}_types", f"{prefix}_type", f"{prefix}_ids")
        register(Span, *self._extensions)

    @property
    def typer(self) -> Typer:
        """The model under the component, which works on strings."""
        with self._lock:
            if self._typer is None:
                self._adopt(open_typer(self.model.attrs["settings"], self._hardware))
            assert self._typer is not None
            return self._typer

    def _adopt(self, typer: Typer) -> None:
        self._typer = typer
        typer.types = self._types = self._types or typer.types

    @property
    def types(self) -> list[str] | None:
        return self._types

    @types.setter
    def types(self, types: Iterable[str] | None) -> None:
        self.typer.types = self._types = None if types is None else checked_types(types)

    def load_types(self, path: Path | str) -> None:
        """Take the user's own types from a file of names, or from a built trie."""
        with self._lock:
            self.typer.use_types(vocabulary_from(path, self.typer.network, clean=type_phrase))
            self._types = self.typer.types

    @property
    def labels(self) -> tuple[str, ...]:
        """The types. spaCy reads this for its meta, so it is empty until the model has loaded."""
        return tuple(self._typer.names if self._typer else self._types or ())

    @property
    def hide_labels(self) -> bool:
        return True

    def add_label(self, label: str) -> int:
        if self.types is not None and label not in self.types:
            self.types = [*self.types, label]
            return 1
        return int(self.types is None and self.typer.labels.add([label]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        # A few hundred docs fill the model's batches; spaCy's default of 1,000 only adds delay.
        return super().pipe(stream, batch_size=min(batch_size, 256))

    def predict(self, docs: Iterable[Doc]) -> list[Types]:
        return self.predict_types(
            [s for doc in docs for s in input_spans(doc, self.input_spans_key)]
        )

    def set_annotations(self, docs: Iterable[Doc], scores: Iterable[Types]) -> None:
        results = iter(scores)
        for doc in docs:
            for key in list(doc.user_data):  # values left on spans that are no longer entities
                if isinstance(key, tuple) and key[0] == "._." and key[1] in self._extensions:
                    del doc.user_data[key]
            for span, types in zip(input_spans(doc, self.input_spans_key), results, strict=False):
                values = (types, self._main_type(types), self.ids_of(types))
                for extension, value in zip(self._extensions, values, strict=True):
                    span._.set(extension, value)

    def _main_type(self, types: Types) -> str | None:
        if self.single_label:
            return next(iter(types), None)
        return self.typer.labels.most_specific(types)

    def ids_of(self, types: Types) -> dict[str, float] | None:
        """The ontology's id for each of the types, with the probability of its first."""
        if self.ontology is None:
            return None
        ids: dict[str, float] = {}
        for name, probability in types.items():
            if name in self.ontology:
                ids.setdefault(self.ontology[name], probability)
        return ids

    def predict_types(
        self, spans: Iterable[Span], types: Iterable[str] | None = None
    ) -> list[Types]:
        """One dict a span, best first. With `types`, the probability of each, unthresholded."""
        if isinstance(spans, Span | Doc | str):
            raise ValueError("Give predict_types a list of spans, such as doc.ents or [span].")
        wanted = None if types is None else checked_types(types)
        if not (mentions := mentions_of(list(spans), self.get_spans)):
            return []
        with self._lock:
            if wanted is None:
                return self.typer.predict(
                    mentions, threshold=self.threshold, single=self.single_label
                )
            single = self.single_label and set(wanted) == set(self.types or ())
            return self.typer.score_types(mentions, wanted, single=single)

    def find(self, doc: Doc, type: str) -> list[Span]:
        """The entities of the type, and the noun chunks too where the doc is parsed."""
        spans = input_spans(doc, self.input_spans_key)
        if has_noun_chunks(doc):
            covered = {token.i for span in spans for token in span}
            chunks = [chunk for chunk in doc.noun_chunks if chunk.root.i not in covered]
            # In "two old jets" the number is an entity, but only the chunk is an aircraft.
            inside = {token.i for chunk in chunks for token in chunk}
            spans = [s for s in spans if s.label_ not in NUMERIC or s.start not in inside] + chunks
        found = self.predict_types(spans, [type])
        cutoff = 0.5 if self.threshold is None else self.threshold
        return sorted(span for span, p in zip(spans, found, strict=True) if p[type] >= cutoff)

    def set_ontology(self, mapping: Mapping[str, str] | None) -> None:
        """Map types to knowledge-base ids, which fills `span._.casent_ids` from then on."""
        self.ontology = None if mapping is None else {k: str(v) for k, v in mapping.items()}

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Refit the probabilities and the threshold. No weight changes."""
        with self._lock:
            self.typer.calibrate(self._labelled(examples))

    def _labelled(self, examples: Iterable[Example]) -> list:
        return labelled_mentions([eg.reference for eg in examples], self.prefix, self.get_spans)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
        calibration: Any = None,
        ontology: Mapping[str, str] | None = None,
    ) -> None:
        """Keep what the model knows, and add `labels` and the examples' gold types.

        `calibration` is a corpus or a list of examples, on which the fit is renewed after training.
        """
        if calibration is not None:
            data = self._labelled(calibration(nlp) if callable(calibration) else calibration)
            self.typer.holdout.given = self.typer.checked(data)
        typed = marked = False
        for batch in minibatch(get_examples(), 1000):
            marked = marked or any(example.reference.ents for example in batch)
            if data := self._labelled(batch):
                self.typer.learn_types(data)
                typed = True
        if marked and not typed:
            warnings.warn(
                f"The examples have entities but no gold {self.prefix}_types, so {self.name} has "
                "nothing to learn. Save a DocBin with store_user_data=True.",
                stacklevel=2,
            )
        if labels is not None:
            self.typer.labels.add(checked_types(labels))
        if ontology is not None:
            self.set_ontology(ontology)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        with self._lock:
            recipe = self.model.attrs["settings"].recipe
            loss = self.typer.backward(self._labelled(examples), recipe, drop=drop)
            losses[self.name] = losses.get(self.name, 0.0) + loss
            if sgd:
                self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """Step the torch optimizer at the learn rate of spaCy's."""
        with self._lock:
            self.typer.step(sgd.learn_rate)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the types of the gold spans. The docs and the calibration stay as they are."""
        keys = [f"{self.prefix}_{metric}" for metric in ("p", "r", "f", "ece")]
        if not (data := self._labelled(examples)):
            return dict.fromkeys(keys)
        mentions, gold = [item.mention for item in data], [item.types for item in data]
        with self._lock:
            found = self.typer.predict(mentions, threshold=self.threshold, single=self.single_label)
        if self.single_label:
            found = [dict(list(types.items())[:1]) for types in found]
        ece, _ = calibration_errors(*tabulate(found, gold)[:2])
        return dict(zip(keys, (*precision_recall_f1(found, gold), ece), strict=True))

    def _write(self, folder: Path) -> None:
        write_typer(self.typer, folder)
        write_record(folder / "component.json", {"ontology": self.ontology})

    def _read(self, folder: Path) -> None:
        typer = read_typer(folder, self._hardware)
        self.ontology = read_record(folder / "component.json")["ontology"]
        self._types = typer.types or self._types
        self._adopt(typer)
