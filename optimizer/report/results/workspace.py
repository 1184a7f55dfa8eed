"""What `init`, `draft`, `lock`, `check` and `export` did to a workspace, or found in it."""

from dataclasses import dataclass, field
from typing import Any

from optimizer.checks.check_result import CheckResult
from optimizer.results import INTERNAL, Result
from optimizer.store.good_already import Screened


@dataclass(frozen=True)
class Locked(Result):
    """A workspace as its lock now has it."""

    surfaces: dict[str, str]
    """The plugin's text for each surface that is tuned."""
    scenarios: int
    """How many tuning tasks there are."""
    reserve: int
    """How many tasks are held out."""
    files: int
    """How many files the lock covers."""
    digests: dict[str, str]
    """`run` covers what cells run on, and `grade` how they are graded."""
    changed: list[str]
    """A line for each file that was edited, added or removed since the last lock."""
    written: bool
    """False if the lock already held."""
    warnings: list[str]
    stale: list[str] = field(default_factory=list, kw_only=True)
    """Which stored runs the changes have made stale, and why."""


@dataclass(frozen=True)
class Sampled:
    id: str
    polarity: str
    kind: str | None
    task: str


@dataclass(frozen=True)
class Drafted(Result):
    scenarios: int
    """How many tuning tasks were added."""
    reserve: int
    files: list[str]
    """The files of tuning tasks that were written to."""
    cost_usd: float
    rehearsal: bool
    warnings: list[str]
    goal: str
    dropped: float
    """The share of the drafts whose blind label did not agree."""
    repeats: int
    """How many were dropped as rewordings of another."""
    projects: int
    missing: int
    """How many tasks it still lacks, if it was stopped or ran dry."""
    sample: list[Sampled]
    """Some of the tuning tasks, to glance at."""
    notes: list[str]
    screened: Screened | None = None
    """How the present wording did, if it was measured."""
    good_already: bool = False
    """So little failed that a search has next to nothing to mend."""
    weak_reserve: int = 0
    """How many of the new held-out tasks are of the weak kinds."""
    cells: int = field(default=0, metadata=INTERNAL, repr=False)
    """What it counts for against a limit in cells."""


@dataclass(frozen=True)
class Surveyed:
    """What a new workspace took over from a survey."""

    tasks: int
    cells: int


@dataclass(frozen=True)
class Initialised(Locked):
    """A new workspace, and what its first lock holds."""

    workspace: str
    """Its folder."""
    offered: list[str] | None = None
    """The name of every surface that was found. An example has no such key."""
    not_carried: list[str] | None = None
    """What was seen in the plugin or the imports and left out. An example has no such key."""
    passes: str | None = None
    """What counts as a pass, in a sentence. An example has no such key."""
    guessed: dict[str, str] | None = None
    """The file of each surface that only its name speaks for, and that was not taken."""
    not_tuned: list[str] | None = None
    """What else was seen in the plugin, and cannot be tuned. An example has no such key."""
    drafted: Drafted | None = None
    """What `--draft` did. There is no such key without it."""
    surveyed: Surveyed | None = None
    """What `--survey` brought. There is no such key without it."""

    def as_json(self) -> dict[str, Any]:
        present = {key: value for key, value in super().as_json().items() if value is not None}
        return {"workspace": self.workspace} | present


@dataclass(frozen=True)
class Checked(Result):
    ok: bool
    failed: list[str]
    gates: list[CheckResult]


@dataclass(frozen=True)
class Exported(Result):
    """The cases that were written."""

    folder: str
    cases: int
    command: str
    """The shell command that runs them."""
    not_carried: list[str]
    """What the cases lack that the tasks have, and the tasks concerned."""
