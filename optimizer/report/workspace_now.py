"""Reads what a next step depends on from the workspace as it is today. It fetches nothing."""

from optimizer.measure.sizes import sizes_of
from optimizer.report.endings import WorkspaceNow
from optimizer.search.room import can_be_shortened
from optimizer.stats.power import WEAK_POWER
from optimizer.stats.weak_kinds import FULL_TUNING_PAIRS
from optimizer.store.good_already import good_already
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.models import Run
from optimizer.store.run_store import RunStore
from optimizer.store.task_fingerprints import task_hash
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.lock import differences
from optimizer.workspace.workspace import Workspace


def workspace_now(workspace: Workspace, run_store: RunStore, run: Run | None) -> WorkspaceNow:
    kept = is_kept(workspace.root)
    rehearsal = bool(run and run.rehearsal)
    uses = HeldOutUses(
        workspace, run_store.record, run_store.ledger, rehearsal=rehearsal, fetch=False
    ).counted()
    margin = run.request.margin if run else None
    models = run.models if run else workspace.config.models
    sizes = sizes_of(workspace, len(models), len(uses) + 1, margin)
    used = {task for use in uses for task in use.tasks}
    return WorkspaceNow(
        is_kept=kept,
        needs_lock=not kept and bool(differences(workspace.snapshot)),
        models=list(workspace.config.models),
        has_tasks=bool(workspace.tuning_tasks),
        is_full=len(workspace.tuning_tasks) >= 2 * FULL_TUNING_PAIRS,
        is_good_already=good_already(workspace) is not None,
        can_be_shortened=can_be_shortened(workspace),
        has_new_held_out=sizes.opens
        and not used.issuperset(task_hash(task.text) for task in workspace.held_out),
        has_enough_held_out=sizes.power >= WEAK_POWER,
        held_out_lacking=sizes.tasks_lacking,
    )
