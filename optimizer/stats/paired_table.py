"""The two wordings' cells on a set of tasks, as counts."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from optimizer.stats.betting import Flags, Floats, Indices

BASELINE_SIDE = 0
WINNER_SIDE = 1


class Request(NamedTuple):
    """One cell. Tasks and models count from 0, and reps from 1."""

    winner: bool
    task: int
    model: int
    rep: int


Measure = Callable[[Sequence[Request]], Sequence[float | None]]
"""Gives each cell's score: 1, 0, or None for an error. It may raise `LimitReached`."""


class PairedTable:
    """A unit is a task, or a group of tasks that count as one. Figures are given for each unit."""

    def __init__(
        self, positive: Sequence[bool], models: int, groups: Sequence[Hashable] | None = None
    ) -> None:
        names = range(len(positive)) if groups is None else groups
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self.unit_of: Indices = np.array([numbers[name] for name in names], np.intp)
        self.positive: Flags = np.zeros(len(numbers), bool)
        self.positive[self.unit_of] = positive
        if not np.array_equal(self.positive[self.unit_of], positive):
            raise ValueError("a group holds both positive and negative tasks")
        self.models = models
        shape = (2, len(numbers), models)
        self._passed = np.zeros(shape)
        self._errors = np.zeros(shape)
        self._cells = np.zeros(shape)

    def run(self, requests: Sequence[Request], measure: Measure) -> None:
        for request, score in zip(requests, measure(requests), strict=True):
            place = (int(request.winner), self.unit_of[request.task], request.model)
            self._cells[place] += 1
            if score is None:
                self._errors[place] += 1
            else:
                self._passed[place] += score

    @property
    def cells(self) -> int:
        return int(self._cells.sum())

    @property
    def errors(self) -> int:
        return int(self._errors.sum())

    def pairs(self, model: int | None = None) -> Floats:
        return _total(self._cells[WINNER_SIDE], model)

    def rates(self, side: int, model: int | None = None) -> Floats:
        """Errors are left out. A unit with no graded cell has NaN."""
        graded = self._cells[side] - self._errors[side]
        return _ratio(_total(self._passed[side], model), _total(graded, model))

    def differences(self, model: int | None = None) -> Floats:
        return self.rates(WINNER_SIDE, model) - self.rates(BASELINE_SIDE, model)

    def noise(self, model: int | None = None) -> Floats:
        """The variance of each difference, judged by how its repeats vary. NaN without repeats."""
        variance = np.zeros(len(self.positive))
        for side in (BASELINE_SIDE, WINNER_SIDE):
            rate = self.rates(side, model)
            graded = _total(self._cells[side] - self._errors[side], model)
            variance += _ratio(rate * (1 - rate), graded - 1)
        return variance

    def lead(self, side: int) -> Floats:
        """How far this side is ahead of the other, with every error counted against it."""
        other = 1 - side
        ahead = self._passed[side] - self._passed[other] - self._errors[other]
        return _ratio(_total(ahead, None), self.pairs())

    def score(self, side: int, among: Flags | bool = True, model: int | None = None) -> float:
        """The balanced score, on the units that were graded under both wordings."""
        compared = among & ~np.isnan(self.differences(model))
        rates = np.where(compared, self.rates(side, model), np.nan)
        return estimate(rates, self.positive).mean


class Estimate(NamedTuple):
    mean: float
    spread: float
    """The root mean square of the values, which is at least their standard deviation."""
    units: float
    """As many equally weighted units would be as precise. It is 0 if there are none."""


def estimate(values: Floats, positive: Flags) -> Estimate:
    """Each polarity that is present has the same weight. NaNs are left out."""
    known = ~np.isnan(values)
    sides = [values[side] for side in (known & positive, known & ~positive) if side.any()]
    if not sides:
        return Estimate(0.0, 0.0, 0.0)
    mean = sum(side.sum() / len(side) for side in sides) / len(sides)
    units = len(sides) ** 2 / sum(1 / len(side) for side in sides)
    mean_variance = sum(side @ side / len(side) ** 2 for side in sides) / len(sides) ** 2
    return Estimate(float(mean), float(mean_variance * units) ** 0.5, units)


def _total(counts: Floats, model: int | None) -> Floats:
    result: Floats = counts.sum(axis=1) if model is None else counts[:, model]
    return result


def _ratio(counts: Floats, totals: Floats) -> Floats:
    result = np.full(len(counts), np.nan)
    np.divide(counts, totals, out=result, where=totals > 0)
    return result
