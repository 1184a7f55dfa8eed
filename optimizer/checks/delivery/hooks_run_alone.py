"""Hooks that are run alone, because a replay does not show what they would say.

Claude Code's events name no command, one hook's refusal keeps another from running, and the
replay does not wait for an async hook.
"""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from optimizer.checks.delivery.artifacts import Artifact, find
from optimizer.checks.delivery.hooks import to_run_alone
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.trigger_evals.files import Eval
from optimizer.claude.hook_response import OPENING_EVENTS
from optimizer.claude.job import plugins_job
from optimizer.claude.loopback.probe import Probed
from optimizer.claude.loopback.provoke import provoke
from optimizer.plugin.hooks import Hook, command_line
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.typed_commands import as_sent

PATIENCE_SECONDS = 10
"""For a hook that Claude Code would not wait for, or that may well run a test suite."""


@dataclass(frozen=True)
class _Probe:
    artifact: Artifact
    task: str = ""
    paths: tuple[str, ...] = ()


def with_runs_alone(
    replays: Mapping[Eval, Replayed],
    binary: Path,
    plugins: Sequence[Plugin],
    artifacts: Sequence[Artifact],
    jobs: int,
) -> dict[Eval, Replayed]:
    """An eval that checks a hook has it run on its task and paths. The others share one run."""
    wanted = {
        trigger_eval: _probes_for(trigger_eval, artifacts, seen)
        for trigger_eval, seen in replays.items()
    }
    distinct = list(dict.fromkeys(chain.from_iterable(wanted.values())))
    with ThreadPoolExecutor(jobs) as pool:
        runs = dict(zip(distinct, pool.map(partial(_run, binary, plugins), distinct), strict=True))
    return {
        trigger_eval: replace(
            seen, alone={probe.artifact: runs[probe] for probe in wanted[trigger_eval]}
        )
        for trigger_eval, seen in replays.items()
    }


def _probes_for(trigger_eval: Eval, artifacts: Sequence[Artifact], seen: Replayed) -> list[_Probe]:
    checks = (*trigger_eval.expect, *trigger_eval.absent)
    checked = [each for check in checks for each in find(artifacts, check.path)]
    probes = []
    for hook in to_run_alone(artifacts, seen):
        if hook in checked:
            probes.append(_Probe(hook, trigger_eval.task, trigger_eval.paths))
        else:
            probes.append(_Probe(hook))
    return probes


def _run(binary: Path, plugins: Sequence[Plugin], probe: _Probe) -> Probed:
    """The hook is waited for. Its `if` stands, since it may guard something that costs."""
    hook = probe.artifact.hook
    assert hook is not None
    thinned = [
        _with_only(plugin, hook, is_its_own=plugin is probe.artifact.plugin) for plugin in plugins
    ]
    job = plugins_job(thinned)
    if probe.task:
        job = replace(job, turns=(as_sent(probe.task),))
    return provoke(binary, job, _calls(hook, probe.paths))


def _calls(hook: Hook, paths: Sequence[str]) -> list[str]:
    on_files = [tool for tool in ("Read", "Edit", "Write") if tool in hook.tools]
    if paths and on_files:
        return [f"{on_files[0]} {path}" for path in paths]
    # A subagent costs a conversation of its own.
    return [tool for tool in hook.tools if tool != "Agent"] or hook.tools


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
            if (command_line(entry), group.get("matcher") or "") == (hook.command, hook.matcher):
                kept = {key: value for key, value in entry.items() if key != "async"}
                if hook.is_async or hook.event not in OPENING_EVENTS:
                    kept["timeout"] = min(entry.get("timeout", PATIENCE_SECONDS), PATIENCE_SECONDS)
                return [{**group, "hooks": [kept]}]
    return []
