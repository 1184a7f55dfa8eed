"""What `wordopt test` found."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.results import Result
from optimizer.stats.change_test import ChangeOutcome, ChangeVerdict, Part


@dataclass(frozen=True)
class Compared:
    """One task, over the runs that have a score on both sides."""

    id: str
    polarity: str
    task: str
    runs: int
    passed_before: int
    passed_now: int
    cause: str
    """Why a run failed that had passed before."""


@dataclass(frozen=True, kw_only=True)
class Tested(Result):
    verdict: ChangeOutcome = "unclear"
    reason: str = ""
    gain: float | None = None
    """An estimate of the change in the score. None until both kinds of task have been run."""
    interval: tuple[float, float] | None = None
    margin: float
    fixed: list[str] = field(default_factory=list)
    broke: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What worked before and no longer does, such as a hook. Any of them makes it `worse`."""
    cells: int = 0
    """The runs that this test made. Those that it found stored are `reused`."""
    reused: int = 0
    errors: int = 0
    cost_usd: float = 0.0
    stopped: Literal["limit"] | None = None
    rehearsal: bool
    subject: str
    against: str
    commit: str | None = None
    changed: list[str] = field(default_factory=list)
    """The files that differ, of those that Claude could see."""
    notes: list[str] = field(default_factory=list)
    tasks: list[Compared] = field(default_factory=list)


def why(verdict: ChangeVerdict, limit: str | None) -> str:
    """What follows the verdict's word."""
    if verdict.outcome == "worse":
        harmed = [part for part in verdict.parts if part.harmed]
        on_all_models = {part.positive for part in harmed if part.model is None}
        told = [part for part in harmed if not part.model or part.positive not in on_all_models]
        return "; ".join(map(_harm, told))
    if verdict.outcome == "better":
        return "more tasks pass, and neither kind of task is clearly harmed"
    if verdict.outcome == "same":
        return f"the score is within {100 * verdict.margin:g} points of what it was"
    if limit:
        return f"{limit}; run it again to go on from these runs"
    if verdict.too_many_errors:
        # Any other kind of error fails the test.
        return "too many runs had a call denied, and so have no score; see `wordopt check`"
    return "these tasks cannot tell the two apart; add tasks, or raise --reps or --margin"


def _harm(part: Part) -> str:
    tasks = "should use it" if part.positive else "should leave it alone"
    on_model = f" on {part.model}" if part.model else ""
    return f"fewer of the tasks where Claude {tasks} pass{on_model}"
