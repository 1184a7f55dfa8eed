"""Which skills get the next tasks: those whose recall is least well known.

Claude gives a task nearly the same answer each time, so each task is run once, and doubt is met
with new ones. A skill that is always or never used is clear after 11 tasks, and one that is used
half of the time after about 47.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from scipy.special import betaincinv

from optimizer.survey.records import Share
from optimizer.tasks.needs import Need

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
    tail = ERROR_RATE / 2
    low = betaincinv(count, of - count + 1, tail) if count else 0.0
    high = betaincinv(count + 1, of - count, 1 - tail) if count < of else 1.0
    return Share(count, of, float(low), float(high))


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
