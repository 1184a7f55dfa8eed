"""Which of a plugin's hooks `reach` checks: those that are meant to run when they could speak."""

import difflib
from collections.abc import Iterator

from optimizer.plugin.hooks import NOTE_EVENTS, Hook, declared_hooks, unreadable_hook_files
from optimizer.plugin.plugin import Plugin

_LOOKALIKES = ("PostToolUseFailure", "PostToolBatch", "StopFailure", "SessionEnd", "Setup")
"""Real events that are no misspelling of one that is checked."""


def meant_event(written: str) -> str | None:
    """The checked event that this is, or is a misspelling of."""
    known = {event.lower(): event for event in (*NOTE_EVENTS, *_LOOKALIKES)}
    close = difflib.get_close_matches(written.lower(), known, n=1, cutoff=0.8)
    return known[close[0]] if close and known[close[0]] in NOTE_EVENTS else None


def checked_hooks(plugin: Plugin) -> Iterator[tuple[str, Hook | None]]:
    """Each command hook with the file that it goes by, and each file that cannot be read."""
    for file in unreadable_hook_files(plugin):
        yield file, None
    hooks = [hook for hook in declared_hooks(plugin) if hook.command and meant_event(hook.event)]
    for event in NOTE_EVENTS:
        for hook in dict.fromkeys(hooks):
            if meant_event(hook.event) == event:
                yield _script_of(hook, plugin), hook


def _script_of(hook: Hook, plugin: Plugin) -> str:
    """The script that it runs, or else the file that declares it."""
    scripts = [name for name in plugin.files if name in hook.command and not name.endswith(".md")]
    return max(scripts, key=len, default=hook.file)
