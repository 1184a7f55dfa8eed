"""How many tasks each set still lacks, for each skill and for the negatives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from optimizer.stats.weak_kinds import FIRST_SHARE, HELD_OUT_SHARE
from optimizer.workspace.task import Task

TUNING = "scenarios"
HELD_OUT = "reserve"
FULL_PAIRS = {TUNING: 60, HELD_OUT: 100}
ORDINARY_SHARE = {TUNING: FIRST_SHARE, HELD_OUT: 1 - HELD_OUT_SHARE}
PAIRS_A_SKILL = {TUNING: 6, HELD_OUT: 10}
"""With many skills, the sets grow so that each has this many positives."""
LEAST_A_SKILL = 2
MAX_PAIRS = 1000
LEAST_TO_SCREEN = 40
"""Fewer tuning tasks show neither which kinds are weak, nor that none is."""

Need = Counter[str | None]
"""By skill, and under None the negatives."""


@dataclass(frozen=True)
class Needs:
    """What one call of `draft` sets out to write."""

    first: Need
    """Tuning tasks, across all kinds."""
    hunted: int
    """Further tuning tasks, of the kinds that may fail most."""
    held_out: int
    to_screen: int
    """How many tasks the present wording is measured on."""

    @property
    def tuning(self) -> int:
        return self.first.total() + self.hunted

    @property
    def total(self) -> int:
        return self.tuning + self.held_out


def needs_of(
    tuning: Sequence[Task],
    held_out: Sequence[Task],
    skills: Sequence[str],
    pairs: int | None,
    reserve_pairs: int | None,
) -> Needs:
    """A count of None tops that set up to full size. Screening is only to steer drafting."""
    if pairs is None:
        first = _least_ordinary(TUNING, tuning, skills)
        hunted = room_for_weak(TUNING, tuning, skills)
    else:
        first, hunted = _need(tuning, skills, pairs, pairs), 0
    sealed = ordinary_held_out(held_out, skills, reserve_pairs).total()
    tasks = len(tuning) + first.total() + hunted
    screens = (hunted or sealed) and tasks >= LEAST_TO_SCREEN
    return Needs(first, hunted, sealed, tasks if screens else 0)


def room_for_weak(folder: str, have: Sequence[Task], skills: Sequence[str]) -> int:
    """What is left of a full set, once each skill and polarity has its ordinary tasks."""
    ordinary = _least_ordinary(folder, have, skills).total()
    return max(0, 2 * _full_pairs(folder, skills) - len(have) - ordinary)


def ordinary_held_out(
    have: Sequence[Task], skills: Sequence[str], pairs: int | None, weak: Sequence[Task] = ()
) -> Need:
    """What fills the set; or what makes up `pairs` of each polarity, with the new `weak` tasks."""
    if pairs is not None:
        positives = sum(task.positive for task in weak)
        return _need(have, skills, pairs - positives, pairs - (len(weak) - positives))
    full = _full_pairs(HELD_OUT, skills)
    size = 2 * full - sum(task.weak_kind for task in have)
    positives = max(-(-size // 2), _for_each_skill(HELD_OUT, skills))
    negatives = max(size - positives, round(ORDINARY_SHARE[HELD_OUT] * full))
    return _up_to(have, skills, positives, negatives)


def _for_each_skill(folder: str, skills: Sequence[str]) -> int:
    return min(MAX_PAIRS, PAIRS_A_SKILL[folder] * len(skills))


def _full_pairs(folder: str, skills: Sequence[str]) -> int:
    return max(FULL_PAIRS[folder], _for_each_skill(folder, skills))


def _least_ordinary(folder: str, have: Sequence[Task], skills: Sequence[str]) -> Need:
    pairs = round(ORDINARY_SHARE[folder] * _full_pairs(folder, skills))
    return _up_to(have, skills, max(pairs, _for_each_skill(folder, skills)), pairs)


def _up_to(have: Sequence[Task], skills: Sequence[str], positives: int, negatives: int) -> Need:
    """What brings the ordinary tasks to these counts, and covers every skill."""
    there = Counter(task.positive for task in have if not task.weak_kind)
    return _need(have, skills, positives - there[True], negatives - there[False], LEAST_A_SKILL)


def _need(
    have: Sequence[Task], skills: Sequence[str], positives: int, negatives: int, least: int = 0
) -> Need:
    """So many more. Each skill comes to have `least`, and the rest go to those with fewest."""
    only_skill = skills[0] if len(skills) == 1 else None
    ordinary = [task for task in have if task.positive and not task.weak_kind]
    covered = Counter(next(iter(task.expected), only_skill) for task in ordinary)
    need: Need = Counter({skill: max(0, least - covered[skill]) for skill in skills})
    for _ in range(positives - need.total()):
        need[min(skills, key=lambda skill: covered[skill] + need[skill])] += 1
    need[None] = negatives
    return +need
