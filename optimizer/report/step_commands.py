"""The command that takes each step."""

import math
import shlex

from optimizer.report.endings import RunContext
from optimizer.report.next_step import Step
from optimizer.stats.no_worse_test import DEFAULT_MARGIN
from optimizer.store.models import Run
from optimizer.store.run_store import StoredRun

DRAFT_PAIRS = 50
"""Enough more held-out tasks for the sequential test, whatever there are now."""
ON_THE_WORKSPACE: dict[Step, str] = {
    "lock": "lock",
    "first_tasks": "draft",
    # With `--pairs`, it would write across all kinds, and run none of them.
    "find_weak_spots": "draft",
    "renew_tasks": "draft --renew",
    "test_later_edits": "test --usd 5",
    "watch": "monitor",
    "rehearse": "tune --rehearse",
    "plan_first": "tune --plan --usd 20",
    "plan_shortening": "tune --shorten --plan",
}
"""The steps whose command takes nothing from a run."""


def command_for(step: Step, stored_run: StoredRun, context: RunContext) -> str:
    run = stored_run.run
    gate = context.gate
    match step:
        case "merge" | "merge_revert":
            assert gate and gate.branch
            return f"{context.git} merge {shlex.quote(gate.branch)}"
        case "merge_pull_request":
            assert gate and gate.branch
            # Without an address, this is for the pull request's own text.
            words = ["view", "--web", gate.url] if gate.url else ["merge", gate.branch]
            return shlex.join(["gh", "pr", *words])
        case "add_tasks":
            pairs = max(DRAFT_PAIRS, math.ceil(context.workspace.held_out_lacking / 2))
            return f"{context.wordopt} draft --pairs 0 --reserve-pairs {pairs}"
        case "plan_search" | "plan_another" | "plan_from_new_wording" | "plan_for_real":
            return _new_run(run, context, "tune", "--plan")
        case "search_further" | "pay_for_tasks":
            return _new_run(run, context, "tune", _as_before(run, context), _limits(run, times=2))
        case "start_again":
            return _new_run(run, context, run.kind, _as_before(run, context), _limits(run, times=1))
    if step in ON_THE_WORKSPACE:
        return workspace_command(step, context)
    named = "" if context.latest else f" --run {run.id}"
    return f"{context.wordopt} {_on_the_run(step, stored_run, context)}{named}"


def workspace_command(step: Step, context: RunContext) -> str:
    verb, _, flags = ON_THE_WORKSPACE[step].partition(" ")
    return f"{_start(verb, context)} {flags}".strip()


def _start(verb: str, context: RunContext) -> str:
    return (verb == "tune" and context.kept_tune) or f"{context.wordopt} {verb}"


def _on_the_run(step: Step, stored_run: StoredRun, context: RunContext) -> str:
    run = stored_run.run
    match step:
        case "wait":
            return "status"
        case "resume" | "await_provider":
            return _resume(run, context.now)
        case "raise_limit":
            return f"{run.kind} --resume {_limits(run, times=2)}".strip()
        case "test" | "finish_test" | "finish_skill_check" | "regrade":
            return _confirm(run)
        case "test_other_models":
            reason = context.gate.reason("unproven_models") if context.gate else None
            assert reason
            return shlex.join(["confirm", "--models", ",".join(reason.facts["asked"])])
        case "see_why_never_called" | "see_failures":
            return "show baseline"
        case "see_edit" | "see_harm" | "weigh_harm" | "weigh_critic":
            return f"show {stored_run.best.id} --baseline"
        case "review":
            return "promote"
        case "approve" | "commit_again":
            return "promote --approve"
        case "open_pull_request":
            return "promote --approve --pr"
    assert context.pending_edit, step
    tried = "".join(f" --try {shlex.quote(str(file))}" for file in context.pending_edit.files)
    return f"promote{tried}{' --approve' if step == 'apply_edit' else ''}"


def _new_run(run: Run, context: RunContext, verb: str, *flags: str) -> str:
    """With the aim that this one had."""
    margin = run.request.margin
    aim = "--shorten" if margin else ""
    if margin not in (None, DEFAULT_MARGIN):
        aim += f" --margin {margin:g}"
    return " ".join(filter(None, [_start(verb, context), aim, *flags]))


def _as_before(run: Run, context: RunContext) -> str:
    flags = ["--rehearse"] if run.rehearsal else []
    if context.workspace.models not in ([], run.models):
        flags += ["--models", ",".join(run.models)]
    if run.request.neutral:
        flags += ["--neutral", str(run.request.neutral)]
    return shlex.join(flags)


def _resume(run: Run, now: float) -> str:
    asked = run.state.confirm_request if run.state.phase == "confirm" else None
    verb = "confirm" if asked else run.kind
    limits = asked.limits if asked else run.limits
    # A resume refuses a time of day that has passed, unless another limit stands.
    if limits.until and limits.until <= now and len(limits.given()) == 1:
        return f"{verb} --resume --hours {_whole(2 * run.seconds / 3600)}"
    return f"{verb} --resume"


def _confirm(run: Run) -> str:
    """Without `--resume`, which would keep the limit that has been reached."""
    asked = run.state.confirm_request
    if asked is None:
        return "confirm"
    flags = ["confirm"]
    if asked.candidate != run.best:
        flags += ["--candidate", asked.candidate]
    if asked.reps != (run.state.confirm_reps or run.reps):
        flags += ["--reps", str(asked.reps)]
    if asked.models != run.models:
        flags += ["--models", ",".join(asked.models)]
    return shlex.join(flags)


def _limits(run: Run, *, times: int) -> str:
    """So many times those that were given, which paid for the drafting too."""
    limits, request = run.limits, run.request
    flags = []
    if limits.usd:
        usd = round(times * (limits.usd + request.drafting_usd), 2)
        to_test = request.usd_to_test if times > 1 else None
        flags.append(f"--usd {max(usd, to_test or 0):g}")
    if limits.hours or limits.until:
        hours = max(limits.hours or 0, run.seconds / 3600) + request.drafting_seconds / 3600
        flags.append(f"--hours {_whole(times * hours)}")
    if limits.cells:
        flags.append(f"--cells {times * (limits.cells + request.drafting_cells)}")
    return " ".join(flags)


def _whole(hours: float) -> int:
    return max(1, math.ceil(hours))
