"""Before confirmation, drop each added clause that earns nothing.

The wording is run without the clause on the tasks that were mended since the clause came in, and on
a few others. One failure keeps the clause, so one that is needed usually costs one cell.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol, TypeVar

import numpy as np

from optimizer.search.race import Race
from optimizer.search.scoreboard import Scoreboard
from optimizer.stats.cell_request import CellRequest

C = TypeVar("C")
MAX_MENDED = 8
OTHERS = 4
SURE = 2
"""Passes needed on each task that the clause's own edit mended, since one may be a fluke."""
CELLS_A_CLAUSE = 2
"""On average, for planning."""


class Trimmer(Protocol[C]):
    @property
    def width(self) -> int: ...

    def measure(self, request: CellRequest[int, int, int]) -> Future[int | None]: ...

    def clauses(self, candidate: int) -> Sequence[tuple[int, C]]:
        """What it adds to the baseline: each clause, after the ancestor that brought it in."""

    def without(self, candidate: int, clause: C) -> int | None:
        """Enter the candidate less the clause in the race. None if that may not run."""


def cells_to_trim(clauses: int) -> int:
    """Enough for clauses that are needed, and for one that is not."""
    return CELLS_A_CLAUSE * clauses + MAX_MENDED if clauses > 1 else 0


def trim(race: Race, lab: Trimmer[C]) -> None:
    """Settles the race on its best, less those clauses. Raises `LimitReached` if cut short."""
    race.settle_on(race.best())
    for origin, clause in lab.clauses(race.best()):
        checks = _checks(race.board, race.best(), origin)
        shorter = lab.without(race.best(), clause) if checks else None
        if shorter is not None and _passes_all(race, lab, shorter, checks):
            race.settle_on(shorter)


def _checks(board: Scoreboard, best: int, origin: int) -> list[int]:
    """Slots, with the likeliest to fail first."""
    passing = board.rates(best) > 0.5
    failed_before = board.rates(board.runners[origin].entry.parent) <= 0.5
    its_own = passing & board.moves(origin)[0]
    mended_later = passing & failed_before & ~its_own
    shuffle = np.random.default_rng(origin).permutation
    own = list(shuffle(np.flatnonzero(its_own))[:MAX_MENDED])
    later = list(shuffle(np.flatnonzero(mended_later))[: MAX_MENDED - len(own)])
    room = MAX_MENDED + OTHERS - len(own) - len(later) if not own else OTHERS
    others = list(shuffle(np.flatnonzero(passing & ~failed_before))[:room])
    repeats = own[:OTHERS] * (SURE - 1)
    return [*own, *repeats, *later, *others]


def _passes_all(race: Race, lab: Trimmer[C], candidate: int, checks: list[int]) -> bool:
    # One cell first, since it usually decides.
    count = 1
    while checks:
        started = []
        for slot in checks[:count]:
            request = race.board.request(candidate, slot)
            race.begin(request)
            started.append((request, lab.measure(request)))
        scores = []
        for request, future in started:
            scores.append(future.result())
            race.finish(request, scores[-1])
        if not all(scores):
            return False
        checks = checks[count:]
        count = min(lab.width, 2 * count)
    return True
