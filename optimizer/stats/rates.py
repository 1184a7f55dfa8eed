"""One wording's pass rates and score. Errors stay out of every one."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from optimizer.stats.score import balanced_score
from optimizer.store.models import Cell

Z = 1.96


@dataclass(frozen=True)
class Rate:
    passed: int
    cells: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.passed / max(1, self.cells)


def rate(cells: Iterable[Cell]) -> Rate:
    """With a 95% Wilson interval, which speaks of these tasks and not of others like them."""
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


def score(cells: Iterable[Cell]) -> float | None:
    """One wording's balanced score, with each task counted once."""
    tasks = grouped(cells, lambda cell: cell.task).values()
    means = np.array([mean_score(task) for task in tasks], float)
    return balanced_score(means, np.array([task[0].polarity == "positive" for task in tasks], bool))
