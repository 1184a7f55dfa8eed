"""Which of a plugin's skills and agents are earlier ones under a new name."""

from collections.abc import Mapping

from optimizer.files.words import Fingerprint, fingerprint, likeness
from optimizer.plugin.plugin import Plugin

_ALIKE = 1 / 3
"""As in git, a file that keeps half of itself was renamed. The two then share a third of all."""


def later_names(then: Plugin, now: Plugin) -> dict[str, str]:
    """Today's rules use today's names. Without these, any rename would come out as `better`."""
    skills = _same_as_before(then.skills, now.skills, then, now)
    names = {name: skills[skill] for name, skill in now.skill_names.items() if skill in skills}
    for agent, before in _same_as_before(then.agents, now.agents, then, now).items():
        names |= {agent: before, now.call_name(agent): before}
    return names


def _same_as_before(
    before: Mapping[str, str], after: Mapping[str, str], then: Plugin, now: Plugin
) -> dict[str, str]:
    """For each of today's skills or agents that was there before, the name that it had."""
    names = {name: name for name in after if name in before}
    moved = {
        (then.surfaces[name].file, surface.file)
        for name, surface in now.surfaces.items()
        if name in then.surfaces
    }

    def score(old: str, new: str) -> float:
        if (before[old], after[new]) in moved:
            return 1.0
        return likeness(_own_words(then.text(before[old])), _own_words(now.text(after[new])))

    pairs = [
        (score(old, new), old, new)
        for old in before.keys() - after.keys()
        for new in after.keys() - before.keys()
    ]
    for alike, old, new in sorted(pairs, reverse=True):
        if alike >= _ALIKE and new not in names and old not in names.values():
            names[new] = old
    return names


def _own_words(text: str) -> Fingerprint:
    """Without the frontmatter's keys, which any two files share."""
    return fingerprint(" ".join(word for word in text.split() if not word.endswith(":")))
