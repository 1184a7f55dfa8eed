"""Where a run stands, and the steps that it may take from there.

    starting -> grid -> done
    starting -> search -> confirm -> done

A run can stop in any phase, and is resumed in the same one. `wordopt confirm` takes a tuning run to
`confirm` from wherever it is, and more budget takes it back to `search`.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from optimizer.store.confirmation import Confirmation
from optimizer.store.counts import SearchUsage
from optimizer.store.limits import Limits
from optimizer.store.stop import Stop

Phase = Literal["starting", "grid", "search", "confirm", "done"]

STEPS: dict[Phase, tuple[Phase, ...]] = {
    "starting": ("grid", "search", "confirm"),
    "grid": ("grid", "done"),
    "search": ("search", "confirm", "done"),
    "confirm": ("search", "confirm", "done"),
    "done": ("grid", "search", "confirm", "done"),
}


class IllegalStep(RuntimeError):
    """A fault in wordopt, never in what the user gave."""


@dataclass(frozen=True)
class SetAside:
    """A task that fails under every wording, so that the search has given up on it."""

    proposer_says: str | None = None
    """Why no true wording could pass it, if a proposer held that."""


@dataclass(frozen=True)
class TuneRequest:
    """What a tuning run was asked to do, so that a resume does the same."""

    confirm: bool = True
    own_proposer: bool = False
    neutral: int = 0
    margin: float | None = None
    """If the aim is a shorter wording: the loss in the score that must be ruled out."""
    drafting_usd: float = 0.0
    """What its tasks cost. That came out of the limit that was given, before the run began."""
    drafting_cells: int = 0
    drafting_seconds: float = 0.0
    usd_to_test: int | None = None
    """The limit that would have paid for a held-out test, if this one did not."""


@dataclass(frozen=True)
class ConfirmRequest:
    """The same for `wordopt confirm`, which has limits of its own."""

    limits: Limits
    candidate: str
    reps: int
    models: list[str]


@dataclass(frozen=True)
class RunState:
    phase: Phase = "starting"
    stop: Stop | None = None
    """Why it is not running. None while it runs, and after `kill -9`."""
    search_end: Stop | None = None
    """Why the search ended, once it has. An interrupted search has not ended."""
    confirm_reps: int = 0
    """The reps that the budget left for confirmation; 0 if it left none."""
    confirm_request: ConfirmRequest | None = None
    confirmation: Confirmation | None = None
    """The answer to the latest request."""
    confirmations: tuple[Confirmation, ...] = ()
    """Every answer, oldest first. None is ever taken away."""
    set_aside: dict[str, SetAside] = field(default_factory=dict)
    usage: SearchUsage | None = None
    """What the search saw, once it has ended."""

    def _in_phase(self, phase: Phase) -> "RunState":
        if phase not in STEPS[self.phase]:
            raise IllegalStep(f"a run cannot go from {self.phase} to {phase}")
        return replace(self, phase=phase, stop=None)

    def measuring(self) -> "RunState":
        return self._in_phase("grid")

    def searching(self) -> "RunState":
        if self.search_end:
            raise IllegalStep("a search that has ended must be reopened first")
        return self._in_phase("search")

    def searched(self, end: Stop, reps: int, usage: SearchUsage | None = None) -> "RunState":
        if self.phase != "search":
            raise IllegalStep(f"no search can end in the phase {self.phase}")
        # A confirmation that an earlier attempt began keeps its reps, or it would use the
        # held-out tasks anew.
        return replace(self, search_end=end, confirm_reps=self.confirm_reps or reps, usage=usage)

    @property
    def may_reopen(self) -> bool:
        """Not once the search's winner has met the held-out tasks, or may have."""
        tested = self.confirmation is not None and self.confirmation.opening > 0
        return self.phase != "confirm" and not tested

    def reopened(self) -> "RunState":
        """Ready to search on, with more budget."""
        if not self.may_reopen:
            raise IllegalStep("the search cannot go on after the held-out test")
        return replace(self, search_end=None, confirmation=None, usage=None)

    def confirming(self, request: ConfirmRequest | None = None) -> "RunState":
        return replace(self._in_phase("confirm"), confirm_request=request or self.confirm_request)

    def confirmed(self, confirmation: Confirmation) -> "RunState":
        if self.phase != "confirm":
            raise IllegalStep(f"no confirmation can end in the phase {self.phase}")
        every = self.confirmations
        if confirmation not in every:
            every = (*every, confirmation)
        return replace(self.finished(), confirmation=confirmation, confirmations=every)

    def finished(self) -> "RunState":
        """A finished run gives its search's reason for stopping."""
        return replace(self._in_phase("done"), stop=self.search_end)

    def setting_aside(self, tasks: dict[str, SetAside]) -> "RunState":
        return replace(self, set_aside=tasks)

    def stopped(self, stop: Stop | None) -> "RunState":
        return replace(self, stop=stop)
