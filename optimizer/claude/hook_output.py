"""What a cell's transcript shows of its hooks."""

from collections import defaultdict

from optimizer.claude.transcript import Event, Transcript, blocks, told
from optimizer.files.tree import Tree
from optimizer.plugin.surfaces.kinds.base import SeenInCell
from optimizer.workspace.rules import CALLING_TOOLS


def heard_in(transcript: Transcript, project: Tree) -> SeenInCell:
    said: dict[str, str] = defaultdict(str)
    complaints: dict[str, str] = defaultdict(str)
    for response in transcript.of("system", "hook_response"):
        event = str(response.get("hook_event"))
        said[event] += "\n".join([*told(response), ""])
        if response.get("exit_code") not in (0, 2):
            complaints[event] += str(response.get("stderr", ""))
    return SeenInCell(project, said, complaints, _ran(transcript.events))


def _ran(events: list[Event]) -> frozenset[str]:
    """A hook may rightly fall silent once a skill is called, and a Stop hook after any work."""
    running = {}
    ran = set()
    has_worked = False
    for event in events:
        name = str(event.get("hook_name"))
        tools = [block.get("name") for block in blocks(event.get("message")) if "input" in block]
        if any(tool in CALLING_TOOLS for tool in tools):
            break
        has_worked = has_worked or bool(tools)
        if event.get("subtype") == "hook_started":
            running[event.get("hook_id")] = name
        elif event.get("subtype") == "hook_response":
            running.pop(event.get("hook_id"), None)
            if name != "Stop" or not has_worked:
                ran.add(name)
    # The cell may have been ended between the answers of two hooks.
    return frozenset(ran - set(running.values()))
