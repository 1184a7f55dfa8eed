"""What the cells and proposals of a run cost, in dollars and in time."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from optimizer.measure.budget import Amount
from optimizer.measure.sizes import CellsByPart
from optimizer.stats import rates
from optimizer.store.models import Cell

TYPICAL_SECONDS = 40.0
REHEARSED_SECONDS = 0.8
CELLS_A_PROPOSAL = 24
"""Beyond the full grids, in simulated nights."""
TYPICAL_PROPOSAL = {"input_tokens": 8000, "output_tokens": 2000}
"""A guess, thinking included, used until the run's own spend says otherwise."""
MARGIN = 1.2
"""On the dollars and time held back, which are estimates."""


@dataclass(frozen=True)
class Pace:
    """What a cell costs on average, and the wall-clock time that it takes up."""

    usd: float
    seconds: float
    measured: int

    def of(self, cells: float, margin: float = 1.0) -> Amount:
        return Amount(cells, cells * self.usd * margin, cells * self.seconds * margin)

    def cells_in(self, amount: Amount) -> float:
        by_usd = amount.usd / (self.usd * MARGIN) if self.usd else math.inf
        return min(amount.cells, by_usd, amount.seconds / (self.seconds * MARGIN))


class LikelyCell(NamedTuple):
    """A cell that a run may need."""

    model: str
    polarity: str
    level: str
    usd: float
    """Estimated from its requests."""
    weight: float = 1.0


def pace(cells: Sequence[Cell], expected: Sequence[LikelyCell], jobs: float, guess: float) -> Pace:
    """Cells are run unevenly, so each model, polarity and level is priced apart, then weighted."""
    graded = [cell for cell in cells if cell.verdict.status != "error"]
    sides = rates.grouped(graded, lambda cell: f"{cell.model} {cell.polarity}")
    usd, seconds, weights = [], [], []
    for sort, count in Counter(expected).items():
        side = sides.get(f"{sort.model} {sort.polarity}", [])
        alike = [cell for cell in side if cell.level == sort.level] or side
        usd.append(fmean([cell.usd for cell in alike] or [sort.usd]))
        seconds.append(fmean([cell.seconds for cell in alike or cells] or [guess]))
        weights.append(count * sort.weight)
    return Pace(fmean(usd, weights), max(fmean(seconds, weights), 0.01) / jobs, len(cells))


@dataclass(frozen=True)
class Paces:
    """The parts of a run share their tasks between the models differently."""

    tuning: Pace
    held_out: Pace
    """The ordinary tasks, shared equally."""
    weak: Pace
    """The held-out tasks that are shared by price: those of weak kinds, or a shortening's."""

    def of(self, cells: CellsByPart, margin: float = 1.0) -> Amount:
        return (
            self.tuning.of(cells.tuning, margin)
            + self.held_out.of(cells.held_out, margin)
            + self.weak.of(cells.weak, margin)
        )


@dataclass(frozen=True)
class Proposals:
    """The proposer's part in a search. Against a limit in cells, each call counts as one."""

    usd: float = 0.0
    """For one call."""
    share: float = 1 / (1 + CELLS_A_PROPOSAL)
    """Of the search's calls and cells together."""

    def updated(self, calls: int, usd: float, cells: int) -> "Proposals":
        """By what a run has spent. The guessed share counts as one call, so that it fades."""
        if not calls:
            return self
        return Proposals(usd / calls, (calls + 1) / (calls + cells + 1 / self.share))

    def search_pace(self, cell: Pace) -> Pace:
        return replace(cell, usd=self.share * self.usd + (1 - self.share) * cell.usd)
