"""Standing instructions: a plugin's CLAUDE.md template, or a section of CLAUDE.md or AGENTS.md."""

from optimizer.plugin.strings.place import Place
from optimizer.plugin.surfaces import containers
from optimizer.plugin.surfaces.kinds.base import ShownToModel, SurfaceKind
from optimizer.plugin.surfaces.surface import Surface, arrives


class ClaudeMd(SurfaceKind):
    name = "claude_md"
    when_seen = "part of the project's standing instructions"
    max_characters = 4000
    always_loaded = True
    joins_instructions = True
    promotion_note = "The CLAUDE.md template changed: existing projects must adopt it again."

    def locate(self, text: str, surface: Surface) -> Place:
        return containers.within(text, surface.at)

    def why_altered(self, text: str, before: str) -> str | None:
        if text.count("<!--") > before.count("<!--"):
            return "holds an HTML comment, which Claude Code would drop"
        return None

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        return surface.only_with is not None or arrives(text, shown.context)
