"""Which files are skills, commands, agents and hooks, in a plugin, a bare skill or a project."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from optimizer.files.schema import as_list
from optimizer.files.text import read_bytes
from optimizer.files.tree import Tree

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
ENTRY = ".claude-plugin/marketplace-entry.json"
"""No file on disk: among a plugin's files, it holds what its marketplace's entry defines."""
HOOKS = "hooks/hooks.json"
MCP_CONFIG = ".mcp.json"
SETTINGS = ".claude/settings.json"
INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md")
AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
HIDING_AGENTS = (*INSTRUCTIONS, "CLAUDE.local.md")
"""Claude Code reads `AGENTS_FILES` only in a project where none of these says anything."""
PERSONAL = "personal"
"""What a user's own skills go by, in place of a plugin's name."""
PERSONAL_FOLDERS = ("skills", "commands", "agents")
PERSONAL_SETTINGS = "settings.json"
Layout = Literal["plugin", "skill", "project", "personal"]
"""`personal` is a user's config folder, of which only `PERSONAL_FOLDERS` and settings count."""
IMPORT = re.compile(r"(?<!\S)@((?:[^\s\\]|\\ )+)")
"""As Claude Code reads one: up to white space that has no backslash before it."""
_MAX_NAME_BYTES = 255
_IMPORT_READINGS = (r"[\w.][\w./-]*\w", r"[\w.].*\w")
"""A mark after a path may end it, as in `**see @notes.md**`, or be part of it."""
_NOT_COLLECTED = re.compile(r"[._].*|skills|evals|(?:skill-)?templates?|template-skill|examples?")


def config_folder() -> Path:
    """Where the user's Claude Code keeps their skills, settings and plugins."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def layout_of(root: Path) -> Layout:
    if ".claude" in (root.name, root.resolve().name) or root.resolve() == config_folder().resolve():
        return "personal"
    if (root / MANIFEST).exists():
        return "plugin"
    if (root / "SKILL.md").exists():
        return "skill"
    if (root / ".claude/skills").is_dir():
        return "project"
    if any((root / "skills").glob("*/SKILL.md")) or (root / HOOKS).exists():
        return "plugin"
    if (root / ".claude").exists() or (root / "CLAUDE.md").exists():
        return "project"
    return "project" if _is_plain_project(root) else "plugin"


def collected_skills(root: Path) -> list[str]:
    """The folders at the top of a collection, each a skill that its users copy for themselves.

    Empty if Claude Code would find skills there by itself.
    """
    usual = (MANIFEST, "SKILL.md", "skills/*/SKILL.md", ".claude/commands", ".claude/agents")
    layout = layout_of(root)
    if layout == "personal" or any(any(root.glob(sign)) for sign in (*usual, ".claude/skills")):
        return []
    names = sorted(path.parent.name for path in root.glob("*/SKILL.md") if path.is_file())
    names = [name for name in names if not _NOT_COLLECTED.fullmatch(name)]
    # A program's repository may ship one skill, and is a project all the same.
    return [] if layout == "project" and len(names) == 1 else names


def _is_plain_project(root: Path) -> bool:
    """It has an AGENTS.md or MCP servers. A plugin's repository may have those too."""
    signs_of_a_plugin = ("commands/**/*.md", "agents/**/*.md", MARKETPLACE)
    if any(any(root.glob(sign)) for sign in signs_of_a_plugin):
        return False
    if (root / MCP_CONFIG).is_file():
        return b"CLAUDE_PLUGIN_ROOT" not in read_bytes(root / MCP_CONFIG)
    return (root / "AGENTS.md").exists()


def imported(name: str, text: str) -> list[str]:
    """The files that a CLAUDE.md pulls in with `@path`."""
    folder = posixpath.dirname(name)
    written = map(import_path, IMPORT.findall(text))
    readings = [re.match(form, path) for path in written for form in _IMPORT_READINGS]
    paths = dict.fromkeys(reading[0] for reading in readings if reading)
    # In a script without spaces, a whole paragraph may follow a handle.
    names = [path for path in paths if len(path.encode()) <= _MAX_NAME_BYTES]
    return [posixpath.normpath(posixpath.join(folder, path)) for path in names]


def import_path(written: str) -> str:
    return written.partition("#")[0].replace("\\ ", " ")


def hides_agents_files(project: Tree) -> bool:
    return any(project[name].data.strip() for name in HIDING_AGENTS if name in project)


def instruction_files(project: Tree, *, agents_files: bool = True) -> list[str]:
    """Each CLAUDE.md, or failing those each AGENTS.md, and what they import at any remove."""
    starts = list(INSTRUCTIONS)
    if agents_files and not hides_agents_files(project):
        starts += AGENTS_FILES
    chain = [name for name in starts if name in project]
    for file in chain:  # The list grows as it is read.
        for name in imported(file, project[file].data.decode(errors="replace")):
            if name in project and name not in chain:
                chain.append(name)
    return chain


def redirects(manifest: Mapping[str, Any], key: str) -> list[str]:
    """The other places that a manifest names under this key, as one path or a list of them."""
    paths = as_list(manifest.get(key))
    return [posixpath.normpath(path) for path in paths if isinstance(path, str)]


def components(
    files: Tree,
    manifest: Mapping[str, Any],
    kind: str,
    layout: Layout,
    *,
    usual_folder: bool = True,
) -> dict[str, str]:
    """The names and files of the `skills`, `commands` or `agents`, wherever the manifest says."""
    if layout == "project":
        places = [f".claude/{kind}"]
    else:
        places = [kind] if usual_folder else []
        places += redirects(manifest, kind)
    found_in = _skills_in if kind == "skills" else _documents_in
    found: dict[str, str] = {}
    for place in places:
        found.update(found_in(files, place))
    if kind == "commands":
        found.update(_named_commands(files, manifest))
    return found


def _named_commands(files: Tree, manifest: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Those that the manifest gives as `{"NAME": {"source": PATH}}`."""
    commands = manifest.get("commands")
    for name, command in commands.items() if isinstance(commands, dict) else ():
        sources = redirects(command, "source") if isinstance(command, dict) else []
        yield from ((name, file) for file in sources if file in files)


def _prefix(place: str) -> str:
    return "" if place == "." else f"{re.escape(place)}/"


def _skills_in(files: Tree, place: str) -> Iterator[tuple[str, str]]:
    """A skill is named after its folder, which is the place itself or one just inside it."""
    pattern = re.compile(rf"{_prefix(place)}(?:[^/]+/)?SKILL\.md")
    for file in filter(pattern.fullmatch, files):
        yield PurePosixPath(file).parent.name, file


def _documents_in(files: Tree, place: str) -> Iterator[tuple[str, str]]:
    """Commands or agents: `git/push.md` is named `git:push`. The place may be a single file."""
    pattern = re.compile(rf"{_prefix(place)}.+\.md|{re.escape(place)}")
    depth = len(PurePosixPath(place).parts)
    for file in filter(pattern.fullmatch, files):
        path = PurePosixPath(file)
        below_place = path.with_suffix("").parts[depth:]
        yield ":".join(below_place) or path.stem, file


def entry_has_hooks(files: Tree) -> bool:
    """If so, they are loaded in place of the plugin's own."""
    return ENTRY in files and "hooks" in json.loads(files[ENTRY].data)


def hook_files(files: Tree, manifest: dict[str, Any], layout: Layout) -> Iterator[str]:
    """The JSON files that declare hooks."""
    places = {
        "plugin": [HOOKS, *redirects(manifest, "hooks"), MANIFEST],
        "project": [SETTINGS],
        "skill": [],
        "personal": [],
    }
    if entry_has_hooks(files):
        places["plugin"] = [ENTRY]
    for name in dict.fromkeys(places[layout]):
        data = files[name].data if name in files else b""
        if b'"hooks"' in data and re.search(rb'"command"\s*:', data):
            yield name
