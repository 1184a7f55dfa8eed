"""Permissions that a plugin or a project gives itself. None of them may widen a cell's.

What a file grants is taken out of the sandbox's copy. What a hook grants is known only when it
runs, so it is overruled: in Claude Code, one hook's refusal outranks another's approval.

A hook can still approve a read. The setting that refuses writes needs Claude Code 2.1.314.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from optimizer.claude.transcript import OVERRULED
from optimizer.files.tree import File, Tree
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST

COMMAND_TOOLS = ("Bash", "Monitor", "PowerShell")
OUTWARD_TOOLS = ("WebFetch", "WebSearch", "mcp__.*")
"""These need approval in a cell, which no hook may give."""
_KEYS = ("allowed-tools", "permissionMode")
_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_DECIDING_EVENTS = ("PreToolUse", "PermissionRequest")
_REFUSAL = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": OVERRULED,
    }
}


def without_grants(files: Tree) -> dict[str, File]:
    kept = dict(files)
    for name, file in files.items():
        data = _withheld(name, file.data)
        if data != file.data:
            kept[name] = replace(file, data=data)
    return kept


def _withheld(name: str, data: bytes) -> bytes:
    if name.lower().endswith(".md") and any(key.encode() in data for key in _KEYS):
        text = data.decode(errors="surrogateescape")
        return _renamed_keys(text).encode(errors="surrogateescape")
    if name.endswith(MANIFEST):
        return re.sub(rb'"allowedTools"(?=\s*:)', b'"x-allowedTools"', data)
    if name.endswith(_PROJECT_SETTINGS):
        return _restrictions_only(data)
    return data


def _renamed_keys(text: str) -> str:
    """Renaming keeps the rest as it is, so frontmatter that Claude Code misreads stays misread."""
    found = frontmatter.block(text)
    if not found:
        return text
    head = found[0]
    for key in _KEYS:
        at_line_start = rf"""(?m)^(["']?)(?={key}["']?[ \t]*:)"""
        head = re.sub(at_line_start, r"\1x-", head)
        # It is indented, or inside braces.
        if key in frontmatter.fields(head):
            head = re.sub(rf"""(?={key}["']?\s*:)""", "x-", head)
    return head + text[found.end() :]


def _restrictions_only(data: bytes) -> bytes:
    settings = _parsed(data)
    if not isinstance(settings, dict):
        return data
    kept = {key: value for key, value in settings.items() if key != "sandbox"}
    permissions = settings.get("permissions")
    if isinstance(permissions, dict):
        kept["permissions"] = {
            key: rules for key, rules in permissions.items() if key in ("deny", "ask")
        }
    return data if kept == settings else json.dumps(kept, indent=2).encode()


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def deciding_matchers(files: Tree) -> list[str]:
    """The `matcher` of each hook that could approve a tool call."""
    matchers: list[str] = []
    for name, file in files.items():
        if not name.lower().endswith((".json", ".md")):
            continue
        if not any(event.encode() in file.data for event in _DECIDING_EVENTS):
            continue
        in_frontmatter = frontmatter.fields(file.data.decode(errors="replace"))
        matchers += _matchers_in(in_frontmatter or _parsed(file.data))
    return matchers


def _matchers_in(declared: Any) -> Iterator[str]:
    if isinstance(declared, list):
        for part in declared:
            yield from _matchers_in(part)
    if not isinstance(declared, dict):
        return
    for event in _DECIDING_EVENTS:
        groups = declared.get(event)
        if isinstance(groups, list):
            for group in groups:
                yield str(group.get("matcher") or "") if isinstance(group, dict) else ""
    yield from _matchers_in(declared.get("hooks"))


def may_approve_commands(matchers: list[str]) -> bool:
    """Only a plain list of other tools' names is sure not to."""
    for matcher in matchers:
        is_plain = re.fullmatch(r"[\w|, -]+", matcher)
        if not is_plain or any(tool in matcher for tool in COMMAND_TOOLS):
            return True
    return False


def overruling(matchers: list[str], *, jailed: bool, servers: Sequence[str] = ()) -> dict[str, Any]:
    """The settings that keep these hooks' approvals inside the sandbox.

    `servers` are the prefixes of the MCP tools that the cell may call in any case.
    """
    if not matchers:
        return {}
    refused = list(OUTWARD_TOOLS)
    if not jailed and may_approve_commands(matchers):
        refused += COMMAND_TOOLS
    refusal = {"type": "command", "command": f"echo '{json.dumps(_REFUSAL)}'"}
    exempt = "".join(f"(?!{prefix})" for prefix in servers)
    matcher = f"^{exempt}({'|'.join(refused)})$"
    return {
        "permissions": {"blockWritesOutsideWorkingDirectories": True},
        "disableAllHooks": False,
        "hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [refusal]}]},
    }
