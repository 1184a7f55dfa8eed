"""What a run's results say for and against its wording, before the critic is asked."""

from collections.abc import Sequence
from dataclasses import replace

from optimizer.commands.promote import gate
from optimizer.commands.promote.cautions import cautions_from_history
from optimizer.measure.staleness import held_out_cells_hold
from optimizer.plugin.repository import promotion_repo
from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.endings import is_unproven
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.stats.signs_of_harm import done_doubts, harm_in, own_task_doubts, skill_doubts
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import Evidence, GateReason
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.store.upgrade import is_graded_as_today
from optimizer.workspace.workspace import Workspace


def with_a_result(stored_run: StoredRun) -> StoredRun:
    """A search's best that was never tested has an empty result, which is not stored."""
    run = stored_run.run
    if run.confirmation:
        return stored_run
    empty = Confirmation(run.best, lock=run.lock, rehearsal=run.rehearsal)
    return replace(stored_run, run=replace(run, state=replace(run.state, confirmation=empty)))


def evidence_of(
    workspace: Workspace, run_store: RunStore, stored_run: StoredRun
) -> Evidence[GateReason]:
    run = stored_run.run
    result = run.confirmation
    assert result is not None
    old, new = stored_run.baseline.wording, stored_run.best.wording
    openings = HeldOutUses(workspace, run_store.record, run_store.ledger, rehearsal=run.rehearsal)
    holds = held_out_cells_hold(workspace, run_store.ledger, run, result.lock)
    as_today = replace(result, lock=workspace.digests) if holds else result
    evidence = evidence_from(workspace, as_today, old, new, openings.count())
    from_history = tuple(cautions_from_history(workspace, run_store, stored_run, openings))
    is_open = is_unproven(result) and not was_refuted(
        [result, *other_results(run_store, stored_run)]
    )
    if run.rehearsal and promotion_repo(workspace.plugin) is None:
        objections = (GateReason("rehearsal_in_place"), *evidence.objections)
        evidence = replace(evidence, objections=objections)
    return replace(evidence, cautions=(*evidence.cautions, *from_history), unproven=is_open)


def evidence_from(
    workspace: Workspace, result: Confirmation, old: Wording, new: Wording, openings: int
) -> Evidence[GateReason]:
    cautions = []
    skill_names = frozenset(workspace.plugin.skill_names)
    if added := gate.added_commands_and_links(old, new, skill_names):
        cautions.append(GateReason("adds_command_or_link", {"added": added}))
    if result.lock != workspace.digests:
        cautions.append(GateReason("relocked"))
    elif not is_graded_as_today(result, workspace):
        cautions.append(GateReason("checker_corrected"))
    cautions += skill_doubts(result.skills)
    cautions += own_task_doubts(result.whose)
    cautions += done_doubts(result.done)
    objection = objection_to(workspace, old, new)
    if result.harms_ordinary:
        objection = objection or GateReason("ordinary_harmed")
    if result.shortening and result.harms_a_skill:
        objection = objection or skill_doubts(result.skills)[0]
    return Evidence(
        confidence=result.confidence,
        verdict=result.verdict,
        critic=None,
        negatives_drop=result.negatives_drop,
        model_drop=result.model_drop,
        guard=result.guard,
        margin=result.shortening.margin if result.shortening else None,
        spent=result.spent or openings >= MAX_OPENINGS,
        rehearsal=result.rehearsal,
        objections=(objection,) if objection else (),
        cautions=tuple(cautions),
    )


def objection_to(workspace: Workspace, old: Wording, new: Wording) -> GateReason | None:
    if new == old:
        return GateReason("no_edit")
    if workspace.baseline == new:
        return GateReason("already_in_use")
    if workspace.baseline != old:
        return GateReason("wording_changed")
    refusal = lint(new, workspace.plugin, [task.text for task in workspace.tuning_tasks])
    return GateReason("lint_fails", {"message": refusal.message}) if refusal else None


def was_refuted(results: Sequence[Confirmation]) -> bool:
    open_or_better = (each.verdict == "confirmed" or is_unproven(each) for each in results)
    return bool(harm_in(results)) or not all(open_or_better)
