"""The hooks that a plugin declares, and what makes each of them run."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from optimizer.plugin.plugin import Plugin

TOOL_EVENTS = ("PreToolUse", "PostToolUse")
NOTE_EVENTS = ("SessionStart", "UserPromptSubmit", *TOOL_EVENTS, "Stop")
"""The events whose text for the model can be checked and tuned."""
PROBED_TOOLS = ("Read", "Write", "Edit", "Bash", "Skill", "Agent")
"""Those that a script can call without leaving the sandbox."""
_WORD = re.compile(r"[\w-]+")
_NAMES = re.compile(r"[\w|, -]+")


@dataclass(frozen=True)
class Hook:
    file: str
    event: str
    matcher: str
    command: str
    """Empty for a hook of another type, such as `prompt` or `http`."""
    is_async: bool = False

    def matches(self, name: str) -> bool:
        """`name` is a tool's, or for SessionStart a source such as `startup`."""
        if self.matcher in ("", "*"):
            return True
        spellings = ("Agent", "Task") if name == "Agent" else (name,)
        if _NAMES.fullmatch(self.matcher):
            return any(each.strip() in spellings for each in re.split("[|,]", self.matcher))
        try:
            return any(re.search(self.matcher, each) for each in spellings)
        except re.error:
            return False

    @property
    def tools(self) -> list[str]:
        """Those of `PROBED_TOOLS` whose call runs it."""
        if self.event not in TOOL_EVENTS:
            return []
        return [tool for tool in PROBED_TOOLS if self.matches(tool)]


def declared_hooks(plugin: Plugin) -> list[Hook]:
    """Of every event, in the order of their files. See also `unreadable_hook_files`."""
    return [hook for file in plugin.hook_files for hook in _read(plugin, file) or ()]


def unreadable_hook_files(plugin: Plugin) -> list[str]:
    return [file for file in plugin.hook_files if _read(plugin, file) is None]


def _read(plugin: Plugin, file: str) -> list[Hook] | None:
    try:
        return list(_hooks_in(json.loads(plugin.files[file].data)["hooks"], file))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _hooks_in(declared: Any, file: str) -> Iterator[Hook]:
    """A manifest may give a path, the events, a whole hooks file, or a list of those."""
    if isinstance(declared, str):
        return
    if isinstance(declared, list):
        for part in declared:
            yield from _hooks_in(part, file)
        return
    for event, groups in declared.get("hooks", declared).items():
        for group in groups if isinstance(groups, list) else ():
            matcher = str(group.get("matcher") or "")
            for hook in group["hooks"]:
                yield Hook(file, event, matcher, command_line(hook), bool(hook.get("async")))


def command_line(entry: dict[str, Any]) -> str:
    """A declared hook's command, with its `args` if it has any."""
    return " ".join(map(str, [entry.get("command", ""), *(entry.get("args") or ())]))


def hook_scripts(plugin: Plugin) -> list[str]:
    """The files that declare its hooks, the scripts that they name, and those that these name."""
    found = list(plugin.hook_files)
    scripts = [PurePosixPath(name) for name in plugin.files if not name.endswith((".md", ".json"))]
    for name in found:  # The list grows as it is read.
        # Words are compared, since a module is named without its folder or suffix.
        named = set(_WORD.findall(plugin.text(name)))
        rest = []
        for script in scripts:
            if named.issuperset(_WORD.findall(script.stem)):
                found.append(str(script))
            else:
                rest.append(script)
        scripts = rest
    return found


def as_call(provocation: str) -> tuple[str, str] | None:
    """The tool and argument in "Bash git commit" or "Read". Any other text is a prompt."""
    tool, _, argument = provocation.strip().partition(" ")
    return (tool, argument.strip()) if tool in PROBED_TOOLS else None
