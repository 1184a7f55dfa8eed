"""`prune` and `push`: delete runs, and share them with other clones."""

import contextlib
import shutil
from dataclasses import dataclass

from optimizer.commands.shared import arguments
from optimizer.commands.shared.arguments import Names, PathLike, workspace_root
from optimizer.commands.shared.run_flags import require_count
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.files.git import GitFailed, Repo
from optimizer.measure.machine import exclusive
from optimizer.results import Result
from optimizer.store.audit_entries import AppliedEntry, of_kind, waiting
from optimizer.store.audit_log import Audit
from optimizer.store.candidate_commits import branch_ref, checked_out
from optimizer.store.models import Run, wording_id
from optimizer.store.record_branch import BRANCH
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


def _own_refs(repo: Repo, run: Run) -> list[str]:
    return list(repo.refs(f"refs/wordopt/{run.id}", branch_ref(run.id)))


def _delete(run_store: RunStore, run: Run) -> None:
    if run.kind == "tune":
        run_store.record.forget_run(run)
    repo = Repo(run_store.root)
    repo.point(dict.fromkeys(_own_refs(repo, run)))
    run_store.ledger.delete_run(run.id)
    shutil.rmtree(run_store.ledger.folder / run.id, ignore_errors=True)


@verb
def push(workspace: PathLike = ".", remote: str = "origin", *, run: str | None = None) -> Pushed:
    """Push a run's commits and the record, for other clones.

    Args:
        remote: A git remote of the workspace's repository.
        run: The default is the latest tuning run.
    """
    root = workspace_root(workspace)
    run_store = RunStore(root)
    found = run_store.find(run, "tune")
    repo = Repo(root)
    if remote not in repo.line("remote").split():
        raise BadInput(
            f'this repository has no remote "{remote}"; add one with `git remote add {remote} URL`'
        )
    # The remote may have no record yet.
    with contextlib.suppress(GitFailed):
        refspec = f"+{BRANCH}:refs/remotes/{remote}/wordopt/record"
        repo.run("fetch", "--quiet", remote, refspec, interactive=True)
    # Saving joins what other clones have recorded, and covers a run that was killed unrecorded.
    run_store.adopt(found)
    run_store.record.save_run(run_store.ledger, found)
    SeenTasks(run_store.record, run_store.ledger).note_from_transcripts()
    own = _own_refs(repo, found)
    # Forced, since the run's branch follows its best, which need not descend from an earlier best.
    repo.run("push", "--quiet", remote, BRANCH, *(f"+{ref}" for ref in own), interactive=True)
    return Pushed(found.id, remote, [BRANCH, *own])
