"""The calls that stand for acting, as a grader of `claude plugin eval`."""

import re
from typing import Any

from optimizer.workspace.callees import Callee
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

_TOOL_AND_KEY = {"skill": ("Skill", "skill"), "agent": ("Agent", "subagent_type")}


def counted_calls(workspace: Workspace, task: Task) -> list[Callee]:
    """A case runs with no rival loaded, so their skills and agents are left out."""
    callees = workspace.callees.named_in(workspace.act(task))
    callees = callees or [Callee("skill", name) for name in workspace.checker.skills]
    of_rivals = tuple(f"{rival.name}:" for rival in workspace.snapshot.rivals)
    return [callee for callee in callees if not callee.name.startswith(of_rivals)]


def grader(workspace: Workspace, task: Task) -> dict[str, Any] | None:
    """None if no call stands for acting in this task."""
    act = workspace.act(task)
    if act.tool:
        return _tool_used(act.tool, "|".join(act.input.values()), task)
    callees = counted_calls(workspace, task)
    if not callees:
        return None
    kinds = {callee.kind for callee in callees}
    if kinds in ({"skill"}, {"agent"}):
        tool, _ = _TOOL_AND_KEY[kinds.pop()]
        return _tool_used(tool, _input_pattern(callees), task)
    # `tool_used` names one tool, so a choice among several is sought in the run's JSON.
    return {
        "type": "regex",
        "target": "trace",
        "pattern": "|".join(map(_call_pattern, callees)),
        "match": "contains" if task.positive else "not_contains",
    }


def tools_called(workspace: Workspace, task: Task) -> list[str]:
    if tool := workspace.act(task).tool:
        return [tool]
    return [
        callee.name if callee.kind == "mcp" else _TOOL_AND_KEY[callee.kind][0]
        for callee in counted_calls(workspace, task)
    ]


def _tool_used(tool: str, pattern: str, task: Task) -> dict[str, Any]:
    document: dict[str, Any] = {"type": "tool_used", "tool": tool}
    if pattern:
        document["input_match"] = pattern
    return document | ({"min": 1} if task.positive else {"min": 0, "max": 0})


def _escaped(name: str) -> str:
    return re.escape(name).replace("\\-", "-")


def _input_pattern(callees: list[Callee]) -> str:
    """For skills alone, or agents alone, with or without the plugin's prefix."""
    _, key = _TOOL_AND_KEY[callees[0].kind]
    names = "|".join(_escaped(callee.name) for callee in callees)
    return rf'"{key}"\s*:\s*"(?:[^":]+:)?(?:{names})"'


def _call_pattern(callee: Callee) -> str:
    if callee.kind != "mcp":
        return _input_pattern([callee])
    name = _escaped(callee.name).replace("\\*", '[^"]*')
    return rf'"name"\s*:\s*"{name}"\s*,\s*"input"'
