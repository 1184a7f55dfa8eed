"""A run's plan, kept up to date from its own cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from optimizer.claude.price import Model
from optimizer.measure.budget import CELL, Amount, Budget
from optimizer.measure.cell_cache import cell_key
from optimizer.measure.cell_price import FirstRequest, likely_replies, shares_of, tuning_slots
from optimizer.measure.connection import Connection
from optimizer.measure.model_identity import Identities
from optimizer.measure.pace import (
    MARGIN,
    REHEARSED_SECONDS,
    TYPICAL_PROPOSAL,
    TYPICAL_SECONDS,
    LikelyCell,
    Pace,
    Paces,
    Proposals,
    pace,
)
from optimizer.measure.plan import Plan, cells_afforded, fitting_reps, make_plan
from optimizer.measure.sizes import Sizes, sizes_of, tested_tasks
from optimizer.search.proposers import PROPOSER
from optimizer.stats import rates
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.slots import Slot
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.ledger import RECENT_CELLS, Ledger
from optimizer.store.models import CELL_VERSION, Cell, Run, wording_id
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

SMOOTHING = 0.03
"""How far each cell moves the expected concurrency, so that one back-off ends no search."""


@dataclass(frozen=True)
class Workload:
    """The cells that each part of a run draws from. See `Paces`."""

    tuning: Sequence[LikelyCell]
    held_out: Sequence[LikelyCell] = ()
    weak: Sequence[LikelyCell] = ()


class Planner:
    """Says what confirmation will need, priced anew as cells come in."""

    def __init__(
        self,
        run: Run,
        sizes: Sizes,
        workload: Workload,
        models: Mapping[str, Model],
        earlier_cells: Sequence[Cell],
        jobs: int,
        *,
        proposals: Callable[[], Proposals] = Proposals,
        baseline_cells: Callable[[], Sequence[Cell]] = tuple,
        stored: int = 0,
        only_searches: bool = False,
    ) -> None:
        """The callables are asked anew for each plan. `stored` is as in `make_plan`."""
        self._stored = stored
        self._proposals = proposals
        self._baseline_cells = baseline_cells
        self.sizes = sizes
        self.reps = 0
        """For confirmation, as of the last `to_hold_back`."""
        self._workload = workload
        self._models = models
        self._cells = earlier_cells
        self._width = float(jobs)
        self._most_reps = run.reps if run.request.confirm and not only_searches else 0
        self._guessed_seconds = REHEARSED_SECONDS if run.rehearsal else TYPICAL_SECONDS

    def observe(self, cells: Sequence[Cell], width: int) -> None:
        self._cells = cells[-RECENT_CELLS:] or self._cells
        self._width += SMOOTHING * (width - self._width)

    def pace(self) -> Pace:
        """Of the search."""
        return self._pace_of(self._workload.tuning)

    def _pace_of(self, expected: Sequence[LikelyCell]) -> Pace:
        expected = expected or self._workload.tuning
        return pace(self._cells, expected, self._width, self._guessed_seconds)

    def _paces(self) -> Paces:
        work = self._workload
        return Paces(*map(self._pace_of, (work.tuning, work.held_out, work.weak)))

    def plan(self, budget: Amount) -> Plan:
        plan = make_plan(
            self.sizes,
            self._most_reps,
            budget,
            self._paces(),
            self._proposals(),
            self._baseline_cells(),
            self._stored,
        )
        resolved = {alias: model.id for alias, model in self._models.items()}
        version = next(iter(self._models.values())).claude_code
        return replace(plan, resolved=resolved, claude_code=version)

    def to_hold_back(self, budget: Amount, grid_cells_known: int) -> Amount:
        """The full grids' cells that the search has run need not be paid for again."""
        paces = self._paces()
        affordable = cells_afforded(self.sizes, budget, paces, self._stored)
        self.reps = fitting_reps(self.sizes, self._most_reps, affordable)
        known = max(grid_cells_known, self._stored)
        return paces.of(self.sizes.by_part(self.reps, affordable, known), MARGIN)


def planner_for(
    workspace: Workspace, run_store: RunStore, connection: Connection, run: Run
) -> Planner:
    openings = HeldOutUses(workspace, run_store.record, run_store.ledger, rehearsal=run.rehearsal)
    sizes = sizes_of(workspace, len(run.models), openings.count() + 1, run.request.margin)
    ledger = run_store.ledger
    # A proposer of the user's own is paid for elsewhere.
    guess = Proposals()
    if not run.request.own_proposer:
        guess = Proposals(connection.model(workspace.config.proposer_model).price(TYPICAL_PROPOSAL))
    models = connection.models(run.models)
    shares = shares_of(models.values())
    dealt = tuning_slots(workspace, shares)
    stored = _stored_cells(workspace, ledger, connection, run, dealt)
    # What a resumed run has paid for itself is counted in its budget, and so is not free.
    free = [cell for cell in stored if not ledger.was_charged(run.id, CELL, cell.key)]
    return Planner(
        run,
        replace(sizes, shares=tuple(shares)),
        _workload(workspace, connection, run, dealt, two_parts=bool(sizes.weak)),
        models,
        ledger.recent_cells(run.backend) or stored,
        connection.jobs,
        proposals=lambda: _proposals(ledger, run, guess),
        baseline_cells=lambda: _baseline_cells(workspace, ledger, run) or stored,
        stored=len(free),
        only_searches=only_searches(workspace, sizes),
    )


def only_searches(workspace: Workspace, sizes: Sizes) -> bool:
    """A limit that paid for no held-out test is too small to keep some of it from the search.

    A shortening still needs its full grid, which is where harm to a skill shows.
    """
    return is_kept(workspace.root) and not sizes.opens and not sizes.margin


def _workload(
    workspace: Workspace, connection: Connection, run: Run, dealt: list[Slot], *, two_parts: bool
) -> Workload:
    models = connection.models(run.models)
    shares = dict(zip(models, shares_of(models.values()), strict=True))

    def expected(task: Task, alias: str, weight: float = 1.0) -> LikelyCell:
        request = connection.first_requests.get(alias, FirstRequest())
        usd = models[alias].price(request.usage(likely_replies(workspace, task)))
        return LikelyCell(alias, task.polarity, task.level, usd, weight)

    tuning = workspace.tuning_tasks
    weak = [task for task in workspace.held_out if two_parts and task.weak_kind]
    ordinary = [task for task in workspace.held_out if not (two_parts and task.weak_kind)]
    if run.request.margin:
        weak = ordinary = tested_tasks(workspace, run.request.margin)
    return Workload(
        [expected(tuning[task], run.models[model]) for task, model in dealt],
        [expected(task, alias) for task in ordinary for alias in models],
        [expected(task, alias, share) for task in weak for alias, share in shares.items()],
    )


def _stored_cells(
    workspace: Workspace, ledger: Ledger, connection: Connection, run: Run, dealt: list[Slot]
) -> list[Cell]:
    """The baseline's first on each slot, whichever verb ran it."""
    identities = Identities(ledger, run.backend, connection.model, say=lambda _: None)
    tasks = workspace.tuning_tasks
    baseline = workspace.baseline
    requests = (CellRequest(baseline, tasks[task], run.models[model], 1) for task, model in dealt)
    cells = (ledger.cell(cell_key(workspace, each, identities.of(each.model))) for each in requests)
    return [cell for cell in cells if cell and cell.verdict.status != "error"]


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


def allowed(ledger: Ledger, run: Run) -> Amount:
    """All that a new run's limits allow."""
    return Budget(ledger, run, run.limits, jobs=1).left
