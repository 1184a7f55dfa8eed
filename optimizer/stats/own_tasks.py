"""Whether the winner is worse on the user's own tasks, which model-written ones can outvote.

The cells that this adds are never given to the held-out test, so the verdict is as valid as it
would be without them. Like the harm guard, it only chooses between `auto` and asking a person.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.harm_guard import TOLERATED
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES, Measure, PairedTable
from optimizer.store.confirmation import OwnTasks

MOST_HELD_OUT = 40
"""No more of the user's own held-out tasks than this are run just for this check."""
PAIRS_TO_BE_SURE = 3
"""One pair in ten differs by a fluke, if 5% of cells are flukes. Two of three seldom do."""


class OwnTaskCheck:
    def __init__(self, table: PairedTable, own: Sequence[str], most: int | None = None) -> None:
        """
        Args:
            table: The cells that have been run. It is left as it is.
            own: The ids of the user's own tasks.
            most: How many of those are enough. The default is all.
        """
        self.table = table.ungrouped()
        """With the cells that this check adds."""
        self._own = own
        self._needed = len(own) if most is None else min(most, len(own))
        self._latest: dict[str, tuple[int, str]] = {}
        """For each task that was run, its highest rep and a model that had it."""
        for each in sorted(table.verdicts, key=lambda at: (at.rep, table.models.index(at.model))):
            self._latest[each.task] = (each.rep, each.model)

    def settle(self, measure: Measure, seed: int = 0) -> OwnTasks:
        """Run the tasks that are missing, and look again at a loss. A limit only cuts it short."""
        with contextlib.suppress(LimitReached):
            self._run(self._missing(seed), measure)
            if self.result().state == "harmed":
                self._run(self._in_doubt(), measure)
        return self.result()

    def result(self) -> OwnTasks:
        own = self.table.only(self._own)
        moves = own.moves()
        found = OwnTasks(
            tasks=len(self.table.tasks),
            model_written=len(self.table.tasks) - len(own.tasks),
            own=len(own.tasks),
            own_run=len(moves.compared),
            fixed=len(moves.fixed),
            broken=len(moves.broke),
            state="clear" if len(moves.compared) >= self._needed else "unsettled",
        )
        if not moves.compared:
            return found
        before, after = own.score(BEFORE), own.score(AFTER)
        dropped = round(before - after, 9) > TOLERATED
        if dropped or found.broken >= max(1, found.fixed):
            found = replace(found, state="harmed")
        return replace(found, baseline=before, winner=after)

    def _missing(self, seed: int) -> list[str]:
        compared = set(self.table.only(self._own).moves().compared)
        unmeasured = [task for task in self._own if task not in compared]
        order = np.random.default_rng(seed).permutation(len(unmeasured))
        return [unmeasured[index] for index in order[: max(0, self._needed - len(compared))]]

    def _in_doubt(self) -> list[str]:
        """Gains are repeated as losses are, so that a lucky one cannot hide a true loss."""
        own = self.table.only(self._own)
        differs = np.nan_to_num(own.differences()) != 0
        lacking = differs * (PAIRS_TO_BE_SURE - own.cells(AFTER).astype(int))
        return [task for task, unit in own.unit_of.items() for _ in range(lacking[unit])]

    def _run(self, tasks: Sequence[str], measure: Measure) -> None:
        """A new pair of cells for each. A task stays on its model, and new ones take turns."""
        models = self.table.models
        requests = []
        for turn, task in enumerate(tasks):
            rep, model = self._latest.get(task, (0, models[turn % len(models)]))
            self._latest[task] = (rep + 1, model)
            requests += [CellRequest(side, task, model, rep + 1) for side in SIDES]
        if requests:
            self.table.run(requests, measure)
