"""What a task can expect Claude to call: a skill or command, an agent, or an MCP tool."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from optimizer.plugin.mcp import is_prefix
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.base import SkillPart
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.rules import MCP_PREFIX, Rule, Step

AGENT_PREFIX = "agent:"
"""Tells an agent from a skill of the same name, and names one of Claude Code's own agents."""
DELEGATED_TASK = "Say done."
CalleeKind = Literal["skill", "agent", "mcp"]


@dataclass(frozen=True)
class Callee:
    kind: CalleeKind
    """The kind of rule that asks for it."""
    name: str
    """The plugin's own skills and agents go by their short names, and all else by its full name."""


class Callees:
    """The names that a plugin and its rivals answer to."""

    def __init__(self, plugin: Plugin, rivals: Sequence[Plugin] = ()) -> None:
        self._plugin = plugin
        self._rivals = rivals
        self._named: dict[tuple[tuple[str, ...], ...], list[Callee]] = {}

    @cached_property
    def own(self) -> list[Callee]:
        skills = [Callee("skill", name) for name in self._plugin.skills]
        return skills + [Callee("agent", name) for name in self._plugin.agents]

    @cached_property
    def agent_names(self) -> dict[str, str]:
        """Every name that one of the plugin's agents answers to, and the agent that it means."""
        agents = self._plugin.agents
        names = {name: agent for agent in agents for name in (agent, self._plugin.call_name(agent))}
        names |= {self._plugin.listed_name(agent, file): agent for agent, file in agents.items()}
        later = {name: each for name, each in self._plugin.later_names.items() if each in agents}
        return later | names

    @cached_property
    def respelt(self) -> dict[str, str]:
        """The rivals' skills and agents that are listed under another name, by that name."""
        return {
            rival.listed_name(name, file): rival.call_name(name)
            for rival in self._rivals
            for name, file in (*rival.skills.items(), *rival.agents.items())
            if rival.listed.get(file, name) != name
        }

    @cached_property
    def by_name(self) -> dict[str, Callee]:
        """Of namesakes, a skill comes before an agent, and the plugin before its rivals."""
        agents = {name: Callee("agent", agent) for name, agent in self.agent_names.items()}
        skills = {name: Callee("skill", skill) for name, skill in self._plugin.skill_names.items()}
        rival_agents: dict[str, Callee] = {}
        rival_skills = {}
        for rival in self._rivals:
            for agent, file in rival.agents.items():
                callee = Callee("agent", rival.call_name(agent))
                rival_agents |= {agent: callee, callee.name: callee}
                rival_agents[rival.listed_name(agent, file)] = callee
            for name, skill in rival.skill_names.items():
                rival_skills[name] = Callee("skill", rival.call_name(skill))
        marked = {f"{AGENT_PREFIX}{name}": each for name, each in (rival_agents | agents).items()}
        return marked | rival_agents | rival_skills | agents | skills

    def find(self, name: str) -> Callee:
        """An unknown name may be one of Claude Code's own. The conformance check finds out."""
        if name in self.by_name:
            return self.by_name[name]
        if name.startswith(AGENT_PREFIX):
            return Callee("agent", name.removeprefix(AGENT_PREFIX))
        return Callee("mcp" if name.startswith(MCP_PREFIX) else "skill", name)

    def spelling(self, callee: Callee) -> str:
        """The name for which `find` gives it back."""
        is_ambiguous = callee.kind == "agent" and self.find(callee.name) != callee
        return f"{AGENT_PREFIX}{callee.name}" if is_ambiguous else callee.name

    def expecting(self, names: Sequence[str]) -> dict[str, Any]:
        """The keys with which a task expects any of these."""
        if len(names) == 1 and self.find(names[0]).kind == "skill":
            return {"expect_skill": names[0]}
        return {"expect_call": list(names)} if names else {}

    def file(self, callee: Callee) -> str:
        """That of one of the plugin's own skills or agents."""
        return (self._plugin.skills if callee.kind == "skill" else self._plugin.agents)[callee.name]

    def owner(self, surface: Surface) -> Callee | None:
        """What the surface is a text of. A hook's note or an instruction has no owner."""
        if surface.of:
            return Callee("mcp", f"{surface.of}*" if is_prefix(surface.of) else surface.of)
        if not isinstance(kind_of(surface), SkillPart):
            return None
        real_file = self._plugin.real_file
        return next((each for each in self.own if real_file(self.file(each)) == surface.file), None)

    def named_in(self, rule: Rule) -> list[Callee]:
        # The checker's rule may name every skill, and is asked about for every task.
        names = tuple(each for part in rule.walk() for each in (part.skill, part.agent, part.mcp))
        if names not in self._named:
            self._named[names] = self._find_named_in(rule)
        return list(self._named[names])

    def _find_named_in(self, rule: Rule) -> list[Callee]:
        found = []
        for part in rule.walk():
            found += [Callee("skill", self._plugin.skill_names.get(n, n)) for n in part.skill]
            found += [Callee("agent", self.agent_names.get(n, n)) for n in part.agent]
            found += [Callee("mcp", name) for name in part.mcp]
        return list(dict.fromkeys(found))

    def without(self, rule: Rule, excused: Collection[Callee]) -> Rule | None:
        """The rule, less the calls that are excused. None if nothing is left of it."""
        if rule.any_of:
            parts = [kept for part in rule.any_of if (kept := self.without(part, excused))]
            return Rule.model_validate({"any": parts}) if parts else None
        if rule.kind not in get_args(CalleeKind):
            return rule
        rest = [callee for callee in self.named_in(rule) if callee not in excused]
        return calling(rest, first=rule.first) if rest else None

    def step(self, callee: Callee) -> Step:
        """How a scripted agent calls it."""
        if callee.kind == "mcp":
            return Step(tool=callee.name)
        if callee in self.own:
            name = self._plugin.listed_name(callee.name, self.file(callee))
        else:
            listed = (each for each, meant in self.respelt.items() if meant == callee.name)
            name = next(listed, callee.name)
        if callee.kind == "skill":
            return Step(tool="Skill", input={"skill": name})
        call = {"subagent_type": name, "description": "Delegate", "prompt": DELEGATED_TASK}
        return Step(tool="Agent", input=call)


def calling(callees: Iterable[Callee], *, first: bool = False) -> Rule:
    """The rule that any of them is called. `first` leaves out MCP tools, which come in chains."""
    callees = list(dict.fromkeys(callees))
    parts = []
    for kind in get_args(CalleeKind):
        if names := [callee.name for callee in callees if callee.kind == kind]:
            parts.append(Rule.model_validate({kind: names, "first": first and kind != "mcp"}))
    return parts[0] if len(parts) == 1 else Rule.model_validate({"any": parts})
