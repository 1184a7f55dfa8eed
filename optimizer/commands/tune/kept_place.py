"""Which kept workspace `tune` uses. The same skills have one, wherever they are named from."""

import contextlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import BadInput, DiskError
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.marketplace import entries_around, place_of, plugin_folder, plugins_at
from optimizer.plugin.marketplace_entry import MarketplaceEntry, entries, entry_at
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.callees import Callees
from optimizer.workspace.config import read_config
from optimizer.workspace.kept_workspace import TunedFolder, tuned_folder


@dataclass(frozen=True)
class KeptPlace:
    root: Path
    plugin: Path
    skills: tuple[str, ...]
    aliases: tuple[TunedFolder, ...]
    """The other ways to name it, which have no workspace of their own."""


def kept_place(asked: TunedFolder) -> KeptPlace:
    """Two workspaces may exist for the same skills. Each then goes on where it was begun."""
    given = _plugin_of(asked)
    ways = _ways_to_name(asked, given)
    ways.setdefault(asked, given)
    begun = [way for way in (asked, *ways) if way.has_own_workspace]
    # A marketplace's may date from when that name meant another of its plugins.
    fitting = (way for way in begun if way == asked or _is_about(way.place, ways[way]))
    chosen = next(fitting, next(iter(ways)))
    aliases = tuple(way for way in ways if way != chosen and way not in begun)
    return KeptPlace(chosen.place, ways[chosen], chosen.skills, aliases)


def _is_about(root: Path, plugin: Path) -> bool:
    return (root / read_config(root).plugin).resolve() == plugin.resolve()


def _ways_to_name(asked: TunedFolder, given: Path) -> dict[TunedFolder, Path]:
    """Each with the plugin that it stands for. A new workspace belongs to the first."""
    entry, skills = _entry_for(given, asked.skills)
    address = place_of(entry).resolve() if entry else given
    plugin = read_plugin(address) if skills else None
    if plugin:
        callees = Callees(plugin)
        skills = tuple(sorted({callees.spelling(callees.find(name)) for name in skills}))
    ways = {TunedFolder(address if entry else asked.folder, skills): address}
    if entry:
        top, folder = entry.marketplace.resolve(), entry.folder.resolve()
        if not entry.is_at_the_top:
            ways.setdefault(TunedFolder(folder, skills), folder)
        if _stands_for(entry, has_skills=bool(skills)):
            ways.setdefault(TunedFolder(top, skills), address)
    if entry and plugin and (alone := _alone(plugin, skills)):
        ways.setdefault(TunedFolder(alone), alone)
    return ways


def _entry_for(
    given: Path, skills: tuple[str, ...]
) -> tuple[MarketplaceEntry | None, tuple[str, ...]]:
    """The one entry that installs this plugin or lone skill, and what is chosen of the entry."""
    if entry := entry_at(given):
        return entry, skills
    real = given.resolve()
    is_a_skill = (real / "SKILL.md").is_file() and not (real / MANIFEST).exists()
    found = []
    for entry in entries_around(real):
        if entry.why_refused():
            continue
        if entry.folder.resolve() == real:
            found.append((entry, skills))
        elif is_a_skill:
            with contextlib.suppress(BadInput, DiskError):
                plugin = read_plugin(place_of(entry))
                found += [(entry, (n,)) for n in plugin.skills if _alone(plugin, (n,)) == real]
    return found[0] if len(found) == 1 else (None, skills)


def _stands_for(entry: MarketplaceEntry, *, has_skills: bool) -> bool:
    """Whether its marketplace's folder can mean it."""
    if (entry.marketplace / MANIFEST).is_file():
        return entry.is_at_the_top
    return has_skills or sum(not each.is_remote for each in entries(entry.marketplace)) == 1


def _alone(plugin: Plugin, skills: Sequence[str]) -> Path | None:
    """The folder of the one skill, if nothing around it shows that it is this plugin's."""
    if len(skills) != 1 or not plugin.skills.get(skills[0], "").endswith("/SKILL.md"):
        return None
    folder = (plugin.root / plugin.skills[skills[0]]).parent.resolve()
    return folder if tuned_folder(folder) == TunedFolder(folder) else None


def _plugin_of(tuned: TunedFolder) -> Path:
    """In a marketplace of several plugins, the skills say which is meant."""

    def choose(places: Sequence[str]) -> str:
        holders = [
            str(plugin.address)
            for plugin in (plugins_at(tuned.folder).plugins if tuned.skills else ())
            if Callees(plugin).by_name.keys() >= set(tuned.skills)
        ]
        if len(holders) == 1:
            return holders[0]
        listed = "".join(f"\n  wordopt -C {shlex.quote(place)} tune" for place in places)
        raise BadInput(
            f"{tuned.folder}: is a marketplace; name a skill with --skill, or a plugin:{listed}",
            plugins=places,
        )

    return plugin_folder(tuned.folder, choose)
