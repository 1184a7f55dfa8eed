"""From the path that a user gave to one plugin, or to every plugin of a marketplace."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.errors import BadInput, DiskError
from optimizer.files.text import one_line
from optimizer.plugin.folders_above import within_repository
from optimizer.plugin.installed import personal_folder
from optimizer.plugin.layout import MANIFEST, MARKETPLACE, collected_skills, layout_of
from optimizer.plugin.marketplace_entry import MarketplaceEntry, entries
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin

Choose = Callable[[Sequence[str]], str | None]
"""Asks which of a marketplace's plugins is meant; None if there is no one to ask."""


@dataclass(frozen=True)
class FoundPlugins:
    """The plugins at a path. Each line of `remote` and `broken` starts with an entry's name."""

    plugins: tuple[Plugin, ...]
    remote: tuple[str, ...] = ()
    """Entries that are kept elsewhere. Nothing is wrong with them, and they are not fetched."""
    broken: tuple[str, ...] = ()
    """Entries that Claude Code refuses, or that cannot be read."""


def plugins_at(given: Path) -> FoundPlugins:
    """Every local plugin of a marketplace, or else the one plugin, skill or project at the path.

    A folder that is a plugin and a marketplace at once means that plugin. Its marketplace.json
    means them all. Raises `BadInput` if no plugin can be read.
    """
    top = _top_folder(given)
    is_a_plugin = (top / MANIFEST).is_file() and given.name != "marketplace.json"
    if is_a_plugin or not (top / MARKETPLACE).is_file():
        return FoundPlugins((read_plugin(plugin_folder(given)),))
    found = _listed_plugins(top)
    if found.plugins:
        return found
    if (top / MANIFEST).is_file():
        return replace(found, plugins=(read_plugin(top),))
    usable = " that can be used" if found.broken else ""
    reasons = "".join(f"\n  {line}" for line in (*found.broken, *found.remote))
    raise BadInput(
        f"{top / MARKETPLACE}: lists no local plugin{usable}; "
        f"pass --plugin with a plugin's own folder{reasons}"
    )


def plugin_folder(given: Path, choose: Choose | None = None) -> Path:
    """What `read_plugin` takes, for a marketplace, a `.claude/`, a SKILL.md or a plugin.json.

    That is a folder, or the address of a marketplace's entry where the folder does not say it all.
    """
    if given.name == "plugin.json" and given.is_file():
        return given.absolute().parent.parent
    given = _top_folder(given)
    if not (given / MARKETPLACE).is_file():
        return given
    local = [entry for entry in entries(given) if not entry.is_remote]
    if (given / MANIFEST).is_file():
        # It is a plugin as well, and the marketplace's other plugins are not meant.
        local = [entry for entry in local if entry.is_at_the_top]
        if not local:
            return given
    if not local:
        raise BadInput(
            f"{given / MARKETPLACE}: lists no local plugin; "
            "pass --plugin with a plugin's own folder"
        )
    by_place = {str(place_of(entry)): entry for entry in local}
    places = list(by_place)
    chosen = places[0] if len(places) == 1 else choose and choose(places)
    if not chosen:
        flags = "".join(f"\n  --plugin {place}" for place in places)
        raise BadInput(f"{given}: is a marketplace; pass one of:{flags}", plugins=places)
    if chosen in by_place:
        by_place[chosen].require_usable()
    return Path(chosen)


def _listed_plugins(marketplace: Path) -> FoundPlugins:
    """Each plugin that is kept in the marketplace's folder, once, as installing would give it."""
    plugins, remote, broken = [], [], []
    places = set()
    for entry in entries(marketplace):
        skipped = f"{one_line(entry.name) or '(no name)'}: skipped, since"
        if entry.is_remote:
            remote.append(f"{skipped} it is kept elsewhere")
        elif cause := entry.why_refused():
            broken.append(f"{skipped} {cause}")
        elif (place := place_of(entry)) not in places:
            places.add(place)
            try:
                plugin = read_plugin(place)
                _ = plugin.name  # Raises if the manifest is broken.
                plugins.append(plugin)
            except (BadInput, DiskError) as error:
                broken.append(f"{skipped} {error}")
    return FoundPlugins(tuple(plugins), tuple(remote), tuple(broken))


def _top_folder(given: Path) -> Path:
    if config := personal_folder(given):
        return config
    if given.resolve() == (Path.home() / ".claude").resolve():  # Beside a CLAUDE_CONFIG_DIR.
        return Path.home() / ".claude"
    if given.name == "marketplace.json":
        given = given.absolute().parent
    if given.name == ".claude" and given.is_symlink():
        return given.parent
    if given.name == "SKILL.md" or given.resolve().name in (".claude", ".claude-plugin"):
        return given.resolve().parent
    return given


def entries_around(folder: Path) -> Iterator[MarketplaceEntry]:
    """Those whose folder is or holds this one, the nearest first, within its repository if any."""
    real = folder.resolve()
    for above in within_repository(real) or (real, *real.parents):
        with contextlib.suppress(BadInput, DiskError):
            for entry in entries(above) if os.path.isfile(above / MARKETPLACE) else ():
                if not entry.is_remote and real.is_relative_to(entry.folder.resolve()):
                    yield entry


def place_of(entry: MarketplaceEntry) -> Path:
    """The entry's folder if that alone gives the same plugin, and otherwise its address."""
    if entry.definition or entry.why_refused():
        return entry.address
    if entry.has_manifest:
        return entry.folder
    has_its_name = entry.folder.name == entry.name and not entry.is_at_the_top
    if has_its_name and layout_of(entry.folder) != "project" and not collected_skills(entry.folder):
        return entry.folder
    return entry.address
