"""The instrument's bytes, read once. A run hashes and uses these, so no later edit reaches it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from optimizer.files.text import digest
from optimizer.files.tree import File, Tree, hashes, moved, read_tree
from optimizer.plugin.plugin import Plugin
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
        version = config.layout_version
        rivals = tuple(Plugin.read(root / rival, None, root, version) for rival in config.rivals)
        plugin = Plugin.read(root / config.plugin, config.surfaces, root, version)
        return cls(root, config, plugin, files, rivals)

    @cached_property
    def hashes(self) -> dict[str, str]:
        """A SHA-256 for each file of the instrument. Of the config, just what changes a cell."""
        settings = self.config.model_dump(
            mode="json",
            include={"surfaces", "stores", "env", "fixture", "rivals_before"},
            exclude_defaults=True,
        )
        files = moved(self.plugin.fixed_part, "plugin")
        for rival in self.rivals:
            files |= moved(rival.fixed_part, f"rivals/{rival.name}")
        return {CONFIG: digest(settings), **hashes(files), **hashes(self.files)}
