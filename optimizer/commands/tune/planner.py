"""A run's plan, kept up to date from its own cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from optimizer.claude.price import Model
from optimizer.measure.budget import CELL, Amount
from optimizer.measure.connection import Connection
from optimizer.measure.plan import (
    MARGIN,
    REHEARSED_SECONDS,
    TYPICAL_PROPOSAL,
    TYPICAL_SECONDS,
    Pace,
    Plan,
    Proposals,
    Sizes,
    fitting_reps,
    make_plan,
    pace,
    sizes_of,
)
from optimizer.search.proposers import PROPOSER
from optimizer.stats import rates
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.ledger import RECENT_CELLS, Ledger
from optimizer.store.models import CELL_VERSION, Cell, Run, wording_id
from optimizer.store.run_store import RunStore
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

SMOOTHING = 0.03
"""How far each cell moves the expected concurrency, so that one back-off ends no search."""


class Planner:
    """Says what confirmation will need, priced anew as cells come in."""

    def __init__(
        self,
        run: Run,
        sizes: Sizes,
        tasks: Sequence[Task],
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
        self._tasks = tasks
        self._models = models
        self._cells = earlier_cells
        self._width = float(jobs)
        self._most_reps = run.reps if run.request.confirm else 0
        self._guessed_seconds = REHEARSED_SECONDS if run.rehearsal else TYPICAL_SECONDS

    def observe(self, cells: Sequence[Cell], width: int) -> None:
        self._cells = cells[-RECENT_CELLS:] or self._cells
        self._width += SMOOTHING * (width - self._width)

    def pace(self) -> Pace:
        return pace(self._cells, self._models, self._tasks, self._width, self._guessed_seconds)

    def plan(self, budget: Amount) -> Plan:
        plan = make_plan(
            self.sizes,
            self._most_reps,
            budget,
            self.pace(),
            self._proposals(),
            self._baseline_cells(),
        )
        resolved = {alias: model.id for alias, model in self._models.items()}
        version = next(iter(self._models.values())).claude_code
        return replace(plan, resolved=resolved, claude_code=version)

    def to_hold_back(self, budget: Amount, grid_cells_known: int) -> Amount:
        """The full grids' cells that the search has run need not be paid for again."""
        speed = self.pace()
        affordable = speed.cells_in(budget)
        self.reps = fitting_reps(self.sizes, self._most_reps, affordable)
        known = min(grid_cells_known, 2 * self.sizes.grid(self.reps))
        return speed.of(self.sizes.confirmation(self.reps, affordable) - known, MARGIN)


def planner_for(
    workspace: Workspace, run_store: RunStore, connection: Connection, run: Run
) -> Planner:
    openings = HeldOutUses(workspace, run_store.record, run_store.ledger, rehearsal=run.rehearsal)
    sizes = sizes_of(workspace, len(run.models), openings.count() + 1)
    ledger = run_store.ledger
    # A proposer of the user's own is paid for elsewhere.
    guess = Proposals()
    if not run.request.own_proposer:
        guess = Proposals(connection.model(workspace.config.proposer_model).price(TYPICAL_PROPOSAL))
    return Planner(
        run,
        sizes,
        workspace.tuning_tasks,
        connection.models(run.models),
        ledger.recent_cells(run.backend),
        connection.jobs,
        proposals=lambda: _proposals(ledger, run, guess),
        baseline_cells=lambda: _baseline_cells(workspace, ledger, run),
    )


def _proposals(ledger: Ledger, run: Run, guess: Proposals) -> Proposals:
    spend = ledger.spend(run.id)
    calls, usd = spend.get(PROPOSER, (0, 0.0))
    cells, _ = spend.get(CELL, (0, 0.0))
    return guess.updated(calls, usd, cells)


def _baseline_cells(workspace: Workspace, ledger: Ledger, run: Run) -> list[Cell]:
    """From the latest run that measured today's wording with the same instrument and back end."""
    baseline = wording_id(workspace.baseline)
    for earlier in reversed(ledger.runs()):
        if earlier.backend != run.backend or earlier.lock != run.lock:
            continue
        if earlier.cell_version < CELL_VERSION:
            continue
        cells = [
            cell
            for cell in ledger.cells(earlier)
            if cell.wording == baseline and cell.model in run.models
        ]
        if rates.score(cells) is not None:
            return cells
    return []
