"""What the ledger holds."""

from dataclasses import dataclass, field
from typing import Any, Literal

from optimizer.checker.verdict import Verdict
from optimizer.files.text import digest
from optimizer.wording.surface import Wording

BASELINE = "c0"
Place = Literal["baseline", "racing", "kept", "dropped"]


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
    limits: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    resolved: dict[str, str] = field(default_factory=dict)
    claude_code: str = ""
    basis: str = ""
    """Only cells with the same instrument, back end, models and Claude Code share a basis."""
    phase: str = "starting"
    stopped: str | None = None
    reason: str = ""
    best: str = BASELINE
    seconds: float = 0.0
    confirmation: dict[str, Any] | None = None

    @property
    def rehearsal(self) -> bool:
        return self.backend == "rehearsal"

    @property
    def winner(self) -> str | None:
        result = self.confirmation
        return result["candidate"] if result and result["verdict"] == "confirmed" else None


@dataclass(frozen=True)
class Standing:
    """A candidate's score on the run-set, as the race estimates it, with a 95% interval."""

    verdict: Place = "racing"
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cells: int = 0


@dataclass
class Candidate:
    number: int
    parent: str | None
    wording: dict[str, str]
    proposer: str
    why: str
    standing: Standing = field(default_factory=Standing)
    commit: str | None = None

    @property
    def id(self) -> str:
        return f"c{self.number}"


@dataclass(frozen=True)
class Cell:
    key: str
    wording: str
    scenario: str
    model: str
    rep: int
    polarity: str
    level: str
    sealed: bool
    graded_by: str
    verdict: Verdict
    usd: float
    seconds: float
