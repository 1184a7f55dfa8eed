"""Two wordings side by side: each text whole, with what differs marked, and where it goes."""

from collections.abc import Mapping
from dataclasses import dataclass

from optimizer.files.text import visible
from optimizer.plugin.surfaces.surface import Surface, Wording
from optimizer.report.wording_diff import byte_change, word_diff

_PARTS = {
    "description": "The description in the front matter of",
    "when_to_use": "The when_to_use field in the front matter of",
    "body": "The text below the front matter of",
    "claude_md": "The instructions in",
    "mcp_instructions": "The MCP server's instructions in",
    "mcp_description": "The MCP tool's description in",
}


@dataclass(frozen=True)
class DiffPlace:
    part: str
    file: str
    """From the plugin's folder. Empty if wordopt.yaml no longer names the surface."""


@dataclass(frozen=True)
class TextDiff:
    surface: str
    text: str
    """The new text exactly, for the clipboard."""
    pieces: list[tuple[str, str, str]]
    """Each is `=`, `-` or `+`, then the white space before it, and then its words."""
    size: str


def places(wording: Wording, surfaces: Mapping[str, Surface]) -> dict[str, DiffPlace]:
    return {name: _place(surfaces.get(name)) for name in wording}


def _place(surface: Surface | None) -> DiffPlace:
    if surface is None:
        return DiffPlace("", "")
    otherwise = "The hook's note in" if surface.kind.endswith("_note") else "The text in"
    return DiffPlace(_PARTS.get(surface.kind, otherwise), visible(surface.file))


def shown(text: str) -> str:
    return visible(text.replace("\r\n", "\n"))


def _pieces(old: str, new: str) -> list[tuple[str, str, str]]:
    return [
        (mark, piece.removesuffix(piece.lstrip()), piece.lstrip())
        for mark, piece in word_diff(shown(old), shown(new))
    ]


def changes(old: Wording, new: Wording) -> list[TextDiff]:
    return [
        TextDiff(name, text, _pieces(old[name], text), byte_change(old[name], text))
        for name, text in new.items()
        if text != old[name]
    ]
