"""Which files a project may hold. A model's paths are untrusted, since they are written to disk."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from optimizer.files.tree import LITTER, File

MAX_FILES = 8
MAX_FILE_BYTES = 8_000
MAX_DEPTH = 8
MAX_PATH_BYTES = 150
STEERING = frozenset(
    {"claude.md", "claude.local.md", "agents.md", ".claude", ".claude-plugin", ".mcp.json"}
)
"""What Claude Code takes instructions from, or runs."""
# These would change which bytes of the workspace git commits, and so break the lock in a clone.
GIT_SETTINGS = frozenset({".gitignore", ".gitattributes", ".gitmodules"})

_REFUSED = STEERING | GIT_SETTINGS | {name.casefold() for name in LITTER}
# No `:` (a drive), `\` or `~` (a home, or a short name for `.git`), and no trailing dot or space.
_PORTABLE_NAME = re.compile(r"[\w.@+\[(][\w .,@+\[\]()&-]*(?<![. ])")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def usable_files(offered: Mapping[str, Any]) -> dict[str, File]:
    """Plain text files that stay inside the project on any system. The others are left out."""
    files: dict[str, File] = {}
    for spelt, text in offered.items():
        path = spelt.removeprefix("./")
        if not isinstance(text, str) or not _is_allowed(path):
            continue
        # JSON can carry half of a surrogate pair, which UTF-8 cannot store.
        data = text.encode(errors="replace")
        fits = len(data) <= MAX_FILE_BYTES and len(files) < MAX_FILES
        if fits and not any(_clash(path, other) for other in files):
            files[path] = File(data)
    return files


def _is_allowed(path: str) -> bool:
    parts = _folded(path).split("/")
    if len(parts) > MAX_DEPTH or len(path.encode(errors="replace")) > MAX_PATH_BYTES:
        return False
    if not all(_PORTABLE_NAME.fullmatch(part) for part in path.split("/")):
        return False
    return not any(part in _REFUSED or _WINDOWS_DEVICE.fullmatch(part) for part in parts)


def _clash(one: str, other: str) -> bool:
    """Whether two names differ only in case, or one path's file is the other's file or folder."""
    for mine, theirs in zip(PurePosixPath(one).parts, PurePosixPath(other).parts, strict=False):
        if mine != theirs:
            return _folded(mine) == _folded(theirs)
    return True


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
