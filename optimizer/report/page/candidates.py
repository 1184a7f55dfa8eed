"""Each wording that was tried: what it changed, what it fixed and broke, and what became of it."""

from dataclasses import dataclass

from optimizer.files.english import counted
from optimizer.files.text import one_line
from optimizer.files.words import sentences
from optimizer.report.analysis import Analysis
from optimizer.report.page.outcomes import Count, TaskMove, move_of
from optimizer.report.sentences.stop_reasons import confirmation_reason
from optimizer.store.confirmation import Confirmation
from optimizer.store.models import USER, Candidate
from optimizer.store.run_store import StoredRun

_TRIM = "trim"
_ROUNDING = 1e-9
_AUTHORS = {
    "dspy": "A model that read the failures (dspy)",
    "optuna": "The search over stock sentences and forms (optuna)",
    "command": "Your proposer command",
    _TRIM: "The last step, which tries the best wording without each added sentence",
    USER: "You",
}
_PLACES = {
    "baseline": "Original",
    "racing": "Undecided",
    "kept": "Kept",
    "dropped": "Dropped",
    "edited": "Edited",
}
_RESULTS = {
    "confirmed": ("Confirmed", "It then beat the original on the held-out tasks."),
    "inconclusive": ("Unproven", "The held-out tasks did not confirm it."),
    "worse": ("Refused", "It then did worse than the original on the held-out tasks."),
}


@dataclass(frozen=True)
class CandidateRecord:
    """What one candidate was seen to do, against its parent."""

    runs: Count | None
    """None where neither its cells nor a count of its passes are kept."""
    fixed: int
    broke: int
    moves: dict[str, TaskMove]
    """For each task that it ran. Empty with no ledger."""


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    place: str
    """The result of its test if it had one, or else its place in the search."""
    edit: str
    changed: str
    """The sentences that it adds and removes, of which `edit` has only the start."""
    record: CandidateRecord
    fate: str
    author: str


def tried(analysis: Analysis) -> list[Tried]:
    stored_run = analysis.stored_run
    by_id = {candidate.id: candidate for candidate in stored_run.candidates}
    kept = [each for each in stored_run.candidates if each.standing.verdict == "kept"]
    heirs = {candidate.parent: candidate.id for candidate in kept if candidate.proposer != _TRIM}
    rows = []
    for candidate in stored_run.candidates:
        parent = by_id[candidate.parent] if candidate.parent else None
        record = _record(analysis, parent or candidate, candidate)
        fate = fate_of(candidate, record, heirs.get(candidate.parent))
        tested, sequel = _test_result(stored_run, candidate)
        added, removed = _added_and_removed(parent or candidate, candidate)
        row = Tried(
            candidate=candidate,
            place=tested or _PLACES[candidate.standing.verdict],
            edit=_edit(added, removed) if parent else "The plugin's own wording",
            changed=f"{added} {removed}",
            record=record,
            fate=f"{fate} {sequel}".strip(),
            author=_AUTHORS.get(candidate.proposer, candidate.proposer),
        )
        rows.append(row)
    return rows


def _record(analysis: Analysis, parent: Candidate, candidate: Candidate) -> CandidateRecord:
    by_task = analysis.by_task(candidate)
    if not by_task:
        standing = candidate.standing
        is_unknown = standing.passes is None and standing.cells > 0
        runs = None if is_unknown else Count(standing.passes or 0, standing.cells, 0)
        if stored := analysis.moves_on_full_grid(parent, candidate):
            return CandidateRecord(runs, len(stored.fixed), len(stored.broke), {})
        return CandidateRecord(runs, standing.fixed, standing.broke, {})
    moves = analysis.moves(parent, candidate)
    runs = Count.of(cell for cells in by_task.values() for cell in cells)
    each_move = {task: move_of(task, moves) for task in by_task}
    return CandidateRecord(runs, len(moves.fixed), len(moves.broke), each_move)


def _added_and_removed(parent: Candidate, candidate: Candidate) -> tuple[str, str]:
    old = [each for text in parent.wording.values() for each in sentences(text)]
    new = [each for text in candidate.wording.values() for each in sentences(text)]
    added = " ".join(sentence for sentence in new if sentence not in old)
    removed = " ".join(sentence for sentence in old if sentence not in new)
    return added, removed


def _edit(added: str, removed: str) -> str:
    if added:
        return f"{'Rewrites to' if removed else 'Adds'} “{one_line(added)}”"
    return f"Removes “{one_line(removed)}”" if removed else "Rearranges the text"


def fate_of(candidate: Candidate, record: CandidateRecord, heir: str | None) -> str:
    """Why it was kept or dropped. `heir` is the edit of the same parent that was kept, if any.

    The search stores its decision and no reason, so this gives the counts that bear on it.
    """
    place = candidate.standing.verdict
    parent = candidate.parent
    runs = record.runs
    if place == "baseline":
        return "This is the wording that the plugin had when the run began."
    if place == "edited":
        return f"A person changed {parent} for promotion. It was no part of the search."
    if runs is None:
        return f"{_PLACES[place]}. The counts behind that are not on this machine."
    moved = f"fixed {counted(record.fixed, 'task')} and broke {record.broke or 'none'}"
    if place == "racing":
        return f"The run stopped before it was kept or dropped. So far it has {moved}."
    if place == "kept" and candidate.proposer == _TRIM:
        return f"Kept: it is shorter than {parent}, and passed {runs.text} runs."
    if place == "kept" and record.fixed > record.broke:
        return f"Kept: compared with {parent}, it {moved}."
    if place == "kept":
        return f"Kept: the search rated it above {parent} at the time. In all its runs it {moved}."
    return f"Dropped: {_why_dropped(candidate, record, runs, heir)}."


def _why_dropped(
    candidate: Candidate, record: CandidateRecord, runs: Count, heir: str | None
) -> str:
    parent = candidate.parent
    if not runs.graded:
        if runs.errors:
            return "each of its runs ended in an error"
        return "the search moved on, or ended, before it was run"
    if candidate.proposer == _TRIM and runs.failed:
        return f"without those words it failed {counted(runs.failed, 'run')}, so they stay"
    if candidate.proposer == _TRIM:
        return "the check that those words can go was not completed, so they stay"
    fixed = f"fixed {counted(record.fixed, 'task')}" if record.fixed else "fixed no task"
    if record.broke:
        broke = f"broke {counted(record.broke, 'task')} that passed with {parent}"
        return f"it {fixed}{', but' if record.fixed else ' and'} {broke}"
    if not record.fixed:
        return f"in {counted(runs.graded, 'run')} it fixed no task that failed with {parent}"
    if heir:
        return f"it {fixed}, but the search went on with {heir}, another edit of {parent}"
    return f"it {fixed}, which was too little for the search to rate it above {parent}"


def _shortening_result(result: Confirmation) -> tuple[str, str]:
    word = "Unproven" if result.is_promising else "Refused"
    reason = f"Then {confirmation_reason(result)}."
    return "Confirmed" if result.verdict == "confirmed" else word, reason


def _test_result(stored_run: StoredRun, candidate: Candidate) -> tuple[str, str]:
    """As a word and as a sentence, each empty if there is nothing to say."""
    results = [
        each for each in stored_run.run.state.confirmations if each.candidate == candidate.id
    ]
    tested = [result for result in results if result.opening]
    if results and stored_run.run.request.margin and candidate.parent:
        return _shortening_result((tested or results)[-1])
    if tested and tested[-1].harms_ordinary:
        return "Refused", "It then gained on hard held-out requests, but lost on ordinary ones."
    if tested and tested[-1].weak_kinds and tested[-1].verdict == "confirmed":
        return _RESULTS["confirmed"][0], "It then beat the original on hard held-out requests."
    if tested and tested[-1].verdict == "inconclusive" and tested[-1].tested_gain <= _ROUNDING:
        return "Refused", "It then did no better than the original on the held-out tasks."
    if tested:
        return _RESULTS[tested[-1].verdict]
    if any(
        each.grid and each.grid["winner"] <= each.grid["baseline"] + _ROUNDING for each in results
    ):
        return "Refused", "On all the tuning tasks it then did no better than the original."
    if candidate.parent and candidate is stored_run.best:
        return "", "It has not been tested on the held-out tasks."
    return "", ""
