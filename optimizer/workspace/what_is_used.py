"""What a workspace's tasks ask about, as a report names it."""

from optimizer.workspace.workspace import Workspace

_NOUNS = {"skill": "the skill", "agent": "the agent", "mcp": "the MCP tool"}


def what_is_used(workspace: Workspace) -> str:
    """Such as "the skill" if every task asks about the same one, else "the plugin"."""
    asked = set()
    for task in workspace.tasks.values():
        act = workspace.act(task)
        if not act.asks_only_for_a_call:
            return "the plugin"
        for rule in act.walk():
            asked |= {(rule.kind, name) for name in (*rule.skill, *rule.agent, *rule.mcp)}
    if len(asked) != 1:
        return "the plugin"
    ((kind, _),) = asked
    return _NOUNS[kind]
