"""Why `wordopt test` gave its verdict."""

from typing import Literal

from optimizer.errors import LimitReached
from optimizer.report.results.test import Tested
from optimizer.report.sentences.skills import in_state, names
from optimizer.stats.change_test import ChangeVerdict, Part, Unchecked
from optimizer.store.confirmation import SkillChange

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


def no_tasks_note(skills: list[str]) -> str:
    return f"Edited, but with no tasks to judge it by: {names(skills)}. Add some."


def never_passed_notes(result: Tested) -> list[str]:
    """A test of change is blind to what did not work at the ref."""
    positives = [task for task in result.tasks if task.polarity == "positive" and task.runs]
    if dead := [name for name, each in result.skills.items() if each.runs and not each.before]:
        subject = f"No task of {names(dead)}"
    elif positives and not any(task.passed_before for task in positives):
        subject = "No task that should use it"
    else:
        return []
    return [f"{subject} passed before the change, so harm there cannot show. Tune it first."]


def measured_reason(verdict: ChangeVerdict, limit: LimitReached | None) -> str:
    if verdict.outcome == "worse":
        harmed = [part for part in verdict.parts if part.harmed]
        on_all_models = {part.positive for part in harmed if part.model is None}
        told = [part for part in harmed if not part.model or part.positive not in on_all_models]
        skills = [
            _skill_harm(name, verdict.skills[name]) for name in in_state(verdict.skills, "harmed")
        ]
        return "; ".join([*skills, *map(_harm, told)])
    if verdict.outcome == "better":
        return "more tasks pass, and neither kind of task is clearly harmed"
    if verdict.outcome == "same":
        return f"the score is within {100 * verdict.margin:g} points of what it was"
    if verdict.unchecked:
        return f"it has not passed, since {_missing(verdict.unchecked)}; {_way_on(verdict, limit)}"
    return _way_on(verdict, limit)


def _missing(unchecked: Unchecked) -> str:
    missing = []
    if unchecked.skills:
        missing.append(f"harm to {names(unchecked.skills)} is not ruled out")
    if unchecked.polarities:
        missing.append(f"too few {' and '.join(unchecked.polarities)} tasks were compared")
    if unchecked.breaks:
        missing.append(f"{names(unchecked.breaks)} broke, which may or may not be chance")
    return ", and ".join(missing)


def _way_on(verdict: ChangeVerdict, limit: LimitReached | None) -> str:
    if limit:
        return f"{limit}; run it again to go on from these runs"
    if verdict.too_many_errors:
        # Any other kind of error fails the test.
        return "too many runs had a call denied, and so have no score; see `wordopt check`"
    if verdict.unchecked:
        retry = "run it again to retry the errors, " if verdict.errors else ""
        return f"{retry}add tasks, or raise --reps"
    return "these tasks cannot tell the two apart; add tasks, or raise --reps or --margin"


def _skill_harm(name: str, change: SkillChange) -> str:
    taken = f", and lost tasks to {names(list(change.taken_by))}" if change.taken_by else ""
    return f"{name} passed {change.after} of {change.runs} runs ({change.before} before){taken}"


def _harm(part: Part) -> str:
    tasks = "should use it" if part.positive else "should leave it alone"
    on_model = f" on {part.model}" if part.model else ""
    return f"fewer of the tasks where Claude {tasks} pass{on_model}"
