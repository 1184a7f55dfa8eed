"""What the history, as opposed to the latest result, says against an automatic promotion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from optimizer.report.harms import harm_in, models_of
from optimizer.store.confirmation import Confirmation, own_task_doubts
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.store.seen_tasks import SeenTasks
from optimizer.workspace.workspace import Workspace


def cautions_from_history(
    workspace: Workspace, archive: RunStore, story: StoredRun, openings: HeldOutUses
) -> Iterator[str]:
    run = story.run
    result = run.confirmation
    assert result is not None
    doubt = None if run.rehearsal else archive.record.fetch_once()
    others = other_results(archive, story)
    yield from harm_in(others)
    if missing := _unproven_models(story, others, workspace.config.models):
        yield (
            f"it is not confirmed on {', '.join(missing)}; "
            f"run `wordopt confirm --models {','.join(_models_asked(story, others, missing))}`"
        )
    if run.rehearsal:
        return
    if doubt:
        yield doubt
    if problem := SeenTasks(archive.record, archive.ledger).problem(workspace):
        yield problem
    if _undercounted(result, openings):
        yield f"another clone had used the held-out tasks, so this was not test {result.opening}"


def _models_asked(
    story: StoredRun, others: Sequence[Confirmation], more: Sequence[str]
) -> list[str]:
    """Taking a model out of the config does not excuse a wording that was tried on it."""
    results = [*others, *filter(None, [story.run.confirmation])]
    tried = [model for result in results for model in models_of(result)]
    return list(dict.fromkeys([*story.run.models, *tried, *more]))


def _unproven_models(
    story: StoredRun, others: Sequence[Confirmation], configured: Sequence[str]
) -> list[str]:
    latest = story.run.confirmation
    if latest is None or latest.verdict != "confirmed":
        return []
    proven = set(models_of(latest))
    for result in story.run.state.confirmations:
        same_test = result.candidate == latest.candidate and result.lock == latest.lock
        settled = "unsettled" not in result.guard.values() and not own_task_doubts(result.whose)
        if same_test and settled and result.verdict == "confirmed":
            proven.update(models_of(result))
    return [model for model in _models_asked(story, others, configured) if model not in proven]


def _undercounted(result: Confirmation, openings: HeldOutUses) -> bool:
    """Whether openings from before this result's have come to light since."""
    for number, opening in enumerate(openings.counted(), 1):
        if opening.result and replace(opening.result, candidate=result.candidate) == result:
            return number > opening.number
    return False
