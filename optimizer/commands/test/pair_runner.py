"""Runs the cells that the stopping rule asks for, on the two sides of a test."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import count, product

from optimizer.claude.faults import undelivered
from optimizer.commands.shared.edited_skills import edited_and_neighbours
from optimizer.commands.test.static_checks import PluginVersion, seen
from optimizer.errors import LimitReached, TooManyErrors
from optimizer.files.text import digest
from optimizer.measure.bench import Bench
from optimizer.measure.incomplete import caps_advice, listed
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.change_test import MOST_ERRORS, ChangeTest
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES
from optimizer.store.ledger import Ledger
from optimizer.store.models import Cell

_ERRORS_TO_GIVE_UP = 6
"""If so many of a side's cells are errors, and most of them, more would only cost more."""


class PairRunner:
    """The rule knows each pair of models by the new side's name. The old side comes first."""

    def __init__(
        self,
        sides: Sequence[PluginVersion],
        benches: Sequence[Bench],
        ledger: Ledger,
        *,
        margin: float,
        reps: int | None,
    ) -> None:
        self._sides = sides
        self._benches = benches
        self._ledger = ledger
        self._models = sides[AFTER].models
        old, new = (side.workspace for side in sides)
        self._tasks = {task.id: task.positive for task in new.tuning_tasks}
        self._may_share = (
            old.plugin_state.always == new.plugin_state.always
            and old.plugin_state.on_demand != new.plugin_state.on_demand
            and old.baseline == new.baseline
            and sides[BEFORE].models == sides[AFTER].models
            and sides[BEFORE].draw == sides[AFTER].draw
        )
        owners = new.owners(new.tuning_tasks)
        self.rule = ChangeTest(
            self._tasks,
            self._models,
            margin=margin,
            reps=reps,
            # One order for each old side, whose stored cells then serve every change to it.
            seed=int(digest(seen(old)), 16),
            owners=owners,
            first=edited_and_neighbours(old, new) if owners else (),
        )
        self.cells: dict[CellRequest[int, str, str], Cell] = {}
        self.faults: list[str] = []
        self.limit: LimitReached | None = None

    def play(self) -> None:
        """Until the answer is clear, the rule has no more to ask, or a limit is reached."""
        running: dict[Future[Cell], CellRequest[int, str, str]] = {}
        try:
            self._take_stored()
            while self._submit(running):
                finished, _ = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    self._receive(running.pop(future), future)
        except LimitReached as limit:
            self.limit = limit
        if not self.faults and not self.limit and self.rule.outcome() == "unclear":
            self._require_few_errors(MOST_ERRORS, least=1)

    def _for_bench(self, request: CellRequest[int, str, str]) -> CellRequest:
        side = self._sides[request.wording]
        return side.request(
            request.task, side.models[self._models.index(request.model)], request.rep
        )

    def _take_stored(self) -> None:
        for side, task, model in product(SIDES, self._tasks, self._models):
            bench = self._benches[side]
            for rep in count(1):
                request = CellRequest(side, task, model, rep)
                bench.check()
                cell = bench.known(self._for_bench(request))
                if not cell and rep >= self.rule.most_reps:
                    break
                if cell and (cell.verdict.status != "error" or cell.verdict.excused):
                    self._record(request, cell)

    def _submit(self, running: dict[Future[Cell], CellRequest[int, str, str]]) -> bool:
        """Fill the free slots. Says whether anything is in flight."""
        free = self._benches[AFTER].width - len(running)
        if free > 0 and not self.limit and not self.faults:
            for request in self.rule.next_cells(free, self._under_way(running)):
                if request not in self._under_way(running):
                    bench = self._benches[request.wording]
                    running[bench.submit(self._for_bench(request))] = request
        return bool(running)

    def _under_way(
        self, running: dict[Future[Cell], CellRequest[int, str, str]]
    ) -> list[CellRequest[int, str, str]]:
        """A cell of the old side may turn out to serve both, so its twin waits for it."""
        twins = [each._replace(wording=AFTER) for each in running.values() if self._may_share]
        return list(dict.fromkeys([*running.values(), *twins]))

    def _receive(self, request: CellRequest[int, str, str], future: Future[Cell]) -> None:
        try:
            cell = future.result()
            self._record(request, cell)
            if cell.verdict.status == "error":
                self._look_into(request, cell)
        except LimitReached as limit:
            self.limit = limit

    def _record(self, request: CellRequest[int, str, str], cell: Cell) -> None:
        self.cells[request] = cell
        self.rule.record(request, cell.verdict)

    def _look_into(self, request: CellRequest[int, str, str], cell: Cell) -> None:
        """An error has no score. But a plugin that fails where the old one ran well is broken."""
        if request.wording == AFTER and not self.faults and self._is_the_plugin_s(request, cell):
            twin = request._replace(wording=BEFORE)
            old = (
                self.cells.get(twin) or self._benches[BEFORE].submit(self._for_bench(twin)).result()
            )
            if old.verdict.status != "error":
                verdict = cell.verdict
                self.faults.append(
                    f"on the task {request.task}: {verdict.cause} ({verdict.detail})"
                )
        if not self.faults:
            self._require_few_errors(0.5, least=_ERRORS_TO_GIVE_UP)

    def _is_the_plugin_s(self, request: CellRequest[int, str, str], cell: Cell) -> bool:
        sent = self._for_bench(request)
        workspace = self._sides[request.wording].workspace
        transcript = self._ledger.transcript(cell.key)
        fault = transcript and undelivered(transcript, workspace, sent.wording, sent.task)
        return bool(fault and fault.cause == cell.verdict.cause)

    def _require_few_errors(self, share: float, least: int) -> None:
        for name, side in enumerate(self._sides):
            cells = [cell for request, cell in self.cells.items() if request.wording == name]
            verdicts = [cell.verdict for cell in cells if not cell.verdict.excused]
            errors = Counter(each.cause for each in verdicts if each.status == "error")
            if errors.total() < least or errors.total() <= share * len(cells):
                continue
            advice = caps_advice(cells) or "running the test again retries them"
            raise TooManyErrors(
                f"there is no verdict, since {errors.total()} of {len(cells)} runs of "
                f"{side.label} are errors ({listed(errors)}); {advice}"
            )
