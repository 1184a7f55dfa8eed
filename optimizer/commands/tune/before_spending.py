"""What `tune` checks for free, before it drafts or searches."""

from collections.abc import Sequence
from pathlib import Path

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.checks.jail import check_jail
from optimizer.errors import BadInput
from optimizer.measure.connection import Connection
from optimizer.plugin.surfaces.lint import lint
from optimizer.search.room import SHORTEST, can_be_shortened
from optimizer.search.short_lab import descriptions_by_skill
from optimizer.store.limits import Limits
from optimizer.store.models import Candidate, Run
from optimizer.workspace.user_wording import read_wording
from optimizer.workspace.workspace import Workspace

BLOCKS = "this would keep a new wording from being applied"


def probe(workspace: Workspace, connection: Connection, run: Run) -> list[str]:
    """Shows the connection each model's first request. Gives what would stop a run."""
    if not workspace.tuning_tasks:
        # Any request shows what Claude is sent.
        workspace = Workspace(workspace.snapshot)
        workspace.add_neutral_tasks(1)
    return check_jail(workspace).failures or list(
        undelivered_surfaces(
            workspace,
            connection.binary,
            workspace.baseline,
            connection.access,
            run.models,
            note=connection.note_request,
            may_overflow=run.request.margin is not None,
        )
    )


def require_limit(limits: Limits, *, rehearsal: bool) -> None:
    if not limits and not rehearsal:
        raise BadInput(
            "nothing is spent without a limit; give --usd, --hours, --until or --cells (see --plan)"
        )


def require_something_to_shorten(workspace: Workspace, entries: Sequence[Path]) -> None:
    descriptions_by_skill(workspace)
    if not (entries or can_be_shortened(workspace)):
        raise BadInput(
            f"there is nothing to shorten: no tuned description is over {SHORTEST} characters, "
            "and none is cut below that; leave out --shorten to look for a better wording"
        )


def first_candidates(workspace: Workspace, entries: Sequence[Path]) -> list[Candidate]:
    candidates = [Candidate(0, None, workspace.baseline, "baseline", "The plugin's own wording.")]
    tasks = [task.text for task in workspace.tuning_tasks]
    for path in entries:
        wording = read_wording(path, workspace.plugin)
        if wording == workspace.baseline:
            raise BadInput(
                f"{path}: has the wording that the plugin has now; "
                "keep your version in a copy, outside the plugin"
            )
        tried = [candidate.wording for candidate in candidates]
        if problem := lint(wording, workspace.plugin, tasks, tried):
            raise BadInput(f"{path}: {problem}")
        candidates.append(Candidate.entered(len(candidates), wording, path.name))
    return candidates
