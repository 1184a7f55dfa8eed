"""The chart's bars: runs passed before and after, on held-out tasks and on tuning tasks."""

from dataclasses import dataclass

from optimizer.files.english import counted
from optimizer.report.analysis import Analysis
from optimizer.report.sentences.weak_kinds import mixed_in
from optimizer.report.table_rows import MeasuredRows, ShareRow, rows_of, share_row
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.use_counts import paired

_FLATTERS = "The edit was chosen on these, so they flatter it."


@dataclass(frozen=True)
class Panel:
    note: str
    rows: list[ShareRow]


def held_out_panel(measured: MeasuredRows | None) -> Panel:
    if measured is None or not measured.held_out:
        return Panel("Not run. Only these can confirm a new wording.", [])
    return Panel("The search never saw these, so they decide.", measured.rows)


def tuning_panel(analysis: Analysis) -> Panel:
    """Only runs that both wordings made are counted, so that the bars compare like with like."""
    stored_run = analysis.stored_run
    result = stored_run.run.confirmation
    pair = paired(
        PairedTable.of_cells(
            analysis.cells_of(stored_run.baseline), analysis.cells_of(stored_run.best)
        )
    )
    if result:
        pair = result.counts.get("run_set", pair)
    if rows := rows_of(pair):
        note = f"{counted(pair.after.tasks, 'task')}. {mixed_in(result, 'run_set')}".strip()
        return Panel(
            note if stored_run.best is stored_run.baseline else f"{note} {_FLATTERS}", rows
        )
    if result and result.grid:
        row = share_row("all tasks", result.grid["baseline"], result.grid["winner"])
        return Panel(_FLATTERS, [row])
    if analysis.cells:
        return Panel("Too little has been run to compare.", [])
    return Panel("This machine has none of their runs.", [])
