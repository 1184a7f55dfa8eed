"""From cells to each skill's rates, who takes whose tasks, and where tuning would pay most."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from optimizer.commands.survey.allocation import share
from optimizer.commands.survey.folder import SurveyCell
from optimizer.files.text import one_line
from optimizer.report.results.survey import Confusion, MissedTasks, Share

EXAMPLES = 3
MOST_OF_A_MISS = 1000
"""Characters."""
GOOD_WILL = 2
"""For ranking, each skill is credited with this many more tasks that went right.

So 1 of 1 counts for less than 6 of 10. Nothing that is shown includes them.
"""
SOUND_RECALL = 0.9
SOUND_FALSE_FIRES = 0.05
MAX_TARGETS = 5
LEAST_AT_STAKE = 0.1
"""Less than a tenth of one skill's tasks is not worth a night."""


@dataclass(frozen=True)
class SkillStanding:
    """Rates are None where there was no task."""

    skill: str
    recall: Share | None
    false_fires: Share | None
    """Of all the tasks that were run and are not its own."""
    at_stake: float
    """The share of its own tasks that it misses, plus the share of each other's that it takes."""
    why: str
    is_unsound: bool
    """Whether an interval rules out that the skill is sound."""


def recalls(skills: Iterable[str], cells: Sequence[SurveyCell]) -> dict[str, Share]:
    tasks = Counter(cell.skill for cell in cells)
    hits = Counter(cell.skill for cell in cells if cell.used == cell.skill)
    return {skill: share(hits[skill], tasks[skill]) for skill in skills}


def confusions(cells: Sequence[SurveyCell]) -> list[Confusion]:
    """The worst first."""
    tasks = Counter(cell.skill for cell in cells)
    taken = defaultdict(list)
    for cell in cells:
        if cell.used not in (None, cell.skill):
            taken[cell.skill, cell.used].append(one_line(cell.text, 200))
    found = [
        Confusion(skill, str(taker), share(len(texts), tasks[skill]), texts[:EXAMPLES], texts)
        for (skill, taker), texts in taken.items()
    ]
    return sorted(found, key=lambda each: -_weight(each.taken.count, each.taken.of))


def misses(cells: Sequence[SurveyCell]) -> list[MissedTasks]:
    """The worst first."""
    tasks = Counter(cell.skill for cell in cells)
    missed = defaultdict(list)
    for cell in cells:
        if cell.skill is not None and cell.used is None:
            missed[cell.skill].append(one_line(cell.text, MOST_OF_A_MISS))
    found = [
        MissedTasks(skill, share(len(texts), tasks[skill]), texts)
        for skill, texts in missed.items()
    ]
    return sorted(found, key=lambda each: -_weight(each.missed.count, each.missed.of))


def left_alone(cells: Sequence[SurveyCell]) -> Share | None:
    used = [cell.used for cell in cells if cell.skill is None]
    return share(used.count(None), len(used)) if used else None


def standings(skills: Sequence[str], cells: Sequence[SurveyCell]) -> list[SkillStanding]:
    """Where most is at stake first."""
    confused = confusions(cells)
    found = []
    for skill, recall in recalls(skills, cells).items():
        takes = [each for each in confused if each.taken_by == skill]
        loses = [each for each in confused if each.skill == skill]
        at_stake = _weight(recall.of - recall.count, recall.of)
        at_stake += sum(_weight(each.taken.count, each.taken.of) for each in takes)
        others = len(cells) - recall.of
        false_fires = share(sum(each.taken.count for each in takes), others) if others else None
        wrong_uses = filter(None, [false_fires, *(each.taken for each in takes)])
        takes_too_many = any(each.low > SOUND_FALSE_FIRES for each in wrong_uses)
        standing = SkillStanding(
            skill=skill,
            recall=recall if recall.of else None,
            false_fires=false_fires,
            at_stake=at_stake,
            why=_why(recall, loses, takes),
            is_unsound=recall.high < SOUND_RECALL or takes_too_many,
        )
        found.append(standing)
    return sorted(found, key=lambda standing: -standing.at_stake)


def worth_tuning(ranked: Sequence[SkillStanding]) -> list[SkillStanding]:
    """Those that are shown to need it. If none is, the likeliest, marked as a guess."""
    likely = [each for each in ranked if each.at_stake >= LEAST_AT_STAKE]
    shown = [each for each in likely if each.is_unsound]
    guess = [replace(each, why=f"{each.why}, which may be chance") for each in likely[:1]]
    return shown[:MAX_TARGETS] or guess


def _weight(count: int, of: int) -> float:
    return count / (of + GOOD_WILL)


def _why(recall: Share, loses: Sequence[Confusion], takes: Sequence[Confusion]) -> str:
    parts = []
    if missed := recall.of - recall.count:
        taker = f" ({loses[0].taken_by} took {loses[0].taken.count})" if loses else ""
        parts.append(f"missed {missed} of its {recall.of} tasks{taker}")
    for each in takes[:2]:
        whose = f"tasks of {each.skill}" if each.skill else "tasks that call for no skill"
        parts.append(f"took {each.taken.count} of {each.taken.of} {whose}")
    return "; ".join(parts)
