"""A surface, and where its text stands in a file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from pydantic import field_validator

from optimizer.files.schema import Schema

Wording = Mapping[str, str]
Kind = Literal["description", "when_to_use", "body", "hook_note", "claude_md"]
PLACEHOLDER = re.compile(r"\$\{[^{}]+\}|\$\([^()]+\)|\{\{[^{}\n]+\}\}|\$[A-Za-z_]\w+|\{[a-z_]+\}")
MASK = "\ufff9wording\ufffb"
"""What stands for a surface in the lock's view of a file."""


class Surface(Schema):
    kind: Kind
    file: str
    at: tuple[str, ...] = ()
    """The containers around the text, outermost first; see `layers`."""
    tune: bool = True
    only_with: str | None = None
    """For a hook that speaks only in some projects: the path that such a project holds."""

    @field_validator("file")
    @classmethod
    def _within_plugin(cls, file: str) -> str:
        path = PurePosixPath(file.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise ValueError("leads out of the plugin; give a path from the plugin's folder")
        return str(path)


@dataclass(frozen=True)
class Place:
    """`text[start:end]` holds `value`, and `encode` gives what must stand there for another value."""

    start: int
    end: int
    value: str
    encode: Callable[[str], str]


class NotFound(Exception):
    """The file does not hold the surface; the message says why."""


def arrives(text: str, received: str) -> bool:
    """Whether all of `text` is in `received`, but for white space and what placeholders became."""
    whole = " ".join(received.split())
    return all(" ".join(part.split()) in whole for part in PLACEHOLDER.split(text))
