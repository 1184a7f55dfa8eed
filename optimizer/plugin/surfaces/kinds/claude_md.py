"""Standing instructions: a plugin's CLAUDE.md template, or a section of CLAUDE.md or AGENTS.md."""

from optimizer.plugin.surfaces.kinds.base import SurfaceKind


class ClaudeMd(SurfaceKind):
    name = "claude_md"
    when_seen = "part of the project's standing instructions"
    max_characters = 4000
    always_loaded = True
    joins_instructions = True
    promotion_note = "The CLAUDE.md template changed: existing projects must adopt it again."

    def why_altered(self, text: str, before: str) -> str | None:
        if text.count("<!--") > before.count("<!--"):
            return "holds an HTML comment, which Claude Code would drop"
        return None
