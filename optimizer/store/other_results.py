"""Every result that a wording has had, in any run, workspace or clone of the repository."""

from dataclasses import replace

from optimizer.files.text import digest
from optimizer.files.words import words
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.confirmation import Confirmation
from optimizer.store.held_out_uses import HeldOutUse, paid_uses
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.store.upgrade import is_use_by


def edit_id(stored: StoredRun, candidate: str) -> str:
    """Stands for the texts that a candidate changes, whatever their punctuation or surface."""
    baseline = stored.baseline.wording
    wording = stored.candidate(candidate).wording
    changed = [words(text) for name, text in wording.items() if text != baseline.get(name)]
    return digest(sorted(changed))[:20]


def stale_baseline(stored: StoredRun, candidate: str, now: Wording) -> str | None:
    """Why a result for this candidate says nothing of the plugin as it is `now`."""
    if now == stored.baseline.wording:
        return None
    if now == stored.candidate(candidate).wording:
        return (
            f"the plugin has {candidate}'s wording already, so this compares it with the former one"
        )
    return (
        f"the plugin's wording has changed since run {stored.run.id} began, so this compares "
        f"{candidate} with a text that is not in use; start a new `wordopt tune`"
    )


def other_results(run_store: RunStore, stored: StoredRun) -> list[Confirmation]:
    """The results, but for the run's latest, of the wording that the latest is about."""
    latest = stored.run.confirmation
    if latest is None:
        return []
    edit = edit_id(stored, latest.candidate)
    # A rehearsal is no evidence, so it neither speaks for other runs nor hears of them.
    stored_runs = [stored]
    uses = []
    if not stored.run.rehearsal:
        stored_runs += [each for each in run_store.runs_with_results() if not each.run.rehearsal]
        uses = paid_uses(run_store.record)

    found = [
        result
        for each in stored_runs
        for result in each.run.state.confirmations
        if edit_id(each, result.candidate) == edit
    ]
    for use in uses:
        if use.result and _tested_edit(use, edit, stored_runs):
            found.append(use.result)

    # Each run has its own name for the candidate, and may repeat a stored answer.
    distinct = [latest]
    for result in found:
        renamed = replace(result, candidate=latest.candidate)
        if renamed not in distinct:
            distinct.append(renamed)
    return distinct[1:]


def _tested_edit(use: HeldOutUse, edit: str, stored_runs: list[StoredRun]) -> bool:
    if use.edit or use.result is None:
        return use.edit == edit
    return any(
        edit_id(stored, use.result.candidate) == edit
        for stored in stored_runs
        if is_use_by(use.id, use.result, stored.run, stored.candidates)
    )
