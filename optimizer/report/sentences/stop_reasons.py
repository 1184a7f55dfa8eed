"""Why a run or its search stopped, and why a wording or a task went no further."""

from optimizer.errors import LimitReached
from optimizer.files.text import one_line
from optimizer.report.sentences import shortening
from optimizer.store.confirmation import Confirmation, NotTested
from optimizer.store.run_state import SetAside
from optimizer.store.stop import Stop, StopCause

_NO_ROOM = "so the tuning tasks leave no room to improve"
_AFTER_COUNTS: dict[StopCause, str] = {
    "screened_good": "and no kind of request is weak, so there is nothing to search for",
    "no_room": _NO_ROOM,
    "no_failure_repeats": f"and no failure repeats, {_NO_ROOM}",
    "rest_unfixed": "and no edit has fixed the rest",
}
_AFTER_A_TEST = {
    "confirmed": "the new wording beat the current one on tasks that tuning never saw",
    "inconclusive": "the held-out tasks cannot tell the new wording from the current one",
    "worse": "the new wording lost to the current one on tasks that tuning never saw",
}
_AFTER_TWO_PARTS = {
    "confirmed": "the new wording beat the current one on hard requests that tuning never saw",
    "inconclusive": "the hard held-out requests cannot tell the new wording from the current one",
    "worse": "the new wording lost to the current one on hard requests that tuning never saw",
}
_REMEDIES = {
    "used_up": "run `wordopt draft --renew`, or replace them, and relock",
    "too_few": "add tasks to reserve/ that should and should not use the plugin, and relock",
}


def stop_reason(stop: Stop | None) -> str:
    """A clause, with no capital and no full stop, as are the others here. Empty for no stop."""
    if stop is None:
        return ""
    if needs := stop.needs:
        return (
            f"the held-out test needs {needs.cells} runs, about ${needs.usd:.2f} and "
            f"{needs.seconds / 60:.0f} min, which is more than the limit leaves"
        )
    if stop.limit:
        return str(LimitReached(stop.limit))
    if leader := stop.leader:
        who = "the current wording" if leader.is_baseline else "the best wording"
        return f"{who} passes {leader.passes} of {leader.cells} runs, {_AFTER_COUNTS[stop.cause]}"
    if stop.cause == "fits":
        return "every description now fits the skill listing"
    if stop.cause == "shortest":
        return "no further cut is worth a try"
    if stop.cause == "plateau":
        return f"the last {stop.in_a_row} edits brought no gain"
    if stop.cause == "proposals_ran_dry":
        return f"the last {stop.in_a_row} proposals gave nothing new"
    return stop.message or "interrupted"


def confirmation_reason(result: Confirmation) -> str:
    if result.shortening and (reason := shortening.reason(result, result.shortening)):
        return reason
    if result.harms_ordinary:
        return "the new wording gained on hard requests, but lost on ordinary ones"
    if result.weak_kinds:
        return _AFTER_TWO_PARTS[result.verdict]
    if result.not_tested is None:
        return _AFTER_A_TEST[result.verdict]
    if result.not_tested.cause in ("no_gain", "clear_loss"):
        scores = f"{result.grid['winner']:.0%} against {result.grid['baseline']:.0%}"
        return f"{not_tested_reason(result.not_tested)} ({scores})"
    return not_tested_reason(result.not_tested)


def not_tested_reason(why: NotTested) -> str:
    match why.cause:
        case "no_edit":
            return "no edit beat the current wording, so none was tested"
        case "no_gain":
            return "the edit was no better on all tuning tasks"
        case "clear_loss":
            return "the shorter wording clearly lost on the tuning tasks"
        case "harms_skill":
            return "the shorter wording harms a skill on the tuning tasks"
        case "used_up":
            return "the held-out tasks are used up after three tests"
        case "too_few":
            size = f"{why.distinct_tasks}"
            if why.distinct_tasks < why.tasks:
                size += f" ({why.tasks} tasks, with rewordings counted as one)"
            return f"a held-out set of {size} is too small ever to confirm"


def no_test_and_remedy(why: NotTested) -> str:
    """For a workspace whose tasks the user keeps. A result has its next step instead."""
    return f"{not_tested_reason(why)}; {_REMEDIES[why.cause]}"


def set_aside_reasons(tasks: dict[str, SetAside]) -> dict[str, str]:
    return {name: _set_aside_reason(task) for name, task in tasks.items()}


def _set_aside_reason(task: SetAside) -> str:
    reason = "it fails under every wording; check its label or its project"
    if task.proposer_says is None:
        return reason
    return f"{reason} (the proposer: {one_line(task.proposer_says)})"
