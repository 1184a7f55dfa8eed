"""What was measured: how often Claude used the plugin, and how often it passed."""

from optimizer.files.english import counted
from optimizer.report.sentences import weak_kinds
from optimizer.report.sentences.rehearsal import actor
from optimizer.report.table_rows import deciding_counts
from optimizer.store.confirmation import Confirmation
from optimizer.store.counts import UseByPolarity, UseCounts
from optimizer.store.models import BASELINE, Candidate, Run
from optimizer.store.run_store import StoredRun


def tested(run: Run, result: Confirmation) -> str:
    """The new wording against the old. Empty if they were never compared."""
    if result.weak_kinds:
        return weak_kinds.both_parts(result, result.weak_kinds)
    if pair := deciding_counts(result):
        tasks = counted(pair.after.tasks, "task")
        where = f"{tasks} that it had never seen"
        if not result.opening:
            where = f"the {tasks} that it was tuned on"
        return _uses(run, where, pair.after, pair.before)
    if result.opening:
        should = result.by["polarity"]["positive"]
        should_not = result.by["polarity"]["negative"]
        return (
            f"On tasks that it had never seen, {actor(run)} passed {should.winner:.0%} of those "
            f"where it should use {run.uses} ({should.baseline:.0%} before), and "
            f"{should_not.winner:.0%} of those where it should not "
            f"({should_not.baseline:.0%} before)."
        )
    if result.grid:
        return (
            f"On the tasks that it was tuned on, {actor(run)} scored "
            f"{result.grid['winner']:.0%} ({result.grid['baseline']:.0%} before)."
        )
    return ""


def _uses(run: Run, where: str, now: UseByPolarity, before: UseByPolarity | None = None) -> str:
    """The sentences for one wording, with the counts of the earlier one if there are any."""
    repeated = now.runs > now.tasks
    on = "in" if repeated else "on"
    unit = " runs" if repeated else ""
    old = before or now

    def was(count: int) -> str:
        return f" ({count} before)" if before else ""

    yes = now.should
    no = now.should_not
    sentences = [
        f"On {where}, {actor(run)} used {run.uses} {on} {_any_use(yes)} of the {yes.runs}{unit} "
        f"where it should{was(_any_use(old.should))}, and {on} {no.used} of the {no.runs} where "
        f"it should not{was(old.should_not.used)}."
    ]
    if yes.used_another or old.should.used_another:
        sentences.append(
            f"Where it should, it called the right one {on} {yes.used}{was(old.should.used)}, "
            f"another of the plugin's {on} {yes.used_another}{was(old.should.used_another)}, and "
            f"none {on} {yes.runs - _any_use(yes)}{was(old.should.runs - _any_use(old.should))}."
        )
    # A use may fail a quality rule, and an offer may pass or fail in place of a use.
    if (yes.passed, old.should.passed) != (yes.used, old.should.used):
        sentences.append(
            f"Where it should, {yes.passed} of the {yes.runs} passed all of your "
            f"checks{was(old.should.passed)}."
        )
    if _offers(no) or _offers(old.should_not):
        sentences.append(
            f"Where it should not, it offered to {on} {_offers(no)} "
            f"more{was(_offers(old.should_not))}."
        )
    return " ".join(sentences)


def _any_use(should: UseCounts) -> int:
    return should.used + should.used_another


def _offers(should_not: UseCounts) -> int:
    return should_not.runs - should_not.passed - should_not.used


def current_wording(stored_run: StoredRun) -> str:
    """How the plugin's own wording did in the search. Empty if it was never run."""
    run = stored_run.run
    if run.request.margin:
        # A shortening runs it only where a shorter wording fails, which would make it look bad.
        return ""
    end = run.state.search_end
    if end and end.cause == "screened_good" and end.leader:
        passed = f"{end.leader.passes} of {counted(end.leader.cells, 'task')} on {end.model}"
        return f"The current wording passed {passed}, and no kind of request is weak."
    if run.state.usage and run.state.usage.baseline.runs:
        seen = run.state.usage.baseline
        return _uses(run, f"{counted(seen.tasks, 'task')} with the current wording", seen)
    if not stored_run.baseline.standing.cells:
        return ""
    return f"The current wording {record_of(stored_run.baseline)}."


def best_so_far(stored_run: StoredRun) -> str:
    """Counts from a search, which gives each wording other tasks."""
    best = stored_run.best
    if best.id == BASELINE or not best.standing.cells:
        return current_wording(stored_run)
    if stored_run.run.request.margin:
        return f"In the search the shorter wording, {best.id}, {record_of(best)}."
    return (
        f"In the search the best new wording, {best.id}, {record_of(best)}, and the current one "
        f"{record_of(stored_run.baseline)}. Those may be different tasks."
    )


def on_the_grid(stored_run: StoredRun) -> str:
    standing = stored_run.baseline.standing
    if standing.score is None:
        return "One wording was run on the tuning tasks, and could not be scored."
    runs = counted(standing.cells, "run")
    return f"On the tuning tasks, {actor(stored_run.run)} scored {standing.score:.0%} in {runs}."


def record_of(candidate: Candidate) -> str:
    standing = candidate.standing
    if standing.passes is not None:
        return f"passed {standing.passes} of {counted(standing.cells, 'run')}"
    if standing.score is None:
        return "was not scored"
    return f"scored an estimated {standing.score:.0%} in {counted(standing.cells, 'run')}"


def never_called(stored_run: StoredRun) -> str:
    run = stored_run.run
    assert run.state.usage
    runs = counted(run.state.usage.every_wording.should.runs, "run")
    wordings = sum(candidate.standing.cells > 0 for candidate in stored_run.searched)
    return (
        f"In {runs} where it should, with {counted(wordings, 'wording')}, {actor(run)} did not "
        f"use {run.uses} once. The cause may lie in the tasks or the checks, not in the wording."
    )


def held_out_not_run(result: Confirmation) -> str:
    """Empty if the test's counts are of every held-out task."""
    if "reserve" not in result.whose or not (missing := _uncounted(result)):
        return ""
    share = f"{missing} of the {counted(result.whose['reserve'].tasks, 'held-out task')}"
    were = "was" if missing == 1 else "were"
    if not result.sequential:
        return f"{share} ended in errors, and {were} not counted."
    or_failed = ", or ended in errors" if result.errors else ""
    return f"{share} {were} not run before the test ended{or_failed}."


def _uncounted(result: Confirmation) -> int:
    parts = [result.counts.get("reserve"), result.weak_kinds and result.weak_kinds.counts]
    compared = [part.after.tasks for part in parts if part]
    return result.whose["reserve"].tasks - sum(compared) if compared else 0


def tuning_tasks_not_run(run: Run, tasks_run: int = 0) -> str:
    """`tasks_run` is by default the search's count. Empty if all were, or if that is not known."""
    if run.confirmation and run.confirmation.grid:
        return ""
    tasks_run = tasks_run or (run.state.usage.tasks_run if run.state.usage else 0)
    missing = run.tuning_tasks - tasks_run
    if not tasks_run or missing <= 0:
        return ""
    were = "was" if missing == 1 else "were"
    return f"{missing} of the {run.tuning_tasks} tuning tasks {were} not run with any wording."
