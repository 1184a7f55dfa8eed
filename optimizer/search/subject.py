"""What is being tuned, in the plugin's own words. It holds no task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from optimizer.files.words import fingerprint
from optimizer.plugin import frontmatter
from optimizer.plugin.mcp import is_prefix
from optimizer.plugin.plugin import Plugin


@dataclass(frozen=True)
class TunedSkill:
    """A skill, command or agent; or an MCP tool, or all of a server's."""

    name: str
    """What Claude calls it by."""
    description: str
    body: str
    surfaces: tuple[str, ...]
    """The tuned surfaces that stand in its file."""

    def is_among(self, names: Sequence[str]) -> bool:
        """A task or a call may leave out the plugin's name."""
        own = self.name.rpartition(":")[2]
        return any(
            fnmatchcase(name.removeprefix("agent:"), spelling)
            for name in names
            for spelling in (self.name, own)
        )


@dataclass(frozen=True)
class Subject:
    plugin: Plugin
    skills: tuple[TunedSkill, ...]
    """Those that own a tuned surface; all of the plugin's, if none does."""
    others: tuple[TunedSkill, ...]
    """Their siblings, and then the skills of rival plugins."""

    @classmethod
    def of(cls, plugin: Plugin, rivals: Sequence[Plugin] = ()) -> "Subject":
        own = [*_skills(plugin), *_mcp_tools(plugin)]
        tuned = [skill for skill in own if skill.surfaces] or own
        others = [skill for skill in own if skill not in tuned]
        others += [skill for rival in rivals for skill in _skills(rival)]
        return cls(plugin, tuple(tuned), tuple(others))

    @property
    def name(self) -> str:
        """How a sentence refers to all that is tuned."""
        if len(self.skills) in (1, 2):
            return " or ".join(skill.name for skill in self.skills)
        return f"the {self.plugin.name} plugin"

    def by_concern(self, failures: Sequence[Mapping[str, Any]]) -> list[TunedSkill]:
        """The tuned skills, first those that most often were missed or wrongly called.

        Where the failures name none, the words that they share with its description decide.
        """
        words = fingerprint(" ".join(failure["task"] for failure in failures))
        at_fault = [
            failure.get("expected" if failure["polarity"] == "positive" else "called", ())
            for failure in failures
        ]

        def concern(skill: TunedSkill) -> tuple[int, int]:
            return sum(map(skill.is_among, at_fault)), len(words & fingerprint(skill.description))

        return sorted(self.skills, key=concern, reverse=True)

    def owner(self, surface: str) -> TunedSkill | None:
        return next((skill for skill in self.skills if surface in skill.surfaces), None)


def _skills(plugin: Plugin) -> Iterator[TunedSkill]:
    for name, file in (*plugin.skills.items(), *plugin.agents.items()):
        text = plugin.text(file)
        header = frontmatter.block(text)
        body = text[header.end() :] if header else text
        real_file = plugin.real_file(file)
        tuned = [each for each in plugin.baseline if plugin.surfaces[each].file == real_file]
        description = frontmatter.field(text, "description")
        yield TunedSkill(plugin.call_name(name), description, body.strip(), tuple(tuned))


def _mcp_tools(plugin: Plugin) -> Iterator[TunedSkill]:
    """Only those whose text is tuned are known without running their server."""
    owned: dict[str, list[str]] = {}
    for name in plugin.baseline:
        if owner := plugin.surfaces[name].of:
            owned.setdefault(owner, []).append(name)
    for owner, names in owned.items():
        text = " ".join(plugin.baseline[name] for name in names)
        yield TunedSkill(f"{owner}*" if is_prefix(owner) else owner, text, "", tuple(names))
