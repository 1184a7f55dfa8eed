"""The kind of each tuning task, kept so that a run's report does not depend on today's tasks."""

from collections.abc import Iterable

from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.workspace.task import Task


def kinds_by_id(tasks: Iterable[Task]) -> dict[str, str]:
    return {task.id: task.kind for task in tasks if task.kind}


def note_kinds(ledger: Ledger, lock: dict[str, str], tuning_tasks: Iterable[Task]) -> None:
    if kinds := kinds_by_id(tuning_tasks):
        _memo(ledger).put(lock["grade"], kinds)


def noted_kinds(ledger: Ledger, run: Run) -> dict[str, str]:
    return _memo(ledger).get(run.lock["grade"]) or {}


def _memo(ledger: Ledger) -> Memo[dict[str, str]]:
    return Memo(ledger, "kinds", dict[str, str])
