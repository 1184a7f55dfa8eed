"""wordopt's own search, and its whole night, on a simulated world."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numbering import model_ids, task_ids, verdicts

from optimizer.checker.verdict import Verdict
from optimizer.errors import LimitReached
from optimizer.measure.plan import Sizes, fitting_reps
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import Assignment, Search
from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import full_grid, held_out_test, holds
from optimizer.stats.paired_table import AFTER
from optimizer.stats.slots import slots

DEFAULT_JOBS = 4
REPS = 3


class SimulatedLab:
    def __init__(self, world: Any, budget: int, width: int, to_confirm: int) -> None:
        self.world = world
        self.budget = budget
        self.width = width
        self.to_confirm = to_confirm
        self.wordings = [world.start]
        self.scores: dict[CellRequest, int] = {}
        positive = list(world.positive[: world.tuning_tasks])
        self.board = Scoreboard(positive, slots(positive, world.models))
        self.board.enter(Entry(None, 0))

    @property
    def cells_left(self) -> float:
        return self.budget - self.world.spent

    def _require_room(self) -> None:
        # Cells that the full grids will reuse need not be held back twice.
        known = self.board.grid_cells_known(REPS) if self.to_confirm else 0
        if self.cells_left <= self.to_confirm - known:
            raise LimitReached("cells")

    def measure(self, requests: Sequence[CellRequest]) -> None:
        for request in requests:
            if request not in self.scores:
                self._require_room()
                wording = self.wordings[request.wording]
                self.scores[request] = self.world.cell(wording, request.task, request.model)
            self.board.record(request, self.scores[request])

    def propose(self, assignment: Assignment) -> bool:
        self._require_room()
        shown = assignment.failures + assignment.mended
        self.wordings.append(self.world.propose(self.wordings[assignment.parent], shown))
        aims = tuple(assignment.failures)
        self.board.enter(Entry(assignment.parent, 0, aims, rewrite=assignment.rewrite))
        return True

    def record(self) -> None:
        pass


def searched(
    world: Any, budget: int, width: int = DEFAULT_JOBS, to_confirm: int = 0
) -> SimulatedLab:
    lab = SimulatedLab(world, budget, width, to_confirm)
    likeness = TaskLikeness(world.features) if world.features else None
    with contextlib.suppress(LimitReached):
        Search(lab.board, lab, likeness).run()
    return lab


def wordopt(world: Any, budget: int, width: int = DEFAULT_JOBS) -> Any:
    lab = searched(world, budget, width)
    return lab.wordings[lab.board.leader]


@dataclass(frozen=True)
class Night:
    truth: float
    confirmed: bool
    search_cells: int
    cells: int


def night(world: Any, budget: int, width: int = DEFAULT_JOBS) -> Night:
    """The search, the full grid and the held-out test, within the budget, as `tune` shares it."""
    held_out = world.positive[world.held_out]
    sizes = Sizes(world.tuning_tasks, int(held_out.sum()), int((~held_out).sum()), world.models)
    reps = fitting_reps(sizes, REPS, budget)
    lab = searched(world, budget, width, sizes.confirmation(reps, budget))
    search_cells = world.spent
    best = lab.board.leader

    def numbered(request: CellRequest) -> CellRequest:
        """As the search knows it."""
        wording = best if request.wording == AFTER else 0
        return CellRequest(wording, int(request.task), int(request.model), request.rep)

    def paid(cell: CellRequest, task: int) -> int:
        if world.spent >= budget:
            raise LimitReached("cells")
        return world.cell(lab.wordings[cell.wording], task, cell.model)

    def on_tuning_tasks(requests: Sequence[CellRequest]) -> list[Verdict]:
        cells = map(numbered, requests)
        return verdicts(
            lab.scores[cell] if cell in lab.scores else paid(cell, cell.task) for cell in cells
        )

    def on_held_out(requests: Sequence[CellRequest]) -> list[Verdict]:
        return verdicts(paid(cell, world.held_out[cell.task]) for cell in map(numbered, requests))

    confirmed = False
    tuning = task_ids(world.positive[: world.tuning_tasks])
    models = model_ids(world.models)
    with contextlib.suppress(LimitReached):
        if best and holds(full_grid(tuning, models, reps, on_tuning_tasks)):
            seed = int(world.rng.integers(2**31))
            result = held_out_test(
                task_ids(held_out), models, reps, on_held_out, width=width, seed=seed
            )
            confirmed = result.test.verdict == "confirmed"
    return Night(world.truth(lab.wordings[best]), confirmed, search_cells, world.spent)
