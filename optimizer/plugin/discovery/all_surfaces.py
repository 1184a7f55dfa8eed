"""The surfaces that a plugin has to offer, of every kind."""

from collections.abc import Sequence

from optimizer.plugin.discovery.base import Discovery, FoundSurface
from optimizer.plugin.discovery.hook_notes import find_hook_notes
from optimizer.plugin.discovery.instructions import find_instructions
from optimizer.plugin.discovery.mcp_texts import find_mcp_texts
from optimizer.plugin.discovery.skill_parts import find_skill_parts
from optimizer.plugin.layout import ENTRY
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.hook_note import HookNote


def find_surfaces(discovery: Discovery) -> list[FoundSurface]:
    """Each skill's together, then each agent's, then the rest."""
    for warning in discovery.plugin.warnings:
        discovery.warn(warning)
    finds = [
        *find_skill_parts(discovery),
        *find_hook_notes(discovery),
        *find_instructions(discovery.plugin),
        *find_mcp_texts(discovery),
    ]
    kept = []
    for found in finds:
        if found.surface.file == ENTRY:
            discovery.warn(
                f"{found.name} stands in marketplace.json, where it cannot be tuned; "
                "move the text to a file that the hook prints"
            )
        elif not _gives_way(found, [other for other in finds if other is not found]):
            kept.append(found)
    return kept


def _gives_way(found: FoundSurface, others: Sequence[FoundSurface]) -> bool:
    """No two surfaces may overlap, or share a name."""
    surface = found.surface
    in_its_file = [other.surface for other in others if other.surface.file == surface.file]
    if surface.kind == "body":  # One that a hook prints is offered as that hook's note.
        return any(isinstance(kind_of(other), HookNote) for other in in_its_file)
    if surface.kind == "claude_md":  # A heading or a file may spell any name.
        return any(other.name == found.name for other in others)
    # A server's document that a hook prints too, or that is a skill, is tuned as that.
    is_served_document = bool(surface.of) and surface.file.endswith((".md", ".txt"))
    return is_served_document and any(not other.of for other in in_its_file)
