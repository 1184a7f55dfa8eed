"""The verdicts of two wordings on one set of tasks, by side, task, model and rep."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from optimizer.checker.verdict import Verdict
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Flags, Floats, estimate, fixed_and_broke
from optimizer.store.models import Cell

BEFORE = 0
AFTER = 1
SIDES = (BEFORE, AFTER)
"""A request's `wording`, in a table."""

Measure = Callable[[Sequence[CellRequest[int, str, str]]], Sequence[Verdict]]
"""Gives each cell's verdict. It may raise `LimitReached`."""


@dataclass(frozen=True)
class Moves:
    """Ids of tasks."""

    fixed: list[str]
    broke: list[str]
    compared: list[str]
    """Those that both sides have a score for, on one model."""


@dataclass(frozen=True)
class Pair:
    """Two cells of one task, model and rep. Neither is an error."""

    task: str
    before: Verdict
    after: Verdict


class PairedTable:
    """Arrays have a figure for each unit: a task, or a group of tasks that count as one."""

    def __init__(
        self,
        tasks: Mapping[str, bool],
        models: Sequence[str],
        groups: Mapping[str, Hashable] | None = None,
    ) -> None:
        """`tasks` says of each id whether it is a positive, and `groups` which group it is in."""
        self.tasks = tasks
        self.models = models
        self.verdicts: dict[CellRequest[int, str, str], Verdict] = {}
        """Added to only by `record`."""
        self.records: list[CellRequest[int, str, str]] = []
        """One for each call of `record`, so that a reader can take up where it left off."""
        self._groups = groups
        numbers: dict[Hashable, int] = {}
        self.unit_of = {
            task: numbers.setdefault(groups[task] if groups else task, len(numbers))
            for task in tasks
        }
        units = list(self.unit_of.values())
        self.positive: Flags = np.zeros(len(numbers), bool)
        self.positive[units] = list(tasks.values())
        if self.positive[units].tolist() != list(tasks.values()):
            raise ValueError("a group holds both positive and negative tasks")
        shape = (len(SIDES), len(numbers), len(models))
        self._passed = np.zeros(shape)
        self._graded = np.zeros(shape)
        self._cells = np.zeros(shape)

    @classmethod
    def of_cells(cls, before: Collection[Cell], after: Collection[Cell]) -> "PairedTable":
        both = [*before, *after]
        tasks = {cell.task: cell.polarity == "positive" for cell in both}
        table = cls(dict(sorted(tasks.items())), sorted({cell.model for cell in both}))
        for side, cells in zip(SIDES, (before, after), strict=True):
            for cell in cells:
                table.record(CellRequest(side, cell.task, cell.model, cell.rep), cell.verdict)
        return table

    def record(self, request: CellRequest[int, str, str], verdict: Verdict) -> None:
        """A cell counts once, with its latest verdict."""
        if request in self.verdicts:
            self._count(request, self.verdicts[request].score, -1)
        self.verdicts[request] = verdict
        self.records.append(request)
        self._count(request, verdict.score, 1)

    def _count(self, request: CellRequest[int, str, str], score: int | None, times: int) -> None:
        place = (request.wording, self.unit_of[request.task], self.models.index(request.model))
        self._cells[place] += times
        if score is not None:
            self._graded[place] += times
            self._passed[place] += times * score

    def run(self, requests: Sequence[CellRequest[int, str, str]], measure: Measure) -> None:
        for request, verdict in zip(requests, measure(requests), strict=True):
            self.record(request, verdict)

    def only(self, tasks: Iterable[str] | None = None, model: str | None = None) -> "PairedTable":
        """A copy with just these tasks, or just this model."""
        kept = self.tasks if tasks is None else {task: self.tasks[task] for task in tasks}
        models = self.models if model is None else [model]
        return self._copied_to(PairedTable(kept, models, self._groups), self.verdicts)

    def ungrouped(self) -> "PairedTable":
        """A copy in which each task counts on its own."""
        return self._copied_to(PairedTable(self.tasks, self.models), self.verdicts)

    def twins_only(self) -> "PairedTable":
        """A copy with just the cells of `graded_pairs`."""
        twins = (request._replace(wording=side) for request in self._twinned() for side in SIDES)
        return self._copied_to(PairedTable(self.tasks, self.models, self._groups), twins)

    def _copied_to(
        self, table: "PairedTable", requests: Iterable[CellRequest[int, str, str]]
    ) -> "PairedTable":
        for request in requests:
            if request.task in table.tasks and request.model in table.models:
                table.record(request, self.verdicts[request])
        return table

    def graded_pairs(self) -> list[Pair]:
        """A cell counts only if its twin was graded too, so that both sides have one total."""
        return [
            Pair(after.task, self.verdicts[after._replace(wording=BEFORE)], self.verdicts[after])
            for after in sorted(self._twinned())
        ]

    def graded_pair(self, request: CellRequest[int, str, str]) -> Pair | None:
        """The one that this cell is in, if both of its cells have a score."""
        before, after = (self.verdicts.get(request._replace(wording=side)) for side in SIDES)
        if before and after and before.score is not None and after.score is not None:
            return Pair(request.task, before, after)
        return None

    def _twinned(self) -> Iterator[CellRequest[int, str, str]]:
        for request, verdict in self.verdicts.items():
            if request.wording == AFTER and verdict.score is not None:
                twin = self.verdicts.get(request._replace(wording=BEFORE))
                if twin and twin.score is not None:
                    yield request

    def cells(self, side: int) -> Floats:
        return _over_models(self._cells[side])

    def errors(self, side: int) -> Floats:
        return _over_models(self._cells[side] - self._graded[side])

    def rates(self, side: int) -> Floats:
        """Errors are left out. A unit with no graded cell has NaN."""
        return _ratio(_over_models(self._passed[side]), _over_models(self._graded[side]))

    def differences(self) -> Floats:
        return self.rates(AFTER) - self.rates(BEFORE)

    def noise(self) -> Floats:
        """The variance of each difference, judged by how its repeats vary. NaN without repeats."""
        variance = np.zeros(len(self.positive))
        for side in SIDES:
            rate = self.rates(side)
            variance += _ratio(rate * (1 - rate), _over_models(self._graded[side]) - 1)
        return variance

    def lead(self, side: int) -> Floats:
        """How far this side is ahead of the other, with every error counted against it."""
        other = 1 - side
        ahead = _over_models(self._passed[side] - self._passed[other]) - self.errors(other)
        return _ratio(ahead, self.cells(AFTER))

    def score(self, side: int) -> float:
        """The balanced score, on the units that were graded on both sides."""
        rates = np.where(np.isnan(self.differences()), np.nan, self.rates(side))
        return estimate(rates, self.positive).mean

    def moves(self, least_lead: int = 0) -> Moves:
        """Each model is compared with itself, and weighs as much as it has pairs."""
        pairs = self._graded.min(axis=0)
        before, after = self._passed / np.maximum(self._graded, 1)
        lead = _over_models((after - before) * pairs)
        fixed, broke = fixed_and_broke(lead, _over_models(pairs), least_lead)
        return Moves(self._ids(fixed), self._ids(broke), self._ids(_over_models(pairs) > 0))

    def _ids(self, units: Flags) -> list[str]:
        return [task for task, unit in self.unit_of.items() if units[unit]]


def _over_models(counts: Floats) -> Floats:
    result: Floats = counts.sum(axis=1)
    return result


def _ratio(counts: Floats, totals: Floats) -> Floats:
    result = np.full(len(counts), np.nan)
    np.divide(counts, totals, out=result, where=totals > 0)
    return result
