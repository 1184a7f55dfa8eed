"""What `tune` is asked to search for, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.measure.budget import Amount
from optimizer.store.run_state import TuneRequest


@dataclass(frozen=True)
class SearchOptions:
    confirm: bool = True
    proposer_cmd: str | None = None
    entries: Sequence[Path] = ()
    """The user's own wordings, to race beside the proposers'."""
    neutral: int = 0
    margin: float | None = None
    """Set if the aim is a shorter wording."""
    drafting: Amount = field(default_factory=Amount)
    usd_to_test: int | None = None

    @property
    def request(self) -> TuneRequest:
        return TuneRequest(
            self.confirm,
            bool(self.proposer_cmd),
            self.neutral,
            self.margin,
            drafting_usd=self.drafting.usd,
            drafting_cells=int(self.drafting.cells),
            drafting_seconds=self.drafting.seconds,
            usd_to_test=self.usd_to_test,
        )
