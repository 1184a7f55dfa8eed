"""What `wordopt test` found."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.results import Result
from optimizer.stats.change_test import ChangeOutcome, Unchecked
from optimizer.store.confirmation import SkillChange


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
    skills: dict[str, SkillChange] = field(default_factory=dict)
    """Empty unless the tasks are for several skills, agents or tools."""
    unchecked: Unchecked | None = None
    """If there is any, the verdict is `unclear` and the change has not passed."""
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
