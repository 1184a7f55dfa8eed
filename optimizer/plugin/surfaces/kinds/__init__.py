"""The kinds of surface: where the text of each stands, its limits, and the proof that it arrived.

A new kind takes a class here, its name in `KindName`, and a search in `plugin/discovery/`.
"""

from optimizer.plugin.surfaces.kinds.base import SurfaceKind
from optimizer.plugin.surfaces.kinds.body import Body
from optimizer.plugin.surfaces.kinds.claude_md import ClaudeMd
from optimizer.plugin.surfaces.kinds.descriptions import Description, WhenToUse
from optimizer.plugin.surfaces.kinds.hook_note import NOTE_KINDS
from optimizer.plugin.surfaces.kinds.mcp import McpDescription, McpInstructions
from optimizer.plugin.surfaces.surface import KindName, Surface

KINDS: dict[KindName, SurfaceKind] = {
    kind.name: kind
    for kind in (
        Description(),
        WhenToUse(),
        Body(),
        *NOTE_KINDS,
        ClaudeMd(),
        McpInstructions(),
        McpDescription(),
    )
}


def kind_of(surface: Surface) -> SurfaceKind:
    return KINDS[surface.kind]
