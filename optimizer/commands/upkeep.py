"""`prune` and `push`: delete runs, and share them with other clones."""

import shutil
from dataclasses import dataclass

from optimizer.commands.shared import arguments
from optimizer.commands.shared.arguments import Names, PathLike, workspace_root
from optimizer.commands.shared.publishing import HeldBack, own_refs, publish
from optimizer.commands.shared.run_flags import require_count
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.measure.machine import exclusive
from optimizer.results import Result
from optimizer.store.audit_entries import AppliedEntry, of_kind, waiting
from optimizer.store.audit_log import Audit
from optimizer.store.candidate_commits import checked_out
from optimizer.store.models import Run, wording_id
from optimizer.store.record_branch import BRANCH
from optimizer.store.remote_history import RemoteHistory
from optimizer.store.run_store import RunStore
from optimizer.store.seen_tasks import SeenTasks


@dataclass(frozen=True)
class Pruned(Result):
    pruned: list[str]
    spared: dict[str, str]
    """Each run that was kept after all, and why."""
    cells: int


@dataclass(frozen=True)
class Pushed(Result):
    run: str
    remote: str
    refs: list[str]
    held_back: HeldBack


@verb
def prune(workspace: PathLike = ".", names: Names = (), *, keep: int | None = None) -> Pruned:
    """Delete runs, with the cells that no other run or promotion needs.

    The held-out cells and their uses, the audit log, and what a promotion rests on all stay.

    Args:
        names: The runs to delete.
        keep: Or delete all but this many of the latest.
    """
    require_count("keep", keep, 0)
    root = workspace_root(workspace)
    names = arguments.names(names)
    if not names and keep is None:
        raise BadInput("name the runs to prune, or pass --keep N to prune all but the latest N")
    run_store = RunStore(root)
    audit = Audit(run_store.record)
    runs = run_store.runs()
    with exclusive(root):
        if names:
            chosen = [run_store.find(name) for name in names]
        else:
            chosen = runs[: max(0, len(runs) - (keep or 0))]
        entries = audit.entries()
        promoted = {entry.run for entry in of_kind(entries, AppliedEntry)}
        in_review = {entry.run for entry in waiting(entries) if not entry.rehearsal}
        spared = {}
        for run in chosen:
            if checked_out(Repo(root), run.id):
                spared[run.id] = "its branch is checked out"
            elif run.id in in_review:
                spared[run.id] = "it waits in `wordopt review`"
            elif run.id in promoted:
                spared[run.id] = "a promotion rests on it"
        pruned = {run.id: run for run in chosen if run.id not in spared}
        for entry in waiting(entries):
            if entry.run in pruned:
                audit.append("pruned", run=entry.run, candidate=entry.candidate)
        SeenTasks(run_store.record, run_store.ledger).note_from_transcripts()
        for run in pruned.values():
            _delete(run_store, run)

        evidence = set()
        for stored_run in (run_store.load(run) for run in runs if run.id in promoted):
            evidence |= {
                wording_id(stored_run.baseline.wording),
                wording_id(stored_run.best.wording),
            }
        cells = run_store.ledger.delete_unused_cells(evidence)
    return Pruned(list(pruned), spared, cells)


def _delete(run_store: RunStore, run: Run) -> None:
    if run.kind == "tune":
        run_store.record.forget_run(run)
    repo = Repo(run_store.root)
    repo.point(dict.fromkeys(own_refs(repo, run.id)))
    run_store.ledger.delete_run(run.id)
    shutil.rmtree(run_store.ledger.folder / run.id, ignore_errors=True)


@verb
def push(
    workspace: PathLike = ".",
    remote: str = "origin",
    *,
    run: str | None = None,
    include_unpushed: bool = False,
) -> Pushed:
    """Push a run's commits and the record, for other clones.

    What would publish work of yours that the remote lacks is held back, and the result names it.

    Args:
        remote: A git remote of the workspace's repository.
        run: The default is the latest tuning run.
        include_unpushed: Hold nothing back.
    """
    root = workspace_root(workspace)
    run_store = RunStore(root)
    found = run_store.find(run, "tune")
    repo = Repo(root)
    if remote not in repo.line("remote").split():
        raise BadInput(
            f'this repository has no remote "{remote}"; add one with `git remote add {remote} URL`'
        )
    history = RemoteHistory(repo, remote)
    history.require_room()
    if BRANCH in history.refs:
        refspec = f"+{BRANCH}:refs/remotes/{remote}/wordopt/record"
        repo.run("fetch", "--quiet", "--no-tags", "--", history.address, refspec, interactive=True)
    # Saving joins what other clones have recorded, and covers a run that was killed unrecorded.
    run_store.adopt(found)
    run_store.record.save_run(run_store.ledger, found)
    SeenTasks(run_store.record, run_store.ledger).note_from_transcripts()
    stored = run_store.load(found)
    refs, held_back = publish(run_store, history, stored, include_unpushed=include_unpushed)
    return Pushed(found.id, remote, refs, held_back)
