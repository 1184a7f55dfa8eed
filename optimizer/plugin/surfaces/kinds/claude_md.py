"""Standing instructions: a plugin's CLAUDE.md template, or a section of CLAUDE.md or AGENTS.md."""

import re

from optimizer.plugin.surfaces.kinds.base import ShownToModel, SurfaceKind
from optimizer.plugin.surfaces.surface import Surface

HTML_COMMENT = re.compile(r"(?s)<!--.*?-->")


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

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        """Claude Code drops some comments and keeps others. All that is around them is due."""
        reaches = super().reaches_model
        return all(reaches(part, surface, shown) for part in HTML_COMMENT.split(text))
