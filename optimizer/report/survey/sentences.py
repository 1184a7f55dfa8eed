"""A survey's sentences, which the terminal and the web page share."""

import json
import math
import shlex
from collections import Counter

from optimizer.files.english import counted, first_few
from optimizer.plugin.layout import PERSONAL
from optimizer.report.results.survey import (
    SHORT_DESCRIPTION,
    USAGE_DAYS,
    Confusion,
    Listing,
    MissedTasks,
    RoomAdvice,
    Share,
    Survey,
    SurveyedSkill,
    SurveyMeasurement,
    SwitchOff,
)

LEGEND = "Recall: used on its own tasks. False fires: used when it should not be."
FREE_ORDER = (
    "Faulty descriptions come first, then those that read alike, those that are not sent, and the "
    "largest. Only runs can tell which skill does worst."
)
MISSES_HEADING = "Tasks on which no skill was used"
_NAMED = 4
_KINDS = {"skill": "skill", "command": "command", "agent": "agent", "file": "misplaced file"}


def headline(survey: Survey) -> str:
    kinds = Counter(skill.kind for skill in survey.skills)
    counts = ", ".join(counted(kinds[kind], noun) for kind, noun in _KINDS.items() if kinds[kind])
    plugins = [name for name in survey.plugins if name != PERSONAL]
    if len(plugins) < len(survey.plugins):
        own = sum(skill.plugin == PERSONAL for skill in survey.skills)
        return f"{counts}, as installed; {own} are personal"
    return f"{counts} in {plugins[0] if len(plugins) == 1 else counted(len(plugins), 'plugin')}"


def size(survey: Survey) -> str:
    text = f"Their descriptions come to {survey.bytes:,} bytes"
    if any(listing.overflows for listing in survey.listings):
        return f"{text}, which is more than Claude Code lists."
    return f"{text}, in every conversation."


def spending(measured: SurveyMeasurement) -> str:
    cost = "free" if measured.rehearsal else f"${measured.usd:,.2f}"
    ending = "no answer is in doubt any more" if measured.stopped == "clear" else measured.stopped
    return (
        f"{counted(measured.cells, 'run')} of {counted(measured.tasks, 'task')} "
        f"on {', '.join(measured.models)}, {cost}. Stopped: {ending}."
    )


def listing(sent: Listing) -> str:
    model = sent.model if sent.model == sent.model_id else f"{sent.model} ({sent.model_id})"
    if not sent.skills:
        return f"{model}: no skill is listed."
    if not sent.overflows:
        return f"{model}: every description fits."
    text = (
        f"{model}: OVERFLOWS. {sent.whole} of {sent.skills} descriptions fit, "
        f"in {sent.bytes:,} bytes, and the rest are dropped or cut."
    )
    if sent.overflow_alone:
        text += f" Too much even when installed alone: {first_few(sent.overflow_alone, _NAMED)}."
    return text


def room_heading(room: RoomAdvice) -> str:
    return f"First, make room: about {room.excess:,} characters must go, on {room.model}"


def room_steps(room: RoomAdvice) -> list[tuple[str, str]]:
    """Each a sentence, and what to type or paste for it, if anything."""
    steps = [
        (
            f"Shorten {'your personal skills' if each.plugin == PERSONAL else each.plugin}. At "
            f"{SHORT_DESCRIPTION} characters a description, {each.characters:,} would go.",
            each.command,
        )
        for each in room.shorten[:_NAMED]
    ]
    if rest := [each.plugin for each in room.shorten[_NAMED:]]:
        steps.append((f"Do the same for {first_few(rest, _NAMED)}.", ""))
    if room.lacking:
        text = f"Shortening your own would leave about {room.lacking:,} too many, so switch off:"
        steps.append((text, ""))
    elif room.switch_off:
        steps.append(("Or switch off what you do not use:", ""))
    by_place: dict[tuple[str, str | None], list[SwitchOff]] = {}
    for each in room.switch_off:
        place = {"plugin": each.name, "setting": each.file, "frontmatter": None}[each.how]
        by_place.setdefault((each.how, place), []).append(each)
    return steps + [_switching_off(group) for group in by_place.values()]


def _switching_off(group: list[SwitchOff]) -> tuple[str, str]:
    first, names = group[0], [each.name for each in group]
    facts = f"{sum(each.characters for each in group):,} characters"
    if all(each.uses is not None for each in group):
        uses = sum(each.uses or 0 for each in group)
        facts += f", {counted(uses, 'use') if uses else 'not used'} in {USAGE_DAYS} days"
    text = f"{first_few(names, _NAMED)} ({facts})."
    if first.how == "plugin":
        text += " Its agents, hooks and servers go too."
        return text, shlex.join(["claude", "plugin", "disable", first.name])
    text += " You can still type them. Add"
    if first.how == "frontmatter":
        return f"{text} to the frontmatter of each:", "disable-model-invocation: true"
    overrides = json.dumps(dict.fromkeys(names, "user-invocable-only"))
    return f"{text} to {first.file}:", f'"skillOverrides": {overrides}'


def typed_only(survey: Survey) -> str | None:
    names = [skill.name for skill in survey.skills if skill.is_typed_only]
    if not names:
        return None
    return f"Hidden from Claude by `disable-model-invocation`: {first_few(names, _NAMED)}."


def count(share: Share | None) -> str:
    return f"{share.count}/{share.of}" if share and share.of else "-"


def interval(share: Share | None) -> str:
    """Rounded outwards, so that it is never shown narrower than it is."""
    if not (share and share.of):
        return ""
    low = math.floor(round(100 * share.low, 6))
    high = math.ceil(round(100 * share.high, 6))
    return f"{low}-{high}%"


def taking(confusion: Confusion) -> str:
    whose = f"the tasks of {confusion.skill}" if confusion.skill else "the tasks that need no skill"
    taken = confusion.taken
    return f"{confusion.taken_by} took {count(taken)} of {whose} ({interval(taken)})"


def missing(miss: MissedTasks) -> str:
    missed = miss.missed
    return f"No skill was used on {count(missed)} of the tasks of {miss.skill} ({interval(missed)})"


def skills_heading(survey: Survey) -> str:
    return "Skills, worst first" if survey.measured else "Skills"


def remark(skill: SurveyedSkill) -> str:
    """What it is, if not a skill, and each loss in a word or two."""
    kind = [skill.kind] if skill.kind in ("command", "agent") else []
    causes = [loss.cause for loss in skill.losses]
    if not causes and not skill.offered:
        causes = ["not listed at the start"]
    return ", ".join([*kind, *causes])


def targets_heading(survey: Survey) -> str:
    heading = "Where tuning would pay most"
    return heading if survey.measured else f"{heading}, as a guess from the words alone"


def no_targets(survey: Survey) -> str:
    if not any(skill.offered for skill in survey.skills):
        return "Nowhere yet, since Claude is offered none of them."
    if survey.measured:
        return "These runs show no skill that tuning would clearly help."
    return "No description stands out. Only runs can tell."
