"""A rule in plain words."""

from collections.abc import Sequence

from optimizer.files.text import one_line
from optimizer.workspace.rules import Rule

_MAX_NAMED = 5


def described(rule: Rule) -> str:
    """Completes "Claude ...", as in "calls the skill draw"."""
    if rule.any_of:
        return " or ".join(map(_part, rule.any_of))
    if rule.all_of:
        return " and ".join(map(_part, rule.all_of))
    if rule.not_:
        return f"never {_part(rule.not_)}"
    if rule.skill or rule.agent:
        return f"calls {_one_of(rule.kind, rule.skill or rule.agent)}"
    if rule.mcp:
        servers = tuple(name[:-1] for name in rule.mcp if name.endswith("*"))
        tools = [name for name in rule.mcp if name.endswith("*") or not name.startswith(servers)]
        return f"calls {_one_of('MCP tool', tools)}"
    if rule.tool:
        inputs = [f"{key} matching {_quoted(pattern)}" for key, pattern in rule.input.items()]
        return f"calls {rule.tool}" + (f" with {' and '.join(inputs)}" if inputs else "")
    if rule.read:
        return f"reads {rule.read}"
    if rule.wrote or rule.frontmatter:
        holding = f" with text matching {_quoted(rule.contains)}" if rule.contains else ""
        return f"writes {rule.wrote or rule.frontmatter}{holding}"
    if rule.reply:
        return f"replies with text matching {_quoted(rule.reply)}"
    if rule.judge:
        return f"gets the judge's yes to {_quoted(rule.judge)}"
    return f"satisfies {rule.python}() in frozen/check.py"


def _part(rule: Rule) -> str:
    return f"({described(rule)})" if rule.any_of or rule.all_of else described(rule)


def _quoted(text: str) -> str:
    return f'"{one_line(text)}"'


def _one_of(noun: str, names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"the {noun} {names[0]}"
    if len(names) > _MAX_NAMED:
        return f"any of {len(names)} {noun}s ({', '.join(names[:_MAX_NAMED])}, ...)"
    return f"the {noun} {', '.join(names[:-1])} or {names[-1]}"
