"""A surface as wordopt.yaml declares it, and whether its text arrived."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Literal

from pydantic import field_validator

from optimizer.files.schema import Schema

Wording = Mapping[str, str]
PLACEHOLDER = re.compile(r"\$\{[^{}]+\}|\$\([^()]+\)|\{\{[^{}\n]+\}\}|\$[A-Za-z_]\w+|\{[a-z_]+\}")
KindName = Literal[
    "description",
    "when_to_use",
    "body",
    "hook_note",
    "prompt_note",
    "pre_tool_note",
    "post_tool_note",
    "stop_note",
    "claude_md",
    "mcp_instructions",
    "mcp_description",
]
"""Each has a class in `kinds/`."""


class Surface(Schema):
    kind: KindName
    file: str
    at: tuple[str, ...] = ()
    """The containers around the text, outermost first; see `containers`."""
    of: str | None = None
    """For an MCP server's text: the tool's full call name, or for instructions the prefix."""
    tune: bool = True
    only_with: str | None = None
    """For a hook that speaks only in some projects: the path that such a project holds."""
    provoked_by: str | None = None
    """What makes its hook speak: a tool, a tool and its argument, or a prompt."""

    @field_validator("file")
    @classmethod
    def _within_plugin(cls, file: str) -> str:
        path = PurePosixPath(file.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise ValueError("leads out of the plugin; give a path from the plugin's folder")
        return str(path)


def slug(text: str) -> str:
    """Any text as a part of a surface's name."""
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:60] or "text"


def arrives(text: str, received: str) -> bool:
    """Whether all of `text` is in `received`, but for white space and what placeholders became."""
    whole = " ".join(received.split())
    return all(" ".join(part.split()) in whole for part in PLACEHOLDER.split(text))
