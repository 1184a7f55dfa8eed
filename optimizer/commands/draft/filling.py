"""The order of drafting: a first batch, the hunt for what fails, and then the held-out tasks."""

from optimizer.commands.draft.needs import (
    HELD_OUT,
    LEAST_TO_SCREEN,
    TUNING,
    SetSize,
    TasksToWrite,
    ordinary_held_out,
    room_for_weak,
)
from optimizer.commands.draft.screener import Screener
from optimizer.commands.draft.supply import Supply
from optimizer.errors import LimitReached
from optimizer.stats.weak_kinds import HELD_OUT_SHARE
from optimizer.store.good_already import Screened, note_good_already
from optimizer.workspace.task import Task


class Filling:
    """Each step asks the workspace what is lacking, so after a stop it goes on when repeated."""

    def __init__(
        self,
        supply: Supply,
        screener: Screener,
        held_out: SetSize,
        reserve_pairs: int | None,
        *,
        rehearsal: bool,
    ) -> None:
        self.screened: Screened | None = None
        self.is_good_already = False
        self.is_stopped = False
        """By a limit."""
        self.weak_held_out = 0
        self._supply = supply
        self._screener = screener
        self._size = held_out
        self._pairs = reserve_pairs
        self._rehearsal = rehearsal
        self._skills = list(supply.drafter_input.skills)

    @property
    def holds_out(self) -> bool:
        return self._pairs is not None or not self.is_good_already

    def fill(self, needs: TasksToWrite) -> None:
        supply = self._supply
        try:
            supply.write_evenly(TUNING, needs.first)
            if needs.to_screen:
                # Held-out tasks wait for the screening, and it for enough tasks.
                enough = min(LEAST_TO_SCREEN, needs.to_screen - needs.hunted)
                if len(supply.workspace.tuning_tasks) < enough:
                    return
                self._screen(needs.hunted)
            if self.holds_out:
                self._hold_out()
                supply.give_projects(supply.workspace.tasks)
            elif self.screened:
                note_good_already(supply.workspace, self.screened)
        except LimitReached as limit:
            self.is_stopped = True
            supply.counts.problem = str(limit)

    def _screen(self, more: int) -> None:
        found = self._screener.screen(more)
        self.screened = Screened(self._screener.model, found.tasks, found.passed, found.weak)
        # A rehearsal shows nothing about Claude, and its later steps need held-out tasks.
        is_evidence = not self._rehearsal and found.tasks >= LEAST_TO_SCREEN
        self.is_good_already = found.is_good_already and is_evidence

    def _hold_out(self) -> None:
        """No call sees a task that failed, and none of these tasks is run."""
        supply = self._supply
        failed = self._screener.failed
        weak: list[Task] = []
        for kinds, count in self._weak_parts():
            orders = self._screener.held_out_orders(kinds, count)
            weak += supply.write_weak_held_out(orders, failed)
            self.weak_held_out = len(weak)
        need = ordinary_held_out(
            self._size, supply.workspace.held_out, self._skills, self._pairs, weak
        )
        supply.write_evenly(HELD_OUT, need, failed)

    def _weak_parts(self) -> list[tuple[list[str], int]]:
        """Kinds, and how many tasks they share. Pairs that were asked for stay pairs."""
        weak = self.screened.weak_kinds if self.screened else []
        if self._pairs is None:
            return [
                (weak, room_for_weak(self._size, self._supply.workspace.held_out, self._skills))
            ]
        positive = [name for name in weak if self._screener.kind(name).skill]
        negative = [name for name in weak if name not in positive]
        return [(side, round(HELD_OUT_SHARE * self._pairs)) for side in (positive, negative)]
