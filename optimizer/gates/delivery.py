"""Proof, through the real binary, that a wording reaches the model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.cells.access import Access
from optimizer.cells.faults import fault_of, undelivered
from optimizer.cells.job import cell_job
from optimizer.rehearsal.probe import converse, silent
from optimizer.wording.kinds import kind_of
from optimizer.wording.kinds.base import Shown
from optimizer.wording.surface import Wording
from optimizer.workspace.workspace import Workspace


def undelivered_surfaces(
    workspace: Workspace,
    binary: Path,
    wording: Wording,
    access: Access | None = None,
    models: Sequence[str] = (),
) -> Iterator[str]:
    """A line for each part of the wording that is missing from a conversation's first request.

    How much of the skill listing fits depends on the model, so each is tried as the back end
    resolves it. By default those are the workspace's models and the environment's back end.
    """
    access = access or Access.from_environment()
    for model in models or workspace.config.models:
        if lost := list(_missing(workspace, binary, wording, access, model)):
            yield from lost
            return


def _missing(
    workspace: Workspace, binary: Path, wording: Wording, access: Access, model: str
) -> Iterator[str]:
    scenario = workspace.run_set[0]
    job = cell_job(workspace, wording, scenario, model)
    transcript, requests = converse(binary, replace(job, turns=("Hello.",)), silent, access)
    fault = fault_of(transcript) or undelivered(transcript, workspace, wording, scenario)
    if fault:
        yield f"{fault}; run `wordopt sandbox {scenario.id}` to see it"
        return
    request = requests[0]
    if "Skill" in transcript.init.get("tools", ()) and not request.skills:
        yield "no skill listing reaches the model; remove what turns it off from `env` or a fixture"
        return
    listing = "\n".join([*request.skills.values(), *request.agents.values()])
    shown = Shown(listing, request.context, request.tools)
    for name, text in wording.items():
        surface = workspace.plugin.surfaces[name]
        if not kind_of(surface).reaches_model(text, surface, shown):
            yield (
                f"{name} ({surface.file}) does not reach the model ({request.model}); "
                "`wordopt reach` gives the cause"
            )
