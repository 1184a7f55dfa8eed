"""What a plugin has that steers Claude, and that no kind of surface covers."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from optimizer.plugin import frontmatter
from optimizer.plugin.hooks import NOTE_EVENTS
from optimizer.plugin.layout import HOOKS, SETTINGS, redirects
from optimizer.plugin.plugin import Plugin

# What it is called, its usual places, and the manifest's key for it.
_PARTS = (
    ("output styles", ("output-styles", ".claude/output-styles"), "outputStyles"),
    ("language servers", (".lsp.json",), "lspServers"),
    ("rules", ("rules", ".claude/rules"), None),
    ("monitors", ("monitors",), "monitors"),
    ("workflows", ("workflows", ".claude/workflows"), "workflows"),
    ("default settings", ("settings.json",), "settings"),
    ("channels", (), "channels"),
)


def untunable(plugin: Plugin) -> list[str]:
    """A line for each kind of thing. What a kind of surface has looked at, it reports itself."""
    return list(dict.fromkeys([*_parts(plugin), *_hooks(plugin), *_within_files(plugin)]))


def _parts(plugin: Plugin) -> Iterator[str]:
    for what, usual, key in _PARTS:
        places = [*usual, *(redirects(plugin.manifest, key) if key else ())]
        if plugin.layout in ("skill", "personal"):  # The rest is a skill's reading matter.
            places = []
        if plugin.layout == "project":  # The rest of a project is its code.
            places = [place for place in places if place.startswith(".claude/")]
        found = [place for place in places if _holds(plugin, place)]
        if not found and key in plugin.manifest:
            found = [f"`{key}` in the manifest"]
        if found:
            yield f"{what} ({', '.join(dict.fromkeys(found))})"


def _holds(plugin: Plugin, place: str) -> bool:
    # Not all of a project is read, so its folders are looked for on disk.
    if plugin.layout == "project":
        return (plugin.root / place).exists()
    return any(name == place or name.startswith(f"{place}/") for name in plugin.files)


def _hooks(plugin: Plugin) -> Iterator[str]:
    """`Plugin.hook_files` has only the files with a command hook, so they are read here."""
    declared = [plugin.manifest]
    for file in (HOOKS, SETTINGS, *redirects(plugin.manifest, "hooks")):
        with contextlib.suppress(KeyError, ValueError, RecursionError):
            declared.append(json.loads(plugin.files[file].data))
    for event, kind in _hook_types(declared):
        if kind != "command" or event not in NOTE_EVENTS:
            yield f"the {event} hook of type {kind}"


def _hook_types(declared: Any, event: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(declared, list):
        for part in declared:
            yield from _hook_types(part, event)
    elif isinstance(declared, dict):
        if event and "type" in declared:
            yield event, str(declared["type"])
        for key, value in declared.items():
            if key == "hooks" or (not event and key[:1].isupper()):
                yield from _hook_types(value, event if key == "hooks" else key)


def _within_files(plugin: Plugin) -> Iterator[str]:
    files = [*plugin.skills.values(), *plugin.agents.values()]
    if hooked := [file for file in files if "hooks" in frontmatter.fields(plugin.text(file))]:
        yield f"hooks in frontmatter ({', '.join(hooked)})"
    if plugin.agents:
        yield f"the prompts of agents ({', '.join(plugin.agents)})"
