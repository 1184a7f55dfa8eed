"""Where the descriptions alone say that tuning might pay, and the command that tunes a skill."""

import shlex
from collections.abc import Iterator, Sequence

from optimizer.commands.survey.folder import workspace_for
from optimizer.commands.survey.overlap import telling_words
from optimizer.plugin.installed import place_in_cache
from optimizer.plugin.plugin import Plugin
from optimizer.report.results.survey import Overlap, SurveyedSkill, TuningTarget
from optimizer.workspace.callees import AGENT_PREFIX

_MOST = 3
_FEW_WORDS = 4
_USD = 5


def can_be_tuned(plugin: Plugin) -> bool:
    """An installed plugin is somebody else's, and an update would undo the change."""
    return plugin.installation is None and place_in_cache(plugin.root) is None


def guessed_targets(
    skills: Sequence[SurveyedSkill], overlaps: Sequence[Overlap], plugins: Sequence[Plugin]
) -> list[TuningTarget]:
    targets: list[TuningTarget] = []
    named: set[str] = set()
    own = {plugin.name for plugin in plugins if can_be_tuned(plugin)}
    for group, why in _suspects(skills, overlaps, own):
        if len(targets) < _MOST and not any(skill.name in named for skill in group):
            named.update(skill.name for skill in group)
            command = _tune_command(group, plugins)
            targets.append(TuningTarget(group[0].name, why, command))
    return targets


def _suspects(
    skills: Sequence[SurveyedSkill], overlaps: Sequence[Overlap], own: set[str]
) -> Iterator[tuple[list[SurveyedSkill], str]]:
    """A skill to tune, with any that it must be told from."""
    # A loss has a known fix, which needs no tuning.
    whole = {skill.name: skill for skill in skills if not skill.own_losses}
    for overlap in overlaps:
        if all(name in whole for name in overlap.skills):
            pair = sorted(map(whole.__getitem__, overlap.skills), key=lambda s: s.plugin not in own)
            if pair[0].plugin in own and not _are_copies(*pair):
                yield pair, f"it reads like {pair[1].name}"
    tunable = (skill for skill in whole.values() if skill.plugin in own)
    for skill in sorted(tunable, key=lambda skill: skill.bytes):
        # A command is mostly typed, and a few words serve for that.
        if skill.kind != "command" and len(telling_words(skill.description)) < _FEW_WORDS:
            yield [skill], "its description says little about when to use it"


def _are_copies(one: SurveyedSkill, other: SurveyedSkill) -> bool:
    """No wording can tell a skill from itself in another plugin."""
    same_name = one.name.rpartition(":")[2] == other.name.rpartition(":")[2]
    return one.plugin != other.plugin and (same_name or one.description == other.description)


def _tune_command(group: Sequence[SurveyedSkill], plugins: Sequence[Plugin]) -> str:
    """`tune` alone, where the folder brings every skill of the group with it."""
    by_name = {plugin.name: plugin for plugin in plugins}
    own = by_name[group[0].plugin]
    others = [by_name[skill.plugin] for skill in group if skill.plugin != own.name]
    brings_them = all(own.layout == "personal" and each.installation for each in others)
    if own.entry or not brings_them:
        return init_command(group, plugins, "--draft")
    words = _tune_in(str(own.address))
    for skill in group:
        if skill.plugin == own.name:
            words += ["--skill", _as_flag(skill, own)]
    return shlex.join([*words, "--usd", str(_USD)])


def shorten_command(plugin: Plugin, usd: int) -> str:
    flags = ["--shorten", "--usd", str(usd)]
    if plugin.entry is None:
        return shlex.join([*_tune_in(str(plugin.address)), *flags])
    # A marketplace's entry has no folder of its own to stand in.
    folder = workspace_for(plugin.name, plugin)
    init = ["wordopt", "init", folder, "--plugin", str(plugin.address), "--draft"]
    return f"{shlex.join(init)} && {shlex.join([*_tune_in(folder), *flags])}"


def _tune_in(folder: str) -> list[str]:
    return ["wordopt", *([] if folder == "." else ["-C", folder]), "tune"]


def _as_flag(skill: SurveyedSkill, own: Plugin) -> str:
    prefix = AGENT_PREFIX if skill.kind == "agent" else ""
    return prefix + skill.name.removeprefix(own.call_name(""))


def init_command(group: Sequence[SurveyedSkill], plugins: Sequence[Plugin], *flags: str) -> str:
    """It makes a workspace to tune the first skill, and to tell it from the others."""
    by_name = {plugin.name: plugin for plugin in plugins}
    owners = [by_name[skill.plugin] for skill in group]
    own = owners[0]
    folder = workspace_for(group[0].name.removeprefix(own.call_name("")), own)
    words = ["wordopt", "init", folder, "--plugin", str(own.address)]
    for skill, owner in zip(group, owners, strict=True):
        if owner is own:
            words += ["--skill", _as_flag(skill, own)]
        else:
            words += ["--rival", str(owner.address)]
    return shlex.join([*words, *flags])
