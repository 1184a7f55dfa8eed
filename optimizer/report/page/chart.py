"""The chart's bars: runs passed before and after, on held-out tasks and on tuning tasks."""

from dataclasses import dataclass

from optimizer.files.english import counted
from optimizer.report.analysis import Analysis
from optimizer.report.sentences.counts import held_out_not_run
from optimizer.report.sentences.weak_kinds import hard_tasks, mixed_in
from optimizer.report.table_rows import MeasuredRows, ShareRow, rows_of, share_row
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.use_counts import paired
from optimizer.store.confirmation import Confirmation

_FLATTERS = "The edit was chosen on these, so they flatter it."


@dataclass(frozen=True)
class Panel:
    note: str
    rows: list[ShareRow]


def held_out_panel(measured: MeasuredRows | None, result: Confirmation | None) -> Panel:
    if result is None or measured is None or not measured.held_out:
        return Panel("Not run. Only these can confirm a new wording.", [])
    note = f"The search never saw these, so they decide. {held_out_not_run(result)}"
    return Panel(note.strip(), measured.rows)


def tuning_panel(analysis: Analysis) -> Panel:
    """Only runs that both wordings made are counted, so that the bars compare like with like."""
    stored_run = analysis.stored_run
    run = stored_run.run
    result = run.confirmation
    pair = paired(PairedTable.of_cells(*analysis.counted))
    if result:
        pair = result.counts.get("run_set", pair)
    if rows := rows_of(pair):
        is_edited = stored_run.best is not stored_run.baseline
        tasks = f"{counted(pair.after.tasks, 'task')}."
        if (missing := run.tuning_tasks - pair.after.tasks) > 0:
            wordings = "both wordings" if is_edited else "this wording"
            tasks = (
                f"{pair.after.tasks} of the {run.tuning_tasks} tasks; "
                f"{missing} had no result with {wordings}."
            )
        notes = [tasks, mixed_in(hard_tasks(run), "run_set"), _FLATTERS if is_edited else ""]
        return Panel(" ".join(filter(None, notes)), rows)
    if result and result.grid:
        row = share_row("all tasks", result.grid["baseline"], result.grid["winner"])
        return Panel(_FLATTERS, [row])
    if analysis.cells:
        return Panel("Too little has been run to compare.", [])
    return Panel("This machine has none of their runs.", [])
