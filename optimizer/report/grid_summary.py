"""One wording's cells in figures: rates by group, causes of failure, and how far Claude got."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from optimizer.checker.verdict import MISROUTED, Verdict
from optimizer.measure.incomplete import incomplete
from optimizer.report.call_timing import Calls, calls_in
from optimizer.stats.rates import Rate, done_rate, grouped, rate, score
from optimizer.store.models import Cell


@dataclass(frozen=True)
class Positives:
    cells: int
    triggered: int
    """Claude did something."""
    routed: int
    """That went to the right place."""
    acted: int
    offered: int


@dataclass(frozen=True)
class Negatives:
    cells: int
    acted: int
    offered: int


@dataclass(frozen=True)
class GridSummary:
    cells: int
    passed: int
    failed: int
    errors: int
    score: float | None
    """None if there are too many errors to score."""
    rates: dict[str, dict[str, Rate]]
    causes: dict[str, int]
    noted: dict[str, int]
    positives: Positives
    negatives: Negatives
    calls: Calls
    done: Rate | None
    """How often the task itself was done, in the cells that can tell."""


def summary(cells: Sequence[Cell]) -> GridSummary:
    statuses = Counter(cell.verdict.status for cell in cells)
    causes = Counter(cell.verdict.cause for cell in cells if cell.verdict.cause)
    return GridSummary(
        cells=len(cells),
        passed=statuses["pass"],
        failed=statuses["fail"],
        errors=statuses["error"],
        score=None if incomplete(cells) else score(cells),
        rates={
            "polarity": _rates(cells, lambda cell: cell.polarity),
            "model": _rates(cells, lambda cell: f"{cell.model} {cell.polarity}"),
            "level": _rates(cells, lambda cell: f"{cell.level} {cell.polarity}"),
        },
        causes=dict(causes.most_common()),
        noted=dict(Counter(label for cell in cells for label in cell.verdict.noted)),
        positives=_positives(_verdicts(cells, "positive")),
        negatives=_negatives(_verdicts(cells, "negative")),
        calls=calls_in(cells),
        done=done_rate(cells),
    )


def by_kind(cells: Iterable[Cell], kinds: Mapping[str, str]) -> dict[str, Rate]:
    """The lowest rate first. `kinds` is by task id, and tasks that have none are left out."""
    of_a_kind = [cell for cell in cells if cell.task in kinds]
    found = _rates(of_a_kind, lambda cell: kinds[cell.task])
    return dict(sorted(found.items(), key=lambda kind: kind[1].share))


def _rates(cells: Sequence[Cell], by: Callable[[Cell], str]) -> dict[str, Rate]:
    return {name: rate(group) for name, group in grouped(cells, by).items()}


def _verdicts(cells: Sequence[Cell], polarity: str) -> list[Verdict]:
    side = (cell.verdict for cell in cells if cell.polarity == polarity)
    return [verdict for verdict in side if verdict.status != "error"]


def _positives(verdicts: list[Verdict]) -> Positives:
    others = [verdict for verdict in verdicts if verdict.cause not in MISROUTED]
    misrouted = len(verdicts) - len(others)
    routed = sum(bool(verdict.acted or verdict.offered) for verdict in others)
    return Positives(
        cells=len(verdicts),
        triggered=routed + misrouted,
        routed=routed,
        acted=sum(bool(verdict.acted) for verdict in verdicts),
        offered=sum(verdict.offered for verdict in verdicts),
    )


def _negatives(verdicts: list[Verdict]) -> Negatives:
    return Negatives(
        cells=len(verdicts),
        acted=sum(bool(verdict.acted) for verdict in verdicts),
        offered=sum(verdict.offered for verdict in verdicts),
    )
