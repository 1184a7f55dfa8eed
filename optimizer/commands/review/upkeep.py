"""Compare, prune and push runs."""

import contextlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import BadInput, CheckFailed
from optimizer.files.git import GitFailed, Repo
from optimizer.measure.machine import exclusive
from optimizer.results import Result
from optimizer.store.audit_log import Audit, waiting
from optimizer.store.candidate_commits import branch_ref, checked_out
from optimizer.store.models import Run, wording_id
from optimizer.store.record_branch import BRANCH
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.store.seen_tasks import SeenTasks

_MUST_MATCH = {
    "lock": "locks",
    "method": "ways of running cells",
    "backend": "back ends",
    "resolved": "models",
    "claude_code": "Claude Code versions",
}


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


def comparable(archive: RunStore, first: str, second: str) -> list[StoredRun]:
    one = archive.find(first)
    other = archive.find(second)
    for attribute, what in _MUST_MATCH.items():
        if getattr(one, attribute) != getattr(other, attribute):
            raise CheckFailed(
                f"{one.id} and {other.id} were measured with different {what}, so they are not "
                "compared; `wordopt grid --candidate best --run ID` measures either with today's"
            )
    return [archive.story(one), archive.story(other)]


def prune(root: Path, names: Sequence[str], keep: int | None) -> Pruned:
    """The reserve's cells and openings, the audit log, and what a promotion rests on all stay."""
    if not names and keep is None:
        raise BadInput("name the runs to prune, or pass --keep N to prune all but the latest N")
    archive = RunStore(root)
    audit = Audit(archive.record)
    runs = archive.runs()
    with exclusive(root):
        if names:
            chosen = [archive.find(name) for name in names]
        else:
            chosen = runs[: max(0, len(runs) - (keep or 0))]
        entries = audit.entries()
        promoted = {entry["run"] for entry in entries if entry["event"] == "applied"}
        in_review = {entry["run"] for entry in waiting(entries) if not entry["rehearsal"]}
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
            if entry["run"] in pruned:
                audit.append("pruned", run=entry["run"], candidate=entry["candidate"])
        SeenTasks(archive.record, archive.ledger).note_older_runs()
        for run in pruned.values():
            _delete(archive, run)

        evidence = set()
        for story in (archive.story(run) for run in runs if run.id in promoted):
            evidence |= {wording_id(story.baseline.wording), wording_id(story.best.wording)}
        cells = archive.ledger.delete_unused_cells(evidence)
    return Pruned(list(pruned), spared, cells)


def _own_refs(repo: Repo, run: Run) -> list[str]:
    return list(repo.refs(f"refs/wordopt/{run.id}", branch_ref(run.id)))


def _delete(archive: RunStore, run: Run) -> None:
    if run.kind == "tune":
        archive.record.forget_run(run)
    repo = Repo(archive.root)
    repo.point(dict.fromkeys(_own_refs(repo, run)))
    archive.ledger.delete_run(run.id)
    shutil.rmtree(archive.ledger.folder / run.id, ignore_errors=True)


def push(root: Path, remote: str, name: str | None) -> Pushed:
    archive = RunStore(root)
    run = archive.find(name, "tune")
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
    archive.adopt(run)
    archive.record.save_run(archive.ledger, run)
    SeenTasks(archive.record, archive.ledger).note_older_runs()
    own = _own_refs(repo, run)
    # Forced, since the run's branch follows its best, which need not descend from an earlier best.
    repo.run("push", "--quiet", remote, BRANCH, *(f"+{ref}" for ref in own), interactive=True)
    return Pushed(run.id, remote, [BRANCH, *own])
