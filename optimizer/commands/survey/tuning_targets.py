"""Where the descriptions alone say that tuning might pay, and the command that tunes a skill."""

import shlex
from collections.abc import Iterator, Sequence

from optimizer.commands.survey.folder import workspace_for
from optimizer.commands.survey.overlap import telling_words
from optimizer.plugin.plugin import Plugin
from optimizer.report.results.survey import Overlap, SurveyedSkill, TuningTarget
from optimizer.workspace.callees import AGENT_PREFIX

_MOST = 3
_FEW_WORDS = 4


def guessed_targets(
    skills: Sequence[SurveyedSkill], overlaps: Sequence[Overlap], plugins: Sequence[Plugin]
) -> list[TuningTarget]:
    targets: list[TuningTarget] = []
    named: set[str] = set()
    for group, why in _suspects(skills, overlaps):
        if len(targets) < _MOST and not any(skill.name in named for skill in group):
            named.update(skill.name for skill in group)
            command = init_command(group, plugins, "--draft")
            targets.append(TuningTarget(group[0].name, why, command))
    return targets


def _suspects(
    skills: Sequence[SurveyedSkill], overlaps: Sequence[Overlap]
) -> Iterator[tuple[list[SurveyedSkill], str]]:
    """A skill to tune, with any that it must be told from."""
    # A loss has a known fix, which needs no tuning.
    whole = {skill.name: skill for skill in skills if not skill.own_losses}
    for overlap in overlaps:
        if all(name in whole for name in overlap.skills):
            why = f"it reads like {overlap.skills[1]}"
            yield [whole[name] for name in overlap.skills], why
    for skill in sorted(whole.values(), key=lambda skill: skill.bytes):
        # A command is mostly typed, and a few words serve for that.
        if skill.kind != "command" and len(telling_words(skill.description)) < _FEW_WORDS:
            yield [skill], "its description says little about when to use it"


def init_command(group: Sequence[SurveyedSkill], plugins: Sequence[Plugin], *flags: str) -> str:
    """It makes a workspace to tune the first skill, and to tell it from the others."""
    by_name = {plugin.name: plugin for plugin in plugins}
    owners = [by_name[skill.plugin] for skill in group]
    own = owners[0]
    folder = workspace_for(group[0].name.removeprefix(own.call_name("")), own)
    words = ["wordopt", "init", folder, "--plugin", str(own.address)]
    for skill, owner in zip(group, owners, strict=True):
        if owner is own:
            prefix = AGENT_PREFIX if skill.kind == "agent" else ""
            words += ["--skill", prefix + skill.name.removeprefix(own.call_name(""))]
        else:
            words += ["--rival", str(owner.address)]
    return shlex.join([*words, *flags])
