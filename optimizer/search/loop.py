"""Find failures, propose, lint, race, commit, repeat."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Generic, Protocol, TypeVar

from optimizer.errors import LimitReached
from optimizer.search.race import Race
from optimizer.stats.cell_request import CellRequest
from optimizer.store.stop import Stop

P = TypeVar("P")
MAX_BARREN = 12
"""How many proposals in a row may come to nothing."""


class Lab(Protocol[P]):
    """Where the search gets cells and candidates. Its futures may raise `LimitReached`."""

    @property
    def width(self) -> int: ...

    def measure(self, request: CellRequest[int, int, int]) -> Future[int | None]: ...

    def propose(self, parent: int, failures: list[int]) -> Future[P]:
        """Ask for an edit that is written for these tasks."""

    def admit(self, proposal: P) -> bool:
        """Lint a proposal, and if it passes, enter it in the race."""

    def record(self) -> None:
        """Commit the candidates whose race is decided."""


def search(race: Race, lab: Lab[P]) -> Stop:
    """Run until there is nothing left to learn, and say why; or raise `LimitReached`."""
    return _Loop(race, lab).run()


class _Loop(Generic[P]):
    def __init__(self, race: Race, lab: Lab[P]) -> None:
        self._race = race
        self._lab = lab
        self._cells: dict[Future[Any], CellRequest[int, int, int]] = {}
        self._proposals: list[Future[Any]] = []
        self._limit: LimitReached | None = None
        self._barren = 0

    def run(self) -> Stop:
        while True:
            if self._limit is None:
                self._start_work()
            pending = [*self._cells, *self._proposals]
            if not pending:
                if self._limit is None and self._race.reconsider():
                    continue
                break
            done = wait(pending, return_when=FIRST_COMPLETED).done
            # In the order in which they were started, so that a seeded search can be repeated.
            for future in pending:
                if future in done:
                    self._take(future)
            self._lab.record()
        if self._limit:
            raise self._limit
        return self._race.why_over() or Stop("proposals_ran_dry", in_a_row=MAX_BARREN)

    def _start_work(self) -> None:
        race = self._race
        width = self._lab.width
        self._start_cells(race.next_request)
        ran_dry = self._barren >= MAX_BARREN
        while not ran_dry and len(self._proposals) < race.proposals_wanted(width):
            self._proposals.append(self._lab.propose(race.leader, race.failures()))
        if ran_dry or (width > 1 and self._proposals):
            self._start_cells(lambda: race.spare_request(edits_ran_dry=ran_dry))

    def _start_cells(self, choose: Callable[[], CellRequest[int, int, int] | None]) -> None:
        while len(self._cells) < self._lab.width and (request := choose()):
            self._race.begin(request)
            self._cells[self._lab.measure(request)] = request

    def _take(self, future: Future[Any]) -> None:
        request = self._cells.pop(future, None)
        if request is None:
            self._proposals.remove(future)
        try:
            result = future.result()
        except LimitReached as limit:
            # Work in flight is still waited for, since it is paid for.
            self._limit = limit
            if request:
                self._race.abandon(request)
            return
        if request:
            self._race.finish(request, result)
        elif self._lab.admit(result):
            self._barren = 0
        else:
            self._barren += 1
