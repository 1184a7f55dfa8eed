"""Hooks that are run alone, because a replay does not show what they would say.

Claude Code's events name no command, one hook's refusal keeps another from running, and the
replay does not wait for an async hook.
"""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from optimizer.cells.job import plugin_job
from optimizer.reach.artifacts import Artifact
from optimizer.reach.evals import Eval
from optimizer.reach.hook_events import OPENING_EVENTS
from optimizer.reach.hooks import to_run_alone
from optimizer.reach.replay import Seen
from optimizer.rehearsal.provoke import Provoked, provoke
from optimizer.wording.hooks import Hook
from optimizer.wording.plugin import Plugin

PATIENCE_SECONDS = 10
"""For a hook that Claude Code would not wait for, or that may well run a test suite."""


def with_runs_alone(
    replays: Mapping[Eval, Seen],
    binary: Path,
    plugins: Sequence[Plugin],
    artifacts: Sequence[Artifact],
    jobs: int,
) -> dict[Eval, Seen]:
    """Each hook is run alone once at most, with no scenario, and all the replays share that."""
    wanted = (hook for seen in replays.values() for hook in to_run_alone(artifacts, seen))
    hooks = list(dict.fromkeys(wanted))
    with ThreadPoolExecutor(jobs) as pool:
        runs = pool.map(partial(_run_alone, binary, plugins), hooks)
        alone = dict(zip(hooks, runs, strict=True))
    return {scenario: replace(seen, alone=alone) for scenario, seen in replays.items()}


def _run_alone(binary: Path, plugins: Sequence[Plugin], artifact: Artifact) -> Provoked:
    """It is waited for, and runs on each tool that its matcher fits, whatever its `if` says."""
    hook = artifact.hook
    assert hook is not None
    first, *rivals = (
        _with_only(plugin, hook, is_its_own=plugin is artifact.plugin) for plugin in plugins
    )
    # A subagent costs a conversation of its own.
    tools = [tool for tool in hook.tools if tool != "Agent"] or hook.tools
    return provoke(binary, plugin_job(first, {}, rivals=rivals), tools)


def _with_only(plugin: Plugin, hook: Hook, *, is_its_own: bool) -> Plugin:
    files = dict(plugin.files)
    for name in plugin.hook_files:
        try:
            declared = json.loads(files[name].data)
            _thin_out(declared, hook, is_its_own=is_its_own and name == hook.file)
        except (ValueError, TypeError, AttributeError, RecursionError):
            declared = {"name": plugin.name, "hooks": {}}
        files[name] = replace(files[name], data=json.dumps(declared).encode(), link=None)
    return replace(plugin, files=files, surfaces={})


def _thin_out(declared: Any, hook: Hook, *, is_its_own: bool) -> None:
    """Removes the other hooks, except that SessionStart may prepare what a later hook needs."""
    if isinstance(declared, list):
        for part in declared:
            _thin_out(part, hook, is_its_own=is_its_own)
    elif isinstance(declared, dict) and "hooks" in declared:
        _thin_out(declared["hooks"], hook, is_its_own=is_its_own)
    elif isinstance(declared, dict):
        for event, groups in declared.items():
            if event == hook.event:
                declared[event] = _own_group(groups, hook) if is_its_own else []
            elif event != "SessionStart" and isinstance(groups, list):
                declared[event] = []


def _own_group(groups: list[dict[str, Any]], hook: Hook) -> list[dict[str, Any]]:
    for group in groups:
        for entry in group.get("hooks", ()):
            if (entry.get("command"), group.get("matcher") or "") == (hook.command, hook.matcher):
                kept = {key: entry[key] for key in entry.keys() - {"async", "if"}}
                if hook.is_async or hook.event not in OPENING_EVENTS:
                    kept["timeout"] = min(entry.get("timeout", PATIENCE_SECONDS), PATIENCE_SECONDS)
                return [{**group, "hooks": [kept]}]
    return []
