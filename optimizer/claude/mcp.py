"""What a cell needs so that the model has a plugin's MCP tools, and may call them.

None of it applies to a workspace that measures no MCP server.
"""

from optimizer.plugin.mcp import servers
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

WAIT_SECONDS = 30
WAITING = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(WAIT_SECONDS * 1000)}
"""`claude -p` gives servers about 2 s, and then asks the model without them. In a user's session
they are up long before the task is typed."""


def measured(workspace: Workspace, task: Task) -> list[str]:
    """The tools and servers that a surface belongs to, or that the task's check names."""
    names = [surface.of for surface in workspace.plugin.surfaces.values() if surface.of]
    # The checker's own rule counts for every task, so that all are shown the same tools.
    for rule in (workspace.checker.act, workspace.act(task), workspace.quality(task)):
        if rule:
            names += [name for part in rule.walk() for name in part.mcp]
    return names + [each.name for each in workspace.siblings(task) if each.kind == "mcp"]


def allowed(workspace: Workspace, names: list[str]) -> list[str]:
    """The prefixes of the servers among these whose tools need no approval.

    They are only those whose code is the plugin's own, since another may act on a real account.
    """
    own = [server.prefix for server in servers(workspace.plugin) if server.own]
    return [prefix for prefix in own if any(name.startswith(prefix) for name in names)]
