"""What a cell's transcript shows of its hooks."""

from collections import defaultdict

from optimizer.claude.hook_response import HookResponse
from optimizer.claude.transcript import Call, HookStart, Transcript
from optimizer.files.tree import Tree
from optimizer.plugin.surfaces.kinds.base import SeenInCell
from optimizer.workspace.rules import CALLING_TOOLS


def heard_in(transcript: Transcript, project: Tree) -> SeenInCell:
    said: dict[str, str] = defaultdict(str)
    complaints: dict[str, str] = defaultdict(str)
    for response in transcript.hook_responses():
        said[response.event] += "\n".join([*response.told, ""])
        if response.exit_code not in (0, 2):
            complaints[response.event] += response.stderr
    return SeenInCell(project, said, complaints, _ran(transcript))


def _ran(transcript: Transcript) -> frozenset[str]:
    """A hook may rightly fall silent once a skill is called, and a Stop hook after any work."""
    running = {}
    ran = set()
    has_worked = False
    for part in transcript.parts:
        if isinstance(part, Call):
            if part.name in CALLING_TOOLS:
                break
            has_worked = True
        elif isinstance(part, HookStart):
            running[part.id] = part.name
        elif isinstance(part, HookResponse):
            running.pop(part.id, None)
            if part.name != "Stop" or not has_worked:
                ran.add(part.name)
    # The cell may have been ended between the answers of two hooks.
    return frozenset(ran - set(running.values()))
