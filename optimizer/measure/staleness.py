"""Which cells of a run no longer hold, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from optimizer.claude.price import Model
from optimizer.measure.could_have_seen import could_have_seen
from optimizer.measure.earlier_states import EarlierStates
from optimizer.store.ledger import Ledger
from optimizer.store.models import Cell, Run
from optimizer.workspace.plugin_state import differing
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class Staleness:
    """Files go by their names in the lock."""

    run: str
    cells: int
    stale: int
    always_seen: list[str] = field(default_factory=list)
    """The changed files that every cell sees or runs."""
    seen: list[str] = field(default_factory=list)
    """Those that some cell loaded, or could have read."""
    unseen: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    """Those that were removed, or whose text or fixture changed."""
    claude_code: tuple[str, str] | None = None
    """Then and now."""
    models: dict[str, tuple[str, str]] = field(default_factory=dict)
    new_without_tasks: list[str] = field(default_factory=list)
    """Skills that were added since, and that no tuning task calls for."""


def last_measured(ledger: Ledger, backend: str | None = None) -> Run | None:
    """With no back end given, a paid run comes before any rehearsal."""
    runs = [run for run in ledger.runs() if run.basis and backend in (None, run.backend)]
    return max(runs, key=lambda run: (not run.rehearsal, run.started), default=None)


def staleness(
    workspace: Workspace, ledger: Ledger, run: Run | None, models: Mapping[str, Model] | None = None
) -> Staleness | None:
    """None if nothing is known to have changed. `models` are those that answer now, by alias."""
    if not run:
        return None
    models = models or {}
    version = next((each.claude_code for each in models.values()), run.claude_code)
    claude_code = (run.claude_code, version) if run.claude_code not in ("", version) else None
    other_models = {
        alias: (run.resolved[alias], model.id)
        for alias, model in models.items()
        if run.resolved.get(alias, model.id) != model.id
    }
    now = workspace.plugin_state
    then, digests = EarlierStates(workspace, ledger).of_basis(run.basis) or (now, {})
    always = differing(then.always, now.always)
    edited = [name for name in differing(then.on_demand, now.on_demand) if name not in always]
    # A file may have become one that a hook reads, with no change of its own.
    always = [name for name in always if then.hash_of(name) != now.hash_of(name)] or always
    tasks = {
        name
        for name in digests
        if name not in workspace.tasks
        or workspace.run_digest(workspace.tasks[name], then.digest) != digests[name]
    }
    # A ledger may hold many cells, and mostly nothing has changed.
    has_changed = always or edited or tasks or claude_code or other_models
    cells = ledger.cells(run) if has_changed else []
    if not cells:
        return None
    tasks &= {cell.task for cell in cells}
    seen: set[str] = set()
    stale = 0
    for cell in cells:
        if always or claude_code or cell.model in other_models or cell.task in tasks:
            stale += 1
        elif files := _seen_by(workspace, ledger, cell, edited):
            stale += 1
            seen.update(files)
    if not (stale or edited):
        return None
    return Staleness(
        run=run.id,
        cells=len(cells),
        stale=stale,
        always_seen=always,
        seen=sorted(seen),
        unseen=[] if stale == len(cells) else [name for name in edited if name not in seen],
        tasks=sorted(name for name in tasks if not name.startswith("neutral-")),
        claude_code=claude_code,
        models=other_models,
        new_without_tasks=_without_tasks(workspace, [n for n in always if not then.hash_of(n)]),
    )


def _seen_by(workspace: Workspace, ledger: Ledger, cell: Cell, files: list[str]) -> list[str]:
    transcript = ledger.transcript(cell.key) if files else None
    task = workspace.tasks.get(cell.task)
    return could_have_seen(workspace, task, transcript, files) if task and transcript else files


def _without_tasks(workspace: Workspace, added: list[str]) -> list[str]:
    rules = [workspace.act(task) for task in workspace.tuning_tasks if task.positive]
    called_for = {callee.name for rule in rules for callee in workspace.callees.named_in(rule)}
    skills = workspace.plugin.skills.items()
    return [name for name, file in skills if f"plugin/{file}" in added and name not in called_for]


def held_out_cells_hold(
    workspace: Workspace, ledger: Ledger, run: Run, lock: dict[str, str]
) -> bool:
    """Whether a result from under that lock rests on nothing that has changed since."""
    then = EarlierStates(workspace, ledger).under_lock(lock)
    if then is None:
        return False
    edited = differing(then.on_demand, workspace.plugin_state.on_demand)
    if not edited:
        return True
    sql = "SELECT DISTINCT key FROM uses JOIN cells USING (key) WHERE run = ? AND sealed"
    transcripts = [ledger.transcript(key, sealed=True) for (key,) in ledger.query(sql, run.id)]
    # A sealed cell does not name its task.
    tasks: dict[tuple[str, ...], list[Task]] = {}
    for task in workspace.held_out:
        tasks.setdefault(task.sent, []).append(task)
    return bool(transcripts) and all(
        each
        and each.turns in tasks
        and not any(could_have_seen(workspace, task, each, edited) for task in tasks[each.turns])
        for each in transcripts
    )
