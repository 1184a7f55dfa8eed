"""wordopt's own search, and its whole night, on a simulated world."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from numbering import model_ids, task_ids, verdicts

from optimizer.checker.verdict import Verdict
from optimizer.errors import LimitReached
from optimizer.measure.plan import Sizes, fitting_reps
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import search
from optimizer.search.race import Race
from optimizer.search.scoreboard import RaceEntry
from optimizer.search.trim import cells_to_trim, trim
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import full_grid, held_out_test, holds
from optimizer.stats.paired_table import AFTER

DEFAULT_JOBS = 4
REPS = (1, 3)
CLAUSE_LENGTH = 100


class SimulatedLab:
    """Work that is started together finishes together, so a wider run chooses on staler cells."""

    def __init__(self, world: Any, budget: int, width: int, to_confirm: int) -> None:
        self.world = world
        self.budget = budget
        self.width = width
        self.to_confirm = to_confirm
        self.to_trim = 0
        self.wordings = [world.start]
        self.scores: dict[CellRequest, int] = {}
        likeness = TaskLikeness(world.features) if world.features else None
        positive = list(world.positive[: world.tuning_tasks])
        self.race = Race(positive, world.models, 0, REPS, likeness)

    def _paid(self, work: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        # Cells that the full grids will reuse need not be held back twice.
        known = self.race.grid_cells_known(REPS[1]) if self.to_confirm else 0
        if self.world.spent < self.budget - self.to_trim - (self.to_confirm - known):
            future.set_result(work())
        else:
            future.set_exception(LimitReached("cells"))
        return future

    def measure(self, request: CellRequest) -> Future[int | None]:
        def run() -> int:
            wording = self.wordings[request.wording]
            self.scores[request] = self.world.cell(wording, request.task, request.model)
            return self.scores[request]

        return self._paid(run)

    def propose(self, parent: int, failures: list[int]) -> Future[Any]:
        wording = self.wordings[parent]
        return self._paid(lambda: (parent, failures, self.world.propose(wording, failures)))

    def admit(self, proposal: Any) -> bool:
        parent, failures, wording = proposal
        self._enter(parent, wording, failures)
        return True

    def _enter(self, parent: int, wording: Any, aims: list[int]) -> int:
        self.wordings.append(wording)
        length = CLAUSE_LENGTH * len(getattr(wording, "clauses", ()))
        return self.race.enter(RaceEntry(parent, length, tuple(aims)))

    def record(self) -> None:
        self.to_trim = cells_to_trim(len(self.clauses(self.race.leader)))

    def clauses(self, candidate: int) -> list[tuple[int, Any]]:
        origins = {}
        for ancestor in self.race.board.lineage(candidate):
            origins |= dict.fromkeys(getattr(self.wordings[ancestor], "clauses", ()), ancestor)
        return [(origins[each], each) for each in getattr(self.wordings[candidate], "clauses", ())]

    def without(self, candidate: int, clause: Any) -> int | None:
        rest = tuple(each for each in self.wordings[candidate].clauses if each is not clause)
        # As in the product, a wording that was tried before is not run again.
        if any(wording.clauses == rest for wording in self.wordings):
            return None
        return self._enter(candidate, self.world.with_clauses(rest), [])


def searched(
    world: Any, budget: int, width: int = DEFAULT_JOBS, to_confirm: int = 0
) -> SimulatedLab:
    lab = SimulatedLab(world, budget, width, to_confirm)
    with contextlib.suppress(LimitReached):
        search(lab.race, lab)
    lab.to_trim = 0
    with contextlib.suppress(LimitReached):
        trim(lab.race, lab)
    return lab


def wordopt(world: Any, budget: int, width: int = DEFAULT_JOBS) -> Any:
    lab = searched(world, budget, width)
    return lab.wordings[lab.race.best()]


@dataclass(frozen=True)
class Night:
    truth: float
    confirmed: bool
    search_cells: int
    cells: int


def night(world: Any, budget: int, width: int = DEFAULT_JOBS) -> Night:
    """Search, trim, the full grid and the held-out test, within the budget, as `tune` shares it."""
    held_out = world.positive[world.held_out]
    sizes = Sizes(world.tuning_tasks, int(held_out.sum()), int((~held_out).sum()), world.models)
    reps = fitting_reps(sizes, REPS[1], budget)
    lab = searched(world, budget, width, sizes.confirmation(reps, budget))
    search_cells = world.spent
    best = lab.race.best()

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
