"""Pass rates and the score. Errors stay out of every one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from optimizer.checker.verdict import MISROUTED, Verdict
from optimizer.stats.call_timing import Calls, calls_in
from optimizer.stats.score import balanced_score
from optimizer.store.models import Cell

Z = 1.96
MAX_ERROR_SHARE = 0.10
MAX_CAPPED_SHARE = 0.02


@dataclass(frozen=True)
class Rate:
    passed: int
    cells: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.passed / max(1, self.cells)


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


def rate(cells: Iterable[Cell]) -> Rate:
    """With a 95% Wilson interval, which speaks of these scenarios and not of others like them."""
    statuses = [cell.verdict.status for cell in cells if cell.verdict.status != "error"]
    count = len(statuses)
    passed = statuses.count("pass")
    return Rate(passed, count, *wilson(passed / max(count, 1), count))


def done_rate(cells: Iterable[Cell]) -> Rate | None:
    known = [cell.verdict.done for cell in cells if cell.verdict.done is not None]
    if not known:
        return None
    return Rate(sum(known), len(known), *wilson(fmean(known), len(known)))


def wilson(share: float, count: int) -> tuple[float, float]:
    centre = (share * count + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(share * (1 - share) * count + Z**2 / 4) / (count + Z**2)
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def grouped(cells: Iterable[Cell], by: Callable[[Cell], str]) -> dict[str, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[by(cell)].append(cell)
    return dict(sorted(groups.items()))


def mean_score(cells: Iterable[Cell]) -> float | None:
    scores = [cell.verdict.score for cell in cells if cell.verdict.score is not None]
    return fmean(scores) if scores else None


def scenario_means(cells: Iterable[Cell]) -> dict[str, float | None]:
    """None for a scenario that has only errors."""
    by_scenario = grouped(cells, lambda cell: cell.scenario)
    return {name: mean_score(group) for name, group in by_scenario.items()}


def score(cells: Iterable[Cell]) -> float | None:
    """One wording's balanced score, with each task counted once."""
    tasks = grouped(cells, lambda cell: cell.scenario).values()
    means = np.array([mean_score(task) for task in tasks], float)
    return balanced_score(means, np.array([task[0].polarity == "positive" for task in tasks], bool))


def incomplete(cells: Sequence[Cell]) -> str | None:
    """Why a grid cannot be scored, or None."""
    unexcused = [cell for cell in cells if not cell.verdict.excused]
    # Denied cells are left out, unless that leaves nothing of the positives.
    if _polarities(unexcused) == _polarities(cells):
        cells = unexcused
    errors = Counter(cell.verdict.cause for cell in cells if cell.verdict.status == "error")
    unmeasured = None in scenario_means(cells).values()
    if errors.total() <= MAX_ERROR_SHARE * len(cells) and not unmeasured:
        return None
    listed = ", ".join(f"{cause} ×{count}" for cause, count in errors.most_common())
    why = f"{errors.total()} of {len(cells)} cells are errors ({listed})"
    advice = caps_advice(cells)
    return f"{why}; {advice}" if advice else why


def _polarities(cells: Iterable[Cell]) -> set[str]:
    return {cell.polarity for cell in cells}


def caps_advice(cells: Sequence[Cell]) -> str:
    errors = (cell.verdict for cell in cells if cell.verdict.status == "error")
    capped = sum(verdict.capped for verdict in errors)
    if capped <= MAX_CAPPED_SHARE * len(cells):
        return ""
    return f"the caps are too tight, cutting off {capped}: raise `caps` in wordopt.yaml"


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
    of_a_kind = [cell for cell in cells if cell.scenario in kinds]
    found = _rates(of_a_kind, lambda cell: kinds[cell.scenario])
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
