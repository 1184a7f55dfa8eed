"""What the checker says of one cell."""

from dataclasses import dataclass
from typing import Literal

from optimizer.claude.faults import CAPS

CHECKER_VERSION = 2
"""Raise it in a release that grades any transcript differently, since the lock covers the user's
rules and not this code. Stored verdicts are then graded again."""
CellStatus = Literal["pass", "fail", "error"]

DID_NOT_ACT = "did not act"
AUTO_MEMORY = "went to auto-memory instead"
WRONG_SKILL = "wrong skill"
NO_FILES = "files missing from the project"
DENIED = "permission denied"
CONTRACT = "contract field missing"
WRONG_RESULT = "wrong result"
UNNEEDED_WRITE = "unneeded write"
UNNEEDED_ACTION = "unneeded action"
UNNEEDED_OFFER = "unneeded offer"
MISROUTED = (AUTO_MEMORY, WRONG_SKILL)


@dataclass(frozen=True)
class Verdict:
    status: CellStatus
    cause: str = ""
    detail: str = ""
    acted: bool | None = None
    """Whether Claude used the plugin."""
    well: bool | None = None
    """Whether it did so well, where that was asked."""
    offered: bool = False
    noted: tuple[str, ...] = ()
    reply: int | None = None
    """In which reply the call came, where only a call is asked about."""
    horizon: int | None = None
    """How many replies counted, if not all."""
    done: bool | None = None
    """Whether the task itself was done. None without a `done` rule, or if the run was cut off."""
    called: str | None = None
    """The first skill, agent or MCP tool that Claude called, as a task would name it."""

    @property
    def flagged(self) -> bool:
        return self.cause == UNNEEDED_OFFER

    @property
    def excused(self) -> bool:
        """An error that a denial caused. It has no score, and is no sign of a broken run."""
        return self.status == "error" and self.cause == DENIED

    @property
    def capped(self) -> bool:
        """An error of running into one of the workspace's `caps`."""
        return self.status == "error" and self.cause in CAPS

    @property
    def score(self) -> int | None:
        """An error has no score. A flagged offer is a miss, or "always offer" would be perfect."""
        if self.status == "error":
            return None
        return int(self.status == "pass" and not self.flagged)
