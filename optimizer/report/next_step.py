"""The one thing to do next, decided from the typed result for every view.

`step_commands` has each step's command, and `sentences/next_step` its words.
"""

from typing import Literal

from optimizer.report.endings import (
    Ending,
    PendingEdit,
    RunContext,
    WorkspaceNow,
    tasks_could_settle,
)
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.stats.signs_of_harm import doubts_about, harmed_skills
from optimizer.store.models import Run

Step = Literal[
    # The workspace.
    "lock",
    "first_tasks",
    "find_weak_spots",
    "add_tasks",
    "renew_tasks",
    "test_later_edits",
    # A run that has not finished.
    "wait",
    "resume",
    "await_provider",
    "raise_limit",
    "start_again",
    # A new run.
    "rehearse",
    "plan_first",
    "plan_search",
    "plan_another",
    "plan_from_new_wording",
    "plan_shortening",
    "plan_for_real",
    "search_further",
    "pay_for_tasks",
    # The held-out test.
    "test",
    "finish_test",
    "finish_skill_check",
    "regrade",
    "test_other_models",
    # Reading.
    "see_why_never_called",
    "see_failures",
    "see_edit",
    "see_harm",
    "weigh_harm",
    "weigh_critic",
    # Applying.
    "review",
    "approve",
    "commit_again",
    "merge",
    "open_pull_request",
    "merge_pull_request",
    "merge_revert",
    "watch",
    # A person's edit.
    "finish_edit_check",
    "mend_edit",
    "apply_edit",
]
LOW_CRITIC = 0.70
_UNDECIDED: tuple[Ending, ...] = (
    "untested",
    "too_few_tasks",
    "tasks_used_up",
    "inconclusive",
    "confirmed",
)
_WORK_WITH_NO_LOCK: tuple[Step, ...] = (
    *("wait", "find_weak_spots", "add_tasks", "renew_tasks"),
    *("see_why_never_called", "see_failures", "see_edit", "see_harm", "weigh_harm", "weigh_critic"),
    *("merge", "merge_pull_request", "merge_revert", "watch"),
)


def first_step(workspace: WorkspaceNow, *, was_drafted: bool) -> Step:
    """Before any run. Whoever has just paid to have tasks drafted needs no rehearsal."""
    if not workspace.has_tasks and not workspace.is_kept:
        return "first_tasks"
    if workspace.needs_lock:
        return "lock"
    if workspace.is_good_already:
        return _when_good(workspace)
    if not (workspace.has_enough_held_out or workspace.is_kept):
        return "first_tasks"
    return "plan_first" if was_drafted else "rehearse"


def step_after(run: Run, ending: Ending, context: RunContext) -> Step:
    step = _step(run, ending, context)
    return "lock" if context.workspace.needs_lock and step not in _WORK_WITH_NO_LOCK else step


def _step(run: Run, ending: Ending, context: RunContext) -> Step:
    if context.pending_edit:
        return _after_an_edit(context.pending_edit)
    # What the stand-in wrote for a user's own skill is worth no further look.
    is_in_place = context.gate and context.gate.reason("rehearsal_in_place")
    if run.done and run.rehearsal and (is_in_place or context.workspace.is_kept):
        return "plan_for_real"
    match ending:
        case "running":
            return "wait"
        case "interrupted" | "provider_stopped" | "out_of_money":
            return _to_finish(run, ending, context)
        case "measured" | "already_good" | "never_called" | "no_gain":
            return _with_no_wording(run, ending, context)
        case _ if context.was_reworded and ending in _UNDECIDED:
            return "plan_from_new_wording"
        case "untested":
            return _to_search_on(run, context) or "test"
        case "too_few_tasks" | "tasks_used_up" | "inconclusive":
            return _to_settle(run, ending, context)
        case "refused" | "worse":
            return _to_search_on(run, context) or "see_edit"
        case "confirmed":
            return _before_approval(run, context)
        case "on_branch" | "applied":
            return _after_approval(run, ending, context)
        case "reverted" if context.in_use and context.branch == "waiting":
            return "merge_revert"
        case "held" | "reverted" | "rejected":
            return "plan_another"


def _to_finish(run: Run, ending: Ending, context: RunContext) -> Step:
    # Once a test has begun, to finish it is no further use of the held-out tasks.
    is_testing = run.state.phase == "confirm"
    if is_testing and (ending == "out_of_money" or context.has_changed):
        return "finish_test"
    if ending == "out_of_money":
        return _to_search_on(run, context) or (
            "start_again" if context.has_changed else "raise_limit"
        )
    if context.has_changed:
        return "start_again"
    return "resume" if ending == "interrupted" else "await_provider"


def _to_search_on(run: Run, context: RunContext) -> Step | None:
    """The held-out tasks allow few tests, so none is advised for a search that was cut short."""
    if not (was_cut_short(run) and run.limits):
        return None
    if run.state.may_reopen and not context.has_changed:
        return "raise_limit"
    workspace = context.workspace
    if _is_used_up(run) and not (workspace.is_kept or workspace.has_new_held_out):
        return "renew_tasks"
    return "search_further"


def _with_no_wording(run: Run, ending: Ending, context: RunContext) -> Step:
    workspace = context.workspace
    if ending == "already_good" and run.rehearsal:
        return "plan_for_real"
    if ending == "already_good" and workspace.is_good_already:
        return _when_good(workspace)
    if ending == "measured" or context.has_changed:
        return "plan_search"
    if ending == "already_good":
        was_screened = run.state.stop and run.state.stop.cause == "screened_good"
        may_find_more = not (was_screened or workspace.is_full or workspace.is_kept)
        return "find_weak_spots" if may_find_more else _when_good(workspace)
    return "see_why_never_called" if ending == "never_called" else "see_failures"


def _when_good(workspace: WorkspaceNow) -> Step:
    return "plan_shortening" if workspace.can_be_shortened else "test_later_edits"


def _to_settle(run: Run, ending: Ending, context: RunContext) -> Step:
    """A wording that is neither confirmed nor refused."""
    workspace = context.workspace
    if run.rehearsal and ending == "inconclusive":
        return "plan_for_real"
    if not tasks_could_settle(run.confirmation):
        return _to_search_on(run, context) or "see_edit"
    if workspace.has_new_held_out and workspace.has_enough_held_out:
        return _to_search_on(run, context) or "test"
    if workspace.is_kept:
        return "pay_for_tasks"
    if workspace.has_new_held_out:
        return "add_tasks"
    # More ordinary tasks would settle nothing about the weak kinds.
    if _is_used_up(run) or (run.confirmation and run.confirmation.weak_kinds):
        return "renew_tasks"
    return (workspace.has_enough_held_out and _to_search_on(run, context)) or "add_tasks"


def _before_approval(run: Run, context: RunContext) -> Step:
    gate = context.gate
    if harmed_skills(run.confirmation, context.harms):
        return "see_harm"
    if skills_in_doubt(run):
        return "finish_skill_check"
    if gate and gate.reason("checker_corrected"):
        return "regrade"
    if context.harms or (run.confirmation and doubts_about(run.confirmation)):
        return "weigh_harm"
    if gate is None:
        return "review"
    if _is_low(gate.critic):
        return "weigh_critic"
    if gate.reason("unproven_models") and not _is_used_up(run):
        return "test_other_models"
    return "approve"


def _after_approval(run: Run, ending: Ending, context: RunContext) -> Step:
    if harmed_skills(run.confirmation, context.harms):
        return "see_harm"
    if run.rehearsal:
        return "plan_for_real"
    if ending == "applied":
        return "watch"
    if (context.gate and context.gate.url) or context.pull_request == "this":
        return "merge_pull_request"
    if context.pull_request == "failed":
        return "open_pull_request"
    return "commit_again" if context.branch == "absent" else "merge"


def _after_an_edit(edit: PendingEdit) -> Step:
    if edit.is_cut_short and not edit.is_discarded:
        return "finish_edit_check"
    if edit.is_discarded or edit.may_harm or _is_low(edit.critic):
        return "mend_edit"
    return "apply_edit"


def _is_low(critic: float | None) -> bool:
    return critic is not None and critic < LOW_CRITIC


def skills_in_doubt(run: Run) -> list[str]:
    """Those whose guard is unsettled, and has more to run."""
    skills = run.confirmation.skills if run.confirmation else {}
    return [
        name
        for name, change in skills.items()
        if change.state == "unsettled" and not change.given_up
    ]


def was_cut_short(run: Run) -> bool:
    end = run.state.search_end
    return end is not None and end.kind == "limit"


def _is_used_up(run: Run) -> bool:
    result = run.confirmation
    return result is not None and (result.spent or result.opening >= MAX_OPENINGS)
