"""Everything in a plugin or a project that is meant to reach the model."""

import difflib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from optimizer.files.ignored import PACKAGES, Ignored
from optimizer.files.text import MAX_TEXT_BYTES, read_bytes
from optimizer.files.tree import LITTER, File, read_file
from optimizer.plugin import frontmatter
from optimizer.plugin.hooks import NOTE_EVENTS, Hook, declared_hooks, unreadable_hook_files
from optimizer.plugin.plugin import Plugin, nested_in

ROUTING_KEYS = ("triggers", "agents", "modes")
"""Claude Code does not act on these, so the selector does."""
ArtifactKind = Literal["skill", "command", "agent", "instructions", "hook", "file"]
SKILL_FILE = re.compile(r"(?i)skills?(?:\.(?:md|markdown|mdx|txt))+")
"""SKILL.md, and the names that are given to it by mistake."""
SAMPLES = re.compile(
    r"(?i)_.*|(?:.*[-_.])?(?:tests?|testdata|fixtures?|examples?|samples?|templates?|evals?)"
    r"|archived?|deprecated|disabled|drafts?|node_modules|vendor|third[-_]party"
)
"""Folders whose files are not meant to load."""
_LOOKALIKES = ("PostToolUseFailure", "PostToolBatch", "StopFailure", "SessionEnd", "Setup")
"""Real events that are no misspelling of one that is checked."""
_MAX_FOLDERS = 5000
_MAX_OUTLINED_FOLDERS = 200
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


@dataclass(frozen=True)
class Artifact:
    path: str
    """As reports show it: from the plugin's or the project's folder."""
    plugin: Plugin = field(compare=False, repr=False)
    file: str
    kind: ArtifactKind
    name: str = ""
    """With its plugin's prefix; for a hook, its command."""
    hook: Hook | None = None
    """None too for a file of hooks that cannot be read."""
    routing_keys: Sequence[str] = field(default=ROUTING_KEYS, compare=False, repr=False)

    @cached_property
    def text(self) -> str:
        return self.plugin.text(self.file)

    @property
    def listed_name(self) -> str:
        plugin = self.plugin
        listed = plugin.listed.get(self.file)
        return plugin.call_name(listed) if listed else self.name

    @cached_property
    def fields(self) -> dict[str, Any]:
        return frontmatter.fields(self.text) if self.file.endswith(".md") else {}

    @property
    def body(self) -> str:
        block = frontmatter.block(self.text)
        start = block.end() if block else 0
        return self.text[start:].lstrip("\ufeff").strip()

    def values(self, key: str) -> list[str]:
        """A frontmatter field that is a list, or text with commas."""
        value = self.fields.get(key)
        if not value:
            return []
        items = value if isinstance(value, list) else _COMMA_OUTSIDE_BRACES.split(str(value))
        texts = [str(item).strip() for item in items]
        return [text for text in texts if text]

    @property
    def routed(self) -> bool:
        return any(map(self.values, self.routing_keys))

    @property
    def declares_routing(self) -> bool:
        return self.routed or bool(self.values("paths"))


def with_documents(plugin: Plugin, routing_keys: Sequence[str] = ROUTING_KEYS) -> Plugin:
    """A project with its nested CLAUDE.md files and skills, routed documents and top folders."""
    if plugin.layout != "project" or plugin.above:
        return plugin
    files = dict(plugin.files)
    # Git would walk all of a folder that has no rules, which may be a whole home.
    ignored = Ignored(plugin.root) if (plugin.root / ".gitignore").exists() else ()
    for count, (folder, inner, names) in enumerate(os.walk(plugin.root)):
        walked = sorted(set(inner) - LITTER - set(PACKAGES)) if count < _MAX_FOLDERS else []
        inner[:] = [
            name for name in walked if name == ".claude" or Path(folder, name) not in ignored
        ]
        here = PurePosixPath(Path(folder).relative_to(plugin.root).as_posix())
        # A hook may speak only where some folder exists.
        near_the_top = 0 < len(here.parts) <= 2 and not here.parts[0].startswith(".")
        if near_the_top and count < _MAX_OUTLINED_FOLDERS:
            files[f"{here}/.keep"] = File(b"")
        for name in sorted(names):
            file = document(Path(folder, name), routing_keys)
            if file is not None:
                files.setdefault(str(here / name), file)
            elif _may_be_astray(Path(folder, name), here) or (
                _is_nested_skill(here / name) and Path(folder, name).is_file()
            ):
                files.setdefault(str(here / name), read_file(Path(folder, name)))
    nested = frozenset(name for name in files if _is_nested_skill(PurePosixPath(name)))
    return replace(plugin, files=files, nested_skills=nested)


def _is_nested_skill(path: PurePosixPath) -> bool:
    folder = nested_in(str(path))
    return bool(folder) and not any(map(SAMPLES.fullmatch, folder.split("/")))


def _may_be_astray(path: Path, folder: PurePosixPath) -> bool:
    """Whether it is near where Claude Code looks, under a name that suggests it should load."""
    if folder.parts in ((), (".claude",)) and path.name.lower() == "claude.md":
        suggestive = True
    elif folder.parts in ((".claude", "agent"), (".claude", "command")):
        suggestive = path.suffix == ".md"
    else:
        is_near = folder.parts[:1] in ((".claude",), (".agents",))
        in_worktree = folder.parts[1:2] == ("worktrees",)
        suggestive = is_near and not in_worktree and bool(SKILL_FILE.fullmatch(path.name))
    return suggestive and path.is_file() and path.stat().st_size < MAX_TEXT_BYTES


def document(path: Path, routing_keys: Sequence[str]) -> File | None:
    """The file, if it is a CLAUDE.md or has routing keys."""
    if not (path.name.endswith(".md") and path.is_file() and path.stat().st_size < MAX_TEXT_BYTES):
        return None
    data = read_bytes(path)
    fields = frontmatter.fields(data.decode(errors="replace"))
    routed = any(fields.get(key) for key in routing_keys)
    return File(data) if routed or path.name == "CLAUDE.md" else None


def path_prefix(plugin: Plugin, loaded: Sequence[Plugin]) -> str:
    """Beside other plugins, a path starts with its plugin's name."""
    if plugin.above:
        return plugin.above
    return f"{plugin.name}/" if len(loaded) > 1 and plugin.layout != "project" else ""


def artifacts_of(plugins: Sequence[Plugin]) -> list[Artifact]:
    found = []
    for plugin in plugins:
        prefix = path_prefix(plugin, plugins)
        declared = list(_declared(plugin))
        taken = {file for file, _, _ in declared}
        for file, kind, name in declared:
            found.append(Artifact(prefix + file, plugin, file, kind, name))
        for file, hook in _checked_hooks(plugin):
            taken.add(file)
            command = hook.command if hook else ""
            found.append(Artifact(prefix + file, plugin, file, "hook", command, hook))
        for file in plugin.files:
            if file not in taken:
                kind = "instructions" if _holds_instructions(plugin, file) else "file"
                found.append(Artifact(prefix + file, plugin, file, kind))
    return found


def _declared(plugin: Plugin) -> Iterator[tuple[str, ArtifactKind, str]]:
    """The file, kind and name of each skill, command and agent."""
    for name, file in plugin.skills.items():
        kind: ArtifactKind = "skill" if file.endswith("SKILL.md") else "command"
        yield file, kind, plugin.call_name(name)
    for name, file in plugin.agents.items():
        yield file, "agent", plugin.call_name(name)


def meant_event(written: str) -> str | None:
    """The checked event that this is, or is a misspelling of."""
    known = {event.lower(): event for event in (*NOTE_EVENTS, *_LOOKALIKES)}
    close = difflib.get_close_matches(written.lower(), known, n=1, cutoff=0.8)
    return known[close[0]] if close and known[close[0]] in NOTE_EVENTS else None


def _checked_hooks(plugin: Plugin) -> Iterator[tuple[str, Hook | None]]:
    """Each command hook with the file that it goes by, and each file that cannot be read."""
    for file in unreadable_hook_files(plugin):
        yield file, None
    hooks = [hook for hook in declared_hooks(plugin) if hook.command and meant_event(hook.event)]
    for event in NOTE_EVENTS:
        for hook in dict.fromkeys(hooks):
            if meant_event(hook.event) == event:
                yield _script_of(hook, plugin), hook


def _script_of(hook: Hook, plugin: Plugin) -> str:
    """The script that it runs, or else the file that declares it."""
    scripts = [name for name in plugin.files if name in hook.command and not name.endswith(".md")]
    return max(scripts, key=len, default=hook.file)


def _holds_instructions(plugin: Plugin, file: str) -> bool:
    is_rule = file.startswith(".claude/rules/") and file.endswith(".md")
    return plugin.layout == "project" and (is_rule or posixpath.basename(file) == "CLAUDE.md")


def find(artifacts: Sequence[Artifact], path: str) -> list[Artifact]:
    """By its path from the plugin's folder or from here, or by a skill's folder or name."""
    path = posixpath.normpath(path.replace("\\", "/"))
    wanted = {path, f"{path}/SKILL.md"}

    def is_named(artifact: Artifact) -> bool:
        by_name = artifact.kind != "hook" and artifact.name == path
        return by_name or artifact.path in wanted or artifact.file in wanted

    named = list(filter(is_named, artifacts))
    if named:
        return named
    places = {os.path.abspath(each) for each in wanted}
    return [each for each in artifacts if os.path.abspath(each.plugin.root / each.file) in places]
