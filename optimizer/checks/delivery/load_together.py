"""Load plugins together in Claude Code, on loopback, and see the listing that it sends.

None of their code is run: a survey may be of a stranger's marketplace.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.switches import Switches
from optimizer.claude.access import Access
from optimizer.claude.faults import fault_of
from optimizer.claude.job import Job, plugin_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.errors import CheckFailed
from optimizer.files.text import one_line
from optimizer.plugin.plugin import Plugin

_NO_HOOKS = {"disableAllHooks": True}
_NO_SERVERS = ("--strict-mcp-config",)
_ROOM_FOR_ALL = {"skillListingBudgetFraction": 1}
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
    binary: Path
    access: Access
    """It decides what a model's alias means. Nothing is sent to it."""

    def for_model(self, plugins: Sequence[Plugin], model: str) -> Replayed:
        return self._load(plugins, model, self.access).seen

    def with_room(self, plugins: Sequence[Plugin]) -> Loaded:
        """With a listing that cuts nothing, and less any plugin that stops the others."""
        try:
            return self._with_room(plugins)
        except CheckFailed as error:
            # If it does not run with no plugin either, that is the fault to report.
            self._with_room([])
            culprits = self._culprits(plugins, error)
        skipped = [skipping(plugin.name, cause) for plugin, cause in culprits]
        left_out = {plugin.address for plugin, _ in culprits}
        loaded = self._with_room([each for each in plugins if each.address not in left_out])
        return replace(loaded, skipped=[*skipped, *loaded.skipped])

    def _culprits(self, failing: Sequence[Plugin], error: CheckFailed) -> list[tuple[Plugin, str]]:
        if len(failing) == 1:
            return [(failing[0], str(error))]
        middle = len(failing) // 2
        found = []
        for half in (failing[:middle], failing[middle:]):
            try:
                self._with_room(half)
            except CheckFailed as narrower:
                found += self._culprits(half, narrower)
        return found

    def _with_room(self, plugins: Sequence[Plugin]) -> Loaded:
        return self._load(plugins, _ANY_MODEL, None, room=True)

    def _load(
        self, plugins: Sequence[Plugin], model: str, like: Access | None, *, room: bool = False
    ) -> Loaded:
        job = plugin_job(plugins[0], {}, rivals=plugins[1:]) if plugins else Job(("Hello.",), model)
        switches = Switches.of(plugins)
        job = replace(
            job,
            model=model,
            files=switches.installed(job.files),
            flags=job.flags + _NO_SERVERS,
            settings=_NO_HOOKS | (_ROOM_FOR_ALL if room else {}),
            repository=False,
        )
        transcript, requests = converse(self.binary, job, silent, like)
        fault = fault_of(transcript)
        if fault or not requests:
            raise CheckFailed(f"Claude Code did not run: {fault or 'it asked no model'}")
        seen = Replayed(requests[0], [], switches=switches)
        if seen.bare:
            raise CheckFailed("Claude is left with no Skill tool; see `agent` in settings.json")

        errors = {
            str(error.get("plugin")).partition("@")[0]: one_line(str(error.get("message")), 300)
            for error in transcript.init.get("plugin_errors") or ()
        }
        names = {each.get("name") for each in transcript.init.get("plugins") or ()}
        loaded = Loaded(seen, [])
        for plugin in plugins:
            if plugin.layout == "project" or plugin.name in names:
                loaded.plugins.append(plugin)
                if plugin.name in errors:
                    loaded.warnings.append(f"{plugin.name}: {errors[plugin.name]}")
            else:
                why = errors.get(plugin.name, f"see `claude plugin validate {plugin.root}`")
                cause = f"Claude Code does not load it: {why}"
                loaded.skipped.append(skipping(plugin.name, cause))
        return loaded


def skipping(name: str, cause: str) -> str:
    return f"{name}: skipped, since {cause}"
