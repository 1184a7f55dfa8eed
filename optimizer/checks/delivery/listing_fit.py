"""Which descriptions arrive in the skill listing, and how much room it has, from the real binary.

No model is asked, and no hook or server is run.
"""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from optimizer.checks.delivery.artifacts import artifacts_of
from optimizer.claude.access import Access
from optimizer.claude.job import Job, cell_job
from optimizer.claude.listing_room import ListingFit, width
from optimizer.claude.loopback.probe import NO_HOOKS, converse
from optimizer.claude.loopback.request import ApiRequest
from optimizer.errors import CheckFailed
from optimizer.files.tree import File
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.settings import ROOM_FOR_ALL
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.workspace import Workspace

_FILLER = 1500
_FILLER_TO_SPARE = 30_000
"""More room than this is not measured."""
_LAST_FILLERS = [2**power for power in range(10, -1, -1)]
"""Whatever room the long ones leave, some of these add up to it."""


def listing_fit(
    workspace: Workspace,
    binary: Path,
    wording: Wording,
    access: Access | None = None,
    models: Sequence[str] = (),
) -> list[ListingFit]:
    """For each model, as a cell gets it. By default, the workspace's models on this back end."""
    access = access or Access.from_environment()
    task = workspace.tuning_tasks[0]
    return [
        fit_of_job(binary, cell_job(workspace, wording, task, model), access)
        for model in models or workspace.config.models
    ]


def fit_of_job(binary: Path, job: Job, access: Access) -> ListingFit:
    """For the job's model, plugins and settings. `access` only says what the alias means."""
    job = replace(
        job,
        turns=("Hello.",),
        flags=(*job.flags, "--strict-mcp-config"),
        settings={**job.settings, **NO_HOOKS},
        repository=False,
        staged=(),
    )
    sent = whole = _request(binary, job, access)
    if not all(sent.skills.values()):
        whole = _request(binary, replace(job, settings={**job.settings, **ROOM_FOR_ALL}), access)
    descriptions = {name: text for name, text in whole.skills.items() if text}
    dropped = tuple(name for name in descriptions if not sent.skills.get(name))
    most = _size(sent) + _FILLER_TO_SPARE
    full = _request(binary, _filled(job, most), access)
    is_full = not all(full.skills.values())
    bundled = frozenset(name for name in descriptions if is_full and full.skills.get(name))
    spare = (_size(full) if is_full else most) - _size(whole)
    # The room is measured to within a few characters, and what was sent is certain.
    spare = min(spare, -1) if dropped else max(spare, 0)
    return ListingFit(job.model, descriptions, dropped, spare, bundled)


def _filled(job: Job, characters: int) -> Job:
    """With the job's settings, and in place of its skills as many as fill the listing exactly."""
    files = {path: file for path, file in job.files.items() if fnmatch(path, "*/settings*.json")}
    for number, length in enumerate([_FILLER] * (characters // _FILLER) + _LAST_FILLERS):
        text = f"---\ndescription: {'x' * length}\n---\n"
        files[f"project/.claude/skills/w{number:03}/SKILL.md"] = File(text.encode())
    return Job(
        job.turns, job.model, files, ("--strict-mcp-config",), job.env, settings=job.settings
    )


def _size(request: ApiRequest) -> int:
    return width(request.skill_listing) + len(request.skills)


def _request(binary: Path, job: Job, access: Access) -> ApiRequest:
    probed = converse(binary, job, like=access)
    if probed.fault or not probed.requests:
        raise CheckFailed(f"Claude Code did not run: {probed.fault or 'it asked no model'}")
    return probed.requests[0]


def entries_of(plugin: Plugin, fit: ListingFit) -> dict[str, str]:
    """For each tuned description or `when_to_use` that is in the listing, its entry's name."""
    by_file = {
        plugin.real_file(artifact.file): artifact.listed_name
        for artifact in artifacts_of([plugin])
        if artifact.kind in ("skill", "command")
        if artifact.listed_name in fit.descriptions
    }
    surfaces = {name: plugin.surfaces[name] for name in plugin.baseline}
    return {
        name: by_file[surface.file]
        for name, surface in surfaces.items()
        if isinstance(kind_of(surface), ListedField) and surface.file in by_file
    }
