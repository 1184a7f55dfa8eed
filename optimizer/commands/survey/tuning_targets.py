"""Where the descriptions alone say that tuning might pay, and the command that tunes a skill."""

import shlex
from collections.abc import Collection, Iterator, Sequence

from optimizer.commands.survey.folder import workspace_for
from optimizer.commands.survey.overlap import telling_words
from optimizer.plugin.installed import place_in_cache
from optimizer.plugin.plugin import Plugin
from optimizer.report.command_prefix import from_anywhere, shell_path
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
            command = _guessed_command(group, plugins)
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


def _guessed_command(group: Sequence[SurveyedSkill], plugins: Sequence[Plugin]) -> str:
    if tune_loads(group[0], {skill.plugin for skill in group}, plugins):
        return tune_command(group, plugins)
    return init_command(group, plugins, "--draft")


def tune_loads(skill: SurveyedSkill, needed: Collection[str], plugins: Sequence[Plugin]) -> bool:
    """Whether `tune` in a skill's plugin brings the `needed` ones. Else it takes a workspace."""
    by_name = {plugin.name: plugin for plugin in plugins}
    own = by_name[skill.plugin]
    others = [by_name[name] for name in needed if name != own.name]
    return all(own.layout == "personal" and each.installation for each in others)


def tune_command(
    group: Sequence[SurveyedSkill], plugins: Sequence[Plugin], *, rehearsal: bool = False
) -> str:
    own = next(plugin for plugin in plugins if plugin.name == group[0].plugin)
    flags = []
    for skill in group:
        if skill.plugin == own.name:
            flags += ["--skill", _as_flag(skill, own)]
    flags += ["--rehearse"] if rehearsal else ["--usd", str(_USD)]
    return f"{_tune_in(own)} {shlex.join(flags)}"


def shorten_command(plugin: Plugin, usd: int) -> str:
    return f"{_tune_in(plugin)} --shorten --usd {usd}"


def _tune_in(plugin: Plugin) -> str:
    """`.claude` stands for the folder that holds it, which is the one that users know."""
    folder = plugin.address.parent if plugin.address.name == ".claude" else plugin.address
    return f"{from_anywhere('wordopt', folder)} tune"


def _as_flag(skill: SurveyedSkill, own: Plugin) -> str:
    prefix = AGENT_PREFIX if skill.kind == "agent" else ""
    return prefix + skill.name.removeprefix(own.call_name(""))


def init_command(group: Sequence[SurveyedSkill], plugins: Sequence[Plugin], flags: str) -> str:
    """It makes a workspace to tune the first skill, and to tell it from the others."""
    by_name = {plugin.name: plugin for plugin in plugins}
    owners = [by_name[skill.plugin] for skill in group]
    own = owners[0]
    folder = workspace_for(group[0].name.removeprefix(own.call_name("")), own)
    words = ["wordopt init", shell_path(folder), "--plugin", shell_path(own.address)]
    for skill, owner in zip(group, owners, strict=True):
        if owner is own:
            words += ["--skill", shlex.quote(_as_flag(skill, own))]
        else:
            words += ["--rival", shell_path(owner.address)]
    return " ".join([*words, flags])
