"""The surfaces that a plugin has to offer."""

from collections.abc import Iterator

from optimizer.plugin.layout import ENTRY
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds import all_kinds, kind_of
from optimizer.plugin.surfaces.kinds.base import Discovery, FoundSurface
from optimizer.plugin.surfaces.kinds.claude_md import instruction_surfaces
from optimizer.plugin.surfaces.kinds.owned import OwnedKind
from optimizer.plugin.surfaces.surface import Surface, slug

__all__ = [
    "find_surfaces",
    "instruction_surfaces",
    "listed_surfaces",
    "slug",
]


def find_surfaces(discovery: Discovery) -> list[FoundSurface]:
    """Those of every kind: each skill's together, then each agent's, then the rest."""
    for warning in discovery.plugin.warnings:
        discovery.warn(warning)
    finds = [found for kind in all_kinds().values() for found in kind.find(discovery)]
    kept = []
    for found in finds:
        others = [other for other in finds if other is not found]
        if found.surface.file == ENTRY:
            discovery.warn(
                f"{found.name} stands in marketplace.json, where it cannot be tuned; "
                "move the text to a file that the hook prints"
            )
        elif not kind_of(found.surface).gives_way(found, others):
            kept.append(found)
    plugin = discovery.plugin
    return sorted(kept, key=lambda found: _position(plugin, found.owner, found.surface))


def listed_surfaces(plugin: Plugin) -> Iterator[tuple[str, str, Surface]]:
    """Each surface of a skill, command or agent: its owner, its name and where it stands."""
    kinds = [kind for kind in all_kinds().values() if isinstance(kind, OwnedKind)]
    listed = [candidate for kind in kinds for candidate in kind.candidates(plugin)]
    yield from sorted(listed, key=lambda each: _position(plugin, each[0], each[2]))


def _position(plugin: Plugin, owner: str | None, surface: Surface) -> int:
    """The owner's place among the plugin's skills and agents. With no owner, the last."""
    owners = [*plugin.skills.items(), *plugin.agents.items()]
    for position, (name, file) in enumerate(owners):
        # A skill and an agent may share a name, so the file decides.
        if name == owner and plugin.real_file(file) == surface.file:
            return position
    return len(owners)
