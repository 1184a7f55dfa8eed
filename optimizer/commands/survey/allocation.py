"""Which skills get the next tasks: those whose recall is least well known.

Claude gives a task nearly the same answer each time, so each task is run once, and doubt is met
with new ones. A skill that is always or never used is clear after 11 tasks, and one that is used
half of the time after about 47.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from optimizer.commands.draft.needs import Need
from optimizer.report.results.survey import Share

ERROR_RATE = 0.05
CLEAR_WIDTH = 0.3
"""A recall is no longer in doubt once its interval is this narrow."""
FIRST_TASKS = 4
POSITIVES_A_NEGATIVE = 4
"""Fewer where there are fewer skills, since one skill's tasks are the others' negatives."""


@cache
def share(count: int, of: int) -> Share:
    """With the Clopper-Pearson interval.

    It is exact for a fixed number of tasks. Here the number depends on the results, which its
    slack makes up for: `benchmarks/trials.py` measures how often it holds.
    """
    return Share(count, of, _lowest_rate(count, of), 1 - _lowest_rate(of - count, of))


def _lowest_rate(count: int, of: int) -> float:
    """The rate at which `count` or more has a chance of half the error rate, by bisection."""
    if not count:
        return 0.0
    counts = np.arange(1, of + 1)
    log_ways = np.cumsum(np.log((of - counts + 1) / counts))[count - 1 :]
    counts = counts[count - 1 :]
    low, high = 0.0, 1.0
    for _ in range(40):
        rate = (low + high) / 2
        chance = np.exp(log_ways + counts * np.log(rate) + (of - counts) * np.log1p(-rate)).sum()
        if chance < ERROR_RATE / 2:
            low = rate
        else:
            high = rate
    return low


def is_clear(recall: Share) -> bool:
    return recall.high - recall.low <= CLEAR_WIDTH


def next_tasks(recalls: Mapping[str, Share], negatives: int | None, most: int) -> Need:
    """At most `most` more tasks, by skill. None are asked for once every recall is clear.

    `recalls` has the likeliest trouble first. `negatives` is how many tasks for no skill were run,
    or None if no more can be had.
    """
    pace = min(POSITIVES_A_NEGATIVE, len(recalls))
    positives = sum(recall.of for recall in recalls.values())
    need: Need = Counter()
    while need.total() < most and (skill := _most_in_doubt(recalls, need)):
        need[skill] += 1
        positives += 1
        if negatives is not None and need.total() < most:
            need[None] += (negatives + need[None] + 1) * pace <= positives
    return +need


def _most_in_doubt(recalls: Mapping[str, Share], planned: Need) -> str | None:
    widths = {}
    for skill, recall in recalls.items():
        tasks = recall.of + planned[skill]
        # A skill's first tasks come together, since getting to know it costs a call of its own.
        if tasks < FIRST_TASKS:
            return skill
        # At most doubling, so that the plan is looked at again before much is spent on it.
        if planned[skill] < recall.of:
            expected = share(round(recall.share * tasks), tasks)
            widths[skill] = expected.high - expected.low
    in_doubt = [skill for skill, width in widths.items() if width > CLEAR_WIDTH]
    return max(in_doubt, key=widths.__getitem__, default=None)
