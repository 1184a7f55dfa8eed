"""Fill the page's template, and pack what its script shows on demand."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from optimizer.files.english import counted
from optimizer.files.text import one_line, visible
from optimizer.report import table_rows
from optimizer.report.analysis import Analysis
from optimizer.report.endings import GateState
from optimizer.report.markdown import environment
from optimizer.report.page import chart
from optimizer.report.page.candidates import Tried, tried
from optimizer.report.page.changes import changes, places, shown
from optimizer.report.page.outcomes import Count
from optimizer.report.page.sources import Sources
from optimizer.report.page.tasks import TaskRow, filter_counts, kind_rows, task_rows
from optimizer.report.page.transcripts import ShownConversation, packed, turns_of
from optimizer.report.sentences.counts import tuning_tasks_not_run
from optimizer.report.sentences.verdict import Explanation
from optimizer.store.ledger import Ledger
from optimizer.store.models import BASELINE, Cell

MAX_BYTES = 9_000_000
_FAVOUR = 4
"""How much more room the transcripts of the original and of the best wording get."""
_WORK = {
    "cell": "Runs of Claude Code",
    "proposer": "Requests for an edit",
    "judge": "Grading by a model",
    "critic": "Review by the critic",
}
_MOST_OF_A_TASK = 2000


@dataclass
class _Transcripts:
    conversations: list[ShownConversation] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)
    """By a cell's key, its place among the conversations."""
    asked: dict[str, str] = field(default_factory=dict)
    """By id, each task's text as it was sent."""


def html(
    analysis: Analysis,
    explanation: Explanation,
    gate: GateState | None,
    ledger: Ledger,
    sources: Sources,
) -> str:
    stored_run = analysis.stored_run
    result = stored_run.run.confirmation
    transcripts = _read_transcripts(analysis, ledger)
    tasks = task_rows(analysis, transcripts.asked, sources.tuning_tasks)
    candidates = tried(analysis)
    where = places(stored_run.baseline.wording, sources.surfaces)
    roles = {stored_run.best.id: explanation.wording_label.lower(), BASELINE: "the original"}
    data = {
        "run": stored_run.run.id,
        "best": stored_run.best.id,
        "places": {name: asdict(place) for name, place in where.items()},
        "tasks": [_task_data(task) for task in tasks],
        **_candidates_data(candidates, roles, analysis, transcripts.numbers),
    }
    render = partial(
        environment().get_template("report.html").render,
        run=stored_run.run,
        stored_run=stored_run,
        analysis=analysis,
        gate=gate,
        table_rows=table_rows,
        shown=shown,
        result=result,
        explanation=explanation,
        edited=stored_run.best is not stored_run.baseline,
        held_out=chart.held_out_panel(explanation.measured, result),
        tuning_tasks=chart.tuning_panel(analysis),
        changes=changes(stored_run.baseline.wording, stored_run.best.wording),
        places=where,
        tasks=tasks,
        not_run=tuning_tasks_not_run(stored_run.run, len(tasks)) if analysis.cells else "",
        task_counts=filter_counts(tasks),
        kinds=kind_rows(tasks, result.by.get("kind", {}) if result else {}),
        candidates=sorted(candidates, key=lambda row: row.candidate is not stored_run.best),
        spend=_spend_rows(stored_run.spend),
    )
    room = MAX_BYTES - len(render(packed="").encode())
    return render(packed=packed(data, transcripts.conversations, room))


def _read_transcripts(analysis: Analysis, ledger: Ledger) -> _Transcripts:
    stored_run = analysis.stored_run
    favoured = {
        cell.key
        for each in (stored_run.baseline, stored_run.best)
        for cell in analysis.cells_of(each)
    }
    speaker = "The stand-in model" if stored_run.run.rehearsal else "Claude"
    found = _Transcripts()
    for cell in sorted(analysis.cells, key=lambda cell: cell.key not in favoured):
        if transcript := ledger.transcript(cell.key):
            found.numbers[cell.key] = len(found.numbers)
            found.asked.setdefault(cell.task, "\n\n".join(transcript.turns))
            share = _FAVOUR if cell.key in favoured else 1
            found.conversations.append(ShownConversation(turns_of(transcript, speaker), share))
    return found


def _spend_rows(spend: Mapping[str, tuple[int, float]]) -> list[tuple[str, str, str]]:
    dearest_first = sorted(spend.items(), key=lambda work: -work[1][1])
    return [
        (_WORK.get(kind, kind), f"{count:,}", f"${usd:,.2f}")
        for kind, (count, usd) in dearest_first
    ]


def _task_data(task: TaskRow) -> dict[str, str]:
    return {
        "id": task.id,
        "text": visible(task.text[:_MOST_OF_A_TASK]),
        "kind": visible(task.kind),
        "expected": visible(task.expected),
        "set_aside": visible(task.set_aside),
    }


def _candidates_data(
    candidates: list[Tried],
    roles: Mapping[str, str],
    analysis: Analysis,
    transcripts: Mapping[str, int],
) -> dict[str, Any]:
    """Candidates share most of their texts, so each is stored once, as shown and as copied."""
    wordings = {row.candidate.id: row.candidate.wording for row in candidates}
    texts: dict[str, int] = {}
    listed = []
    for row in candidates:
        candidate = row.candidate
        edited = changes(wordings[candidate.parent or candidate.id], candidate.wording)
        results = [
            {"task": task, "move": row.record.moves[task], **_result_data(cells, transcripts)}
            for task, cells in analysis.by_task(candidate).items()
        ]
        entry = {
            "id": candidate.id,
            "parent": candidate.parent,
            "place": row.place,
            "role": roles.get(candidate.id, row.place.lower()),
            "fate": row.fate,
            "author": visible(row.author),
            "why": visible(candidate.why),
            "measured": _measured(row),
            "texts": {
                surface: texts.setdefault(text, len(texts))
                for surface, text in candidate.wording.items()
            },
            "changes": [asdict(change) for change in edited],
            "results": results,
        }
        listed.append(entry)
    return {"candidates": listed, "texts": [(shown(text), text) for text in texts]}


def _measured(row: Tried) -> str:
    runs = row.record.runs
    if runs is None or not (runs.graded or runs.errors):
        return ""
    tasks = f", on {counted(len(row.record.moves), 'task')}" if row.record.moves else ""
    errors = f" {counted(runs.errors, 'more run')} ended in an error." if runs.errors else ""
    return f"Passed {runs.passed} of {counted(runs.graded, 'run')}{tasks}.{errors}"


def _result_data(cells: list[Cell], transcripts: Mapping[str, int]) -> dict[str, Any]:
    runs = [
        {
            "model": visible(cell.model),
            "rep": cell.rep,
            "tone": Count.of([cell]).tone,
            "result": _result_text(cell),
            "transcript": transcripts.get(cell.key),
        }
        for cell in sorted(cells, key=lambda cell: (cell.model, cell.rep))
    ]
    count = Count.of(cells)
    return {"count": count.text, "tone": count.tone, "runs": runs}


def _result_text(cell: Cell) -> str:
    verdict = cell.verdict
    word = {None: "Error, not counted", 0: "Failed", 1: "Passed"}[verdict.score]
    return one_line(": ".join(filter(None, (word, verdict.cause, verdict.detail))), 300)
