"""The instrument's bytes, read once. A run hashes and uses these, so no later edit reaches it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from optimizer.files.text import digest
from optimizer.files.tree import File, Tree, hashes, moved, read_tree
from optimizer.plugin.copies import masked
from optimizer.plugin.neighbours import in_session, installed_beside
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.config import CONFIG, Config, read_config

LOCK = "frozen/lock.json"
FOLDERS = ("frozen", "scenarios", "reserve")
MAX_FOLDER_FILES = 100_000
"""More than a plugin may have, since a cell gets only its own fixture."""


def _is_owner_file(path: Path) -> bool:
    """A spreadsheet keeps one beside a table for as long as the table is open."""
    return path.name.startswith(("~$", ".~lock.")) and path.parent.name in FOLDERS


@dataclass(frozen=True)
class Snapshot:
    root: Path
    config: Config
    plugin: Plugin
    files: Tree
    rivals: tuple[Plugin, ...] = ()

    @classmethod
    def take(cls, root: Path) -> "Snapshot":
        config = read_config(root)
        files: dict[str, File] = {}
        for folder in FOLDERS:
            files |= moved(
                read_tree(root / folder, skip=_is_owner_file, max_files=MAX_FOLDER_FILES), folder
            )
        files.pop(LOCK, None)
        rivals = tuple(read_plugin(root / rival, None, root) for rival in config.rivals)
        plugin = read_plugin(root / config.plugin, config.surfaces, root)
        rivals += installed_beside(plugin, rivals)
        rivals = tuple(in_session([plugin, *rivals], root)[1:])
        plugin, *others = (replace(each, allowance=config.jail) for each in (plugin, *rivals))
        return cls(root, config, replace(plugin, style=config.style), files, tuple(others))

    @cached_property
    def hashes(self) -> dict[str, str]:
        """A SHA-256 for each file of the instrument. Of the config, just what changes a cell."""
        settings = self.config.model_dump(
            mode="json",
            include={"surfaces", "stores", "env", "jail", "fixture", "rivals_before"},
            exclude_defaults=True,
        )
        if len(self.rivals) > 1:  # Their order is that of the listing.
            settings["rivals"] = [rival.name for rival in self.rivals]
        files = moved(self._locked_part(self.plugin), "plugin")
        for rival in self.rivals:
            files |= moved(self._locked_part(rival), f"rivals/{rival.name}")
        return {CONFIG: digest(settings), **hashes(files), **hashes(self.files)}

    def _locked_part(self, plugin: Plugin) -> Tree:
        files = dict(plugin.fixed_part)
        if plugin is self.plugin:
            for name in files.keys() & self.config.in_step:
                files[name] = replace(files[name], data=masked(plugin, name, files[name].data))
        if self.config.layout_version == 1:
            # Marked, so that neither the lock nor a cell from an older wordopt passes for current.
            for name in _once_installed_otherwise(plugin):
                files[name] = replace(files[name], data=files[name].data + b"\0")
        return files


def _once_installed_otherwise(plugin: Plugin) -> Iterable[str]:
    """Files that an older wordopt locked with the same bytes, but gave to cells in another way.

    It copied in the links that Claude Code skips, and took a project with neither `.claude/` nor
    a CLAUDE.md for a plugin.
    """
    has_usual_files = any(name.startswith((".claude/", "CLAUDE.md")) for name in plugin.files)
    if plugin.layout == "project" and not has_usual_files:
        return plugin.files
    return plugin.skipped
