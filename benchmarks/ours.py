"""wordopt's own search, and its whole night, on a simulated world."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from field_worlds import FieldWorld
from numbering import model_ids, task_ids, verdicts

from optimizer.checker.verdict import Verdict
from optimizer.errors import LimitReached
from optimizer.measure.plan import fitting_reps
from optimizer.measure.sizes import Sizes
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import Assignment, Search
from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats import weak_kinds
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import full_grid, held_out_test, holds
from optimizer.stats.paired_table import AFTER
from optimizer.stats.slots import slots
from optimizer.stats.two_part_test import has_two_parts, two_part_test
from optimizer.stats.weak_kinds import Screening

HELD_OUT = 200
Scores = dict[CellRequest, int]
Shares = Sequence[float] | None
DEFAULT_JOBS = 4
REPS = 3


class SimulatedLab:
    def __init__(
        self, world: Any, budget: int, width: int, to_confirm: int, stored: Scores, shares: Shares
    ) -> None:
        self.world = world
        self.budget = budget
        self.width = width
        self.to_confirm = to_confirm
        self.wordings = [world.start]
        self.scores = stored
        positive = list(world.positive[: world.tuning_tasks])
        sorts = [(str(kind),) for kind in world.kind] if shares else []
        self.board = Scoreboard(positive, slots(positive, world.models, shares, sorts))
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
    world: Any,
    budget: int,
    width: int = DEFAULT_JOBS,
    to_confirm: int = 0,
    stored: Scores | None = None,
    shares: Shares = None,
    has_weak_kinds: bool = False,
) -> SimulatedLab:
    lab = SimulatedLab(world, budget, width, to_confirm, stored or {}, shares)
    likeness = TaskLikeness(world.features) if world.features else None
    with contextlib.suppress(LimitReached):
        Search(lab.board, lab, likeness, has_weak_kinds=has_weak_kinds).run()
    return lab


def wordopt(world: Any, budget: int, width: int = DEFAULT_JOBS) -> Any:
    lab = searched(world, budget, width)
    return lab.wordings[lab.board.leader]


def screened(world: FieldWorld) -> tuple[Screening, Scores]:
    """Drafts the tuning tasks as `draft` does, on the last model. Gives its cells too."""
    scores: Scores = {}

    def described(tasks: Sequence[int]) -> Mapping[str, str]:
        return {str(task): str(world.kind[task]) for task in tasks}

    def measure(tasks: Sequence[str], rep: int) -> list[int]:
        cells = [CellRequest(0, int(task), world.models - 1, rep) for task in tasks]
        scores.update({cell: world.cell(world.start, cell.task, cell.model) for cell in cells})
        return [scores[cell] for cell in cells]

    first = round(weak_kinds.FIRST_SHARE * world.tuning_tasks)
    screening = weak_kinds.screen(
        described(world.draft_ordinary(first)),
        world.tuning_tasks - first,
        lambda kinds: described([world.draft(int(kind)) for kind in kinds]),
        measure,
        seed=int(world.rng.integers(2**31)),
    )
    return screening, scores


@dataclass(frozen=True)
class Night:
    start: float
    truth: float
    confirmed: bool
    good_already: bool
    search_cells: int
    """All that came before the held-out test."""
    cells: int


def field_night(
    world: FieldWorld, budget: int, width: int = DEFAULT_JOBS, shares: Shares = None
) -> Night:
    """From before any task is drafted."""
    screening, scores = screened(world)
    if screening.is_good_already:
        start = world.truth(world.start)
        return Night(start, start, False, True, world.spent, world.spent)
    kinds = screening.weak
    count = round(weak_kinds.HELD_OUT_SHARE * HELD_OUT) if kinds else 0
    weak = [world.draft(int(kinds[turn % len(kinds)])) for turn in range(count)]
    held_out = weak + world.draft_ordinary(HELD_OUT - count)
    return night(world, held_out, budget, width, weak=weak, stored=scores, shares=shares)


def night(
    world: Any,
    held_out: Sequence[int],
    budget: int,
    width: int = DEFAULT_JOBS,
    *,
    weak: Collection[int] = (),
    stored: Scores | None = None,
    shares: Shares = None,
) -> Night:
    """The search, the full grid and the held-out test, within the budget, as `tune` shares it."""
    positive = world.positive
    sealed = {str(task): bool(positive[task]) for task in held_out}
    positives = sum(sealed.values())
    sizes = Sizes(world.tuning_tasks, positives, len(sealed) - positives, world.models)
    reps = fitting_reps(sizes, REPS, budget)
    lab = searched(
        world, budget, width, sizes.confirmation(reps, budget), stored, shares, bool(weak)
    )
    best = lab.board.leader

    def measure(requests: Sequence[CellRequest]) -> list[Verdict]:
        scores = []
        for each in requests:
            wording = best if each.wording == AFTER else 0
            cell = CellRequest(wording, int(each.task), int(each.model), each.rep)
            if cell not in lab.scores:
                if world.spent >= budget:
                    raise LimitReached("cells")
                lab.scores[cell] = world.cell(lab.wordings[wording], cell.task, cell.model)
            scores.append(lab.scores[cell])
        return verdicts(scores)

    confirmed = False
    tuning = task_ids(positive[: world.tuning_tasks])
    models = model_ids(world.models)
    search_cells = world.spent
    with contextlib.suppress(LimitReached):
        has_held = best and holds(full_grid(tuning, models, reps, measure, lab.board.slots))
        search_cells = world.spent
        how = {"width": width, "seed": int(world.rng.integers(2**31))}
        of_weak = {str(task) for task in weak}
        if has_held and has_two_parts(sealed, of_weak):
            test = two_part_test(sealed, of_weak, models, reps, measure, shares=shares, **how).test
            confirmed = test.verdict == "confirmed"
        elif has_held:
            test = held_out_test(sealed, models, reps, measure, **how).test
            confirmed = test.verdict == "confirmed"
    start, truth = (world.truth(lab.wordings[each]) for each in (0, best))
    return Night(start, truth, confirmed, False, search_cells, world.spent)
