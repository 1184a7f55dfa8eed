"""wordopt's own search, and its whole night, on a simulated world."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from optimizer.errors import LimitReached
from optimizer.measure.plan import Sizes, fitting_reps
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import search
from optimizer.search.race import Race, Trial
from optimizer.search.scoreboard import RaceEntry
from optimizer.search.trim import cells_to_trim, trim
from optimizer.stats.held_out_test import full_grid, reserve_test
from optimizer.stats.paired_table import Request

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
        self.scores: dict[Trial, int] = {}
        likeness = TaskLikeness(world.features) if world.features else None
        positive = list(world.positive[: world.run_set])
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

    def measure(self, trial: Trial) -> Future[int | None]:
        def run() -> int:
            wording = self.wordings[trial.candidate]
            self.scores[trial] = self.world.cell(wording, trial.scenario, trial.model)
            return self.scores[trial]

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
    """Search, trim, the full grid and the reserve, all within the budget, as `tune` shares it."""
    held_out = world.positive[world.reserve]
    sizes = Sizes(world.run_set, int(held_out.sum()), int((~held_out).sum()), world.models)
    reps = fitting_reps(sizes, REPS[1], budget)
    lab = searched(world, budget, width, sizes.confirmation(reps, budget))
    search_cells = world.spent
    best = lab.race.best()

    def paid(request: Request, task: int) -> int:
        if world.spent >= budget:
            raise LimitReached("cells")
        return world.cell(lab.wordings[best if request.winner else 0], task, request.model)

    def on_run_set(requests: Sequence[Request]) -> list[int | None]:
        scores: list[int | None] = []
        for request in requests:
            trial = Trial(best if request.winner else 0, request.task, request.model, request.rep)
            scores.append(lab.scores[trial] if trial in lab.scores else paid(request, request.task))
        return scores

    def on_reserve(requests: Sequence[Request]) -> list[int | None]:
        return [paid(request, world.reserve[request.task]) for request in requests]

    confirmed = False
    run_set = list(world.positive[: world.run_set])
    with contextlib.suppress(LimitReached):
        if best and full_grid(run_set, world.models, reps, on_run_set).holds:
            seed = int(world.rng.integers(2**31))
            result = reserve_test(
                list(held_out), world.models, reps, on_reserve, width=width, seed=seed
            )
            confirmed = result.test.verdict == "confirmed"
    return Night(world.truth(lab.wordings[best]), confirmed, search_cells, world.spent)
