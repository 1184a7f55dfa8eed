"""How many tasks each set still lacks, for each skill and for the negatives."""

from collections import Counter
from collections.abc import Sequence

from optimizer.workspace.task import Task

TUNING = "scenarios"
HELD_OUT = "reserve"
FULL_PAIRS = {TUNING: 60, HELD_OUT: 100}
PAIRS_A_SKILL = {TUNING: 6, HELD_OUT: 10}
"""With many skills, the sets grow so that each has this many positives."""
LEAST_A_SKILL = 2
MAX_PAIRS = 1000

Need = Counter[str | None]
"""By skill, and under None the negatives."""


def need_of(folder: str, have: Sequence[Task], skills: Sequence[str], pairs: int | None) -> Need:
    """`pairs` more of each polarity; or with None, what fills the set and covers every skill."""
    positives = [task for task in have if task.positive]
    negatives = len(have) - len(positives)
    only_skill = skills[0] if len(skills) == 1 else None
    covered = Counter(next(iter(task.expected), only_skill) for task in positives)
    need: Need = Counter()
    if pairs is None:
        full = min(MAX_PAIRS, max(FULL_PAIRS[folder], PAIRS_A_SKILL[folder] * len(skills)))
        need[None] = full - negatives
        need.update({skill: max(0, LEAST_A_SKILL - covered[skill]) for skill in skills})
        to_share = full - len(positives) - sum(need[skill] for skill in skills)
    else:
        need[None] = pairs
        to_share = pairs
    for _ in range(to_share):
        need[min(skills, key=lambda skill: covered[skill] + need[skill])] += 1
    return +need
