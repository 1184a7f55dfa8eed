"""The parts of a plugin that reach a conversation only if Claude loads, reads or runs them.

All else counts as always seen: frontmatter, manifests, agents, instructions, hooks, servers, and
whatever those may read. In doubt, a file is always seen.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST, instruction_files, redirects
from optimizer.plugin.plugin import Plugin

_PROSE = re.compile(r".*\.(md|txt|rst|png|jpe?g|gif|svg)|(.*/)?(LICENSE|NOTICE|README)", re.I)
_LOADED_BY_NAME = re.compile(r"(.*/)?(SKILL|AGENTS|CLAUDE(\.local)?)\.md|(.*/)?\.claude/.*", re.I)
_PLUGIN_S_OWN = re.compile(r"\.[^/]*(/.*)?|[^/]*\.json|(hooks|bin|agents|commands|monitors)/.*")
_STARTS_OTHER_CODE = re.compile(r"command|(mcp|lsp)Servers|modules?|\w+Helper|agent")
_FINDS_FILES = re.compile(
    r"glob|walk|(list|scan|read_?|iter|open)dir|Get-ChildItem|\bDir\b|copytree"
    r"|(?<![.\w])(find|fd|ls|tree|rg|git|tar|zip|rsync|cp|du|xargs|npx|uvx|eval|claude)(?=[ \"'])"
    r"|grep\b.* -\w*[rR]|[\w}\"'.]/[*?]|\*\.\w|\*/\w|\b(in|cat|head|tail|grep .*) \*"
    r"|(?<![\w-])\.(md|txt|rst)\b|[$%]\w+\.(md|txt|rst)\b|\x00"
)
"""Signs that a program lists folders, builds a document's name, or is no source to be read."""
_WHOLE_ROOT = re.compile(r"CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\b(?!\}?\"?/[\w./-]+\.\w)")


def is_prose(name: str) -> bool:
    return bool(_PROSE.fullmatch(name))


def names_in(text: str) -> set[str]:
    """Each word that could be a file's name, with and without its suffix."""
    found = {each.rstrip(".") for each in re.findall(r"[\w.-]+", text)}
    return found | {part for each in found for part in each.split(".")}


def is_named(file: str, names: set[str]) -> bool:
    path = PurePosixPath(file)
    if not re.fullmatch(r"[\w.-]+", path.name):
        return names_in(path.name) <= names
    if is_prose(file):
        return path.name in names or (path.stem.isupper() and path.stem in names)
    # A module is imported by its stem, or by its folder.
    is_package = path.stem in ("__init__", "__main__", "index")
    return path.name in names or path.stem in names or (is_package and path.parent.name in names)


def on_demand(plugins: Sequence[Plugin]) -> list[set[str]]:
    """For each plugin, such files. Of a skill's or command's own file, only the body is meant."""
    named: set[str] = set()
    for plugin in plugins:
        names = _named_by_hooks(plugin)
        if names is None:
            return [set() for _ in plugins]
        named |= names
    return [{name for name in _candidates(each) if not is_named(name, named)} for each in plugins]


def _candidates(plugin: Plugin) -> set[str]:
    skills = set(plugin.skills.values())
    folders = {file.removesuffix("SKILL.md") for file in skills if file.endswith("SKILL.md")}
    found = {file for file in skills if _body_is_unlisted(plugin.text(file))}
    for name in plugin.files.keys() - skills:
        above = {f"{folder}/" for folder in PurePosixPath(name).parents}
        inner = name.removeprefix(".claude/")
        is_document = is_prose(name) and ("/" not in name or name.startswith("docs/"))
        in_a_skill = bool(above & folders) or (
            plugin.layout == "skill" and not _PLUGIN_S_OWN.fullmatch(name)
        )
        if (in_a_skill or is_document) and not _LOADED_BY_NAME.fullmatch(inner):
            found.add(name)
    always = {*plugin.agents.values(), *instruction_files(plugin.files)}
    always |= {surface.file for surface in plugin.surfaces.values()} - skills
    keys = plugin.manifest.keys() - {"skills", "commands"}
    places = {place for key in keys for place in redirects(plugin.manifest, key)}
    return {
        name
        for name in found - always
        if places.isdisjoint([name, *map(str, PurePosixPath(name).parents)])
    }


def _body_is_unlisted(text: str) -> bool:
    """With no description, the listing shows the start of the body."""
    return bool(frontmatter.field(text, "description")) and not frontmatter.fault(text)


def _named_by_hooks(plugin: Plugin) -> set[str] | None:
    """The names in its hooks, and in what they name. None if its code may read any file."""
    commands = []
    for key, value, in_hooks in _entries(_declarations(plugin)):
        if in_hooks and key in ("command", "args"):
            commands.append(value if isinstance(value, str) else " ".join(map(str, value)))
        elif (
            in_hooks and key == "type" and value not in ("command", "prompt")
        ) or _STARTS_OTHER_CODE.fullmatch(key):
            return None
    text = "\n".join(commands)
    if _FINDS_FILES.search(text) or _WHOLE_ROOT.search(text) or (text and plugin.dependencies):
        return None
    names = names_in(text)
    unread = set(plugin.files) - {MANIFEST, *plugin.hook_files}
    while reached := {name for name in unread if is_named(name, names)}:
        unread -= reached
        for name in reached:
            if not is_prose(name) and _FINDS_FILES.search(plugin.text(name)):
                return None
            if not name.endswith(".md"):
                names |= names_in(plugin.text(name))
    return names


def _declarations(plugin: Plugin) -> Iterator[Any]:
    yield plugin.manifest
    for file in (*plugin.skills.values(), *plugin.agents.values()):
        fields = frontmatter.fields(plugin.text(file))
        yield {key: fields.get(key) for key in ("hooks", "mcpServers")}
    for name in plugin.files:
        if name.endswith(".json") and not name.endswith("package.json"):
            try:
                yield json.loads(plugin.files[name].data)
            except (ValueError, RecursionError):
                continue


def _entries(declared: Iterable[Any]) -> Iterator[tuple[str, Any, bool]]:
    """Each key that has a value, at any depth, and whether it is under `hooks`."""
    waiting = [(each, False) for each in declared]
    visited = {}
    while waiting:
        part, in_hooks = waiting.pop()
        if id(part) in visited:  # YAML's aliases can loop.
            continue
        visited[id(part)] = part
        if isinstance(part, list):
            waiting += [(each, in_hooks) for each in part]
        elif isinstance(part, Mapping):
            for key, value in part.items():
                if value and isinstance(value, str | list | Mapping):
                    yield str(key), value, in_hooks
                    waiting.append((value, in_hooks or key == "hooks"))
