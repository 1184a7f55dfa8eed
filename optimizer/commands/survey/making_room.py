"""What to shorten and what to switch off, where the listing overflows."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from optimizer.checks.delivery.results import OFFERS_FOR_ADVICE
from optimizer.commands.survey.tuning_targets import can_be_tuned, shorten_command
from optimizer.commands.usage.conversations import conversations, default_folder
from optimizer.commands.usage.counter import UsageCounter
from optimizer.plugin.layout import PERSONAL_SETTINGS, SETTINGS
from optimizer.plugin.plugin import Plugin
from optimizer.report.results.survey import (
    SHORT_DESCRIPTION,
    USAGE_DAYS,
    Listing,
    RoomAdvice,
    ShorteningAdvice,
    SurveyedSkill,
    SwitchOff,
)

_USD_PER_SKILL = 20 / 48
"""The limit that pays for a held-out test. The likely cost is less."""
_LEAST_USD = 5

Uses = Mapping[str, int]
"""By skill, the conversations that used it. Those that were offered too seldom are left out."""


def recent_uses(plugins: Sequence[Plugin]) -> Uses:
    if not default_folder().is_dir():
        return {}
    counter = UsageCounter(plugins, (), (), None)
    since = time.time() - USAGE_DAYS * 86400
    for conversation in conversations(default_folder(), since, Counter()):
        counter.add(conversation)
    report = counter.report()
    uses = Counter({name: n["loaded"] + n["typed"] for name, n in report["artifacts"].items()})
    for gap in report["gaps"]:  # Its file may have been read, with no call.
        uses[gap["artifact"]] = max(uses[gap["artifact"]], gap["conversations"])
    return {
        name: count
        for name, count in uses.items()
        if count or report["artifacts"][name]["offered"] >= OFFERS_FOR_ADVICE
    }


def making_room(
    listing: Listing, skills: Sequence[SurveyedSkill], plugins: Sequence[Plugin], uses: Uses
) -> RoomAdvice:
    """For one model's listing, and the skills that are due in it."""
    by_plugin: dict[str, list[SurveyedSkill]] = defaultdict(list)
    for skill in skills:
        by_plugin[skill.plugin].append(skill)
    own = [plugin for plugin in plugins if can_be_tuned(plugin)]
    shorten: list[ShorteningAdvice] = []
    lacking = listing.excess
    for plugin in sorted(own, key=lambda each: -_savable(by_plugin[each.name])):
        if lacking > 0 and (saved := _savable(by_plugin[plugin.name])):
            usd = max(_LEAST_USD, math.ceil(len(by_plugin[plugin.name]) * _USD_PER_SKILL))
            shorten.append(ShorteningAdvice(plugin.name, saved, shorten_command(plugin, usd)))
            lacking -= saved

    # With no sign of use to go by, other people's plugins go before the user's own skills.
    def spared_first(choice: tuple[SwitchOff, int]) -> tuple[int, bool, int]:
        switch, _ = choice
        use = 1 if switch.uses is None else 2 * switch.uses
        return use, switch.how != "plugin", -switch.characters

    choices = [
        each for plugin in plugins for each in _choices(plugin, by_plugin[plugin.name], uses)
    ]
    switch_off: list[SwitchOff] = []
    still_lacking, unshortened = lacking, listing.excess
    for switch, beyond_shortening in sorted(choices, key=spared_first):
        if still_lacking > 0 or (switch.uses == 0 and unshortened > 0):
            switch_off.append(switch)
            still_lacking -= beyond_shortening
            unshortened -= switch.characters
    return RoomAdvice(listing.model, listing.excess, shorten, max(0, lacking), switch_off)


def _savable(skills: Sequence[SurveyedSkill]) -> int:
    return sum(max(0, len(skill.description) - SHORT_DESCRIPTION) for skill in skills)


def _choices(
    plugin: Plugin, skills: Sequence[SurveyedSkill], uses: Uses
) -> Iterator[tuple[SwitchOff, int]]:
    """Each thing that can be switched off, and what that frees beyond shortening it."""

    def size(skill: SurveyedSkill) -> int:
        return len(f"- {skill.name}: {skill.description}\n")

    if not can_be_tuned(plugin):
        # No setting hides one skill of a plugin.
        used = sum(uses.get(skill.name, 0) for skill in skills)
        is_known = used or all(skill.name in uses for skill in skills)
        name = plugin.installation.id if plugin.installation else plugin.name
        if total := sum(map(size, skills)):
            yield SwitchOff(name, total, used if is_known else None, "plugin"), total
        return
    settings = plugin.root / (PERSONAL_SETTINGS if plugin.layout == "personal" else SETTINGS)
    for skill in skills:
        switch = SwitchOff(skill.name, size(skill), uses.get(skill.name), "setting", str(settings))
        if plugin.loads_as_plugin:
            switch = replace(switch, how="frontmatter", file=skill.path)
        yield switch, size(skill) - _savable([skill])
