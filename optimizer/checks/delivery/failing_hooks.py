"""A run in which a hook fails is not scored, so one plugin's hook could void a whole survey."""

from collections.abc import Sequence
from pathlib import Path

from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse
from optimizer.files.text import one_line
from optimizer.plugin.plugin import Plugin


def failing_hooks(binary: Path, plugins: Sequence[Plugin]) -> dict[str, str]:
    """By plugin, why no conversation starts well with it. They are tried for free, on loopback."""
    hooked = [plugin for plugin in plugins if plugin.hook_files]
    problem = _problem(binary, hooked) if hooked else None
    if problem is None:
        return {}
    if len(hooked) == 1:
        return {hooked[0].name: problem}
    middle = len(hooked) // 2
    return failing_hooks(binary, hooked[:middle]) | failing_hooks(binary, hooked[middle:])


def _problem(binary: Path, plugins: Sequence[Plugin]) -> str | None:
    job = plugin_job(plugins[0], {}, rivals=plugins[1:])
    transcript, requests = converse(binary, job)
    if hook := transcript.failed_hook:
        said = one_line(hook.stderr[-150:])
        return f"its SessionStart hook fails (exit {hook.exit_code}: {said})"
    return None if requests else "its hooks stop a greeting from reaching the model"
