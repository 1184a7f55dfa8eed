"""What a run's cells say beyond its verdict: which tasks moved, and counts by group."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from optimizer.report import grid_summary
from optimizer.report.call_timing import Calls, calls_in
from optimizer.report.grid_summary import GridSummary
from optimizer.report.table_rows import group_label, kind_label
from optimizer.stats import rates, slots
from optimizer.stats.paired_table import Moves, PairedTable
from optimizer.store.models import Candidate, Cell, wording_id
from optimizer.store.run_store import StoredRun


@dataclass(frozen=True)
class PairedRows:
    """Rows of a name, the baseline's count and the best's."""

    rates: list[tuple[str, str, str]]
    causes: list[tuple[str, str, str]]


@dataclass
class Analysis:
    stored_run: StoredRun
    cells: list[Cell]
    """Of the tuning tasks alone, and none in a clone that has no ledger."""
    kinds: dict[str, str] = field(default_factory=dict)
    """By task id."""

    @cached_property
    def _by_wording(self) -> dict[str, list[Cell]]:
        return rates.grouped(self.cells, lambda cell: cell.wording)

    @cached_property
    def _by_id(self) -> dict[str, Candidate]:
        return {candidate.id: candidate for candidate in self.stored_run.candidates}

    @cached_property
    def _by_candidate(self) -> dict[str, dict[str, list[Cell]]]:
        return {
            candidate.id: rates.grouped(self.cells_of(candidate), lambda cell: cell.task)
            for candidate in self.stored_run.candidates
        }

    @cached_property
    def calls(self) -> Calls:
        return calls_in(self.cells)

    def cells_of(self, candidate: Candidate) -> list[Cell]:
        return self._by_wording.get(wording_id(candidate.wording), [])

    def by_task(self, candidate: Candidate) -> dict[str, list[Cell]]:
        return self._by_candidate[candidate.id]

    def latest(self, candidate: Candidate, task: str) -> Candidate | None:
        """The search runs a candidate on few tasks, so on the others an ancestor speaks for it."""
        if task in self.by_task(candidate):
            return candidate
        return next((each for each in self._lineage(candidate) if self._graded(each, task)), None)

    def moves(self, before: Candidate, after: Candidate) -> Moves:
        """What every view says was fixed and broke."""
        shared = [each.id for each in self._lineage(before) if each is not after]
        old, new = [], []
        for task in {task for each in self._lineage(after) for task in self.by_task(each)}:
            latest = self.latest(after, task)
            # What both have from one ancestor compares nothing.
            if latest and latest.id not in shared:
                new += self.by_task(latest)[task]
                old += self._on_each_model(before, task)
        moves = PairedTable.of_cells(old, new).moves()
        if stored := self.moves_on_full_grid(before, after):
            return replace(stored, compared=sorted({*stored.compared, *moves.compared}))
        return moves

    def moves_on_full_grid(self, before: Candidate, after: Candidate) -> Moves | None:
        """As confirmation stored them. The search's extra cells lean to doubtful tasks."""
        if before is not self.stored_run.baseline:
            return None
        for result in reversed(self.stored_run.run.state.confirmations):
            if result.candidate == after.id and "run_set" in result.counts:
                fixed, broke = sorted(result.fixed), sorted(result.broken)
                return Moves(fixed, broke, compared=sorted(fixed + broke))
        return None

    def _lineage(self, candidate: Candidate) -> Iterator[Candidate]:
        yield candidate
        while candidate.parent:
            candidate = self._by_id[candidate.parent]
            yield candidate

    def _graded(self, candidate: Candidate, task: str) -> list[Cell]:
        cells = self.by_task(candidate).get(task, [])
        return [cell for cell in cells if cell.verdict.score is not None]

    def _on_each_model(self, candidate: Candidate, task: str) -> list[Cell]:
        """Its own graded cells, or else those of the nearest ancestor that has some there."""
        found: dict[str, list[Cell]] = {}
        for each in self._lineage(candidate):
            found = rates.grouped(self._graded(each, task), lambda cell: cell.model) | found
        return [cell for cells in found.values() for cell in cells]

    @cached_property
    def counted(self) -> tuple[list[Cell], list[Cell]]:
        """The baseline's cells and the best's behind every total of the tuning tasks.

        A cell counts only if its twin was graded too. After a full grid only that grid's count,
        since the search's other cells, and those that followed up a doubt, lean to a few tasks.
        """
        old, new = (
            {
                (cell.task, cell.model, cell.rep): cell
                for cell in cells
                if cell.verdict.score is not None
            }
            for cells in self._in_the_totals
        )
        both = [slot for slot in old if slot in new]
        return [old[slot] for slot in both], [new[slot] for slot in both]

    @cached_property
    def _in_the_totals(self) -> list[list[Cell]]:
        """With the errors."""
        sides = [self.cells_of(self.stored_run.baseline), self.cells_of(self.stored_run.best)]
        result = self.stored_run.run.confirmation
        if not (result and "run_set" in result.counts):
            return sides
        tuning = result.whose.get("run_set") or result.counts["run_set"].after
        reps = 1 if slots.is_large(tuning.tasks) else result.reps
        grid = {(task, model) for model, tasks in result.grid_tasks.items() for task in tasks}
        return [
            [c for c in cells if c.rep <= reps and (not grid or (c.task, c.model) in grid)]
            for cells in sides
        ]

    def before_and_after(self) -> PairedRows:
        """Pass counts by polarity, model and level, and the causes of failure."""
        old, new = map(grid_summary.summary, self.counted)
        passes = []
        for by, old_groups in old.rates.items():
            for name in sorted({*old_groups, *new.rates[by]}):
                counts = (_passed(old_groups.get(name)), _passed(new.rates[by].get(name)))
                passes.append((group_label(name), *counts))
        if old.done or new.done:
            passes.append(("work done", _passed(old.done), _passed(new.done)))
        causes = [
            (cause, _caused(old, cause), _caused(new, cause)) for cause in old.causes | new.causes
        ]
        errors = [
            Counter(cell.verdict.cause for cell in cells if cell.verdict.score is None)
            for cells in self._in_the_totals
        ]
        causes += [
            (f"{cause} (an error, not counted)", str(errors[0][cause]), str(errors[1][cause]))
            for cause in errors[0] | errors[1]
        ]
        return PairedRows(passes, causes)

    def by_kind(self) -> list[tuple[str, str, str]]:
        """Pass counts before and after, from the kind on which the best does worst."""
        old, new = (grid_summary.by_kind(cells, self.kinds) for cells in self.counted)
        return [
            (kind_label(kind), _passed(old.get(kind)), _passed(new.get(kind))) for kind in new | old
        ]


def _passed(rate: rates.Rate | None) -> str:
    return f"{rate.passed} of {rate.cells}" if rate else "not run"


def _caused(summary: GridSummary, cause: str) -> str:
    return f"{summary.causes.get(cause, 0)} of {summary.cells}"
