"""Whether Claude Code would start a program that a sandbox's files name."""

import json
import re
from typing import Any

from optimizer.files.tree import Tree
from optimizer.plugin import frontmatter

_STARTS_CODE = re.compile(
    r"command|(mcp|lsp)Servers|modules?|\w+Helper|\w+AuthRefresh|aws\w+Export"
)


def declares_code(files: Tree, *, hooks: bool) -> bool:
    """It errs towards yes. Without `hooks`, they are taken to be disabled."""
    for name, file in files.items():
        folder, _, inner = name.partition("/")
        is_project_s = folder == "project" and (".claude/" in inner or inner == ".mcp.json")
        if not (is_project_s or folder in ("plugin", "rivals", "home")):
            continue
        if name.lower().endswith(".md"):
            declared: Any = frontmatter.fields(file.data.decode(errors="replace"))
        elif name.lower().endswith(".json") and not name.endswith("package.json"):
            try:
                declared = json.loads(file.data)
            except (ValueError, RecursionError):
                continue
        else:
            continue
        if _names_code(declared, hooks):
            return True
    return False


def _names_code(declared: Any, hooks: bool) -> bool:
    waiting, seen = [declared], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:  # YAML's aliases can loop.
            continue
        seen.add(id(part))
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            for key, value in part.items():
                if value and (hooks if key == "hooks" else _STARTS_CODE.fullmatch(str(key))):
                    return True
                if key != "hooks":
                    waiting.append(value)
    return False
