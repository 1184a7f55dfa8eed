"""The tuning tasks under the original wording and the best, with the troubled ones first."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from optimizer.report.analysis import Analysis
from optimizer.report.page.outcomes import Count, TaskMove, move_of
from optimizer.report.sentences.stop_reasons import set_aside_reasons
from optimizer.store.confirmation import Comparison
from optimizer.store.models import BASELINE
from optimizer.workspace.task import Task

_NOT_RUN = Count(0, 0, 0)
# Each state's label and tone, in the order in which tasks are listed.
_STATES = {
    "Broke": "fail",
    "Still fails": "fail",
    "Fails": "fail",
    "Fails sometimes": "fail",
    "Failed, not run again": "fail",
    "Error": "none",
    "Partly fixed": "pass",
    "Fixed": "pass",
    "Passes": "plain",
    "Passed, not run again": "plain",
    "Not run": "none",
}


@dataclass(frozen=True)
class TaskRow:
    id: str
    text: str
    kind: str
    expected: str
    state: str
    move: TaskMove
    before: Count
    after: Count
    latest: str
    """Whose runs `after` counts: the best's, or else those of its nearest ancestor that ran it."""
    failing: bool
    cause: str
    set_aside: str

    @property
    def tone(self) -> str:
        return _STATES[self.state]

    @property
    def filters(self) -> list[str]:
        """Those under which it is listed."""
        names = ["failing"] if self.failing else []
        if self.move != "same":
            names.append(self.move)
        if names or self.state == "Error":
            names.append("notable")
        return [*names, "all"]


@dataclass(frozen=True)
class KindRow:
    name: str
    tasks: int
    counts: Counter[str]
    """Of its tasks, by filter."""
    held_out: Comparison | None


def task_rows(
    analysis: Analysis, asked: Mapping[str, str], today: Mapping[str, Task]
) -> list[TaskRow]:
    """`asked` has the texts that transcripts hold, and `today` the workspace's tasks."""
    polarities = {cell.task: cell.polarity for cell in analysis.cells}
    moves = analysis.moves(analysis.stored_run.baseline, analysis.stored_run.best)
    set_aside = set_aside_reasons(analysis.stored_run.run.set_aside)
    tasks = []
    for name, polarity in polarities.items():
        task = today.get(name)
        text = asked.get(name) or (task.text if task else "")
        # A task that has been edited since says nothing of what this run expected.
        unedited = task if task and text in (task.text, "\n\n".join(task.sent)) else None
        expected = _expected(polarity, unedited, analysis.stored_run.run.uses)
        move = move_of(name, moves)
        tasks.append(_measured(analysis, name, text, expected, move, set_aside.get(name, "")))
    order = list(_STATES)
    return sorted(
        tasks or _recorded(analysis, today, set_aside),
        key=lambda task: (order.index(task.state), task.kind, task.id),
    )


def _expected(polarity: str, task: Task | None, uses: str) -> str:
    named = " or ".join(task.expected) if task else ""
    if polarity == "positive":
        return f"Should use {named or uses}"
    return f"Should use {named} instead" if named else f"Should not use {uses}"


def _measured(
    analysis: Analysis, name: str, text: str, expected: str, move: TaskMove, set_aside: str
) -> TaskRow:
    baseline, best = analysis.stored_run.baseline, analysis.stored_run.best
    latest = analysis.latest(best, name)
    cells = analysis.by_task(latest or baseline).get(name, [])
    before = Count.of(analysis.by_task(baseline).get(name, []))
    now = Count.of(cells)
    is_stale = latest is baseline and best is not baseline
    causes = Counter(cell.verdict.cause for cell in cells if cell.verdict.cause)
    return TaskRow(
        id=name,
        text=text,
        kind=analysis.kinds.get(name, ""),
        expected=expected,
        state=_state(before, now, move, is_stale=is_stale, is_edited=best is not baseline),
        move=move,
        before=before,
        after=_NOT_RUN if is_stale else now,
        latest=latest.id if latest else _first_to_run(analysis, name),
        failing=now.failed > 0 and move != "fixed",
        cause=", ".join(cause for cause, _ in causes.most_common(2)),
        set_aside=set_aside,
    )


def _first_to_run(analysis: Analysis, name: str) -> str:
    """A task may have been met only by edits that were dropped."""
    candidates = analysis.stored_run.candidates
    ran = (candidate.id for candidate in candidates if name in analysis.by_task(candidate))
    return next(ran, BASELINE)


def _state(before: Count, now: Count, move: TaskMove, *, is_stale: bool, is_edited: bool) -> str:
    if not now.graded:
        return "Error" if now.errors else "Not run"
    if is_stale:
        return "Failed, not run again" if now.failed else "Passed, not run again"
    if move == "broke":
        return "Broke"
    if move == "fixed":
        return "Partly fixed" if now.failed else "Fixed"
    if not now.failed:
        return "Passes"
    if now.passed:
        return "Fails sometimes"
    return "Still fails" if is_edited and before.failed else "Fails"


def _recorded(
    analysis: Analysis, today: Mapping[str, Task], set_aside: Mapping[str, str]
) -> list[TaskRow]:
    """With no ledger, git still names the tasks that were fixed, broken or given up on."""
    run = analysis.stored_run.run
    found: dict[str, tuple[str, TaskMove]] = dict.fromkeys(set_aside, ("Still fails", "same"))
    if stored := analysis.moves_on_full_grid(
        analysis.stored_run.baseline, analysis.stored_run.best
    ):
        found |= dict.fromkeys(stored.fixed, ("Fixed", "fixed"))
        found |= dict.fromkeys(stored.broke, ("Broke", "broke"))
    tasks = []
    for name, (state, move) in found.items():
        task = today.get(name)
        row = TaskRow(
            id=name,
            text=task.text if task else "",
            kind=(task and task.kind) or "",
            expected=_expected(task.polarity, task, run.uses) if task else "",
            state=state,
            move=move,
            before=_NOT_RUN,
            after=_NOT_RUN,
            latest=analysis.stored_run.best.id,
            failing=move != "fixed",
            cause="",
            set_aside=set_aside.get(name, ""),
        )
        tasks.append(row)
    return tasks


def filter_counts(tasks: list[TaskRow]) -> Counter[str]:
    return Counter(name for task in tasks for name in task.filters)


def kind_rows(tasks: list[TaskRow], held_out: Mapping[str, Comparison]) -> list[KindRow]:
    """The kind with the most failing tasks first."""
    by_kind = defaultdict(list)
    for task in tasks:
        if task.kind:
            by_kind[task.kind].append(task)
    kinds = [
        KindRow(name, len(group), filter_counts(group), held_out.get(name))
        for name, group in by_kind.items()
    ]
    return sorted(
        kinds, key=lambda kind: (-kind.counts["failing"], -kind.counts["fixed"], kind.name)
    )
