"""The lines below a verdict: its statistics, what speaks against it, and what else ran."""

from collections.abc import Iterator, Sequence

from optimizer.files.english import counted, first_few
from optimizer.files.text import visible
from optimizer.report.figures import confidence_text, points
from optimizer.report.sentences import counts, shortening, weak_kinds
from optimizer.report.sentences.gate_reasons import SET_NAMES
from optimizer.report.sentences.harm import Caution, caution
from optimizer.report.sentences.stop_reasons import confirmation_reason, set_aside_reasons
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.stats.signs_of_harm import doubts_about
from optimizer.store.confirmation import Confirmation, OwnTasks
from optimizer.store.gate_evidence import GateReason
from optimizer.store.models import Candidate
from optimizer.store.run_store import StoredRun


def certainty(result: Confirmation) -> str:
    runs = f"{counted(result.reserve_cells, 'run')} of the two wordings"
    if result.errors:
        runs += f" ({result.errors} ended in an error)"
    if result.weak_kinds:
        return weak_kinds.certainty(result, result.weak_kinds, runs)
    if result.interval is None:
        return ""
    if result.shortening:
        return shortening.certainty(result, result.shortening, runs)
    low, high = result.interval
    return (
        f"Estimated change in the pass rate: {points(result.tested_gain)} points (95% bounds "
        f"{points(low)} and {points(high)}). Confidence in a gain: "
        f"{confidence_text(result.confidence)}, from {runs} on held-out tasks."
    )


def cautions(result: Confirmation, harms: Sequence[GateReason]) -> list[Caution]:
    """`harms` are from the wording's other results, which add nothing if it is refused."""
    doubts = [*doubts_about(result), *(harms if result.is_promising else ())]
    return list(dict.fromkeys(map(caution, doubts)))


def lines(stored_run: StoredRun, result: Confirmation | None) -> list[str]:
    """`result` is the one that the explanation is about."""
    run = stored_run.run
    found = result_lines(result) if result else []
    found += filter(None, [counts.tuning_tasks_not_run(run)])
    found += [_entry_line(each, run.best) for each in stored_run.candidates if each.entered_from]
    found += _set_aside_lines(set_aside_reasons(run.set_aside))
    return found + [_earlier(each) for each in run.state.confirmations if each != result]


def _set_aside_lines(reasons: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(reasons.values()):
        tasks = [task for task in reasons if reasons[task] == reason]
        yield f"Set aside {first_few(tasks)}{', each because' if tasks[1:] else ':'} {reason}."


def result_lines(result: Confirmation) -> list[str]:
    found = [*_whose_lines(result), *_done_lines(result)]
    if result.fixed or result.broken:
        fixed = _tasks(result.fixed)
        found.append(f"Of the tuning tasks it fixed {fixed} and broke {_tasks(result.broken)}.")
    if result.opening and (mixed := weak_kinds.mixed_in(result.weak_tasks, "run_set")):
        found.append(mixed)
    found += filter(None, [counts.held_out_not_run(result)])
    if result.opening and not result.rehearsal:
        found.append(
            f"The held-out tasks allow {MAX_OPENINGS} tests; this was test {result.opening}."
        )
    return found


def _whose_lines(result: Confirmation) -> list[str]:
    sets = {name: result.whose[key] for key, name in SET_NAMES.items() if key in result.whose}
    if not sets:
        return []
    if not any(tasks.model_written for tasks in sets.values()):
        return ["No task was model-written."]
    shares = [
        f"{tasks.model_written} of {tasks.tasks} {name} tasks" for name, tasks in sets.items()
    ]
    own = [_own_line(name, tasks) for name, tasks in sets.items() if tasks.own_run]
    return [f"Model-written: {' and '.join(shares)}.", *own]


def _own_line(name: str, tasks: OwnTasks) -> str:
    count = counted(tasks.own, f"{name} task")
    if tasks.own_run < tasks.own:
        count += f" ({tasks.own_run} run)"
    scores = f"from {tasks.baseline:.0%} to {tasks.winner:.0%}"
    return f"Your own {count}: {scores}, with {tasks.fixed} fixed and {tasks.broken} broken."


def _done_lines(result: Confirmation) -> list[str]:
    found = []
    for key, name in SET_NAMES.items():
        if tasks := result.done.get(key):
            count = counted(tasks.tasks, f"{name} task")
            found.append(f"Work done on {count}: from {tasks.baseline:.0%} to {tasks.winner:.0%}.")
    return found


def _tasks(ids: list[str]) -> str:
    return f"{len(ids)} ({visible(first_few(ids))})" if ids else "none"


def _entry_line(entry: Candidate, best: str) -> str:
    subject = f"Your {entry.entered_from} ({entry.id})"
    standing = entry.standing
    if not standing.cells:
        return f"{subject} has not been run."
    fate = {"kept": "was kept and built on", "racing": "is still being tried"}
    outcome = "is the best" if entry.id == best else fate.get(standing.verdict, "was dropped")
    if standing.passes is None:
        return f"{subject} {outcome}."
    return (
        f"{subject} {outcome}: it {counts.record_of(entry)}, "
        f"fixed {counted(standing.fixed, 'task')} and broke {standing.broke} in the search."
    )


def _earlier(result: Confirmation) -> str:
    models = result.by.get("model", {})
    gains = ", ".join(f"{name} {points(model.gain)}" for name, model in models.items())
    if result.weak_kinds:
        gains = weak_kinds.gains(result, result.weak_kinds)
    said = gains or confirmation_reason(result)
    return f"Earlier: {result.candidate} {result.verdict}: {said}."
