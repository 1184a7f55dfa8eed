"""One wording, for the terminal: its edit, and the tasks that it broke, fixed and fails."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from optimizer.files.english import counted
from optimizer.files.text import one_line
from optimizer.report.analysis import Analysis
from optimizer.report.page.outcomes import Count
from optimizer.report.sentences.counts import record_of
from optimizer.report.sentences.harm import Caution
from optimizer.report.terminal.basics import View, banner, diff, line, table
from optimizer.stats.paired_table import Moves
from optimizer.store.models import Candidate

_MOST_TASKS = 10
_TASK_WIDTH = 100


def candidate(
    analysis: Analysis,
    name: str,
    against_name: str,
    doubts: Sequence[Caution],
    texts: Mapping[str, str],
) -> View:
    """`texts` are those of the tuning tasks, by id."""
    stored_run = analysis.stored_run
    shown = stored_run.candidate(name)
    against = stored_run.candidate(against_name)
    standing = shown.standing
    yield from banner(stored_run.run.rehearsal)
    record = f"it {record_of(shown)} in the search" if standing.cells else "it has not been run"
    origin = f"from {shown.proposer}: {standing.verdict}"
    if shown is stored_run.baseline:
        origin = "the original wording"
    yield line(f"{shown.id}, {origin}; {record}.", "bold")
    yield line(one_line(shown.why, 2000))
    yield Text()
    moves = analysis.moves(against, shown)
    if shown is against:
        for surface, text in shown.wording.items():
            yield line(surface, "bold")
            yield line(text)
    else:
        yield from diff(against.wording, shown.wording)
        for doubt in doubts:
            yield from _harm(doubt)
        yield line(
            f"\nAgainst {against.id}, on the {counted(len(moves.compared), 'tuning task')} "
            f"compared, it fixed {len(moves.fixed)} and broke {len(moves.broke)}."
        )
    yield from _tasks(analysis, shown, moves, texts)


def _harm(doubt: Caution) -> View:
    yield line(f"\nCaution: {doubt.text}", "yellow")
    rows = [
        (
            row.label,
            *(f"{passed} of {row.counts.runs}" for passed in (row.counts.before, row.counts.after)),
        )
        for row in doubt.rows
    ]
    if rows[1:]:
        yield table(doubt.counted, "before", "after", rows=rows)


def _tasks(analysis: Analysis, shown: Candidate, moves: Moves, texts: Mapping[str, str]) -> View:
    """Bad news first. A task that passes as before is not listed."""
    ran = analysis.by_task(shown)
    counts = {task: Count.of(cells) for task, cells in ran.items()}
    moved = {*moves.fixed, *moves.broke}
    unmoved = [task for task in counts if task not in moved]
    failing = [task for task in unmoved if counts[task].failed or not counts[task].graded]

    def row(task: str) -> tuple[str, str]:
        # What moved was decided on paired runs, which a wording's own counts could seem to deny.
        passed = (
            f"{counts[task].text} runs passed" if task in failing and counts[task].passed else ""
        )
        cells = () if task in moves.fixed else ran.get(task, ())
        remarks = filter(None, [passed, *sorted({cell.verdict.cause for cell in cells})])
        text = f"“{one_line(texts[task], _TASK_WIDTH)}”" if task in texts else ""
        return task, ": ".join(filter(None, [", ".join(remarks), text]))

    for title, tasks in {"Broke": moves.broke, "Fails": failing, "Fixed": moves.fixed}.items():
        if tasks:
            yield Text()
            yield table(title, "", rows=[row(task) for task in tasks[:_MOST_TASKS]])
        if rest := tasks[_MOST_TASKS:]:
            yield line(f"And {len(rest)} more: {', '.join(rest)}.", "dim")
    if example := next((task for task in (*moves.broke, *failing, *ran) if task in ran), None):
        yield line(f"\nFor a transcript, add: --cell {example}")
