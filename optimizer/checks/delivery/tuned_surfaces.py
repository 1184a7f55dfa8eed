"""Proof, through the real binary, that a wording reaches the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from optimizer.checks.delivery.artifacts import artifacts_of
from optimizer.checks.delivery.listing_fit import fit_of_job
from optimizer.checks.delivery.switches import Switches
from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary
from optimizer.claude.faults import undelivered
from optimizer.claude.job import cell_job, job_alone
from optimizer.claude.listing_room import ListingFit
from optimizer.claude.loopback import mcp
from optimizer.claude.loopback.probe import converse, require_hooks
from optimizer.claude.loopback.provoke import provoke
from optimizer.claude.loopback.request import ApiRequest
from optimizer.files.english import first_few
from optimizer.plugin.hooks import declared_hooks
from optimizer.plugin.layout import SETTINGS
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.base import ShownToModel
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.surface import Wording
from optimizer.plugin.waiting_skills import file_to_read
from optimizer.workspace.workspace import Workspace

NoteRequest = Callable[[str, ApiRequest], None]
"""Is told a model's alias, and the first request that it was sent."""


def undelivered_surfaces(
    workspace: Workspace,
    binary: Path,
    wording: Wording,
    access: Access | None = None,
    models: Sequence[str] = (),
    *,
    on_disk: bool = True,
    note: NoteRequest | None = None,
    may_overflow: bool = False,
) -> Iterator[str]:
    """A line for each part of the wording that is missing where the model should see it.

    How much of the skill listing fits depends on the model, so each is tried as the back end
    resolves it. By default those are the workspace's models and the environment's back end.
    Only a plugin that is `on_disk` can be looked into with `wordopt sandbox`.
    With `may_overflow`, a description may be dropped from a full listing, as in a shortening run.
    """
    if switched_off := list(_switched_off(workspace.plugin, wording)):
        yield from switched_off
        return
    access = access or Access.from_environment()
    for model in models or workspace.config.models:
        missing = _missing(
            workspace,
            binary,
            wording,
            access,
            model,
            note,
            on_disk=on_disk,
            may_overflow=may_overflow,
        )
        if lost := list(missing):
            if declared_hooks(workspace.plugin):
                require_hooks(binary)
            yield from (line + _settings_in_force(workspace) for line in lost)
            return


def _switched_off(plugin: Plugin, wording: Wording) -> Iterator[str]:
    """A skill that is denied by name is still listed, so no request would show it."""
    if not plugin.settings:
        return
    switches = Switches({SETTINGS: plugin.settings})
    files = {plugin.surfaces[name].file for name in wording}
    for artifact in artifacts_of([plugin]):
        is_called = artifact.kind in ("skill", "command", "agent")
        is_tuned = is_called and plugin.real_file(artifact.file) in files
        if is_tuned and (loss := switches.denied(artifact)):
            yield f"{artifact.file}: {loss.detail}; {loss.fix}"


def _settings_in_force(workspace: Workspace) -> str:
    names = []
    for plugin in (workspace.plugin, *workspace.snapshot.rivals):
        for key, value in plugin.settings.items():
            names += [f"{key}.{each}" for each in value] if key in ("env", "permissions") else [key]
    listed = ", ".join(f"`{name}`" for name in names)
    return f"; runs get {listed} from {SETTINGS}, which can hide it" if names else ""


def run_hooks(plugin: Plugin, wording: Wording, event: str, provoked_by: str | None) -> str:
    """What the plugin's hooks for an event tell the model; nothing if a SessionStart hook fails."""
    binary = find_binary(prefer_bundled=False)
    provoked = provoke(binary, job_alone(plugin, wording), [provoked_by] if provoked_by else [])
    transcript = provoked.transcript
    if event != "SessionStart":
        return "\n".join(map(provoked.arrived, transcript.hook_responses(event)))
    if transcript.failed_hook:
        return ""
    return transcript.hook_context


def _missing(
    workspace: Workspace,
    binary: Path,
    wording: Wording,
    access: Access,
    model: str,
    note: NoteRequest | None,
    *,
    on_disk: bool,
    may_overflow: bool,
) -> Iterator[str]:
    task = workspace.tuning_tasks[0]
    job = cell_job(workspace, wording, task, model)
    job = replace(job, turns=("Hello.",))
    probed = converse(binary, job, mcp.loading, access)
    transcript, requests = probed
    fault = probed.fault or undelivered(transcript, workspace, wording, task)
    if fault and fault.kind == "refused":
        yield str(fault)
        return
    if fault:
        yield f"{fault}; run `wordopt sandbox {task.id}` to see it" if on_disk else str(fault)
        return
    if not requests:
        yield "a UserPromptSubmit hook blocks a greeting, so nothing can be shown to arrive"
        return
    request = requests[0]
    if note and probed.agent_requests:
        note(model, probed.agent_requests[0])
    if "Skill" in transcript.init.get("tools", ()) and not request.skills:
        yield "no skill listing reaches the model; remove what turns it off from `env` or a fixture"
        return
    listing = "\n".join([*request.skills.values(), *request.agents.values()])
    opening = ShownToModel(listing, request.context, served=mcp.texts(requests[-1]))

    @cache
    def shown_after(provocation: tuple[str, ...] | None) -> ShownToModel:
        if provocation is None:
            return opening
        provoked = provoke(binary, job, provocation, access)
        context = provoked.requests[0].context if provoked.requests else ""
        later = provoked.requests[-1].skills.values() if provoked.requests else ()
        listed = "\n".join([listing, *later])
        return replace(opening, listing=listed, context=context, notes=provoked.by_event())

    @cache
    def fit() -> ListingFit:
        return fit_of_job(binary, job, access)

    @cache
    def left_out() -> ShownToModel:
        return ShownToModel("\n".join(fit().descriptions[name] for name in fit().dropped), "")

    crowded_out = []
    for name, text in wording.items():
        surface = workspace.plugin.surfaces[name]
        kind = kind_of(surface)
        provocation = kind.provocation(surface)
        path = file_to_read(workspace.plugin, surface.file)
        shown = shown_after((f"Read {path}",) if path and provocation is None else provocation)
        if kind.reaches_model(text, surface, shown):
            continue
        if isinstance(kind, ListedField) and kind.reaches_model(text, surface, left_out()):
            crowded_out.append(name)
            continue
        advice = "`wordopt reach` gives the cause"
        if provocation is not None:
            advice = f"say in its `provoked_by` what makes the hook speak, or else {advice}"
        yield f"{name} ({surface.file}) does not reach the model ({request.model}); {advice}"
    if crowded_out and not may_overflow:
        yield (
            f"the skill listing is about {fit().excess:,} characters too long for {request.model}, "
            f"which gets no text of {first_few(crowded_out)}; "
            "`wordopt tune --shorten` looks for descriptions that fit"
        )
