"""What `review` and `revert` did."""

from dataclasses import dataclass

from optimizer.report.results.run import Promotion
from optimizer.results import Result


@dataclass(frozen=True)
class ReviewedPromotion(Promotion):
    rejected: bool = False


@dataclass(frozen=True)
class Waiting:
    run: str
    candidate: str


@dataclass(frozen=True)
class Reviewed(Result):
    reviewed: list[ReviewedPromotion]
    waiting: list[Waiting]


@dataclass(frozen=True)
class Reverted(Result):
    promotion: str
    """The commit that was undone."""
    run: str
    candidate: str
    surfaces: list[str]
    rehearsal: bool
    by: str
    reverted: bool
    commit: str | None
    """None if the promotion was made in place, or was never merged and its branch was deleted."""
    branch: str | None
    notes: list[str]
