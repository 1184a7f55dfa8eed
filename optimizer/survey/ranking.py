"""From trials to each skill's rates, who takes whose tasks, and where tuning would pay most."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from optimizer.files.text import one_line
from optimizer.survey.allocation import share
from optimizer.survey.folder import Trial
from optimizer.survey.records import Confusion, Share

EXAMPLES = 3
GOOD_WILL = 2
"""For ranking, each skill is credited with this many more tasks that went right.

So 1 of 1 counts for less than 6 of 10. Nothing that is shown includes them.
"""


@dataclass(frozen=True)
class Standing:
    """Rates are None where there was no task."""

    skill: str
    recall: Share | None
    false_fires: Share | None
    """Of all the tasks that were run and are not its own."""
    at_stake: float
    """The share of its own tasks that it misses, plus the share of each other's that it takes."""
    why: str


def recalls(skills: Iterable[str], trials: Sequence[Trial]) -> dict[str, Share]:
    tasks = Counter(trial.skill for trial in trials)
    hits = Counter(trial.skill for trial in trials if trial.used == trial.skill)
    return {skill: share(hits[skill], tasks[skill]) for skill in skills}


def confusions(trials: Sequence[Trial]) -> list[Confusion]:
    """The worst first."""
    tasks = Counter(trial.skill for trial in trials)
    taken = defaultdict(list)
    for trial in trials:
        if trial.used not in (None, trial.skill):
            taken[trial.skill, trial.used].append(one_line(trial.text, 200))
    found = [
        Confusion(skill, str(taker), share(len(texts), tasks[skill]), texts[:EXAMPLES])
        for (skill, taker), texts in taken.items()
    ]
    return sorted(found, key=lambda each: -_weight(each.taken.count, each.taken.of))


def standings(skills: Sequence[str], trials: Sequence[Trial]) -> list[Standing]:
    """Where most is at stake first."""
    confused = confusions(trials)
    found = []
    for skill, recall in recalls(skills, trials).items():
        takes = [each for each in confused if each.taken_by == skill]
        loses = [each for each in confused if each.skill == skill]
        at_stake = _weight(recall.of - recall.count, recall.of)
        at_stake += sum(_weight(each.taken.count, each.taken.of) for each in takes)
        others = len(trials) - recall.of
        false_fires = share(sum(each.taken.count for each in takes), others) if others else None
        why = _why(recall, loses, takes)
        found.append(Standing(skill, recall if recall.of else None, false_fires, at_stake, why))
    return sorted(found, key=lambda standing: -standing.at_stake)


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
