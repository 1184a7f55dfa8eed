"""What a user's session loads beside the plugins that were named."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.errors import BadInput, DiskError
from optimizer.files.schema import as_list
from optimizer.plugin.folders_above import LISTED, STANDING, steering_folders
from optimizer.plugin.included_files import Reader, declared
from optimizer.plugin.installed import enabled
from optimizer.plugin.layout import AGENTS_FILES, hides_agents_files, instruction_files
from optimizer.plugin.marketplace import entries_around, place_of
from optimizer.plugin.marketplace_entry import MarketplaceEntry, entries
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_installed, read_plugin


def in_session(plugins: Sequence[Plugin], workspace: Path | None = None) -> list[Plugin]:
    """These in their order, then the plugins that they depend on and the folders above a project.

    A folder above that is among them already keeps its place, and gives only what is loaded of it.
    """
    loaded = with_dependencies(plugins, workspace)
    projects = [each for each in plugins if each.layout == "project"]
    if not projects:
        return loaded
    start = max(projects, key=lambda each: len(each.root.resolve().parts))
    places = {each.root.resolve(): loaded.index(each) for each in projects}
    nearer = [start]
    for folder in steering_folders(start.root):
        if folder in places and loaded[places[folder]].surfaces:
            continue
        way_up = os.path.relpath(folder, start.root.resolve()) + "/"
        nearer.append(folder_above(folder, way_up, nearer))
        if folder in places:
            loaded[places[folder]] = nearer[-1]
        else:
            loaded.append(nearer[-1])
    return loaded


def folder_above(folder: Path, way_up: str, nearer: Sequence[Plugin]) -> Plugin:
    """What Claude Code loads of it: no settings, hooks or servers, and nothing that is shadowed."""
    reader = Reader(folder)
    whole = Plugin(folder, reader.project([], servers=False), layout="project", above=way_up)
    skills = {name for each in nearer for name in each.skills}
    agents = {name for each in nearer for name in each.agents}
    shadowed = {file for name, file in whole.skills.items() if name in skills}
    shadowed |= {file for name, file in whole.agents.items() if name in agents}
    shadowed |= {name for each in nearer for name in each.files if name.startswith(LISTED)}
    their_folders = tuple(f".claude/skills/{name}/" for name in skills)
    imports = [name for name in instruction_files(whole.files) if not name.startswith(STANDING)]
    files = {
        name: file
        for name, file in whole.files.items()
        if name.startswith((*LISTED, *STANDING)) or name in imports
        if name not in shadowed and not name.startswith(their_folders)
    }
    warnings = reader.warnings + [
        f"{name}: is imported from above the project, which `claude -p` and runs do not follow"
        for name in imports
    ]
    start = nearer[0].files
    if hides_agents_files(files) and not hides_agents_files(start):
        warnings += [
            f"CLAUDE.md: keeps Claude Code from reading the project's {name}; "
            f"give the project a CLAUDE.md with the line @{name}"
            for name in AGENTS_FILES
            if name in start
        ]
    return replace(whole, files=files, warnings=tuple(warnings))


def with_dependencies(plugins: Sequence[Plugin], workspace: Path | None = None) -> list[Plugin]:
    """These, and the plugins of their own marketplace that they depend on, at any remove.

    One that is not there or cannot be read is left out, and Claude Code then names it.
    """
    loaded = list(plugins)
    for plugin in loaded:  # The list grows as it is read.
        for entry in _depended_on(plugin):
            if all(each.name != entry.name for each in loaded):
                with contextlib.suppress(BadInput, DiskError):
                    found = read_plugin(place_of(entry), None, workspace)
                    if all(each.name != found.name for each in loaded):
                        loaded.append(found)
    return loaded


def _depended_on(plugin: Plugin) -> Iterator[MarketplaceEntry]:
    own = _entry_of(plugin) if plugin.loads_as_plugin and not plugin.installation else None
    if own is None:
        return
    wanted = {
        str(each.get("name") if isinstance(each, dict) else each).partition("@")[0]
        for fields in (declared(plugin.files), own.fields)
        for each in as_list(fields.get("dependencies"))
    }
    for entry in entries(own.marketplace) if wanted else ():
        if entry.name in wanted and not entry.is_remote and not entry.why_refused():
            yield entry


def _entry_of(plugin: Plugin) -> MarketplaceEntry | None:
    """In the nearest marketplace that lists its folder, within its repository if it has one."""
    if plugin.entry:
        return plugin.entry
    real = plugin.root.resolve()
    return next((each for each in entries_around(real) if each.folder.resolve() == real), None)


def installed_beside(plugin: Plugin, rivals: Sequence[Plugin]) -> tuple[Plugin, ...]:
    """For personal skills, the plugins that are enabled today and are not among the rivals.

    One that cannot be read is left out, as Claude Code leaves it out. A survey names it.
    """
    if plugin.layout != "personal":
        return ()
    by_name: dict[str, Plugin] = {}
    for installation in enabled(plugin.root.resolve()):
        with contextlib.suppress(BadInput, DiskError):
            each = read_installed(installation)
            by_name.setdefault(each.name, each)
    named = {rival.name for rival in rivals}
    return tuple(each for name, each in by_name.items() if name not in named)
