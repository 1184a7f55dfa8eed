"""What to do next, as a command that works, and whether more money would help."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from optimizer.report.endings import Ending, RunContext, tasks_could_settle
from optimizer.report.sentences.evidence import cautions
from optimizer.report.sentences.skills import in_state, names
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.stats.signs_of_harm import harmed_skills
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import GateReason
from optimizer.store.models import Run
from optimizer.store.run_store import StoredRun

_LACKING = {"usd": "money", "time": "time", "cells": "runs"}
LOW_CRITIC = 0.70
DRAFT_PAIRS = 50
"""Enough more held-out tasks for the sequential test, whatever there are now."""


@dataclass(frozen=True)
class NextStep:
    advice: str
    """A whole sentence."""
    command: str


def next_step(stored_run: StoredRun, ending: Ending, context: RunContext) -> NextStep:
    run = stored_run.run
    gate = context.gate

    def on_run(advice: str, verb: str) -> NextStep:
        named = "" if context.latest else f" --run {run.id}"
        return NextStep(advice, f"{context.wordopt} {verb}{named}")

    def on_workspace(advice: str, verb: str) -> NextStep:
        return NextStep(advice, f"{context.wordopt} {verb}")

    def on_tune(advice: str, flags: str) -> NextStep:
        aim = " --shorten" if run.request.margin else ""
        return NextStep(advice, f"{context.kept_tune or f'{context.wordopt} tune'}{aim} {flags}")

    # A rehearsal is no reason to keep a wording, or to ship one.
    keep = "" if run.rehearsal else "Keep the current wording. "
    harmed = names(harmed_skills(run.confirmation, context.harms))
    in_doubt = _in_doubt(run)
    show = f"show {stored_run.best.id} --baseline"
    for_real = on_tune("Only a run on Claude is evidence. See what it would cost.", "--plan")
    go_on = on_run(
        "Go on with a higher limit, which includes what is spent.",
        f"{run.kind} --resume {_doubled_limits(run)}".strip(),
    )
    causes = {each.cause: each for each in gate.reasons} if gate else {}
    critic = gate.critic if gate else None
    if run.done and "rehearsal_in_place" in causes:
        return for_real
    match ending:
        case "confirmed" | "on_branch" if harmed:
            return on_run(
                f"Do not {'merge' if ending == 'on_branch' else 'promote'} it as it is. See what "
                f"it broke for {harmed}, mend that in a copy, and give the copy to `tune --try`.",
                show,
            )
        case "applied" if harmed:
            return on_run(f"See what it broke for {harmed}. `wordopt revert` undoes it.", show)
        case "confirmed" if in_doubt:
            advice = f"Finish checking {in_doubt}. That is not another use of the held-out tasks."
            return on_run(advice, _confirm(run))
        case "confirmed" if "checker_corrected" in causes:
            return on_run("The checker has been corrected, so grade the test again.", _confirm(run))
        case "confirmed" if doubt := doubt_about(run.confirmation, context.harms, critic):
            return on_run(
                f"{doubt} See what it fixed and broke before you decide to approve it.",
                show,
            )
        case "confirmed" if "unproven_models" in causes and not _is_used_up(run):
            models = causes["unproven_models"].facts["asked"]
            advice = "Test it on the other models before you apply it."
            return on_run(advice, shlex.join(["confirm", "--models", ",".join(models)]))
        case "running":
            return on_run("Wait, and look again.", "status")
        case "interrupted":
            return on_run("Go on from there. Finished runs are kept.", _resume(run, context.now))
        case "provider_stopped":
            return on_run("When the provider answers again, go on.", _resume(run, context.now))
        case "out_of_money" if _only_the_test_is_left(stored_run):
            return on_run("Finish the test. It first says the most it can cost.", _confirm(run))
        case "out_of_money":
            return go_on
        case "refused" if _was_cut_short(run) and run.state.may_reopen and run.limits:
            return go_on
        case "already_good" | "inconclusive" | "on_branch" | "applied" if run.rehearsal:
            return for_real
        case "measured":
            return on_tune("See what a search for better wording would cost.", "--plan")
        case "already_good" if run.state.stop and run.state.stop.cause == "screened_good":
            advice = f"{keep}The look for weak spots found none. See what a shorter one would cost."
            return on_tune(advice, "--shorten --plan")
        case "already_good":
            # With `--pairs`, it would write across all kinds, and run none of them.
            advice = f"{keep}To look for weak spots, have more tasks written and run."
            return on_workspace(advice, "draft")
        case "never_called":
            return on_run("See why each task failed, and read a transcript.", "show baseline")
        case "no_gain":
            return on_run(f"{keep}See which tasks still fail.", "show baseline")
        case "untested":
            return on_run("Test it on the held-out tasks.", "confirm")
        case "too_few_tasks" | "tasks_used_up" | "inconclusive" if tasks_could_settle(
            run.confirmation
        ):
            if context.kept_tune and run.rehearsal:
                return for_real
            if context.kept_tune:
                advice = "A higher limit pays for more held-out tasks, and reuses what has run."
                return on_tune(advice, _doubled_limits(run))
            # More ordinary tasks would settle nothing about the weak kinds.
            if _is_used_up(run) or (run.confirmation and run.confirmation.weak_kinds):
                return on_workspace("Get new held-out tasks, relock, and confirm.", "draft --renew")
            draft = f"draft --pairs 0 --reserve-pairs {DRAFT_PAIRS}"
            return on_workspace(f"{keep}Add held-out tasks, relock, and confirm again.", draft)
        case "confirmed" if gate is None:
            return on_run("Have the gate review it.", "promote")
        case "confirmed":
            return on_run("Read the new wording, and apply it.", "promote --approve")
        case "on_branch" if gate and gate.url:
            url = shlex.quote(gate.url)
            return NextStep("Review and merge the pull request.", f"gh pr view --web {url}")
        case "on_branch" if context.branch == "absent":
            return on_run("That branch is not in this clone. Commit it again.", "promote --approve")
        case "on_branch":
            return NextStep("Merge the branch.", _merge(context))
        case "reverted" if context.in_use and context.branch == "waiting":
            return NextStep("Merge the revert's branch.", _merge(context))
        case "applied":
            return on_workspace("Nothing is left to do but to watch for reverts.", "monitor")
        case "held" | "reverted" | "rejected":
            return on_tune("To try again, see what a new search would cost.", "--plan")
    return on_run(f"{keep}See what the edit fixed and broke.", show)


def doubt_about(
    result: Confirmation | None, harms: Sequence[GateReason], critic: float | None
) -> str:
    """Why nobody should be told to approve the wording. Empty if nothing speaks against it."""
    if result and (harmed_skills(result, harms) or cautions(result, harms)):
        return "It may do harm."
    if critic is not None and critic < LOW_CRITIC:
        return "The critic doubts this wording."
    return ""


def _in_doubt(run: Run) -> str:
    """The skills whose guard is unsettled, and has more to run."""
    skills = run.confirmation.skills if run.confirmation else {}
    return names([name for name in in_state(skills, "unsettled") if not skills[name].given_up])


def _was_cut_short(run: Run) -> bool:
    end = run.state.search_end
    return end is not None and end.kind == "limit"


def _merge(context: RunContext) -> str:
    assert context.gate and context.gate.branch
    return f"{context.git} merge {shlex.quote(context.gate.branch)}"


def _is_used_up(run: Run) -> bool:
    result = run.confirmation
    return result is not None and (result.spent or result.opening >= MAX_OPENINGS)


def _resume(run: Run, now: float) -> str:
    asked = run.state.confirm_request if run.state.phase == "confirm" else None
    verb = "confirm" if asked else run.kind
    limits = asked.limits if asked else run.limits
    # A resume refuses a time of day that has passed, unless another limit stands.
    if limits.until and limits.until <= now and len(limits.given()) == 1:
        return f"{verb} --resume --hours {_twice(run.seconds / 3600)}"
    return f"{verb} --resume"


def _only_the_test_is_left(stored_run: StoredRun) -> bool:
    """A search that its limit ended can go on, until a test has begun."""
    return stored_run.run.state.phase == "confirm"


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


def _doubled_limits(run: Run) -> str:
    limits = run.limits
    flags = []
    if limits.usd:
        doubled = round(2 * (limits.usd + run.request.drafting_usd), 2)
        flags.append(f"--usd {max(doubled, run.request.usd_to_test or 0):g}")
    if limits.hours or limits.until:
        hours = max(limits.hours or 0, run.seconds / 3600) + run.request.drafting_seconds / 3600
        flags.append(f"--hours {_twice(hours)}")
    if limits.cells:
        flags.append(f"--cells {2 * (limits.cells + run.request.drafting_cells)}")
    return " ".join(flags)


def _twice(hours: float) -> int:
    return max(1, math.ceil(2 * hours))


def lacking(run: Run) -> str:
    """What a run that met a limit had too little of: "money", "time" or "runs"."""
    stop = run.state.stop
    assert stop and stop.limit
    return _LACKING[stop.limit]


def more_money(stored_run: StoredRun, tested: Ending, *, kept: bool) -> str:
    """Whether it would help. `tested` is the ending before the gate. Empty if it is no question."""
    run = stored_run.run
    more = "More runs" if run.rehearsal else "More money"
    if run.stopped == "limit":
        more = f"More {lacking(run)}"
    end = run.state.search_end
    cut_short = _was_cut_short(run)
    match tested:
        case "out_of_money" if _only_the_test_is_left(stored_run):
            return f"{more} would help: only the test is left."
        case "out_of_money":
            return f"{more} would let it go on."
        case "too_few_tasks" | "tasks_used_up" | "inconclusive" if tasks_could_settle(
            run.confirmation
        ):
            if kept:
                return f"{more} could settle this, with more held-out tasks."
            return f"{more} for the search would not settle this; more held-out tasks could."
        case "never_called":
            return f"{more} would not help until the cause is found."
        case "confirmed" if _in_doubt(run):
            return f"{more} could settle whether it harms {_in_doubt(run)}."
        case "confirmed" | "untested" if cut_short:
            aim = "shorter" if run.request.margin else "better"
            return f"{more} might find a {aim} wording still."
        case "refused" | "worse" | "inconclusive" if cut_short:
            return f"{more} might find a wording that holds up."
    if end and run.done:
        return f"{more} would probably not help on these tasks."
    return ""
