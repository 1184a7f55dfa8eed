"""The cells of a confirmation: two wordings on one set of tasks, from the bench."""

from collections.abc import Sequence
from dataclasses import replace

from optimizer.checker.verdict import Verdict
from optimizer.errors import CheckFailed
from optimizer.measure.bench import Bench
from optimizer.measure.incomplete import MAX_ERROR_SHARE, incomplete
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.paired_table import AFTER, BEFORE
from optimizer.store.models import Cell
from optimizer.workspace.task import Task


class PairedCells:
    """The two wordings on one set of tasks, measured by the bench."""

    def __init__(
        self,
        bench: Bench,
        tasks: Sequence[Task],
        baseline: Wording,
        winner: Wording,
        draw: str = "",
    ) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.positive = {task.id: task.positive for task in tasks}
        self.own = [task.id for task in tasks if not task.model_written]
        self.bench = bench
        self.draw = draw
        self.sides: tuple[list[Cell], list[Cell]] = ([], [])
        """The baseline's cells so far, and the winner's."""
        self._wordings = (baseline, winner)

    @property
    def gathered(self) -> list[Cell]:
        return [*self.sides[BEFORE], *self.sides[AFTER]]

    def measure(self, requests: Sequence[CellRequest[int, str, str]]) -> list[Verdict]:
        cells = self.bench.gather([self._for_bench(request) for request in requests])
        for request, cell in zip(requests, cells, strict=True):
            # A held-out cell is stored without its task's name.
            self.sides[request.wording].append(replace(cell, task=request.task))
        return [cell.verdict for cell in cells]

    def _for_bench(self, request: CellRequest[int, str, str]) -> CellRequest:
        wording = self._wordings[request.wording]
        task = self.tasks[request.task]
        return CellRequest(wording, task, request.model, request.rep, draw=self.draw)


def require_complete(cells: Sequence[Cell], name: str, once_each: bool) -> None:
    """Where a task is run only once, a single error leaves it unmeasured, so some may be."""
    errors = sum(cell.verdict.status == "error" and not cell.verdict.excused for cell in cells)
    if once_each and errors <= MAX_ERROR_SHARE * len(cells):
        return
    if why := incomplete(cells):
        raise CheckFailed(
            f"{name} is incomplete, so it is not scored: {why}. "
            "`wordopt confirm --resume` retries them."
        )
