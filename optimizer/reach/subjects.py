"""Which plugins, and which project, `reach` and `usage` look at. Neither needs a workspace."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.reach.artifacts import ROUTING_KEYS, with_documents
from optimizer.wording.layout import MANIFEST, MARKETPLACE, layout_of
from optimizer.wording.marketplace import plugin_folder
from optimizer.wording.mcp import declaring_files
from optimizer.wording.plugin import Plugin
from optimizer.workspace.config import CONFIG, read_config

_SIGNS_OF_A_PLUGIN = (MANIFEST, MARKETPLACE, "SKILL.md", "skills", ".agents/skills")


def subjects(here: Path, given: Sequence[Path]) -> list[Plugin]:
    """The plugins that were named, in the project that `here` is; else whatever `here` is."""
    if not here.is_dir():
        raise BadInput(f"{here}: no such folder; check -C")
    folders = [plugin_folder(folder) for folder in given]
    if not folders and (here / CONFIG).is_file():
        config = read_config(here)
        folders = [here / folder for folder in (config.plugin, *config.rivals)]
    # The home folder has a `.claude` too, but that is the user's config and no project.
    elif layout_of(here) == "project" and here.resolve() != Path.home().resolve():
        if not folders and (here / MARKETPLACE).is_file():
            project = Plugin.read(here)
            unchecked = f"{MARKETPLACE}: its plugins are not checked; for those, pass --plugin ."
            return [replace(project, warnings=(*project.warnings, unchecked))]
        folders.insert(0, here)
    elif not folders and any((here / name).exists() for name in _SIGNS_OF_A_PLUGIN):
        folders = [plugin_folder(here)]
    distinct = {folder.resolve(): folder for folder in folders}
    return [Plugin.read(folder) for folder in distinct.values()]


def to_replay(
    here: Path, given: Sequence[Path], routing_keys: Sequence[str] = ROUTING_KEYS
) -> list[Plugin]:
    """The subjects with their documents. Raises `BadInput` if none has anything to deliver."""
    plugins = [with_documents(plugin, routing_keys) for plugin in subjects(here, given)]
    if not any(map(_has_wording, plugins)):
        where = given[0] if given else here.resolve()
        seen = "".join(f"\n  {warning}" for plugin in plugins for warning in plugin.warnings)
        raise BadInput(
            f"{where}: is no project, plugin or skill; run it in one, or pass --plugin P{seen}"
        )
    return plugins


def _has_wording(plugin: Plugin) -> bool:
    parts = (plugin.skills, plugin.agents, plugin.hook_files, declaring_files(plugin))
    return plugin.layout == "project" or any(parts)
