"""The skills, agents and MCP tools that a run called."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from optimizer.claude.transcript import Transcript
from optimizer.workspace.callees import AGENT_PREFIX, Callee
from optimizer.workspace.rules import MCP_PREFIX
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


def callees_called(workspace: Workspace, transcript: Transcript) -> Iterator[Callee]:
    """In order. A built-in skill that has a namesake in a plugin goes by `/NAME`."""
    callees = workspace.callees
    plugins = (workspace.plugin, *workspace.snapshot.rivals)
    of_projects = {
        name for each in plugins if not each.loads_as_plugin for name in each.skill_names
    }
    listed = transcript.init.get("skills") or ()
    for call in transcript.calls:
        if call.name == "Agent":
            yield callees.find(
                AGENT_PREFIX + str(call.input.get("subagent_type", "general-purpose"))
            )
        elif call.name.startswith(MCP_PREFIX):
            yield Callee("mcp", call.name)
        elif call.name == "Skill" and (name := str(call.input.get("skill", "")).lstrip("/")):
            built_in = name in listed and ":" not in name and name not in of_projects
            has_namesake = built_in and name in callees.by_name
            yield Callee("skill", f"/{name}") if has_namesake else callees.find(name)


def first_called(workspace: Workspace, task: Task, transcript: Transcript) -> str | None:
    """Spelled as `Workspace.owners` is, so a tool goes by the task's pattern if it fits that."""
    first = next(callees_called(workspace, transcript), None)
    if first is None:
        return None
    if first.kind == "mcp":
        patterns = (pattern for rule in workspace.act(task).walk() for pattern in rule.mcp)
        return next((each for each in patterns if fnmatchcase(first.name, each)), first.name)
    return workspace.callees.spelling(first)
