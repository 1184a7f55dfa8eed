"""The one seam in front of a cell: a request goes in, and a graded cell comes out.

The cache, the budget, retries and the executor are private behind it. A text model's calls go
through it too, since they share the budget and the provider's patience.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import TracebackType
from typing import Any, Self

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Ruling
from optimizer.checker.verdict import Verdict
from optimizer.claude.access import Access
from optimizer.claude.executor import Executor
from optimizer.claude.price import Model
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.text_model import Ask
from optimizer.claude.transcript import Transcript
from optimizer.errors import Interrupted, LimitReached, ProviderStop, WordoptError
from optimizer.files.text import digest
from optimizer.measure.budget import CELL, Amount, Budget
from optimizer.measure.cell_cache import CellCache, cell_version
from optimizer.measure.cell_price import shares_of, tuning_slots
from optimizer.measure.earlier_states import EarlierStates
from optimizer.measure.model_identity import Identities
from optimizer.measure.progress import Gauge, Progress
from optimizer.measure.provider import Provider
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.slots import Slot
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Cell, Run
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


class Drift(ProviderStop):
    """Another model or Claude Code has begun to answer, so earlier cells are not comparable."""


class Bench:
    """Made by `Connection.bench`, and used in a `with`, whose end waits for the work in flight.

    A cell that cannot be had after retries comes out as an `error` cell. `LimitReached`, `Drift`,
    `ProviderStop` and `Interrupted` are raised.
    """

    def __init__(
        self,
        workspace: Workspace,
        ledger: Ledger,
        run: Run,
        *,
        limits: Limits,
        models: Sequence[str],
        access: Access,
        executor: Executor,
        scheduler: Scheduler,
        model: Callable[[str], Model],
        progress: Progress,
        beside: "Bench | None" = None,
    ) -> None:
        self.cell_version = cell_version(workspace)
        self.models = list(models)
        self.jobs = scheduler.jobs
        self.fresh: list[Cell] = []
        """The cells that this bench ran, as opposed to those that it found in the ledger."""
        self._workspace = workspace
        self._ledger = ledger
        self._run = run
        self._scheduler = scheduler
        self._progress = progress
        self._model = model
        self._budget: Budget = (
            beside._budget if beside else Budget(ledger, run, limits, scheduler.jobs)
        )
        self._provider = Provider(access, executor, scheduler, self._budget, model)
        self._identities: Identities = Identities(ledger, access.backend, model, progress.say)
        if beside and beside._model == model:
            # When either sees the provider swap a model, the cells of both are set aside.
            self._identities = beside._identities
        judge = self._provider.judge(workspace.checker.judge.model, Memo(ledger, "ruling", Ruling))
        self._checker = Checker(workspace, judge)
        self._cache = CellCache(
            workspace, ledger, self._checker, self._provider, self._identities, model
        )
        self._tuning_digests = sorted(map(workspace.run_digest, workspace.tuning_tasks))
        self._bases: dict[tuple[str, ...], str] = {}
        self._pool = ThreadPoolExecutor(scheduler.jobs)

    def __enter__(self) -> Self:
        self._progress.watch(self._gauge)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # Work that began within the limit is paid for, so it may finish.
        if error is not None and not isinstance(error, LimitReached):
            self.halt(
                error if isinstance(error, WordoptError) else Interrupted("the run has ended")
            )
        self._pool.shutdown()

    def submit(self, request: CellRequest) -> Future[Cell]:
        return self._pool.submit(self._cell, request, self.identities, {})

    def gather(self, requests: Sequence[CellRequest]) -> list[Cell]:
        """All of the cells. If a limit stops it, those in flight are finished and stored first."""
        identities = self.identities
        refused: dict[str, LimitReached] = {}
        futures = [self._pool.submit(self._cell, each, identities, refused) for each in requests]
        wait(futures)
        self.check()
        for future in futures:
            error = future.exception()
            if isinstance(error, Drift):
                raise error
        return [future.result() for future in futures]

    def _run_cell(self, request: CellRequest, refused: dict[str, LimitReached]) -> Cell:
        """Once a limit has `refused` a model's cell, no job is built for those behind it."""
        limit = refused.get(request.model)
        if limit and not self._ledger.was_charged(self._run.id, CELL, self._cache.key(request)):
            raise limit.with_traceback(None)
        try:
            return self._cache.run(request)
        except LimitReached as reached:
            refused[request.model] = reached
            raise

    def _cell(
        self, request: CellRequest, identities: list[str], refused: dict[str, LimitReached]
    ) -> Cell:
        try:
            self.check()
            self._refuse_drift(identities)
            cell = self._cache.known(request)
            if cell is None:
                cell = self._run_cell(request, refused)
                self.fresh.append(cell)
            self._refuse_drift(identities)
            self._ledger.link(self._run.id, self._basis_of(identities), cell.key)
        except (LimitReached, Drift):
            raise
        except BaseException as error:
            self.halt(error)
            raise
        self._progress.finished(cell)
        return cell

    def _refuse_drift(self, identities: list[str]) -> None:
        if self.identities != identities:
            raise Drift("the model or Claude Code changed in mid-run", stopped="provider")

    def regraded(self, request: CellRequest, cell: Cell) -> Cell | None:
        """A stored cell under the present rules, or None if it is stale. No cell is run."""
        if cell.key not in (self._cache.key(request), *self._cache.earlier_keys(request)):
            return None
        still_an_error = cell if cell.verdict.status == "error" else None
        return self._cache.known(request) or still_an_error

    def known(self, request: CellRequest) -> Cell | None:
        """The cell, if it is stored and still holds. The judge may be asked; no cell is run."""
        return self._cache.known(request)

    def grade(self, transcript: Transcript, task: Task) -> Verdict:
        """The verdict on a transcript from elsewhere."""
        return self._checker.grade(transcript, task, self._workspace.baseline)

    def asker(self, kind: str, alias: str) -> Ask:
        """A text model, whose calls are charged as this `kind` of work."""
        return self._provider.asker(kind, alias)

    def try_text_model(self, alias: str) -> None:
        """Raises `ProviderStop` if the provider refuses it."""
        self._provider.try_text_model(alias)

    def run_command(self, kind: str, command: str, payload: Any) -> str:
        return self._provider.run_command(kind, command, payload)

    @property
    def identities(self) -> list[str]:
        """For each model, the back end, model and Claude Code that answer now."""
        return [self._identities.of(alias) for alias in self.models]

    @property
    def shares(self) -> list[float]:
        """Of the tasks, for each model, by its price. The cheapest has the largest."""
        return shares_of(map(self._model, self.models))

    @property
    def tuning_slots(self) -> list[Slot]:
        return tuning_slots(self._workspace, self.shares)

    @property
    def basis(self) -> str:
        """Cells can be compared only if they share this."""
        return self._basis_of(self.identities)

    def _basis_of(self, identities: list[str]) -> str:
        key = tuple(identities)
        if key not in self._bases:
            self._bases[key] = digest(self._tuning_digests, identities, self.cell_version)[:20]
            EarlierStates(self._workspace, self._ledger).note_basis(self._bases[key])
        return self._bases[key]

    @property
    def spent(self) -> Amount:
        return self._budget.spent

    @property
    def left(self) -> Amount:
        return self._budget.left

    @property
    def width(self) -> int:
        """How many cells the provider takes at once just now."""
        return self._scheduler.width

    def hold_back(self, amount: Amount) -> None:
        """From now on, reach the limit while this much is still left."""
        self._budget.held_back = amount

    def halt(self, reason: BaseException) -> None:
        """End the work in flight. All later work raises the first reason."""
        self._scheduler.halt(reason)

    def check(self) -> None:
        """Raise that reason, if there is one."""
        self._scheduler.check()

    def _gauge(self) -> Gauge:
        return Gauge(
            usd=self.spent.usd,
            usd_limit=self._budget.limits.usd,
            seconds_left=max(0.0, self.left.seconds),
            seconds_paused=max(0.0, self._scheduler.paused_until - time.time()),
            width=self.width,
            jobs=self.jobs,
            rehearsal=self._run.rehearsal,
        )
