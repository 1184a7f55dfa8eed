"""How one text of a wording differs from another."""

import difflib
import re

from optimizer.files.text import visible


def word_diff(before: str, after: str) -> list[tuple[str, str]]:
    """Pieces of text, each marked `=`, `-` or `+`."""
    old, new = (re.findall(r"\s*\S+", text) for text in (before, after))
    pieces = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        marked = [("=", old[i:j])] if kind == "equal" else [("-", old[i:j]), ("+", new[k:m])]
        pieces += [(mark, visible("".join(part))) for mark, part in marked if part]
    return pieces


def byte_change(before: str, after: str) -> str:
    return f"{len(after.encode()) - len(before.encode()):+,} bytes"
