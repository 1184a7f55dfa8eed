"""Which tasks a scripted agent cannot tell apart, so that one run of the binary serves all.

A script ignores the task, and leaves most of a project untouched. A shape holds the rest: all that
can change what the run does. Rules are no part of it, since each task is graded by its own.

A hook that fails on a file which its code does not name may thus pass. Its cells are then errors.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from optimizer.claude.transcript import Transcript
from optimizer.files.text import digest
from optimizer.files.tree import Tree, hashes
from optimizer.plugin.hooks import hook_scripts
from optimizer.workspace.rules import CALLING_TOOLS, Step
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Fixture, Workspace

_MARKERS = {"id": "wordopt-any-id", "fact": "wordopt-any-fact"}
_READ_BY_CLAUDE_CODE = re.compile(
    r"(^|/)(CLAUDE(\.local)?\.md$|AGENTS\.md$|\.claude/|\.mcp\.json$)"
)
_FILE_TOOLS = ("Read", "Write", "Edit")
_NAME = re.compile(r"[\w.*-]+")
_NAME_IN_PATH = re.compile(r"(?<=[/\"'])[\w.-]+(?=[/\"'])|[\w.-]+(?=/)")
_BLOCKS = re.compile(r"\bblock\b|exit\W+2\b")


@dataclass(frozen=True)
class Script:
    """What an agent does in one task."""

    task: Task
    steps: Sequence[Step]
    shape: str
    values: dict[str, str]
    """For `{id}` and `{fact}`. Where the run only passes one on, a marker stands for it."""
    marked: dict[str, str] = field(default_factory=dict)
    """The task's own value for each marker."""

    def own(self, shared: Transcript) -> Transcript:
        """The run of its shape, as this task would have had it."""
        transcript = shared
        if self.marked:
            text = shared.dumps()
            for marker, value in self.marked.items():
                text = text.replace(marker, json.dumps(value)[1:-1])
            transcript = Transcript.loads(text, "a scripted run")
        return replace(transcript, turns=self.task.sent)


class Shapes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        plugins = (workspace.plugin, *workspace.snapshot.rivals)
        hooks = "\n".join(each.text(file) for each in plugins for file in hook_scripts(each))
        self._has_hooks = bool(hooks.strip())
        self._hooks_see_tools = "ToolUse" in hooks
        self._hooks_block_prompts = "UserPromptSubmit" in hooks and bool(_BLOCKS.search(hooks))
        self._hook_words = set(_NAME.findall(hooks))
        self._hook_paths = set(_NAME_IN_PATH.findall(hooks))
        surfaces = workspace.plugin.surfaces.values()
        self._needed = tuple(surface.only_with for surface in surfaces if surface.only_with)
        # A skill's !`command` is run in the project when the skill is called.
        skills = [plugin.text(file) for plugin in plugins for file in plugin.skills.values()]
        self._skills_run_commands = any(re.search(r"(?<!\S)!`|```!", text) for text in skills)
        seeds = [*workspace.stores.values(), workspace.plugin.files]
        self._seeded = "\n".join(name for files in seeds for name in files)

    def script(self, task: Task, steps: Sequence[Step]) -> Script:
        fixture = self._workspace.fixtures[task.id]
        written = json.dumps([step.model_dump() for step in steps])
        values = {}
        marked = {}
        for name, value in (("id", task.id), ("fact", task.fact)):
            if f"{{{name}}}" not in written:
                continue
            values[name] = value
            if value and self._only_passed_on(name, value, steps, fixture.files):
                values[name] = _MARKERS[name]
                marked[_MARKERS[name]] = value
        turns = [turn if self._hooks_block_prompts else "" for turn in task.messages]
        project = self._telling_part(fixture, steps)
        shape = digest(written, values, turns, fixture.allow, fixture.git, project)
        return Script(task, steps, shape, values, marked)

    def of_any_skill(self, script: Script) -> str | None:
        """A shape for all scripts that only call a skill, for runs that end before it is loaded."""
        if self._hooks_see_tools or [step.tool for step in script.steps] != ["Skill"]:
            return None
        if script.values or script.steps[0].input.keys() != {"skill"}:
            return None
        return self.script(script.task, [script.steps[0].model_copy(update={"input": {}})]).shape

    def _only_passed_on(self, name: str, value: str, steps: Sequence[Step], project: Tree) -> bool:
        """Whether the value is just said or written, or is an id that names a new file."""
        if self._hooks_see_tools:
            return False
        placeholder = f"{{{name}}}"
        for number, step in enumerate(steps):
            if placeholder not in str(step.input):
                continue
            read_back = any(later.tool not in (None, "Write") for later in steps[number + 1 :])
            if step.tool != "Write" or read_back:
                return False
            if placeholder in str(step.input.get("file_path")):
                taken = value in self._seeded or any(value in path for path in project)
                if name != "id" or taken:
                    return False
        return True

    def _telling_part(self, fixture: Fixture, steps: Sequence[Step]) -> Any:
        """What the steps, the hooks or Claude Code itself could notice of a project."""
        project = fixture.files
        if any(map(self._may_read_anything, steps)):
            return hashes(project), fixture.staged
        paths = [str(step.input.get("file_path", "")) for step in steps]
        touched = {part for path in paths for part in path.split("/")}
        read = {
            name: file
            for name, file in project.items()
            if _READ_BY_CLAUDE_CODE.search(name)
            or name.split("/")[0] in touched
            or self._hooks_read(PurePosixPath(name))
        }
        if not self._has_hooks:
            return hashes(read)
        # A hook may ask only whether a folder, a kind of file or anything at all is there.
        parts = {part for name in project for part in name.split("/")}
        parts |= {f"*{PurePosixPath(name).suffix}" for name in project}
        return hashes(read), sorted(parts & self._hook_words), bool(project), bool(fixture.staged)

    def _may_read_anything(self, step: Step) -> bool:
        if step.tool is None:
            return False
        if step.tool in CALLING_TOOLS:
            return self._skills_run_commands
        if step.tool not in _FILE_TOOLS:
            return True
        # Which file that is cannot be told from the steps alone.
        return "{fact}" in str(step.input.get("file_path"))

    def _hooks_read(self, path: PurePosixPath) -> bool:
        if self._needed and str(path).startswith(self._needed):
            return True
        return path.name in self._hook_words or path.parts[0] in self._hook_paths
