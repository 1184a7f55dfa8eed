"""What the search has measured: each candidate's cells on each slot. Counts, and no estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimizer.stats.slots import Slot, slots

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Trial(NamedTuple):
    """One cell, by the numbers of its candidate, scenario and model."""

    candidate: int
    scenario: int
    model: int
    rep: int


@dataclass(frozen=True)
class RaceEntry:
    """What the search is told of a candidate. It never sees the text."""

    parent: int | None
    length: int
    aims: tuple[int, ...] = ()
    """The scenarios whose failures it was written for."""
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
        self.weight: Floats = 1 / (2 * np.bincount(self.side)[self.side])
        """Each slot's share of the score."""
        self.runners: list[Runner] = []
        self.flying: set[Trial] = set()
        self.all_cells: Counts = np.zeros(len(self.slots), int)
        self.all_passes: Counts = np.zeros(len(self.slots), int)
        self._numbers = {slot: number for number, slot in enumerate(self.slots)}

    def enter(self, entry: RaceEntry) -> int:
        begun, cells, passes = np.zeros((3, len(self.slots)), int)
        self.runners.append(Runner(entry, begun, cells, passes))
        return len(self.runners) - 1

    def slot_of(self, trial: Trial) -> int | None:
        return self._numbers.get(Slot(trial.scenario, trial.model))

    def trial(self, candidate: int, slot: int) -> Trial:
        """The candidate's next cell on this slot."""
        return Trial(candidate, *self.slots[slot], int(self.runners[candidate].begun[slot]) + 1)

    def begin(self, trial: Trial, slot: int) -> None:
        begun = self.runners[trial.candidate].begun
        begun[slot] = max(begun[slot], trial.rep)
        self.flying.add(trial)

    def finish(self, trial: Trial, slot: int, score: int | None) -> None:
        self.flying.discard(trial)
        runner = self.runners[trial.candidate]
        if score is None:
            runner.errors += 1
            return
        runner.cells[slot] += 1
        runner.passes[slot] += score
        self.all_cells[slot] += 1
        self.all_passes[slot] += score

    def in_flight(self, candidate: int) -> int:
        return sum(trial.candidate == candidate for trial in self.flying)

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
        """The mean of the two polarities' rates. None until both have been run."""
        sides = [rates[(self.side == side) & ~np.isnan(rates)] for side in (0, 1)]
        if not all(len(side) for side in sides):
            return None
        return float(np.mean([side.mean() for side in sides]))

    def moves(self, candidate: int) -> tuple[Flags, Flags]:
        """The slots that it fixed, and those that it broke, against its parent."""
        change = self.own_rates(candidate) - self.rates(self.runners[candidate].entry.parent)
        return change >= 0.5, change <= -0.5
