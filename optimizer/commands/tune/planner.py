"""A run's plan, kept up to date from its own cells."""

from collections.abc import Callable, Mapping, Sequence

from optimizer.claude.price import Model
from optimizer.measure.budget import Amount
from optimizer.measure.plan import (
    MARGIN,
    REHEARSED_SECONDS,
    TYPICAL_SECONDS,
    Pace,
    Plan,
    Proposals,
    Sizes,
    fitting_reps,
    make_plan,
    pace,
)
from optimizer.store.ledger import RECENT_CELLS
from optimizer.store.models import Cell, Run
from optimizer.workspace.task import Task

SMOOTHING = 0.03
"""How far each cell moves the expected concurrency, so that one back-off ends no search."""


class Planner:
    """Says what confirmation will need, priced anew as cells come in."""

    def __init__(
        self,
        run: Run,
        sizes: Sizes,
        scenarios: Sequence[Task],
        models: Mapping[str, Model],
        earlier_cells: Sequence[Cell],
        jobs: int,
        *,
        proposals: Callable[[], Proposals] = Proposals,
        baseline_cells: Callable[[], Sequence[Cell]] = tuple,
    ) -> None:
        """The last two are asked anew for each plan."""
        self._proposals = proposals
        self._baseline_cells = baseline_cells
        self.sizes = sizes
        self.reps = 0
        """For confirmation, as of the last `to_hold_back`."""
        self._scenarios = scenarios
        self._models = models
        self._cells = earlier_cells
        self._width = float(jobs)
        self._most_reps = run.reps if run.request.confirm else 0
        self._guessed_seconds = REHEARSED_SECONDS if run.rehearsal else TYPICAL_SECONDS

    def observe(self, cells: Sequence[Cell], width: int) -> None:
        self._cells = cells[-RECENT_CELLS:] or self._cells
        self._width += SMOOTHING * (width - self._width)

    def pace(self) -> Pace:
        return pace(self._cells, self._models, self._scenarios, self._width, self._guessed_seconds)

    def plan(self, budget: Amount) -> Plan:
        return make_plan(
            self.sizes,
            self._most_reps,
            budget,
            self.pace(),
            self._proposals(),
            self._baseline_cells(),
        )

    def to_hold_back(self, budget: Amount, grid_cells_known: int) -> Amount:
        """The full grids' cells that the search has run need not be paid for again."""
        speed = self.pace()
        affordable = speed.cells_in(budget)
        self.reps = fitting_reps(self.sizes, self._most_reps, affordable)
        known = min(grid_cells_known, 2 * self.sizes.grid(self.reps))
        return speed.of(self.sizes.confirmation(self.reps, affordable) - known, MARGIN)
