"""Why a run or its search stopped. The sentences are in `report/sentences/stop_reasons.py`."""

from dataclasses import dataclass
from typing import Literal

from optimizer.errors import Limit

StopKind = Literal["limit", "converged", "interrupted", "provider"]
StopCause = Literal[
    "limit",
    "test_does_not_fit",
    "screened_good",
    "no_room",
    "no_failure_repeats",
    "rest_unfixed",
    "plateau",
    "proposals_ran_dry",
    "fits",
    "shortest",
    "interrupted",
    "error",
    "provider",
]
_KINDS: dict[StopCause, StopKind] = {
    "limit": "limit",
    "test_does_not_fit": "limit",
    "screened_good": "converged",
    "no_room": "converged",
    "no_failure_repeats": "converged",
    "rest_unfixed": "converged",
    "plateau": "converged",
    "proposals_ran_dry": "converged",
    "fits": "converged",
    "shortest": "converged",
    "interrupted": "interrupted",
    "error": "interrupted",
    "provider": "provider",
}


@dataclass(frozen=True)
class LeaderCounts:
    """How the wording that led had done when the search ended."""

    is_baseline: bool
    passes: int
    cells: int


@dataclass(frozen=True)
class Needs:
    """What the held-out test would have taken."""

    cells: int
    usd: float
    seconds: float


@dataclass(frozen=True)
class Stop:
    cause: StopCause
    limit: Limit | None = None
    """The one that was reached, or that left too little for the held-out test."""
    needs: Needs | None = None
    leader: LeaderCounts | None = None
    model: str = ""
    """The one that the drafting screened on, if the counts are from there."""
    in_a_row: int = 0
    """How many edits or proposals came to nothing."""
    message: str = ""
    """Of the error that stopped it. It is only ever quoted."""

    @property
    def kind(self) -> StopKind:
        return _KINDS[self.cause]

    @property
    def left_no_room(self) -> bool:
        """Whether the search found nothing on the tuning tasks left to improve."""
        return self.cause in ("screened_good", "no_room", "no_failure_repeats")
