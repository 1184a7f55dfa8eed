"""Whether the winner gets less of the work done, which a gain in triggering can hide.

If the wording has no effect on that, then the cells of one task on one model are exchangeable
between the two wordings. The Cochran-Mantel-Haenszel test adds up such strata, each with its
hypergeometric mean and variance. It only chooses between `auto` and asking a person.
"""

import math
from collections import defaultdict
from statistics import fmean

from optimizer.stats.harm_guard import TOLERATED
from optimizer.stats.paired_table import AFTER, BEFORE, PairedTable
from optimizer.store.confirmation import WorkDone

CRITICAL_Z = 2.33
"""One-sided, 1% for each set of tasks."""


def work_done(table: PairedTable) -> WorkDone | None:
    """None if no task is known to be done or undone under both wordings."""
    before = _outcomes(table, BEFORE)
    after = _outcomes(table, AFTER)
    shared = sorted(before.keys() & after.keys())
    if not shared:
        return None
    baseline_rate = fmean(fmean(before[stratum]) for stratum in shared)
    winner_rate = fmean(fmean(after[stratum]) for stratum in shared)

    shortfall = 0.0
    variance = 0.0
    for stratum in shared:
        old = before[stratum]
        new = after[stratum]
        rate = fmean(old + new)
        shortfall += rate * len(new) - sum(new)
        variance += rate * (1 - rate) * len(old) * len(new) / (len(old) + len(new) - 1)
    beyond_noise = shortfall > CRITICAL_Z * math.sqrt(variance)
    beyond_tolerance = round(baseline_rate - winner_rate, 9) > TOLERATED
    return WorkDone(
        tasks=len({task for task, _ in shared}),
        baseline=baseline_rate,
        winner=winner_rate,
        state="harmed" if beyond_noise and beyond_tolerance else "clear",
    )


def _outcomes(table: PairedTable, side: int) -> dict[tuple[str, str], list[bool]]:
    """By task and model."""
    outcomes = defaultdict(list)
    for request, verdict in table.verdicts.items():
        if request.wording == side and verdict.done is not None:
            outcomes[request.task, request.model].append(verdict.done)
    return outcomes
