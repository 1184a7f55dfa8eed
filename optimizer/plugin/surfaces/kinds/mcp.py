"""An MCP server's instructions and its tools' descriptions."""

import unicodedata

from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.surfaces import named_strings
from optimizer.plugin.surfaces.kinds.base import ShownToModel, SurfaceKind
from optimizer.plugin.surfaces.surface import Surface, arrives

MCP_CHARACTERS = 4096
"""Claude Code cuts a server's instructions here, and a description that it does not defer."""


class ServedText(SurfaceKind):
    max_characters = 2000

    def locate(self, text: str, surface: Surface) -> Place:
        if not surface.of:
            raise NotFound(
                "its entry has no `of` in wordopt.yaml; give the tool's full name, "
                "or for instructions the server's prefix, such as mcp__notes__"
            )
        return named_strings.locate(text, surface.at)

    def length_limit(self, before: str) -> int:
        return min(super().length_limit(before), MCP_CHARACTERS)

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        # The plugin's own text may overflow, and then only its start is sought.
        sought = text if len(text) <= MCP_CHARACTERS else text[: MCP_CHARACTERS // 2]
        return arrives(plain(sought), plain(shown.served.get(surface.of or "", "")))


class McpInstructions(ServedText):
    name = "mcp_instructions"
    when_seen = (
        "an MCP server's instructions, shown at the start of every conversation; "
        "until Claude searches for the server's tools, it has only this and their names"
    )
    always_loaded = True

    def why_altered(self, text: str, before: str) -> str | None:
        if text.count("<") > before.count("<"):
            return "holds <, which Claude Code would show as &lt;; use words"
        return None


class McpDescription(ServedText):
    name = "mcp_description"
    when_seen = (
        "an MCP tool's description, matched against Claude's keyword searches for tools "
        "and shown once the tool is found; decides whether the tool is called"
    )


def plain(text: str) -> str:
    """Claude Code normalises a server's text, and drops its invisible characters."""
    if not text.isascii():
        normal = unicodedata.normalize("NFKC", text)
        text = "".join(each for each in normal if unicodedata.category(each) != "Cf")
    return " ".join(text.split())
