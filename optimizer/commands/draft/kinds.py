"""The kinds of request that tasks are written across, and the goal that comes with them."""

import math
from collections.abc import Iterable, Sequence

from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import prompts
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.prompts import KindList, TaskKind
from optimizer.workspace.config import Config

KINDS = 12
"""Of positives, shared by the skills of one call. There are as many of negatives."""
LEAST_KINDS_A_SKILL = 3
SKILLS_A_CALL = 4
TRIES = 3
PLAIN_GOAL_ENDING = " unprompted when a task calls for it, and not otherwise."


def calls_for(skills: int) -> int:
    return math.ceil(skills / SKILLS_A_CALL)


def list_all(ask: Ask, goal: str, drafter_input: DrafterInput) -> KindList:
    """Raises a `Fault` if no call gives any kind."""
    names = list(drafter_input.skills)
    parts = [names[start : start + SKILLS_A_CALL] for start in range(0, len(names), SKILLS_A_CALL)]
    lists = [_list_for(ask, goal, drafter_input, part) for part in parts]
    goals = dict.fromkeys(listed.goal for listed in lists if listed.goal)
    return KindList(" ".join(goals), distinct(kind for listed in lists for kind in listed.kinds))


def distinct(listed: Iterable[TaskKind]) -> list[TaskKind]:
    """Each once, and under a name that no kind of another skill has."""
    kinds: dict[str, TaskKind] = {}
    for kind in listed:
        is_taken = kind.name in kinds and kinds[kind.name].skill != kind.skill
        name = f"{kind.name} ({kind.skill or 'none'})" if is_taken else kind.name
        kinds.setdefault(name, TaskKind(name, kind.about, kind.skill))
    return list(kinds.values())


def _list_for(ask: Ask, goal: str, drafter_input: DrafterInput, skills: list[str]) -> KindList:
    count = max(LEAST_KINDS_A_SKILL, KINDS // len(skills))
    fullest = KindList("", [])
    for _ in range(TRIES):
        listed = prompts.list_kinds(ask, goal, drafter_input, skills, count)
        if not _uncovered(listed.kinds, skills):
            return listed
        fullest = max(fullest, listed, key=lambda each: len(each.kinds))
    if not fullest.kinds:
        raise Fault("broken", "the model listed no kind of request")
    lacking = map(general, _uncovered(fullest.kinds, skills))
    return KindList(fullest.goal, [*fullest.kinds, *lacking])


def general(skill: str | None) -> TaskKind:
    """For where the model gave no kind."""
    if skill:
        return TaskKind(f"uses {skill}", "Any request that calls for it.", skill)
    return TaskKind("near miss", "Shares a topic with a skill, and calls for none.", None)


def _uncovered(kinds: Sequence[TaskKind], skills: list[str]) -> list[str | None]:
    covered = {kind.skill for kind in kinds}
    return [skill for skill in (*skills, None) if skill not in covered]


def is_placeholder(goal: str) -> bool:
    """Whether it is the one that `init` writes, or the default, and so not the user's."""
    return goal == Config.model_fields["goal"].default or goal.endswith(PLAIN_GOAL_ENDING)
