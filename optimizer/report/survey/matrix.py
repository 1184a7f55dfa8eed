"""The confusion matrix: a row for whose tasks they were, a column for the skill that was used."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from optimizer.report.results.survey import Confusion, MissedTasks, Share, Survey

_WORST = 18
"""So many fit a laptop's screen."""
_WHOLE = 250
"""Beyond this a browser labours, and the list of confusions still has every entry."""


@dataclass(frozen=True)
class Square:
    share: Share
    confusion: int | None = None
    """Its place among the survey's confusions, if a wrong skill was used."""
    miss: int | None = None
    """Its place among the survey's misses, if no skill was used where one should be."""

    @property
    def shade(self) -> int:
        """From 0 to 3."""
        return math.ceil(3 * self.share.share)


@dataclass(frozen=True)
class Matrix:
    skills: list[str]
    rows: list[tuple[str | None, list[Square | None]]]
    """None stands for the tasks that need no skill, and for a square in which nothing happened."""
    unused: dict[str | None, Square]
    """By row, the column for runs that used no skill."""


def matrices(survey: Survey) -> tuple[Matrix | None, Matrix | None]:
    """One of the skills in the worst confusions and misses, and one of all if that shows more."""
    ranked: list[Sequence[Confusion | MissedTasks]] = [survey.confusions, survey.misses]
    failures = list(heapq.merge(*ranked, key=_minus_low))
    confused = _neighbours_together(failures)
    measured = [skill.name for skill in survey.skills if skill.recall and skill.recall.of]
    everyone = list(dict.fromkeys([*confused, *measured]))
    if len(everyone) <= _WORST:
        return _matrix(survey, everyone), None
    worst: list[Confusion | MissedTasks] = []
    for failure in failures:
        if len(_parties([*worst, failure])) > _WORST:
            break
        worst.append(failure)
    shown = _neighbours_together(worst) or everyone[:_WORST]
    return _matrix(survey, shown), _matrix(survey, everyone[:_WHOLE])


def _minus_low(failure: Confusion | MissedTasks) -> float:
    return -(failure.missed if isinstance(failure, MissedTasks) else failure.taken).low


def _parties(failures: Iterable[Confusion | MissedTasks]) -> list[str]:
    names = (
        name
        for each in failures
        for name in (each.skill, None if isinstance(each, MissedTasks) else each.taken_by)
    )
    return list(dict.fromkeys(name for name in names if name is not None))


def _neighbours_together(failures: Sequence[Confusion | MissedTasks]) -> list[str]:
    """The worst first, each followed by those it is confused with, which so lie by the diagonal."""
    partners = defaultdict(list)
    for confusion in failures:
        if isinstance(confusion, Confusion) and confusion.skill is not None:
            partners[confusion.skill].append(confusion.taken_by)
            partners[confusion.taken_by].append(confusion.skill)
    groups = ([name, *partners[name]] for name in _parties(failures))
    return list(dict.fromkeys(name for group in groups for name in group))


def _matrix(survey: Survey, skills: list[str]) -> Matrix | None:
    if not skills:
        return None
    squares: dict[tuple[str | None, str], Square] = {}
    for skill in survey.skills:
        if skill.recall and skill.recall.of:
            squares[skill.name, skill.name] = Square(skill.recall)
    for place, confusion in enumerate(survey.confusions):
        squares[confusion.skill, confusion.taken_by] = Square(confusion.taken, place)
    rows: list[tuple[str | None, list[Square | None]]] = [
        (whose, [squares.get((whose, used)) for used in skills]) for whose in (*skills, None)
    ]
    unused: dict[str | None, Square] = {
        miss.skill: Square(miss.missed, miss=place) for place, miss in enumerate(survey.misses)
    }
    if survey.left_alone:
        unused[None] = Square(survey.left_alone)
    kept = [(whose, row) for whose, row in rows if any(row) or whose in unused]
    return Matrix(skills, kept, unused)
