"""The two sides of a test, and what can be told of them for free."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.checks.delivery.reach import standing_losses
from optimizer.checks.delivery.results import CheckOutcome
from optimizer.checks.delivery.switches import SWITCHED_OFF, USER_ONLY
from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.checks.run_all import MILD_LOSSES, require_checks
from optimizer.errors import CheckFailed
from optimizer.files.tree import File
from optimizer.measure.connection import Connection
from optimizer.measure.progress import Progress
from optimizer.plugin import frontmatter
from optimizer.plugin.included_files import declared
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import Plugin
from optimizer.stats.cell_request import CellRequest
from optimizer.workspace.callees import Callee
from optimizer.workspace.plugin_state import differing
from optimizer.workspace.workspace import Workspace

VisibleFiles = dict[str, tuple[str, bool]]
_CHECKS_OF_A_PLUGIN = ("delivery", "conformance")


@dataclass(frozen=True)
class PluginVersion:
    """A plugin, the models that it is run on, and the Claude Code that runs it."""

    label: str
    workspace: Workspace
    models: tuple[str, ...]
    connection: Connection
    draw: str = ""
    """Sets its cells apart, where their keys would not tell them from the other side's."""

    def request(self, task: str, model: str, rep: int) -> CellRequest:
        workspace = self.workspace
        return CellRequest(workspace.baseline, workspace.tasks[task], model, rep, draw=self.draw)

    def require_checks(self, progress: Progress) -> None:
        connection = self.connection
        require_checks(
            self.workspace,
            connection.binary,
            self.workspace.baseline,
            progress,
            connection.check,
            connection.access,
            self.models,
        )

    def why_unmeasurable(self) -> str | None:
        """A fault, such as a hook that crashes, that would make an error of every cell."""
        connection = self.connection
        faults = undelivered_surfaces(
            self.workspace, connection.binary, {}, connection.access, self.models[:1], on_disk=False
        )
        return next(faults, None)

    def losses(self) -> dict[tuple[str, str], CheckOutcome]:
        plugins = [self.workspace.plugin, *self.workspace.snapshot.rivals]
        found = standing_losses(plugins, self.connection.binary).failures
        return {(each.path, each.cause): each for each in found}


def seen(workspace: Workspace) -> VisibleFiles:
    """All of the plugin and its rivals that a cell could see, but for a manifest's `version`."""
    files = _installed(workspace.plugin)
    files["CLAUDE.md, from the template"] = File(
        workspace.plugin.template(workspace.baseline).encode()
    )
    for rival in workspace.snapshot.rivals:
        files |= {f"{rival.name}: {name}": file for name, file in _installed(rival).items()}
    return {name: (file.sha256, file.executable) for name, file in files.items()}


def _installed(plugin: Plugin) -> dict[str, File]:
    files = {name.partition("/")[2]: file for name, file in plugin.installed({}).items()}
    if manifest := declared(files):
        manifest.pop("version", None)
        files[MANIFEST] = File(json.dumps(manifest, sort_keys=True).encode())
    return files


def changed_files(old: Workspace, new: Workspace) -> list[str]:
    before, after = seen(old), seen(new)
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def share_keys(old: Workspace, new: Workspace) -> bool:
    """A cell's key covers neither a file's mode nor how a surface is quoted."""
    before, after = old.plugin_state, new.plugin_state
    if old.baseline != new.baseline:
        return False
    if before.digest == after.digest:
        return True
    # Cells also pass between states that differ only on demand, which must then be all that does.
    edits = differing(before.on_demand, after.on_demand)
    return before.always == after.always and (
        len(changed_files(old, new)) > len(edits) or _as_written(old) != _as_written(new)
    )


def _as_written(workspace: Workspace) -> list[object]:
    plugin = workspace.plugin
    blocks = [frontmatter.block(plugin.text(file)) for file in plugin.skills.values()]
    executables = [name for name, (_, executable) in seen(workspace).items() if executable]
    return [executables, *(block and block[0] for block in blocks)]


def vanished_callees(old: Workspace, new: Workspace) -> Iterator[str]:
    """A line for each skill or agent that a task still calls for, and that only `old` has."""
    for callee in _called_for(new):
        if callee.name in old.callees.by_name and callee.name not in new.callees.by_name:
            yield (
                f"the {callee.kind} {callee.name} is gone, and tasks still call for it; "
                "if it was renamed, correct the checker and tasks, and relock"
            )


def removed_callees(old: Workspace, new: Workspace) -> Iterator[str]:
    """The same for those that no task calls for, whose loss no run could show."""
    accounted_for = {*old.plugin.later_names.values(), *(each.name for each in _called_for(new))}
    for callee in old.callees.own:
        if callee.name not in accounted_for:
            yield f"the {callee.kind} {callee.name} is gone, and no task calls for it"


def _called_for(workspace: Workspace) -> list[Callee]:
    rules = [workspace.act(task) for task in workspace.tuning_tasks if task.positive]
    named = [callee for rule in rules for callee in workspace.callees.named_in(rule)]
    return list(dict.fromkeys(named))


def breakage(
    old: PluginVersion, new: PluginVersion, progress: Progress, *, relocked: bool
) -> tuple[list[str], list[str]]:
    """What the real binary shows on loopback to work only on the old side: faults, and notes.

    If the new plugin was `relocked`, a skill that it keeps for the user alone is meant to be so.
    Raises `CheckFailed` if a check fails for another cause than the change.
    """
    mild: tuple[str, ...] = (*MILD_LOSSES, USER_ONLY) if relocked else MILD_LOSSES
    # Otherwise the switch is in the user's local settings, which no commit has.
    if not relocked and old.workspace.plugin.settings != new.workspace.plugin.settings:
        mild = tuple(cause for cause in mild if cause != SWITCHED_OFF)
    faults, notes = _new_losses(old, new, mild)
    if faults:
        return faults, notes
    try:
        new.require_checks(progress)
    except CheckFailed as failure:
        if failure.data.get("gate") not in _CHECKS_OF_A_PLUGIN:
            raise
        try:
            old.require_checks(progress)
        except CheckFailed:
            raise failure from None
        faults = failure.data["failures"]
    return faults, notes


def _new_losses(
    old: PluginVersion, new: PluginVersion, mild: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """Descriptions that no longer arrive, whether or not they are tuned or have tasks."""
    losses = new.losses()
    before = old.losses() if losses else {}
    already_lost = {path for path, cause in before if cause not in MILD_LOSSES}
    arrived = _paths_that_existed(old.workspace, new.workspace) - already_lost
    faults, notes = [], []
    for (path, cause), loss in losses.items():
        if (path, cause) in before:
            continue
        if path in arrived and cause not in mild:
            faults.append(loss.text)
        else:
            notes.append(loss.text)
    return faults, notes


def _paths_that_existed(old: Workspace, new: Workspace) -> set[str]:
    """As `reach` names them today: beside rivals, a path starts with its plugin's name."""
    kept = [each for each in new.callees.own if each.name in old.plugin.later_names]
    files = {*old.plugin.files, *map(new.callees.file, kept)}
    paths = files | {f"{new.plugin.name}/{file}" for file in files}
    return paths | {f"{each.name}/{file}" for each in old.snapshot.rivals for file in each.files}
