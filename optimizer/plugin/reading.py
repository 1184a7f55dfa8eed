"""Read a plugin from its folder, its marketplace's entry or its installation. Nothing is run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.tree import under
from optimizer.plugin.folders_above import left_outside
from optimizer.plugin.included_files import Reader, declared
from optimizer.plugin.installed import Installation, installation_at
from optimizer.plugin.layout import collected_skills, layout_of
from optimizer.plugin.marketplace_entry import MarketplaceEntry, entry_at, files_of
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.plugin.unloaded import (
    has_nothing,
    refuse_misplaced,
    skills_out_of_place,
    skipped_links,
)
from optimizer.plugin.without_code import without_code


def read_plugin(
    root: Path,
    surfaces: Mapping[str, Surface] | None = None,
    workspace: Path | None = None,
) -> Plugin:
    """`root` is a folder, or the address of a marketplace's entry or an installation."""
    if installation := installation_at(root):
        return replace(read_installed(installation), surfaces=surfaces or {})
    return _read(root, entry_at(root), surfaces, workspace)


def read_personal(root: Path, surfaces: Mapping[str, Surface]) -> Plugin:
    reader = Reader(root)
    files = reader.personal()
    return _with_left_out(
        Plugin(root, files, surfaces, "personal", warnings=tuple(reader.warnings)), reader
    )


def read_installed(installation: Installation) -> Plugin:
    whole = _read(installation.entry.folder, installation.entry, None, None)
    listed = (*whole.skills.values(), *whole.commands.values(), *whole.agents.values())
    files = without_code(under(whole.installed({}), "plugin"), listed)
    return Plugin(whole.root, files, installation=installation)


def _read(
    root: Path,
    entry: MarketplaceEntry | None,
    surfaces: Mapping[str, Surface] | None,
    workspace: Path | None,
) -> Plugin:
    root = entry.folder if entry else root
    if not root.is_dir():
        raise BadInput(f"{root}: no such folder; give the folder of a plugin or of a skill")
    surfaces = surfaces or {}
    reader = Reader(root)
    layout = "plugin" if entry else layout_of(root)
    tuned = [surface.file for surface in surfaces.values()]
    collected = [] if entry else collected_skills(root)
    # A workspace that tunes none of them is about the rest of the folder.
    if tuned and not any(file.partition("/")[0] in collected for file in tuned):
        collected = []
    if collected:
        layout = "plugin"
    if layout == "personal":
        return read_personal(root, surfaces)
    if layout == "project":
        # A workspace that tunes no MCP server has none in its lock or its cells.
        tunes_a_server = any(surface.of for surface in surfaces.values())
        files = reader.project(tuned, servers=tunes_a_server or not surfaces)
        reader.warnings += left_outside(root)
        return _with_left_out(
            Plugin(root, files, surfaces, layout, warnings=tuple(reader.warnings)), reader
        )

    files = reader.plugin(workspace, entry.definition if entry else {}, tuned)
    manifest = declared(files)
    if entry:
        files = files_of(entry, files)
        manifest = entry.manifest(manifest, files)
    skipped = list(skipped_links(root, files, manifest)) if layout == "plugin" else []
    warnings = reader.warnings + [
        f"{file}: is behind a link, which Claude Code does not follow to a plugin's commands "
        "or agents; put the file there, or link the whole folder"
        for file in skipped
    ]
    if not collected and has_nothing(files, manifest):
        refuse_misplaced(root, files)
        warnings += skills_out_of_place(files)
    plugin = Plugin(root, files, surfaces, layout, entry, tuple(warnings), frozenset(skipped))
    return _with_left_out(replace(plugin, collected=tuple(collected)), reader)


def _with_left_out(plugin: Plugin, reader: Reader) -> Plugin:
    ignored = frozenset(path.relative_to(plugin.root).as_posix() for path in reader.ignored)
    return replace(plugin, ignored=ignored, dependencies=reader.dependencies)
