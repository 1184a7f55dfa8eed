"""What the search has measured: each candidate's cells on each slot. Counts, and no estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Flags, Floats, balanced_score, fixed_and_broke, weights
from optimizer.stats.slots import Slot, slots

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class RaceEntry:
    """What the search is told of a candidate. It never sees the text."""

    parent: int | None
    length: int
    aims: tuple[int, ...] = ()
    """The tasks whose failures it was written for."""
    broad: bool = False
    """A rewrite or a change of form, which may move any task."""
    owed: int = 0
    """Cells that it gets whatever is thought of it."""


@dataclass
class Runner:
    """A candidate's cells. The arrays run over the slots."""

    entry: RaceEntry
    begun: Counts
    cells: Counts
    passes: Counts
    errors: int = 0


class Scoreboard:
    def __init__(self, positive: Sequence[bool], models: int) -> None:
        self.slots = slots(positive, models)
        self.tasks = len(positive)
        self.models = models
        self.task = np.array([slot.task for slot in self.slots])
        self.model = np.array([slot.model for slot in self.slots])
        self.side = np.array(positive, int)[self.task]
        """1 for a positive, and 0 for a negative."""
        self.weight: Floats = weights(self.side == 1)
        """Each slot's share of the score."""
        self.runners: list[Runner] = []
        self.flying: set[CellRequest[int, int, int]] = set()
        self.all_cells: Counts = np.zeros(len(self.slots), int)
        self.all_passes: Counts = np.zeros(len(self.slots), int)
        self._numbers = {slot: number for number, slot in enumerate(self.slots)}

    def enter(self, entry: RaceEntry) -> int:
        begun, cells, passes = np.zeros((3, len(self.slots)), int)
        self.runners.append(Runner(entry, begun, cells, passes))
        return len(self.runners) - 1

    def slot_of(self, request: CellRequest[int, int, int]) -> int | None:
        return self._numbers.get(Slot(request.task, request.model))

    def request(self, candidate: int, slot: int) -> CellRequest[int, int, int]:
        """The candidate's next cell on this slot."""
        return CellRequest(
            candidate, *self.slots[slot], int(self.runners[candidate].begun[slot]) + 1
        )

    def begin(self, request: CellRequest[int, int, int], slot: int) -> None:
        begun = self.runners[request.wording].begun
        begun[slot] = max(begun[slot], request.rep)
        self.flying.add(request)

    def finish(self, request: CellRequest[int, int, int], slot: int, score: int | None) -> None:
        self.flying.discard(request)
        runner = self.runners[request.wording]
        if score is None:
            runner.errors += 1
            return
        runner.cells[slot] += 1
        runner.passes[slot] += score
        self.all_cells[slot] += 1
        self.all_passes[slot] += score

    def in_flight(self, candidate: int) -> int:
        return sum(request.wording == candidate for request in self.flying)

    @property
    def varied(self) -> Flags:
        """The slots that have been seen both to pass and to fail."""
        return (self.all_passes > 0) & (self.all_passes < self.all_cells)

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

    def score(self, rates: Floats) -> float | None:
        """None until both polarities have been run."""
        return balanced_score(rates, self.side == 1)

    def moves(self, candidate: int) -> tuple[Flags, Flags]:
        """The slots that it fixed, and those that it broke, against its parent."""
        return fixed_and_broke(*self._leads(candidate))

    def task_moves(self, candidate: int) -> tuple[Flags, Flags]:
        """The same for whole tasks."""
        lead, pairs = (
            np.bincount(self.task, each).astype(float) for each in self._leads(candidate)
        )
        return fixed_and_broke(lead, pairs)

    def _leads(self, candidate: int) -> tuple[Floats, Floats]:
        """On each slot, its lead over the nearest ancestor that ran there, and their pairs."""
        parent = self.runners[candidate].entry.parent
        earlier = np.zeros(len(self.slots))
        for each in self.lineage(parent):
            earlier = np.where(earlier > 0, earlier, self.runners[each].cells)
        pairs = np.minimum(earlier, self.runners[candidate].cells)
        return np.nan_to_num(self.own_rates(candidate) - self.rates(parent)) * pairs, pairs
