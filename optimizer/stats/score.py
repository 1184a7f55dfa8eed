"""The balanced score, and what it means to fix or break a task.

The score is the mean of the positives' and the negatives' rates, so that neither "always" nor
"never" does well, however many tasks there are of each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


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


def balanced_score(values: Floats, positive: Flags) -> float | None:
    """None until both polarities have a value that is not NaN."""
    known = positive[~np.isnan(values)]
    return estimate(values, positive).mean if known.any() and not known.all() else None


def weights(positive: Flags) -> Floats:
    """Each value's share of the score."""
    counts = np.where(positive, positive.sum(), (~positive).sum())
    result: Floats = 1 / (counts * len(np.unique(positive)))
    return result


def fixed_and_broke(lead: Floats, pairs: Floats, least_lead: int = 0) -> tuple[Flags, Flags]:
    """A task is fixed if its pass rate rose by a half or more, and broke if it fell by as much.

    Args:
        lead: For each task, how many more of its pairs of cells passed after than before.
        pairs: How many pairs it has. With none, it has not moved.
        least_lead: The lead that a task needs besides. At 2, one fluke cannot name it.
    """
    # A lead that comes from rates may fall short by a rounding error.
    moved = (pairs > 0) & (np.abs(lead) + 1e-9 >= np.maximum(pairs / 2, least_lead))
    return moved & (lead > 0), moved & (lead < 0)
