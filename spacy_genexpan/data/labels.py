"""From a file's labels to the noun phrases that the typer scores."""

from collections.abc import Collection, Mapping

from .lines import strings
from .mentions import type_phrase


class LabelScheme:
    """Renames by `labels`, and refuses what neither `labels` nor the allowed `types` know."""

    def __init__(self, labels: Mapping[str, str] | None, types: Collection[str] | None):
        self._labels = dict(labels or {})
        self._allowed = None if types is None else set(map(type_phrase, strings(types, "types")))

    def phrase(self, label: str) -> str:
        if self._labels and self._allowed is None and label not in self._labels:
            raise ValueError(
                f"unknown label {label!r}. The mapping has {', '.join(self._labels)}; "
                f"add this one, as in --label '{label}=phrase'."
            )
        return self._check(self._labels.get(label, type_phrase(label.replace("-", " ").lower())))

    def phrases(self, types: list[str]) -> list[str]:
        return [self._check(self._labels.get(name, name)) for name in types]

    def _check(self, phrase: str) -> str:
        if self._allowed is not None and type_phrase(phrase) not in self._allowed:
            raise ValueError(
                f"unknown type {phrase!r}. Add it to the allowed types, or map its label to one."
            )
        return phrase
