"""Keeps a run within the user's limits.

Work is charged before it starts, so work in flight counts, even after `kill -9`.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from optimizer.errors import Limit, LimitReached
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.models import Run
from optimizer.store.stop import Needs

CELL = "cell"
JUDGE = "judge"


@dataclass(frozen=True)
class Amount:
    cells: float = 0
    usd: float = 0.0
    seconds: float = 0.0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.cells + other.cells, self.usd + other.usd, self.seconds + other.seconds)


class HeldOutTestDoesNotFit(LimitReached):
    """It is worth beginning only if it can finish, and it `needs` more than the limit leaves."""

    def __init__(self, limit: Limit, needs: Needs) -> None:
        super().__init__(limit)
        self.needs = needs


@dataclass
class Hold:
    """Dollars set aside for one piece of work. Its owner sets `spent`."""

    usd: float
    record: Callable[[float], None]
    """Stores the cost so far, which stands if wordopt is killed."""
    spent: float = 0.0


def spent_by(run: Run, ledger: Ledger) -> Amount:
    """A proposer's or critic's call counts as a cell, and the judge's as part of its cell."""
    spend = ledger.spend(run.id)
    cells = sum(count for kind, (count, _) in spend.items() if kind != JUDGE)
    return Amount(cells, sum(usd for _, usd in spend.values()), run.seconds)


def on_top_of(spent: Amount, limits: Limits) -> Limits:
    """A later verb's limits are its own: they count from what the run has spent so far."""
    return Limits(
        usd=None if limits.usd is None else limits.usd + spent.usd,
        hours=None if limits.hours is None else limits.hours + spent.seconds / 3600,
        until=limits.until,
        cells=None if limits.cells is None else limits.cells + int(spent.cells),
    )


def left_after(spent: Amount, limits: Limits) -> Limits:
    """For work that shares its limits with what came before it."""
    return on_top_of(Amount(-spent.cells, -spent.usd, -spent.seconds), limits)


class Budget:
    def __init__(
        self,
        ledger: Ledger,
        run: Run,
        limits: Limits,
        jobs: int,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.limits = limits
        self.held_back = Amount()
        """What the search must leave for confirmation."""
        self._ledger = ledger
        self._run = run
        self._jobs = jobs
        self._clock = clock or time.time
        before = spent_by(run, ledger)
        self._cells = before.cells
        self._usd = before.usd
        self._began = self._clock() - before.seconds
        self._held_usd = 0.0
        self._holders = 0
        self._changed = threading.Condition()

    @property
    def spent(self) -> Amount:
        return Amount(self._cells, self._usd, self._clock() - self._began)

    @property
    def deadline(self) -> float:
        after_hours = self._began + 3600 * _or_endless(self.limits.hours)
        return min(after_hours, _or_endless(self.limits.until))

    @property
    def left(self) -> Amount:
        return Amount(
            cells=_or_endless(self.limits.cells) - self._cells,
            usd=_or_endless(self.limits.usd) - self._usd,
            seconds=self.deadline - self._clock(),
        )

    @contextlib.contextmanager
    def hold(self, kind: str, item: str, least: float, most: float) -> Iterator[Hold]:
        """Set aside between `least` and `most` dollars, waiting if work in flight may free some."""
        recorded = 0.0

        def record(usd: float) -> None:
            nonlocal recorded
            self._ledger.charge(self._run.id, kind, item, usd - recorded)
            recorded = usd

        with self._changed:
            room = self._wait_for_room(kind, item, least)
            hold = Hold(min(most, max(least, room / self._jobs)), record)
            if self._is_new_cell(kind, item):
                self._cells += 1
            # An estimate, until the work says what it has cost.
            record(least / 2)
            self._held_usd += hold.usd
            self._holders += 1
        try:
            yield hold
        finally:
            with self._changed:
                self._usd += hold.spent
                self._held_usd -= hold.usd
                self._holders -= 1
                self._changed.notify_all()
            self._run.seconds = self.spent.seconds
            record(hold.spent)
            self._ledger.update_run(self._run)

    def _is_new_cell(self, kind: str, item: str) -> bool:
        """A retry is part of its cell."""
        return kind != JUDGE and not self._ledger.was_charged(self._run.id, kind, item)

    def _wait_for_room(self, kind: str, item: str, least: float) -> float:
        while True:
            # The judge may use what is held back, or a cell that was paid for would go ungraded.
            kept = Amount() if kind == JUDGE else self.held_back
            left = self.left
            if left.cells - kept.cells < 1 and self._is_new_cell(kind, item):
                raise LimitReached("cells")
            if left.seconds <= kept.seconds:
                raise LimitReached("time")
            room = left.usd - kept.usd - self._held_usd
            if room >= least:
                return room
            if not self._holders:
                raise LimitReached("usd")
            self._changed.wait()


def _or_endless(limit: float | None) -> float:
    return math.inf if limit is None else limit
