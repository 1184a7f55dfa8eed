"""A measured survey of any size, made up for the views."""

import random

from optimizer.report.results.survey import (
    Confusion,
    Listing,
    Loss,
    Share,
    Survey,
    SurveyedSkill,
    SurveyMeasurement,
    TuningTarget,
)
from optimizer.stats.rates import wilson

_VERBS = "review draft migrate deploy profile lint translate summarise audit refactor".split()
_NOUNS = """pull-requests schemas invoices terraform-modules dashboards release-notes spreadsheets
    api-clients slides contracts logs queries tests icons emails charts maps forms jobs
    keys""".split()


def share(count, of):
    return Share(count, of, *wilson(count / of, of))


def confusion(skill, taker, taken, task):
    return Confusion(skill, taker, taken, [task], [task])


def measured(size, first_name=None):
    """Of the first third, each skill loses tasks to one of the last."""
    chance = random.Random(size)
    short = [f"{verb}-{noun}" for noun in _NOUNS for verb in _VERBS][:size]
    names = [f"team-toolkit-{number // 5}:{name}" for number, name in enumerate(short)]
    names[0] = first_name or names[0]
    lost = sorted((chance.randint(1, 20) for _ in range(size // 3)), reverse=True)
    confusions = [
        confusion(names[place], names[-1 - place], share(count, 24), f"A task for {names[place]}.")
        for place, count in enumerate(lost)
    ]
    confusions.insert(2, confusion(None, names[1], share(9, 40), "Rename this variable."))
    cut = Loss("yaml-comment", "YAML takes ` #` for a comment", "put it in quotes", ["haiku"])
    skills = [
        SurveyedSkill(
            name=name,
            plugin=name.partition(":")[0],
            kind="skill",
            path=f"plugins/{name.replace(':', '/skills/')}/SKILL.md",
            description=f"Use it to {name}.",
            bytes=chance.randint(80, 1500),
            offered=True,
            losses=[cut] if place % 25 == 3 else [],
            recall=share(24 - lost[place], 24) if place < len(lost) else share(8, 8),
            false_fires=share(chance.randint(0, 12), 1200),
        )
        for place, name in enumerate(names)
    ]
    return Survey(
        plugins=sorted({skill.plugin for skill in skills}),
        skills=skills,
        bytes=sum(skill.bytes for skill in skills),
        listings=[Listing("haiku", "claude-haiku", size, 20, names[20:], 9000, True)],
        overlaps=[],
        targets=[
            TuningTarget(name, "it loses tasks", f"wordopt init {name}") for name in names[:3]
        ],
        skipped=[],
        warnings=[],
        confusions=confusions,
        measured=SurveyMeasurement(["haiku"], True, 8 * size, 12 * size, 0, "limit", "kept"),
    )
