"""The next step in words, and whether more money would help."""

from dataclasses import dataclass

from optimizer.report.endings import Ending, RunContext, tasks_could_settle
from optimizer.report.next_step import Step, skills_in_doubt, step_after, was_cut_short
from optimizer.report.sentences.skills import names
from optimizer.report.step_commands import command_for, workspace_command
from optimizer.stats.signs_of_harm import harmed_skills
from optimizer.store.models import Run
from optimizer.store.run_store import StoredRun

_LACKING = {"usd": "money", "time": "time", "cells": "runs"}
_BEFORE_APPROVAL = "See what it fixed and broke before you decide to approve it."
_ADVICE: dict[Step, str] = {
    "lock": "Accept the tasks and the plugin as they are now, if you meant the changes.",
    "first_tasks": "Have the tasks written that a held-out test needs.",
    "find_weak_spots": "{keep}To look for weak spots, have more tasks written and run.",
    "add_tasks": "{keep}To settle it, first have more held-out tasks written.",
    "renew_tasks": "{keep}Another test needs new held-out tasks, so first have those written.",
    "test_later_edits": "{keep}No weak spot has shown, and there is nothing to shorten. "
    "After any later edit, check that it still holds.",
    "wait": "Wait, and look again.",
    "resume": "Go on from there. Finished runs are kept.",
    "await_provider": "When the provider answers again, go on.",
    "raise_limit": "Go on with a higher limit, which includes what is spent.",
    "start_again": "The tasks or the plugin have changed since, so start again. "
    "Runs that still hold are reused.{proposer}",
    "rehearse": "Try it all with a stand-in model, which is free.",
    "plan_first": "See what a limit would buy, which is free.",
    "plan_search": "See what a search for better wording would cost.",
    "plan_another": "To try again, see what a new search would cost.",
    "plan_from_new_wording": "The plugin has another wording than this was compared with, "
    "so see what a new search would cost.",
    "plan_shortening": "{keep}No weak spot has shown. See what a shorter wording would cost.",
    "plan_for_real": "Only a run on Claude is evidence. See what it would cost.",
    "search_further": "{keep}The limit cut the search short, so search again with a higher one. "
    "Finished runs are reused.{proposer}",
    "pay_for_tasks": "A higher limit pays for more held-out tasks, and reuses what has run."
    "{proposer}",
    "test": "Test it on the held-out tasks.",
    "finish_test": "Finish the test. It first says the most it can cost.",
    "finish_skill_check": "Finish checking {in_doubt}. "
    "That is not another use of the held-out tasks.",
    "regrade": "The checker has been corrected, so grade the test again.",
    "test_other_models": "Test it on the other models before you apply it.",
    "see_why_never_called": "See why each task failed, and read a transcript.",
    "see_failures": "{keep}See which tasks still fail.",
    "see_edit": "{keep}See what the edit fixed and broke.",
    "see_harm": "{warning} See what it broke for {harmed}.",
    "weigh_harm": f"It may do harm. {_BEFORE_APPROVAL}",
    "weigh_critic": f"The critic doubts this wording. {_BEFORE_APPROVAL}",
    "review": "Have it reviewed. That applies nothing yet.",
    "approve": "Read the new wording, and apply it.",
    "commit_again": "That branch is not in this clone. Commit it again.",
    "merge": "Merge the branch.",
    "open_pull_request": "When `gh` works, open the pull request.",
    "merge_pull_request": "Review and merge the pull request.",
    "merge_revert": "Merge the revert's branch.",
    "watch": "Nothing is left to do but to watch for reverts.",
    "finish_edit_check": "Finish the check. "
    "The runs so far are reused, and --usd sets what it may add.",
    "mend_edit": "Your edit is kept. Mend it, and check it again.",
    "apply_edit": "Apply your edit. The runs so far are reused.",
}
_HARM_WARNINGS: dict[Ending, str] = {
    "confirmed": "Do not promote it as it is.",
    "on_branch": "Do not merge it as it is.",
    "applied": "It is applied, and can be reverted.",
}


@dataclass(frozen=True)
class NextStep:
    step: Step
    advice: str
    """Whole sentences, which name no other command."""
    command: str


def next_step(stored_run: StoredRun, ending: Ending, context: RunContext) -> NextStep:
    run = stored_run.run
    step = step_after(run, ending, context)
    advice = _ADVICE[step].format(
        # A rehearsal is no reason to keep a wording, or to ship one.
        keep="" if run.rehearsal else "Keep the current wording. ",
        # The record never holds that command, since it is shared.
        proposer=" Add your --proposer-cmd again." if run.request.own_proposer else "",
        in_doubt=names(skills_in_doubt(run)),
        harmed=names(harmed_skills(run.confirmation, context.harms)),
        warning=_HARM_WARNINGS.get(ending),
    )
    return NextStep(step, advice, command_for(step, stored_run, context))


def workspace_step(step: Step, context: RunContext) -> NextStep:
    """One that is about no run."""
    return NextStep(step, _ADVICE[step].format(keep=""), workspace_command(step, context))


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
    cut_short = was_cut_short(run)
    match tested:
        case "out_of_money" if run.state.phase == "confirm":
            return f"{more} would help: only the test is left."
        case "out_of_money":
            return f"{more} would let it go on."
        case "refused" | "worse" | "inconclusive" if cut_short:
            return f"{more} might find a wording that holds up."
        case "too_few_tasks" | "tasks_used_up" | "inconclusive" if tasks_could_settle(
            run.confirmation
        ):
            if kept:
                return f"{more} could settle this, with more held-out tasks."
            return f"{more} for the search would not settle this; more held-out tasks could."
        case "never_called":
            return f"{more} would not help until the cause is found."
        case "confirmed" if in_doubt := skills_in_doubt(run):
            return f"{more} could settle whether it harms {names(in_doubt)}."
        case "confirmed" | "untested" if cut_short:
            aim = "shorter" if run.request.margin else "better"
            return f"{more} might find a {aim} wording still."
    if run.state.search_end and run.done:
        return f"{more} would probably not help on these tasks."
    return ""
