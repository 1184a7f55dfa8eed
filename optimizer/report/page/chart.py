"""The chart's bars: runs passed before and after, on held-out tasks and on the run-set."""

from dataclasses import dataclass

from optimizer.evidence.usage import paired
from optimizer.history.counts import Counts, Paired
from optimizer.report.analysis import Analysis
from optimizer.report.counting import Measured, Row
from optimizer.report.plain import GROUP_NAMES, counted

_FLATTERS = "The edit was chosen on these, so they flatter it."


@dataclass(frozen=True)
class Panel:
    note: str
    rows: list[Row]


def held_out_panel(measured: Measured | None) -> Panel:
    if measured is None or not measured.held_out:
        return Panel("Not run. Only these can show that a new wording is better.", [])
    return Panel("The search never saw these, so they decide.", measured.rows)


def run_set_panel(analysis: Analysis) -> Panel:
    """Only runs that both wordings made are counted, so that the bars compare like with like."""
    story = analysis.story
    result = story.run.confirmation
    pair = paired(analysis.cells_of(story.baseline), analysis.cells_of(story.best))
    if result:
        pair = result.counts.get("run_set", pair)
    if rows := _rows(pair):
        note = f"{counted(pair.after.tasks, 'task')}."
        return Panel(note if story.best is story.baseline else f"{note} {_FLATTERS}", rows)
    if result and result.grid:
        old = result.grid["baseline"]
        new = result.grid["winner"]
        row = Row("all tasks", old, new, f"{old:.0%}", f"{new:.0%}")
        return Panel(_FLATTERS, [row])
    if analysis.cells:
        return Panel("Too little has been run to compare.", [])
    return Panel("This machine has none of their runs.", [])


def _rows(pair: Paired) -> list[Row]:
    sides = {
        "positive": (pair.before.should, pair.after.should),
        "negative": (pair.before.should_not, pair.after.should_not),
    }
    return [_row(GROUP_NAMES[name], *side) for name, side in sides.items() if side[0].runs]


def _row(label: str, before: Counts, after: Counts) -> Row:
    shares = (before.passed / before.runs, after.passed / after.runs)
    return Row(
        label, *shares, f"{before.passed} of {before.runs}", f"{after.passed} of {after.runs}"
    )
