"""Runs the cells that the stopping rule asks for, on the two sides of a test."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import product

from optimizer.claude.faults import undelivered
from optimizer.commands.test.static_checks import PluginVersion
from optimizer.errors import CheckFailed, LimitReached
from optimizer.measure.bench import Bench, Order
from optimizer.stats import change_test, rates
from optimizer.stats.change_test import MOST_ERRORS, SIDES, ChangeTest, Run
from optimizer.store.ledger import Ledger
from optimizer.store.models import Cell

_ERRORS_TO_GIVE_UP = 6
"""If so many of a side's cells are errors, and most of them, more would only cost more."""


class PairRunner:
    """The rule knows each pair of models by the new side's name."""

    def __init__(
        self,
        sides: Mapping[change_test.Side, PluginVersion],
        benches: Mapping[change_test.Side, Bench],
        ledger: Ledger,
        *,
        margin: float,
        reps: int | None,
    ) -> None:
        self._sides = sides
        self._benches = benches
        self._ledger = ledger
        self._models = sides["new"].models
        self._tasks = {task.id: task.positive for task in sides["new"].workspace.run_set}
        self.rule = ChangeTest(self._tasks, self._models, margin=margin, reps=reps)
        self.cells: dict[Run, Cell] = {}
        self.faults: list[str] = []
        self.limit: LimitReached | None = None

    def play(self) -> None:
        """Until the answer is clear, the rule has no more to ask, or a limit is reached."""
        running: dict[Future[Cell], Run] = {}
        try:
            self._take_stored()
            while self._submit(running):
                finished, _ = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    self._receive(running.pop(future), future)
        except LimitReached as limit:
            self.limit = limit
        if not self.faults and not self.limit and self.rule.verdict().outcome == "unclear":
            self._require_few_errors(MOST_ERRORS, least=1)

    def _order(self, run: Run) -> Order:
        side = self._sides[run.side]
        return side.order(run.task, side.models[self._models.index(run.model)], run.rep)

    def _take_stored(self) -> None:
        reps = range(1, self.rule.most_reps + 1)
        for run in map(Run._make, product(self._tasks, self._models, SIDES, reps)):
            bench = self._benches[run.side]
            bench.check()
            cell = bench.known(self._order(run))
            if cell and (cell.verdict.status != "error" or cell.verdict.excused):
                self._record(run, cell)

    def _submit(self, running: dict[Future[Cell], Run]) -> bool:
        """Fill the free slots. Says whether anything is in flight."""
        free = self._benches["new"].width - len(running)
        if free > 0 and not self.limit and not self.faults:
            for run in self.rule.next_runs(free, list(running.values())):
                running[self._benches[run.side].submit(self._order(run))] = run
        return bool(running)

    def _receive(self, run: Run, future: Future[Cell]) -> None:
        try:
            cell = future.result()
            self._record(run, cell)
            if cell.verdict.status == "error":
                self._look_into(run, cell)
        except LimitReached as limit:
            self.limit = limit

    def _record(self, run: Run, cell: Cell) -> None:
        self.cells[run] = cell
        score = cell.verdict.score
        self.rule.record(run, None if score is None else bool(score))

    def _look_into(self, run: Run, cell: Cell) -> None:
        """An error has no score. But a plugin that fails where the old one ran well is broken."""
        if run.side == "new" and not self.faults and self._is_the_plugin_s(run, cell):
            twin = run._replace(side="old")
            old = self.cells.get(twin) or self._benches["old"].submit(self._order(twin)).result()
            if old.verdict.status != "error":
                verdict = cell.verdict
                self.faults.append(f"on the task {run.task}: {verdict.cause} ({verdict.detail})")
        if not self.faults:
            self._require_few_errors(0.5, least=_ERRORS_TO_GIVE_UP)

    def _is_the_plugin_s(self, run: Run, cell: Cell) -> bool:
        order = self._order(run)
        workspace = self._sides[run.side].workspace
        transcript = self._ledger.transcript(cell.key)
        fault = transcript and undelivered(transcript, workspace, order.wording, order.scenario)
        return bool(fault and fault.cause == cell.verdict.cause)

    def _require_few_errors(self, share: float, least: int) -> None:
        for name, side in self._sides.items():
            cells = [cell for run, cell in self.cells.items() if run.side == name]
            verdicts = [cell.verdict for cell in cells if not cell.verdict.excused]
            errors = Counter(each.cause for each in verdicts if each.status == "error")
            if errors.total() < least or errors.total() <= share * len(cells):
                continue
            listed = ", ".join(f"{cause} ×{count}" for cause, count in errors.most_common())
            advice = rates.caps_advice(cells) or "running the test again retries them"
            raise CheckFailed(
                f"there is no verdict, since {errors.total()} of {len(cells)} runs of "
                f"{side.label} are errors ({listed}); {advice}"
            )
