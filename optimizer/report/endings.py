"""How a run stands: one name for each thing that can have happened."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import Decided, GateCause, GateReason
from optimizer.store.models import BASELINE, Run
from optimizer.store.run_store import StoredRun

BranchState = Literal["waiting", "merged", "absent"]
Ending = Literal[
    # The run has not finished.
    "running",
    "interrupted",
    "provider_stopped",
    "out_of_money",
    # It has no wording to test, or has not tested it.
    "measured",
    "already_good",
    "never_called",
    "no_gain",
    "untested",
    "too_few_tasks",
    "tasks_used_up",
    # It has tested one.
    "refused",
    "inconclusive",
    "worse",
    "confirmed",
    # What the gate and the user have done with that.
    "held",
    "on_branch",
    "applied",
    "reverted",
    "rejected",
]
ENOUGH_RUNS = 10
"""A search that its limit cut short after fewer runs says nothing about the plugin."""
GOOD_SHARE = 0.95
SMALL_GAIN = 0.10
_NOT_TESTED: dict[str, Ending] = {
    "no_edit": "refused",
    "no_gain": "refused",
    "clear_loss": "refused",
    "harms_skill": "refused",
    "used_up": "tasks_used_up",
    "too_few": "too_few_tasks",
}


@dataclass(frozen=True)
class GateState:
    """The gate's latest decision on a wording, and what has become of it."""

    decision: Decided
    reasons: tuple[GateReason, ...]
    critique: list[str]
    applied: bool
    commit: str | None
    undone: bool = False
    """It was reverted or rejected."""
    rejected: bool = False
    branch: str | None = None
    """The side branch that got the promotion, or its revert."""
    url: str | None = None
    """Of its pull request."""
    edit: str | None = None
    """The candidate that was promoted instead, if a person edited the run's wording."""
    critic: float | None = None
    """The critic's score, if it ran."""

    def reason(self, cause: GateCause) -> GateReason | None:
        return next((each for each in self.reasons if each.cause == cause), None)


@dataclass(frozen=True)
class PendingEdit:
    """A person's edit of the run's wording, which has been checked and not applied."""

    files: tuple[Path, ...]
    is_discarded: bool
    is_cut_short: bool
    may_harm: bool
    critic: float | None


@dataclass(frozen=True)
class WorkspaceNow:
    """How the workspace stands today. The defaults are for one that cannot be read."""

    is_kept: bool = False
    needs_lock: bool = False
    models: list[str] = field(default_factory=list)
    has_tasks: bool = True
    is_full: bool = False
    """Whether `draft` would add no tuning task."""
    is_good_already: bool = False
    """Whether `draft` has looked for weak spots in just these tasks, and found none."""
    can_be_shortened: bool = True
    has_new_held_out: bool = False
    """Whether a test could be run, and would meet tasks that none has."""
    has_enough_held_out: bool = False
    """Whether that test would be likelier than not to confirm a wording that deserves it."""
    held_out_lacking: int = 0
    """For the test of a shortening."""


@dataclass(frozen=True)
class RunContext:
    """What a run does not say of itself."""

    gate: GateState | None = None
    running: bool = False
    in_use: bool = False
    """Whether the plugin has the run's wording now."""
    branch: BranchState = "waiting"
    """What has become of the gate's branch, if it has one."""
    harms: tuple[GateReason, ...] = ()
    """What the wording's other results, in any run, say against it."""
    now: float = 0.0
    """A Unix time."""
    wordopt: str = "wordopt"
    """How a command on this workspace starts."""
    git: str = "git"
    """The same, on the plugin's repository."""
    kept_tune: str | None = None
    """How a new search starts, in a workspace that `tune` keeps and drafts the tasks of."""
    latest: bool = False
    """Whether commands find the run without `--run`."""
    workspace: WorkspaceNow = field(default_factory=WorkspaceNow)
    has_changed: bool = False
    """Whether the tasks or the plugin have changed since, so that the run cannot be resumed."""
    was_reworded: bool = False
    """Whether the plugin's wording is neither the one that the run began with, nor its best."""
    pending_edit: PendingEdit | None = None
    pull_request: Literal["this", "failed"] | None = None
    """One that the audit log lacks: it is being opened with this text, or could not be opened."""


def ending_of(stored_run: StoredRun, context: RunContext) -> Ending:
    run = stored_run.run
    if context.running:
        return "running"
    if not run.done and not (context.gate and context.gate.applied):
        return _unfinished(run)
    if run.kind == "grid":
        return "measured"
    tested = tested_ending(stored_run)
    gate = context.gate
    if gate and gate.applied:
        waits = gate.branch and context.branch != "merged" and not context.in_use
        return "on_branch" if waits else "applied"
    if gate and gate.undone:
        return "rejected" if gate.rejected else "reverted"
    if tested != "confirmed":
        return tested
    if context.in_use:
        return "applied"
    return "held" if gate and gate.decision == "discard" else tested


def _unfinished(run: Run) -> Ending:
    if run.stopped == "limit":
        return "out_of_money"
    return "provider_stopped" if run.stopped == "provider" else "interrupted"


def tested_ending(stored_run: StoredRun) -> Ending:
    """Of a finished search, whatever the gate and the user have done since."""
    run = stored_run.run
    result = run.confirmation
    if result and result.verdict != "inconclusive":
        return result.verdict
    if _was_never_called(run):
        return "never_called"
    if stored_run.best.id == BASELINE:
        if not run.request.margin and _is_good(stored_run):
            return "already_good"
        return "out_of_money" if run.stopped == "limit" else "no_gain"
    if result is None:
        return "out_of_money" if run.request.confirm and run.stopped == "limit" else "untested"
    return _not_confirmed(result)


def _not_confirmed(result: Confirmation) -> Ending:
    if result.not_tested:
        return _NOT_TESTED[result.not_tested.cause]
    return "inconclusive" if result.is_promising else "refused"


def is_unproven(result: Confirmation) -> bool:
    """Whether it is open for lack of tasks or money, as opposed to shown to be no better."""
    if result.verdict != "inconclusive":
        return False
    if result.not_tested:
        return _not_confirmed(result) != "refused"
    if not result.opening:
        return True
    return _not_confirmed(result) == "inconclusive" and tasks_could_settle(result)


def tasks_could_settle(result: Confirmation | None) -> bool:
    """Not if the test ruled out a gain worth having, or gave up with tasks to spare."""
    if result and (weak := result.weak_kinds):
        return weak.interval[1] >= SMALL_GAIN and weak.tasks == result.weak_tasks["reserve"]
    if result is None or result.interval is None:
        return True
    is_worth_it = bool(result.shortening) or result.interval[1] >= SMALL_GAIN
    return is_worth_it and not result.tasks_spared


def _was_never_called(run: Run) -> bool:
    if run.state.usage is None:
        return False
    seen = run.state.usage.every_wording.should
    # An offer to use the plugin passes without a call.
    if seen.used or seen.passed or not seen.runs:
        return False
    result = run.confirmation
    counts = list(result.counts.values()) if result else []
    if result and result.weak_kinds:
        counts.append(result.weak_kinds.counts)
    if any(pair.before.should.used or pair.after.should.used for pair in counts):
        return False
    # A shortening ends without looking for a wording that gets the plugin called.
    return seen.runs >= ENOUGH_RUNS or (run.stopped == "converged" and not run.request.margin)


def _is_good(stored_run: StoredRun) -> bool:
    run = stored_run.run
    if run.state.stop and run.state.stop.left_no_room:
        return True
    standing = stored_run.baseline.standing
    if standing.passes is None or standing.cells < ENOUGH_RUNS:
        return False
    # A search that was cut short may not have met the tasks that fail.
    return run.stopped == "converged" and standing.passes >= GOOD_SHARE * standing.cells
