"""Give a plugin a hook or a template that it lacks."""

import contextlib
import json
from collections.abc import Iterator

from optimizer.errors import BadInput
from optimizer.files.text import parse_json, write_atomically
from optimizer.plugin.layout import SETTINGS
from optimizer.plugin.plugin import Plugin

_NOTE_FILES = {"SessionStart": "session-note.md", "UserPromptSubmit": "prompt-note.md"}


@contextlib.contextmanager
def added(plugin: Plugin, files: dict[str, str]) -> Iterator[None]:
    """The files are taken out again if what follows fails."""
    for name, text in files.items():
        write_atomically(plugin.root / name, text)
    try:
        yield
    except BaseException:
        for name in files:
            if name in plugin.files:
                write_atomically(plugin.root / name, plugin.files[name].data)
            else:
                (plugin.root / name).unlink()
        raise


def new_hook(plugin: Plugin, event: str = "SessionStart") -> dict[str, str]:
    """The files that give a plugin or a project a hook with a note, beside any that it has."""
    if event not in _NOTE_FILES:
        raise BadInput(f'a hook cannot be added for "{event}"; use {" or ".join(_NOTE_FILES)}')
    if plugin.layout == "project":
        hooks_file = SETTINGS
        note_file = f".claude/hooks/{_NOTE_FILES[event]}"
        variable = "CLAUDE_PROJECT_DIR"
    else:
        _require_plugin(plugin)
        hooks_file = "hooks/hooks.json"
        note_file = f"hooks/{_NOTE_FILES[event]}"
        variable = "CLAUDE_PLUGIN_ROOT"
    declared = {}
    if hooks_file in plugin.files:
        hooks_file = plugin.real_file(hooks_file)
        declared = parse_json(plugin.text(hooks_file).lstrip("\ufeff"), hooks_file)
    hook = {"type": "command", "command": f'cat "${{{variable}}}/{note_file}"'}
    try:
        events = declared.setdefault("hooks", {})
        events.setdefault(event, []).append({"hooks": [hook]})
    except AttributeError:
        raise BadInput(
            f"{plugin.root / hooks_file}: is not a hooks file; `claude plugin validate` says why"
        ) from None
    _require_new(plugin, note_file)
    hooks = json.dumps(declared, indent=2, ensure_ascii=False) + "\n"
    note = _greeting(plugin) if event == "SessionStart" else _reminder(plugin)
    return {hooks_file: hooks, note_file: note}


def new_template(plugin: Plugin) -> dict[str, str]:
    """The file that gives the plugin a CLAUDE.md template."""
    name = "templates/claude-md-section.md"
    template = f"## {plugin.name}\n\n{_greeting(plugin)}"
    _require_plugin(plugin)
    _require_new(plugin, name)
    return {name: template}


def _require_plugin(plugin: Plugin) -> None:
    if plugin.layout != "plugin":
        raise BadInput(
            f"{plugin.root}: is not a plugin, so it can hold no hook or template; "
            "wrap it in one first"
        )


def _require_new(plugin: Plugin, name: str) -> None:
    if name in plugin.files:
        raise BadInput(f"{plugin.root / name}: exists already; leave out the flag that adds it")


def _greeting(plugin: Plugin) -> str:
    skills = ", ".join(map(plugin.call_name, plugin.skills))
    return f"The {plugin.name} plugin is installed. It has {skills}.\n"


def _reminder(plugin: Plugin) -> str:
    skills = " or ".join(map(plugin.call_name, plugin.skills or plugin.agents)) or plugin.name
    return f"Consider whether {skills} fits this request.\n"
