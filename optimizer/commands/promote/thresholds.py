"""`thresholds.yaml`: how sure the gate must be to act alone.

It is outside the lock, and is read anew each time.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from optimizer.commands.promote.gate import FLOOR, SHADOW
from optimizer.commands.shared.yaml_key import set_key
from optimizer.errors import BadInput
from optimizer.files.schema import Schema, Version, load, suggestion
from optimizer.files.text import read_bytes, write_atomically
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.surface import Surface

FILE = "thresholds.yaml"
STEPS = (SHADOW, 0.95, 0.90, 0.85)
_NAMED = {"shadow": SHADOW, "conservative": 0.95, "aggressive": 0.85}


def _by_name(value: object) -> object:
    return _NAMED.get(value.lower(), value) if isinstance(value, str) else value


Threshold = Annotated[float, Field(ge=FLOOR, le=SHADOW), BeforeValidator(_by_name)]


class Thresholds(Schema):
    version: Version = 1
    threshold: Threshold = SHADOW
    surfaces: dict[str, Threshold] = Field(default_factory=dict)

    def strictest(self, changed: Mapping[str, Surface]) -> float:
        """The threshold that a change to all these surfaces must meet."""
        each = [self._for_surface(name, surface) for name, surface in changed.items()]
        return max(each, default=SHADOW)

    def _for_surface(self, name: str, surface: Surface) -> float:
        if name in self.surfaces:
            return self.surfaces[name]
        if not kind_of(surface).always_loaded:
            return self.threshold
        # One step stricter, but never into shadow, and never looser.
        stricter = min(round(self.threshold + 0.05, 2), STEPS[1])
        return max(self.threshold, stricter)


def read_thresholds(root: Path, surfaces: Mapping[str, Surface]) -> tuple[Thresholds, str | None]:
    """A broken file means shadow, with a warning."""
    try:
        return _read(root / FILE, surfaces), None
    except BadInput as error:
        return Thresholds(), f"{error}. Until then automatic promotion is off"


def _read(path: Path, surfaces: Mapping[str, Surface]) -> Thresholds:
    if not path.exists():
        return Thresholds()
    thresholds = load(Thresholds, read_bytes(path), FILE)
    for name in thresholds.surfaces:
        if name not in surfaces:
            raise BadInput(
                f'{FILE}: "{name}" is not a tuned text; {suggestion(name, list(surfaces))}'
            )
    return thresholds


def write_threshold(root: Path, value: float) -> None:
    path = root / FILE
    if not path.exists():
        write_atomically(path, "version: 1\n")
    set_key(path, "threshold", value)
