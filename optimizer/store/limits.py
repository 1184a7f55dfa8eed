"""How much a user allows a run to spend."""

import time
from dataclasses import dataclass, replace
from typing import Any

from optimizer.errors import BadInput


@dataclass(frozen=True)
class Limits:
    usd: float | None = None
    hours: float | None = None
    until: float | None = None
    """A Unix time."""
    cells: int | None = None

    def __bool__(self) -> bool:
        return bool(self.given())

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def replaced_by(self, newer: "Limits") -> "Limits":
        return replace(self, **newer.given())

    def unexpired(self) -> "Limits":
        """Last night's `--until` does not hold up a resume, if another limit stands."""
        if self.until is None or self.until > time.time():
            return self
        others = replace(self, until=None)
        if not others:
            raise BadInput(
                "the run's --until has passed; give --until, --hours, --usd or --cells again"
            )
        return others
