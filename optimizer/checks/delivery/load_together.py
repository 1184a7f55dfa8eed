"""Load many plugins together on loopback, and find those that spoil it for the others."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.listing_fit import fit_of_job
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.switches import Switches
from optimizer.claude.access import Access
from optimizer.claude.job import Job, plugins_job
from optimizer.claude.loopback.listed_names import with_listed_names
from optimizer.claude.loopback.probe import NO_HOOKS, converse
from optimizer.errors import CheckFailed
from optimizer.files.text import one_line
from optimizer.files.tree import File
from optimizer.plugin.installed import STATE, use_counts
from optimizer.plugin.plugin import PERSONAL_PLACE, Plugin
from optimizer.plugin.settings import ROOM_FOR_ALL

_NO_SERVERS = ("--strict-mcp-config",)
_ROOM_FOR_ALL = {"skillListingBudgetFraction": 1, **ROOM_FOR_ALL}
_ANY_MODEL = "haiku"


@dataclass(frozen=True)
class Loaded:
    seen: Replayed
    plugins: list[Plugin]
    """Those that Claude Code accepted."""
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Loader:
    """Shows the listing. No plugin's code is run: a survey may be of a stranger's marketplace."""

    binary: Path
    access: Access
    """It decides what a model's alias means. Nothing is sent to it."""

    def for_model(self, plugins: Sequence[Plugin], model: str) -> Replayed:
        return self._load(plugins, model, self.access).seen

    def excess(self, plugins: Sequence[Plugin], model: str) -> int:
        """About how many characters must go for every description to arrive."""
        job = plugins_job(plugins)
        job = replace(job, model=model, files=Switches.of(plugins).installed(job.files))
        return fit_of_job(self.binary, job, self.access).excess

    def with_room(self, plugins: Sequence[Plugin]) -> Loaded:
        """With a listing that cuts nothing, and less any plugin that stops the others."""
        plugins = with_listed_names(plugins, self.binary)
        try:
            return self._with_room(plugins)
        except CheckFailed:
            # If it does not run with no plugin either, that is the fault to report.
            self._with_room([])
        culprits = _culprits(plugins, self._why_not_loaded)
        skipped = [skipping(plugin.name, cause) for plugin, cause in culprits]
        left_out = {plugin.address for plugin, _ in culprits}
        loaded = self._with_room([each for each in plugins if each.address not in left_out])
        return replace(loaded, skipped=[*skipped, *loaded.skipped])

    def _why_not_loaded(self, plugins: Sequence[Plugin]) -> str | None:
        try:
            self._with_room(plugins)
        except CheckFailed as error:
            return str(error)
        return None

    def _with_room(self, plugins: Sequence[Plugin]) -> Loaded:
        return self._load(plugins, _ANY_MODEL, None, room=True)

    def _load(
        self, plugins: Sequence[Plugin], model: str, like: Access | None, *, room: bool = False
    ) -> Loaded:
        job = plugins_job(plugins) if plugins else Job(("Hello.",), model)
        switches = Switches.of(plugins)
        counts = {
            f"{PERSONAL_PLACE}/{STATE}": File(json.dumps(use_counts(plugin.root)).encode())
            for plugin in plugins
            if plugin.layout == "personal" and not room
        }
        job = replace(
            job,
            model=model,
            files={**switches.installed(job.files), **counts},
            flags=job.flags + _NO_SERVERS,
            settings=NO_HOOKS | (_ROOM_FOR_ALL if room else {}),
            repository=False,
        )
        probed = converse(self.binary, job, like=like)
        if probed.fault or not probed.requests:
            raise CheckFailed(f"Claude Code did not run: {probed.fault or 'it asked no model'}")
        seen = Replayed(probed.requests[0], [], switches=switches)
        if seen.bare:
            raise CheckFailed("Claude is left with no Skill tool; see `agent` in settings.json")

        errors = {
            str(error.get("plugin")).partition("@")[0]: one_line(str(error.get("message")), 300)
            for error in probed.transcript.init.get("plugin_errors") or ()
        }
        names = {each.get("name") for each in probed.transcript.init.get("plugins") or ()}
        loaded = Loaded(seen, [])
        for plugin in plugins:
            if not plugin.loads_as_plugin or plugin.name in names:
                loaded.plugins.append(plugin)
                if plugin.name in errors:
                    loaded.warnings.append(f"{plugin.name}: {errors[plugin.name]}")
            else:
                why = errors.get(plugin.name, f"see `claude plugin validate {plugin.root}`")
                cause = f"Claude Code does not load it: {why}"
                loaded.skipped.append(skipping(plugin.name, cause))
        return loaded


def failing_hooks(binary: Path, plugins: Sequence[Plugin]) -> dict[str, str]:
    """By plugin, why no conversation starts well with it. This does run their hooks.

    A run in which a hook fails is not scored, so one plugin's hook could void a whole survey.
    """

    def problem_with(some: Sequence[Plugin]) -> str | None:
        probed = converse(binary, plugins_job(some))
        if hook := probed.transcript.failed_hook:
            said = one_line(hook.stderr[-150:])
            return f"its SessionStart hook fails (exit {hook.exit_code}: {said})"
        return None if probed.requests else "its hooks stop a greeting from reaching the model"

    hooked = [plugin for plugin in plugins if plugin.hook_files]
    return {plugin.name: cause for plugin, cause in _culprits(hooked, problem_with)}


def _culprits(
    plugins: Sequence[Plugin], problem_with: Callable[[Sequence[Plugin]], str | None]
) -> list[tuple[Plugin, str]]:
    """Those that have a problem alone, found by halving."""
    problem = problem_with(plugins) if plugins else None
    if problem is None:
        return []
    if len(plugins) == 1:
        return [(plugins[0], problem)]
    middle = len(plugins) // 2
    return _culprits(plugins[:middle], problem_with) + _culprits(plugins[middle:], problem_with)


def skipping(name: str, cause: str) -> str:
    return f"{name}: skipped, since {cause}"
