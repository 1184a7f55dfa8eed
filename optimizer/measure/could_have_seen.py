"""Which of a plugin's on-demand files a cell may have seen, by its transcript. In doubt, all."""

import re
import shlex
from collections.abc import Collection

from optimizer.claude.plugin_code import declares_code
from optimizer.claude.transcript import ROOT, Call, Transcript, place
from optimizer.files.tree import moved
from optimizer.plugin.on_demand import is_named, names_in
from optimizer.workspace.plugin_state import by_folder
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

_TOUCH_NO_FILE = frozenset(
    {"TodoWrite", "ToolSearch", "AskUserQuestion", "WebSearch", "WebFetch"}
    | {"TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode"}
)
_TOUCH_THEIR_PATH = frozenset({"Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep"})
_READ_THEIR_ARGUMENTS = frozenset({"ls", "cat", "head", "tail", "wc", "grep", "pwd", "echo"})
_PLAIN_COMMAND = re.compile(r"""[\w ./*=,:+"'|&;-]+""")
_LEAVES_ITS_FOLDER = re.compile(r"\.\.|(^|/)\.\*|^(-[^/]*)?/|[~{$]")
_RUNS_ON_LOADING = re.compile(r"!`|```!|^\s*(context|agent|hooks)\s*:|(?<!\S)@[\w.$/~]", re.M)


def could_have_seen(
    workspace: Workspace, task: Task, transcript: Transcript, files: Collection[str]
) -> list[str]:
    """Those of these files, which go by their names in the lock."""
    fixture = workspace.fixtures[task.id].files
    if declares_code(moved(fixture, "project"), hooks=True):
        return list(files)
    notes = [
        file.data.decode(errors="replace") for name, file in fixture.items() if name.endswith(".md")
    ]
    attached = names_in(" ".join(re.findall(r"@\S+", "\n".join([*transcript.turns, *notes]))))
    if any(turn.lstrip().startswith("/") for turn in transcript.turns):
        return list(files)
    places: set[str] = set()
    for call in transcript.calls:
        # The cell ended at this call, so nothing came of it.
        if call.result is None and transcript.ended == "settled" and not transcript.changes:
            continue
        touched = _touched(workspace, call)
        if touched is None:
            return list(files)
        places.update(touched)
    inside = tuple(f"{each}/" for each in places)
    return [
        name
        for name in files
        if is_named(name, attached) or f"{_in_sandbox(workspace, name)}/".startswith(inside)
    ]


def _in_sandbox(workspace: Workspace, name: str) -> str:
    for folder, plugin in by_folder(workspace.snapshot).items():
        if name.startswith(f"{folder}/"):
            homes = {"project": "project", "skill": f"{folder}/skills/{plugin.name}"}
            return homes.get(plugin.layout, folder) + name.removeprefix(folder)
    return name


def _touched(workspace: Workspace, call: Call) -> list[str] | None:
    """The files and folders that a call may have read or listed. None stands for any."""
    if call.name in _TOUCH_NO_FILE:
        return []
    if call.name == "Skill":
        return _loaded(workspace, str(call.input.get("skill")).lstrip("/"))
    if call.name == "Bash":
        return ["project"] if _stays_in_project(str(call.input.get("command"))) else None
    if call.name not in _TOUCH_THEIR_PATH:
        return None
    path = call.path or place(".")
    pattern = call.input.get("pattern" if call.name == "Glob" else "glob") or ""
    if path.startswith("/") or "~" in path or _leaves_project(str(pattern)):
        return None
    # A failed read is answered with the names of like files beside it.
    return [path.rpartition("/")[0] or path] if call.failed else [path]


def _loaded(workspace: Workspace, skill: str) -> list[str] | None:
    found = []
    for folder, plugin in by_folder(workspace.snapshot).items():
        if skill in plugin.skill_names:
            file = plugin.skills[plugin.skill_names[skill]]
            if _RUNS_ON_LOADING.search(plugin.text(file)):
                return None
            found.append(_in_sandbox(workspace, f"{folder}/{file}"))
    return found or None


def _leaves_project(word: str) -> bool:
    return bool(_LEAVES_ITS_FOLDER.search(re.sub(rf"^{ROOT}/project(?=/|$)", "project", word)))


def _stays_in_project(command: str) -> bool:
    if not _PLAIN_COMMAND.fullmatch(command):
        return False
    try:
        parts = [shlex.split(part) for part in re.split(r"[|&;]+", command)]
    except ValueError:
        return False
    return all(
        words[0] in _READ_THEIR_ARGUMENTS and not any(map(_leaves_project, words))
        for words in filter(None, parts)
    )
