"""Why `wordopt test` gave its verdict."""

from typing import Literal

from optimizer.errors import LimitReached
from optimizer.stats.change_test import ChangeVerdict, Part

StaticCause = Literal["something_broke", "no_file_changed", "same_sides", "not_measured"]
_STATIC: dict[StaticCause, str] = {
    "something_broke": "something that worked is now broken",
    "no_file_changed": "no file that Claude could see has changed",
    "same_sides": "both sides are the same model and the same Claude Code",
    "not_measured": "the free checks found nothing broken, and nothing was measured",
}


def static_reason(cause: StaticCause) -> str:
    """For a verdict that needed no score. Like the others here, it follows the verdict's word."""
    return _STATIC[cause]


def old_side_reason(fault: str) -> str:
    return f"only the new side can be run; on the old one, {fault}"


def measured_reason(verdict: ChangeVerdict, limit: LimitReached | None) -> str:
    if verdict.outcome == "worse":
        harmed = [part for part in verdict.parts if part.harmed]
        on_all_models = {part.positive for part in harmed if part.model is None}
        told = [part for part in harmed if not part.model or part.positive not in on_all_models]
        return "; ".join(map(_harm, told))
    if verdict.outcome == "better":
        return "more tasks pass, and neither kind of task is clearly harmed"
    if verdict.outcome == "same":
        return f"the score is within {100 * verdict.margin:g} points of what it was"
    if limit:
        return f"{limit}; run it again to go on from these runs"
    if verdict.too_many_errors:
        # Any other kind of error fails the test.
        return "too many runs had a call denied, and so have no score; see `wordopt check`"
    return "these tasks cannot tell the two apart; add tasks, or raise --reps or --margin"


def _harm(part: Part) -> str:
    tasks = "should use it" if part.positive else "should leave it alone"
    on_model = f" on {part.model}" if part.model else ""
    return f"fewer of the tasks where Claude {tasks} pass{on_model}"
