"""What counts as acting in a new workspace. It follows from what is tuned."""

from collections.abc import Mapping, Sequence
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import parse_yaml, suggestion, validate
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.plugin.waiting_skills import file_to_read
from optimizer.workspace.callees import Callee, Callees, calling
from optimizer.workspace.rule_text import described
from optimizer.workspace.rules import Rule

HORIZON = 5
_EXAMPLES = (
    "--act '{tool: Bash, input: {command: pytest}}', --act 'wrote: project/CHANGELOG.md' "
    "or --act 'reply: PATTERN'"
)


def given_rule(text: str | None) -> Rule | None:
    if text is None:
        return None
    document = parse_yaml(text, "--act")
    if not isinstance(document, dict):
        raise BadInput(f"--act: is not a rule; write one such as {_EXAMPLES}")
    return validate(Rule, document, "--act")


def asked_for(plugin: Plugin, asked: Sequence[str], tools: Mapping[str, str]) -> list[Callee]:
    """What `--skill` names. `tools` has the full name for each name of an MCP tool."""
    known = {name: Callee("mcp", tool) for name, tool in tools.items()} | Callees(plugin).by_name
    for name in asked:
        if name not in known:
            advice = suggestion(name, sorted({each.name for each in known.values()}))
            raise BadInput(f'{plugin.root}: has no skill "{name}"; {advice}')
    return [known[name] for name in asked]


def usual_targets(plugin: Plugin) -> list[Callee]:
    """The skills; failing those the commands, which users mostly type; failing those the agents."""
    listed = [
        skill
        for skill, file in plugin.skills.items()
        if not frontmatter.is_on(plugin.text(file), "disable-model-invocation")
        and file not in plugin.displaced
    ]
    # Most tasks would never have such a skill listed.
    listed = [skill for skill in listed if not file_to_read(plugin, plugin.skills[skill])] or listed
    without_commands = [skill for skill in listed if plugin.skills[skill].endswith("SKILL.md")]
    if not listed and plugin.agents:
        return [Callee("agent", name) for name in plugin.agents]
    return [Callee("skill", name) for name in without_commands or listed or plugin.skills]


def behind_commands(plugin: Plugin) -> list[Callee]:
    """Skills in whose place a command is listed. Their text is lost, but a call still counts."""
    commands = set(plugin.commands.values())
    skills = plugin.skills.items()
    return [
        Callee("skill", name) for name, file in skills if plugin.displaced.get(file) in commands
    ]


def acting_rule(
    plugin: Plugin, surfaces: Mapping[str, Surface], asked: Sequence[Callee], tools: Sequence[str]
) -> Rule:
    """A call to what `--skill` names, else to what the tuned texts describe, else to anything."""
    owners = list(filter(None, map(Callees(plugin).owner, surfaces.values())))
    if owners and set(usual_targets(plugin)) <= set(owners):
        owners += behind_commands(plugin)
    acting = asked or owners or usual_targets(plugin) or [Callee("mcp", t) for t in tools]
    if not acting:
        raise BadInput(
            f"{plugin.root}: holds no skill, command, agent or MCP tool whose call could count "
            f"as acting; say what its text should make Claude do, as in {_EXAMPLES}"
        )
    return calling(acting)


def checker_document(rule: Rule) -> dict[str, Any]:
    document = {"version": 1, "act": rule.as_document()}
    return document | {"horizon": HORIZON} if rule.asks_only_for_a_call else document


def what_passes(rule: Rule, *, with_expectations: bool) -> str:
    sentence = (
        f"A task that should use the plugin passes if Claude {described(rule)}, "
        "and any other if it does not."
    )
    if with_expectations:
        sentence += " A task that names what it expects is held to that."
    return sentence
