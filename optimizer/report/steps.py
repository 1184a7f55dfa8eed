"""What to do next, as a command that works, and whether more money would help."""

import math
import shlex
from dataclasses import dataclass

from optimizer.history.archive import Story
from optimizer.history.records import BASELINE, Run
from optimizer.report.endings import Ending, Setting

DRAFT_PAIRS = 50
"""Enough more held-out tasks for the sequential test, whatever there are now."""


@dataclass(frozen=True)
class Step:
    advice: str
    """A whole sentence."""
    command: str


def next_step(story: Story, ending: Ending, setting: Setting) -> Step:
    run = story.run
    gate = setting.gate

    def on_run(advice: str, verb: str) -> Step:
        named = "" if setting.latest else f" --run {run.id}"
        return Step(advice, f"{setting.wordopt} {verb}{named}")

    def anew(advice: str, verb: str) -> Step:
        rehearse = " --rehearse" if run.rehearsal else ""
        return Step(advice, f"{setting.wordopt} {verb}{rehearse}")

    plan = f"{setting.wordopt} tune --plan"
    show = f"show {story.best.id} --baseline"
    match ending:
        case "running":
            return on_run("Wait, and look again.", "status")
        case "interrupted":
            return on_run("Go on from there. Finished runs are not repeated.", _resume(run))
        case "provider_stopped":
            return on_run("When the provider answers again, go on from there.", _resume(run))
        case "out_of_money" if _only_the_test_is_left(story):
            return on_run(
                "Finish the test, which first says the most that it can cost.", _confirm(run)
            )
        case "out_of_money":
            more = f"{run.kind} --resume {_doubled_limits(run)}"
            return on_run("Go on with a higher limit, which includes what is spent.", more.strip())
        case "measured":
            return Step("See what a search for better wording would cost.", plan)
        case "already_good":
            advice = "Keep the current wording. To look for weak spots, add tasks, then relock."
            return anew(advice, f"draft --pairs {DRAFT_PAIRS}")
        case "never_called":
            return on_run("See why each task failed, and read a transcript.", "show baseline")
        case "no_gain":
            return on_run("Keep the current wording. See which tasks it fails.", "show baseline")
        case "untested":
            return on_run("Test it on the held-out tasks.", "confirm")
        case "too_few_tasks" | "inconclusive":
            advice = "Keep the current wording. Add held-out tasks, then relock and confirm again."
            return anew(advice, f"draft --reserve-pairs {DRAFT_PAIRS}")
        case "tasks_used_up":
            return anew("Get new held-out tasks, then relock and confirm again.", "draft --renew")
        case "refused" | "worse":
            return on_run("Keep the current wording. See what the edit fixed and broke.", show)
        case "confirmed" if gate is None:
            return on_run("Have the gate review it. This changes nothing yet.", "promote")
        case "confirmed":
            return on_run("Read the new wording, and commit it to a branch.", "promote --approve")
        case "held":
            return Step(
                "Search again from the plugin as it is now. See what that would cost.", plan
            )
        case "on_branch" | "applied" if run.rehearsal:
            return Step("A rehearsal is no reason to ship. See what a real run would cost.", plan)
        case "on_branch":
            assert gate and gate.branch
            if gate.url:
                return Step("Review and merge the pull request.", f"gh pr view --web {gate.url}")
            return Step("Merge the branch.", f"{setting.git} merge {shlex.quote(gate.branch)}")
        case "applied":
            advice = "Nothing is left to do but to watch for reverts."
            return Step(advice, f"{setting.wordopt} monitor")
        case "reverted" | "rejected":
            return Step("To try again, see what a new search would cost.", plan)


def _resume(run: Run) -> str:
    verb = "confirm" if run.state.confirm_request and run.state.phase == "confirm" else run.kind
    limits = run.limits
    if verb == "confirm" and run.state.confirm_request:
        limits = run.state.confirm_request.limits
    # A resume refuses a time of day that has passed, unless another limit stands.
    if list(limits.given()) == ["until"]:
        return f"{verb} --resume --hours {_twice(run.seconds / 3600)}"
    return f"{verb} --resume"


def _only_the_test_is_left(story: Story) -> bool:
    run = story.run
    return run.state.phase == "confirm" or (run.done and run.best != BASELINE)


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
        flags.append(f"--usd {2 * limits.usd:g}")
    if limits.hours or limits.until:
        flags.append(f"--hours {_twice(max(limits.hours or 0, run.seconds / 3600))}")
    if limits.cells:
        flags.append(f"--cells {2 * limits.cells}")
    return " ".join(flags)


def _twice(hours: float) -> int:
    return max(1, math.ceil(2 * hours))


def more_money(story: Story, tested: Ending) -> str:
    """Whether it would help. `tested` is the ending before the gate. Empty if it is no question."""
    run = story.run
    more = "More runs" if run.rehearsal else "More money"
    end = run.state.search_end
    cut_short = end is not None and end.kind == "limit"
    match tested:
        case "out_of_money" if _only_the_test_is_left(story):
            return f"{more} would help: only the test is left."
        case "out_of_money":
            return f"{more} would let it go on."
        case "too_few_tasks" | "tasks_used_up" | "inconclusive":
            return "A longer search would not settle this; more held-out tasks could."
        case "never_called":
            return f"{more} would not help until the cause is found."
        case "confirmed" | "untested" if cut_short:
            return f"{more} might find a better wording still."
        case "refused" | "worse" if cut_short:
            return f"{more} might find a wording that holds up."
        case "confirmed" | "untested" | "refused" | "worse" | "already_good" | "no_gain" if end:
            return f"{more} would probably not help on these tasks."
    return ""
