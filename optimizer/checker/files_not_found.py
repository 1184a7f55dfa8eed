"""Whether Claude gave up because the files that a task speaks of were not there."""

import re

from optimizer.claude.transcript import ROOT, Call, Transcript
from optimizer.workspace.missing_files import lacks_files, names_outside_paths
from optimizer.workspace.task import EMPTY_FIXTURE, Task
from optimizer.workspace.workspace import Workspace

_LOOKING_TOOLS = ("Read", "Glob", "Grep", "LS")
_LOOKING_COMMAND = re.compile(r"(?:^|[;&|(]\s*)(?:ls|find|tree|cat|head|grep|rg|git)\b")
# A store, the plugin or auto-memory, by its path or a variable.
_ELSEWHERE = re.compile(rf"{ROOT}/(?!project\b)|\$\{{?[A-Z]|~/")
_NOT_FOUND = re.compile(
    r"does not exist|no (?:files|matches) found|no such file|not a git repository"
    r"|completed with no output|\A\s*\Z",
    re.IGNORECASE,
)
_SAYS_EMPTY = re.compile(
    r"\b(?:folder|directory|project|repo|repository|workspace)\b[^.\n]{0,30}\bempty\b"
    r"|\b(?:no|n[o'’]t (?:find|see) any)(?: \w+){0,2} (?:files|code)\b",
    re.IGNORECASE,
)


def found_no_files(workspace: Workspace, task: Task, transcript: Transcript) -> bool:
    """It takes a look in vain, a task that needed the files, and no work done without them."""
    if any(path.startswith("project/") for path in transcript.changes):
        return False
    looks = [call for call in transcript.calls if _is_look(call)]
    if names_outside_paths(task) and any(call.failed for call in looks):
        return True
    looks = [call for call in looks if _is_in_project(call) and not call.denied]
    if workspace.fixtures[task.id].files:
        in_vain = any(_NOT_FOUND.search(call.result or "") for call in looks)
        return in_vain and lacks_files(workspace, task)
    # Patterns miss some tasks that need files, and then Claude's own complaint shows it.
    complained = task.fixture != EMPTY_FIXTURE and bool(_SAYS_EMPTY.search(transcript.reply))
    return bool(looks) and (complained or lacks_files(workspace, task))


def _is_look(call: Call) -> bool:
    if call.result is None:
        return False
    if call.name == "Bash":
        return bool(_LOOKING_COMMAND.search(str(call.input.get("command"))))
    return call.name in _LOOKING_TOOLS


def _is_in_project(call: Call) -> bool:
    if call.name == "Bash":
        return not _ELSEWHERE.search(str(call.input.get("command")))
    return call.path is None or call.path.split("/")[0] == "project"
