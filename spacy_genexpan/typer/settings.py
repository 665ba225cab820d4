"""The `model` block of the typer's config."""

from dataclasses import dataclass, field

from .fits import METHODS
from .mentions import TEMPLATES
from .training import Recipe


@dataclass(frozen=True)
class Settings:
    """A trained model brings its own template, scoring, calibration method and beams."""

    name: str
    revision: str | None = None
    template: str = "compact"
    length_normalize: bool = False
    calibration: str = "context"
    beams: int = 24
    recipe: Recipe = field(default_factory=Recipe)

    def __post_init__(self) -> None:
        if self.template not in TEMPLATES:
            raise ValueError(f"Unknown template {self.template!r}. Use one of {list(TEMPLATES)}.")
        if self.calibration not in METHODS:
            raise ValueError(f"Unknown calibration {self.calibration!r}. Use one of {METHODS}.")
        if not 1 <= self.beams <= 1000:
            raise ValueError("beams must be from 1 to 1,000.")
