"""What the search has measured: each candidate's cells on each slot. Counts, and no estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimizer.stats.cell_request import CellRequest
from optimizer.stats.rates import wilson
from optimizer.stats.score import Flags, Floats, balanced_score, fixed_and_broke, weights
from optimizer.stats.slots import Slot, is_large
from optimizer.store.models import RaceStatus, Standing

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Entry:
    """What the search is told of a candidate. It never sees the text."""

    parent: int | None
    length: int
    aims: tuple[int, ...] = ()
    """The tasks whose failures it was written for."""
    broad: bool = False
    """Whether it may move any task."""
    rewrite: bool = False
    """Whether it was written from all the known failures."""
    users_own: bool = False
    touches: frozenset[str] = frozenset()
    """The skills whose own texts differ from its parent's."""
    races: bool = True
    """A person's edit for promotion only keeps its number."""


@dataclass
class Runner:
    """A candidate's cells. The arrays run over the slots."""

    entry: Entry
    begun: Counts
    """The highest rep, whether or not it was an error."""
    cells: Counts
    passes: Counts
    errors: int = 0
    judged: bool = False


class Scoreboard:
    def __init__(
        self, positive: Sequence[bool], slots: Sequence[Slot], owners: Sequence[str | None] = ()
    ) -> None:
        """`owners` names the skill that each task is for, if there are several."""
        self.slots = slots
        self.tasks = len(positive)
        self.task = np.array([slot.task for slot in slots])
        self.positive: Flags = np.array(positive, bool)[self.task]
        self.weight: Floats = weights(self.positive)
        """Each slot's share of the score."""
        self.skills: dict[str, list[int]] = {}
        """Each one's slots."""
        for number, slot in enumerate(slots):
            if owners and (owner := owners[slot.task]):
                self.skills.setdefault(owner, []).append(number)
        self.runners: list[Runner] = []
        self.leader = 0
        self.called_unfair: Counts = np.zeros(self.tasks, int)
        """How often a proposer held that no true wording could pass each task."""
        self._numbers = {slot: number for number, slot in enumerate(slots)}

    def enter(self, entry: Entry) -> int:
        begun, cells, passes = np.zeros((3, len(self.slots)), int)
        judged = entry.parent is None or not entry.races
        self.runners.append(Runner(entry, begun, cells, passes, judged=judged))
        return len(self.runners) - 1

    def request(self, candidate: int, slot: int) -> CellRequest[int, int, int]:
        """The candidate's next cell on this slot."""
        rep = int(self.runners[candidate].begun[slot]) + 1
        return CellRequest(candidate, *self.slots[slot], rep)

    def record(self, request: CellRequest[int, int, int], score: int | None) -> None:
        """A `score` of None is an error. A cell that is on no slot is left out."""
        slot = self._numbers.get(Slot(request.task, request.model))
        if slot is None:
            return
        runner = self.runners[request.wording]
        runner.begun[slot] = max(runner.begun[slot], request.rep)
        if score is None:
            runner.errors += 1
        else:
            runner.cells[slot] += 1
            runner.passes[slot] += score

    def slots_of(self, tasks: Sequence[int]) -> Flags:
        return np.isin(self.task, tasks)

    def lineage(self, candidate: int | None) -> list[int]:
        """The candidate, then its ancestors."""
        line = []
        while candidate is not None:
            line.append(candidate)
            candidate = self.runners[candidate].entry.parent
        return line

    def own_rates(self, candidate: int) -> Floats:
        """NaN where it has not run."""
        runner = self.runners[candidate]
        return np.where(runner.cells > 0, runner.passes / np.maximum(1, runner.cells), math.nan)

    def rates(self, candidate: int | None) -> Floats:
        """As the candidate did, or else its nearest ancestor that ran there. NaN if none did."""
        rates = np.full(len(self.slots), math.nan)
        for each in self.lineage(candidate):
            rates = np.where(np.isnan(rates), self.own_rates(each), rates)
        return rates

    def moves(self, candidate: int) -> tuple[Flags, Flags]:
        """The tasks that it fixed and broke, against the nearest ancestor that ran each."""
        parent = self.runners[candidate].entry.parent
        earlier = np.zeros(len(self.slots))
        for each in self.lineage(parent):
            earlier = np.where(earlier > 0, earlier, self.runners[each].cells)
        pairs = np.minimum(earlier, self.runners[candidate].cells)
        lead = np.nan_to_num(self.own_rates(candidate) - self.rates(parent)) * pairs
        return fixed_and_broke(
            np.bincount(self.task, lead).astype(float), np.bincount(self.task, pairs).astype(float)
        )

    def standing(self, candidate: int, *, over: bool = False) -> Standing:
        runner = self.runners[candidate]
        rates = self.rates(candidate)
        cells = int(runner.cells.sum())
        score = balanced_score(rates, self.positive) if cells else None
        low = high = None
        if score is not None:
            low, high = wilson(score, max(cells, int((~np.isnan(rates)).sum())))
        fixed, broke = (int(moved.sum()) for moved in self.moves(candidate))
        place = self._place(candidate, over)
        return Standing(place, score, low, high, cells, int(runner.passes.sum()), fixed, broke)

    def _place(self, candidate: int, over: bool) -> RaceStatus:
        if candidate == 0:
            return "baseline"
        if candidate in self.lineage(self.leader):
            return "kept"
        return "dropped" if over or self.runners[candidate].judged else "racing"

    def grid_cells_known(self, reps: int) -> int:
        """How many cells of confirmation's two full grids the search has paid for already.

        The leader may yet be replaced, so only as many of its cells count as a best usually has.
        """
        reps = 1 if is_large(self.tasks) else reps
        baseline, leader = (self.runners[each].cells for each in (0, self.leader))
        known = baseline.clip(max=reps).sum()
        if self.leader and is_large(self.tasks):
            known += min(leader.clip(max=reps).sum(), len(leader) // 3)
        return int(known)
