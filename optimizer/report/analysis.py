"""What a run's cells say beyond its verdict: which tasks moved, and counts by group."""

from dataclasses import dataclass, field
from functools import cached_property

from optimizer.report.formatting import GROUP_NAMES, kind_label
from optimizer.stats import rates
from optimizer.stats.call_timing import Calls, calls_in
from optimizer.store.models import Candidate, Cell, wording_id
from optimizer.store.run_store import StoredRun

FLIP = 0.499
"""A half, less rounding."""


@dataclass(frozen=True)
class Flips:
    fixed: list[str]
    broke: list[str]
    compared: list[str]


@dataclass(frozen=True)
class BeforeAndAfter:
    """Rows of a name, the baseline's count and the best's."""

    rates: list[tuple[str, str, str]]
    causes: list[tuple[str, str, str]]


@dataclass
class Analysis:
    story: StoredRun
    cells: list[Cell]
    """The run-set's alone, and none in a clone that has no ledger."""
    kinds: dict[str, str] = field(default_factory=dict)
    """By task id."""

    @cached_property
    def _by_wording(self) -> dict[str, list[Cell]]:
        return rates.grouped(self.cells, lambda cell: cell.wording)

    @cached_property
    def calls(self) -> Calls:
        return calls_in(self.cells)

    def cells_of(self, candidate: Candidate) -> list[Cell]:
        return self._by_wording.get(wording_id(candidate.wording), [])

    def by_scenario(self, candidate: Candidate) -> dict[str, list[Cell]]:
        return rates.grouped(self.cells_of(candidate), lambda cell: cell.scenario)

    def flips(self, before: Candidate, after: Candidate) -> Flips:
        """Of the scenarios that both ran, those whose pass rate rose or fell by a half or more."""
        old_rates = rates.scenario_means(self.cells_of(before))
        moves = {}
        for name, new in rates.scenario_means(self.cells_of(after)).items():
            old = old_rates.get(name)
            if new is not None and old is not None:
                moves[name] = new - old
        return Flips(
            fixed=[name for name, move in moves.items() if move >= FLIP],
            broke=[name for name, move in moves.items() if move <= -FLIP],
            compared=list(moves),
        )

    def before_and_after(self) -> BeforeAndAfter:
        """Pass counts by polarity, model and level, and the causes of failure."""
        old = rates.summary(self.cells_of(self.story.baseline))
        new = rates.summary(self.cells_of(self.story.best))
        passes = []
        for by, old_groups in old.rates.items():
            for name in sorted({*old_groups, *new.rates[by]}):
                counts = (_passed(old_groups.get(name)), _passed(new.rates[by].get(name)))
                passes.append((_group_label(name), *counts))
        if old.done or new.done:
            passes.append(("work done", _passed(old.done), _passed(new.done)))
        causes = [
            (cause, _caused(old, cause), _caused(new, cause)) for cause in old.causes | new.causes
        ]
        return BeforeAndAfter(passes, causes)

    def by_kind(self) -> list[tuple[str, str, str]]:
        """Pass counts before and after, from the kind on which the best does worst."""
        old = rates.by_kind(self.cells_of(self.story.baseline), self.kinds)
        new = rates.by_kind(self.cells_of(self.story.best), self.kinds)
        return [
            (kind_label(kind), _passed(old.get(kind)), _passed(new.get(kind))) for kind in new | old
        ]


def _group_label(name: str) -> str:
    """`name` is a polarity, after a model or a level if it has one."""
    *group, polarity = name.rsplit(" ", 1)
    return ", ".join([*group, GROUP_NAMES[polarity]])


def _passed(rate: rates.Rate | None) -> str:
    return f"{rate.passed}/{rate.cells}" if rate else "not run"


def _caused(summary: rates.GridSummary, cause: str) -> str:
    return f"{summary.causes.get(cause, 0)}/{summary.cells}"
