"""How many tasks each set still lacks, for each skill and for the negatives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from optimizer.stats.weak_kinds import FIRST_SHARE, FULL_TUNING_PAIRS, HELD_OUT_SHARE
from optimizer.workspace.task import Task

TUNING = "scenarios"
HELD_OUT = "reserve"
FULL_PAIRS = {TUNING: FULL_TUNING_PAIRS, HELD_OUT: 100}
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
class TasksToWrite:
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


@dataclass(frozen=True)
class SetSize:
    tasks: int
    """What the ordinary tasks leave of these is for weak kinds."""
    positives: int
    negatives: int
    a_skill: int
    """These three are the fewest ordinary tasks."""
    least_weak: int = 0
    """If there is room for fewer of weak kinds than this, all are ordinary."""


@dataclass(frozen=True)
class SetSizes:
    tuning: SetSize
    held_out: SetSize
    hunts: bool = True
    """Whether the present wording is screened, for its weak kinds or for being good already."""


def full_sizes(skills: int) -> SetSizes:
    def full(folder: str) -> SetSize:
        for_each_skill = min(MAX_PAIRS, PAIRS_A_SKILL[folder] * skills)
        pairs = max(FULL_PAIRS[folder], for_each_skill)
        ordinary = round(ORDINARY_SHARE[folder] * pairs)
        return SetSize(2 * pairs, max(ordinary, for_each_skill), ordinary, LEAST_A_SKILL)

    return SetSizes(full(TUNING), full(HELD_OUT))


def needs_of(
    tuning: Sequence[Task],
    held_out: Sequence[Task],
    skills: Sequence[str],
    pairs: int | None,
    reserve_pairs: int | None,
    sets: SetSizes,
) -> TasksToWrite:
    """A count of None tops that set up to its size. Screening is only to steer drafting."""
    if pairs is None:
        first = _least_ordinary(sets.tuning, tuning, skills)
        hunted = room_for_weak(sets.tuning, tuning, skills) if sets.hunts else 0
    else:
        first, hunted = _need(tuning, skills, pairs, pairs), 0
    sealed = ordinary_held_out(sets.held_out, held_out, skills, reserve_pairs).total()
    tasks = len(tuning) + first.total() + hunted
    screens = sets.hunts and (hunted or sealed) and tasks >= LEAST_TO_SCREEN
    return TasksToWrite(first, hunted, sealed, tasks if screens else 0)


def room_for_weak(size: SetSize, have: Sequence[Task], skills: Sequence[str]) -> int:
    """What is left of a set, once each skill and polarity has its ordinary tasks."""
    room = max(0, size.tasks - len(have) - _least_ordinary(size, have, skills).total())
    return room if room + sum(task.weak_kind for task in have) >= size.least_weak else 0


def ordinary_held_out(
    size: SetSize,
    have: Sequence[Task],
    skills: Sequence[str],
    pairs: int | None,
    weak: Sequence[Task] = (),
) -> Need:
    """What fills the set; or what makes up `pairs` of each polarity, with the new `weak` tasks."""
    if pairs is not None:
        positives = sum(task.positive for task in weak)
        return _need(have, skills, pairs - positives, pairs - (len(weak) - positives))
    ordinary = size.tasks - sum(task.weak_kind for task in have)
    positives = max(-(-ordinary // 2), size.positives)
    negatives = max(ordinary - positives, size.negatives)
    return _least_ordinary(replace(size, positives=positives, negatives=negatives), have, skills)


def _least_ordinary(size: SetSize, have: Sequence[Task], skills: Sequence[str]) -> Need:
    """What brings the ordinary tasks to these counts, and covers every skill."""
    there = Counter(task.positive for task in have if not task.weak_kind)
    positives, negatives = size.positives - there[True], size.negatives - there[False]
    return _need(have, skills, positives, negatives, size.a_skill)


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
