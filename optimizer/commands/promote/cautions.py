"""What the history, as opposed to the latest result, says against an automatic promotion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from optimizer.stats.signs_of_harm import harm_in, own_task_doubts, skill_doubts
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import GateReason
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.store.seen_tasks import SeenTasks
from optimizer.workspace.workspace import Workspace


def cautions_from_history(
    workspace: Workspace, run_store: RunStore, stored_run: StoredRun, openings: HeldOutUses
) -> Iterator[GateReason]:
    run = stored_run.run
    result = run.confirmation
    assert result is not None
    doubt = None if run.rehearsal else run_store.record.fetch_once()
    others = other_results(run_store, stored_run)
    yield from harm_in(others)
    if missing := _unproven_models(stored_run, others, workspace.config.models):
        asked = _models_asked(stored_run, others, missing)
        yield GateReason("unproven_models", {"models": missing, "asked": asked})
    if run.rehearsal:
        return
    if doubt:
        yield GateReason("record_not_fetched", {"message": doubt})
    if problem := SeenTasks(run_store.record, run_store.ledger).problem(workspace):
        yield GateReason("tasks_were_seen", {"message": problem})
    if _undercounted(result, openings):
        yield GateReason("tests_undercounted", {"test": result.opening})


def _models_asked(
    stored_run: StoredRun, others: Sequence[Confirmation], more: Sequence[str]
) -> list[str]:
    """Taking a model out of the config does not excuse a wording that was tried on it."""
    results = [*others, *filter(None, [stored_run.run.confirmation])]
    tried = [model for result in results for model in result.models]
    return list(dict.fromkeys([*stored_run.run.models, *tried, *more]))


def _unproven_models(
    stored_run: StoredRun, others: Sequence[Confirmation], configured: Sequence[str]
) -> list[str]:
    latest = stored_run.run.confirmation
    if latest is None or latest.verdict != "confirmed":
        return []
    proven = set(latest.models)
    for result in stored_run.run.state.confirmations:
        same_test = result.candidate == latest.candidate and result.lock == latest.lock
        settled = "unsettled" not in result.guard.values() and not own_task_doubts(result.whose)
        settled = settled and not skill_doubts(result.skills)
        if same_test and settled and result.verdict == "confirmed":
            proven.update(result.models)
    return [model for model in _models_asked(stored_run, others, configured) if model not in proven]


def _undercounted(result: Confirmation, openings: HeldOutUses) -> bool:
    """Whether openings from before this result's have come to light since."""
    for number, opening in enumerate(openings.counted(), 1):
        if opening.result and replace(opening.result, candidate=result.candidate) == result:
            return number > opening.number
    return False
