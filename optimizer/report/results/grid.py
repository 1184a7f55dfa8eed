"""What `grid`, `rescore`, `sandbox` and `grade` measured."""

from dataclasses import dataclass, field

from optimizer.checker.verdict import Verdict
from optimizer.report.grid_summary import GridSummary
from optimizer.results import Result
from optimizer.store.stop import StopKind


@dataclass(frozen=True)
class Grid(GridSummary, Result):
    run: str
    tsv: str
    cost_usd: float
    rehearsal: bool
    stopped: StopKind | None
    reason: str
    advice: str
    resolved: dict[str, str]
    """The model that each alias stood for."""
    claude_code: str


@dataclass(frozen=True)
class ChangedVerdict:
    scenario: str
    model: str
    rep: int
    cell: str
    before: str
    after: str
    cause: str


@dataclass(frozen=True)
class Rescored(Grid):
    changed: list[ChangedVerdict]
    stale: int
    """Cells that must be run again, since what they ran on has changed."""


@dataclass(frozen=True)
class Graded(Verdict, Result):
    lines: list[str] = field(default_factory=list)
    transcript: str = ""
    """The file that holds it."""
