"""What the ledger holds."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.checker.verdict import Verdict
from optimizer.files.text import digest
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.confirmation import Confirmation
from optimizer.store.limits import Limits
from optimizer.store.run_state import RunState, SetAside, TuneRequest
from optimizer.store.stop import StopKind

CELL_VERSION = 2
"""Raise it in a release that changes what the model is shown, or what it is allowed to do.
It is part of each cell's key, so cells of two versions never mix."""
COMMANDS_CELL_VERSION = 3
"""The same for cells whose commands run freely, and for a run that has such cells."""
BASELINE = "c0"
USER = "user"
"""The proposer of a wording that was given with `--try`."""
RaceStatus = Literal["baseline", "racing", "kept", "dropped", "edited"]
"""An `edited` candidate is a person's change for promotion, and no part of the search."""


def wording_id(wording: Wording) -> str:
    return digest(dict(wording))[:20]


@dataclass
class Run:
    id: str
    kind: Literal["grid", "tune"]
    started: float
    backend: str
    models: list[str]
    reps: int
    lock: dict[str, str]
    limits: Limits = field(default_factory=Limits)
    request: TuneRequest = field(default_factory=TuneRequest)
    state: RunState = field(default_factory=RunState)
    resolved: dict[str, str] = field(default_factory=dict)
    claude_code: str = ""
    basis: str = ""
    """Cells share it if they share the lock, `cell_version`, back end, models and Claude Code."""
    cell_version: int = CELL_VERSION
    best: str = BASELINE
    seconds: float = 0.0
    plugin: str = ""
    """Its name."""
    uses: str = "the plugin"
    """What the tasks are about, as in "Claude used the skill"."""
    tuning_tasks: int = 0
    """How many the workspace had. 0 if it is not known."""
    hard_tasks: int = 0
    """How many of those were written for weak kinds."""
    listed: list[str] = field(default_factory=list)
    """The surfaces that are part of a skill's or an agent's entry in the listing."""

    @property
    def rehearsal(self) -> bool:
        return self.backend == "rehearsal"

    @property
    def done(self) -> bool:
        return self.state.phase == "done"

    @property
    def stopped(self) -> StopKind | None:
        return self.state.stop.kind if self.state.stop else None

    @property
    def confirmation(self) -> Confirmation | None:
        return self.state.confirmation

    @property
    def set_aside(self) -> dict[str, SetAside]:
        """The search gave up on these. An edit that it never ran there may have mended one."""
        fixed = {task for result in self.state.confirmations for task in result.fixed}
        return {task: why for task, why in self.state.set_aside.items() if task not in fixed}

    @property
    def winner(self) -> str | None:
        result = self.confirmation
        return result.candidate if result and result.verdict == "confirmed" else None


@dataclass(frozen=True)
class Standing:
    """A candidate's record on the tuning tasks. One that it never ran counts as for its parent."""

    verdict: RaceStatus = "racing"
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cells: int = 0
    passes: int | None = None
    """Of its own cells. None where only the score was kept, as for a grid."""
    fixed: int = 0
    """How many tasks it was seen to pass that its parent failed."""
    broke: int = 0


@dataclass
class Candidate:
    number: int
    parent: str | None
    wording: dict[str, str]
    proposer: str
    why: str
    standing: Standing = field(default_factory=Standing)
    commit: str | None = None
    aims: list[str] = field(default_factory=list)
    """The tasks whose failures it was written for."""
    broad: bool = False
    """A rewrite or a change of form, which may move any task."""
    rewrite: str | None = None
    """The angle from which it was written anew, if it was."""
    entered_from: str | None = None
    """The name of the user's file, if it was given with `--try`."""

    @classmethod
    def entered(cls, number: int, wording: dict[str, str], file: str) -> "Candidate":
        return cls(number, BASELINE, wording, USER, f"Entered from {file}.", entered_from=file)

    @property
    def id(self) -> str:
        return f"c{self.number}"

    @property
    def parent_number(self) -> int | None:
        return int(self.parent.removeprefix("c")) if self.parent else None


@dataclass(frozen=True)
class Cell:
    key: str
    wording: str
    task: str
    model: str
    rep: int
    polarity: str
    level: str
    sealed: bool
    graded_by: str
    verdict: Verdict
    usd: float
    seconds: float
