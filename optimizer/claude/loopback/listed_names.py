"""Under which name Claude Code lists each skill, command and agent, from the binary itself.

Each file is replaced by one that has its `name`, and a mark for a description. The name in front
of the mark is the file's. Nothing else of a plugin is loaded, so none of its code runs.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from optimizer.claude.binary import find_binary
from optimizer.claude.job import Job
from optimizer.claude.loopback.provoke import provoke
from optimizer.claude.transcript import ROOT
from optimizer.errors import CheckFailed
from optimizer.files.tree import File
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import PERSONAL_PLACE, Plugin, nested_in
from optimizer.plugin.settings import ROOM_FOR_ALL
from optimizer.workspace.snapshot import Snapshot

_PLAIN = re.compile(
    r"(?:\.claude/)?(?:skills/([a-z0-9-]+)/SKILL|(?:commands|agents)/([a-z0-9-]+))\.md"
)
_MARKED = re.compile(r"(?m)^- (.+?)(?: \(.*\))?: (wordopt-mark-\d+-\d+)")
_Files = tuple[Plugin, Sequence[str]]
"""Some of a plugin's files, to be loaded without its others."""


def named_snapshot(snapshot: Snapshot) -> Snapshot:
    """For whoever runs or grades cells. Its lock and its cells' keys are the same."""
    plugin, *rivals = with_listed_names([snapshot.plugin, *snapshot.rivals])
    return replace(snapshot, plugin=plugin, rivals=tuple(rivals))


def with_listed_names(plugins: Sequence[Plugin], binary: Path | None = None) -> list[Plugin]:
    """One run serves all plugins. A second finds the names of the files that it did not list."""
    result = list(plugins)
    places = [at for at, each in enumerate(plugins) if not each.listed and _is_in_doubt(each)]
    if not places:
        return result
    binary = binary or find_binary(prefer_bundled=False)
    together = _names(binary, [(plugins[at], _files(plugins[at])) for at in places])
    listed = dict(zip(places, together, strict=True))
    again = [(at, files) for at in places for files in _apart(plugins[at], listed[at])]
    alone: dict[int, dict[str, str]] = {at: {} for at in places}
    found = _names(binary, [(plugins[at], files) for at, files in again])
    for (at, _), names in zip(again, found, strict=True):
        alone[at] |= names
    for at in places:
        displaced = _displaced(plugins[at], listed[at], alone[at])
        result[at] = replace(plugins[at], listed=listed[at], displaced=displaced)
    return result


def _apart(plugin: Plugin, listed: Mapping[str, str]) -> list[list[str]]:
    """The files that were not listed: each as a plugin of its own, or a project's together."""
    missing = [file for file in _files(plugin) if file not in listed]
    return [[file] for file in missing] if plugin.loads_as_plugin or not missing else [missing]


def _displaced(
    plugin: Plugin, listed: Mapping[str, str], alone: Mapping[str, str]
) -> dict[str, str]:
    agents = set(plugin.agents.values())
    holders = {(name, file in agents): file for file, name in listed.items()}
    wanted = {file: (name, file in agents) for file, name in alone.items()}
    return {file: holders[name] for file, name in wanted.items() if name in holders}


def _files(plugin: Plugin) -> list[str]:
    files = (*plugin.skills.values(), *plugin.commands.values(), *plugin.agents.values())
    return [file for file in dict.fromkeys(files) if file not in plugin.skipped]


def _is_in_doubt(plugin: Plugin) -> bool:
    """All is, but a file in the usual place with one name, in plain letters, that no other has."""
    names = plugin.skills | plugin.commands
    if names != plugin.skills:
        return True
    for name, file in (*names.items(), *plugin.agents.items()):
        plain = _PLAIN.fullmatch(_place(plugin, file))
        declared = frontmatter.field(plugin.text(file), "name") or name
        if not plain or {name, declared} != {plain[1] or plain[2]}:
            return True
    return False


def _place(plugin: Plugin, file: str) -> str:
    return f"skills/{plugin.name}/{file}" if plugin.layout == "skill" else file


def _names(binary: Path, groups: Sequence[_Files]) -> list[dict[str, str]]:
    """For each group, the name of each file that is listed, less the plugin's prefix."""
    shared: dict[str, str] = {}
    seen: dict[str, str] = {}
    for number, (plugin, files) in enumerate(groups):
        marked = _marked(plugin, files, number)
        if plugin.loads_as_plugin:
            shared |= marked
        else:  # With no prefix to keep them apart, they get a run of their own.
            seen |= _marks_listed(binary, tuple(marked.items()))
    if shared:
        seen |= _marks_listed(binary, tuple(shared.items()))
    return [
        {
            file: seen[_mark(number, at)].removeprefix(f"w{number}:")
            for at, file in enumerate(files)
            if _mark(number, at) in seen
        }
        for number, (_, files) in enumerate(groups)
    ]


def _mark(number: int, at: int) -> str:
    return f"wordopt-mark-{number}-{at}"


def _marked(plugin: Plugin, files: Sequence[str], number: int) -> dict[str, str]:
    """The texts of a sandbox, by path."""
    homes = {"project": "project", "personal": PERSONAL_PLACE}
    home = homes.get(plugin.layout, f"plugins/w{number}")
    texts = {}
    for at, file in enumerate(files):
        name = frontmatter.field(plugin.text(file), "name")
        line = f"name: {json.dumps(name, ensure_ascii=False)}\n" if name else ""
        texts[f"{home}/{_place(plugin, file)}"] = (
            f"---\n{line}description: {_mark(number, at)}\n---\n"
        )
    if plugin.loads_as_plugin:
        keys = [key for key in ("skills", "commands", "agents") if key in plugin.manifest]
        manifest: dict[str, object] = {key: plugin.manifest[key] for key in keys}
        manifest["name"] = f"w{number}"
        texts[f"{home}/{MANIFEST}"] = json.dumps(manifest)
    return texts


@lru_cache(maxsize=64)
def _marks_listed(binary: Path, texts: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    """By mark, the name in front of it."""
    files = {path: File(text.encode(errors="replace")) for path, text in texts}
    folders = [path.removesuffix(f"/{MANIFEST}") for path in files if path.endswith(MANIFEST)]
    flags = tuple(flag for folder in folders for flag in ("--plugin-dir", f"{ROOT}/{folder}"))
    in_project = [path.removeprefix("project/") for path in files if path.startswith("project/")]
    reads = [f"Read {folder}/a.txt" for folder in sorted(set(map(nested_in, in_project)) - {""})]
    probed = provoke(binary, Job(("Hello.",), "haiku", files, flags, settings=ROOM_FOR_ALL), reads)
    if probed.fault or not probed.requests:
        raise CheckFailed(f"Claude Code did not run: {probed.fault or 'it asked no model'}")
    request = probed.requests[-1]
    shown = "\n".join([request.context, *request.results])
    return {mark: name for name, mark in _MARKED.findall(shown)}
