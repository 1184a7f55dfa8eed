"""Push the record and a run's commits, less whatever of the user's own the remote lacks.

Their work can get out in two ways. Candidates sit on top of HEAD, so they bring its history. And a
run begins from the wording on disk, committed or not, which its commits and its record then hold.
"""

import contextlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import wording_at
from optimizer.store.candidate_commits import branch_ref
from optimizer.store.record_branch import BRANCH
from optimizer.store.remote_history import RemoteHistory
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.surfaces_folder import mirror_files


@dataclass(frozen=True)
class HeldBack:
    commits: list[str] = field(default_factory=list)
    """The user's commits under the run's candidates, which therefore stayed."""
    wording: dict[str, list[str]] = field(default_factory=dict)
    """Each run that stayed whole, with the surfaces whose wording the remote lacks."""


def own_refs(repo: Repo, run: str) -> dict[str, str]:
    return repo.refs(f"refs/wordopt/{run}", branch_ref(run))


def publish(
    run_store: RunStore, remote: RemoteHistory, run: StoredRun | None, *, include_unpushed: bool
) -> tuple[list[str], HeldBack]:
    """Decide, and then push once. Gives the refs that went, and what did not."""
    refs = own_refs(remote.repo, run.run.id) if run else {}
    record = remote.repo.line("rev-parse", BRANCH)
    held = HeldBack()
    if not include_unpushed:
        unsent = _UnsentRecord(run_store, remote)
        made = {candidate.commit for candidate in run.candidates} if run else set()
        commits = [commit for commit in remote.lacks(list(refs.values())) if commit not in made]
        held = HeldBack(commits, unsent.unpublished_wording())
        if held.wording:
            record = unsent.commit_without(list(held.wording))
        if commits or (run and run.run.id in held.wording):
            refs = {}
    # Forced, since the run's branch follows its best, which need not descend from an earlier best.
    remote.push(f"{record}:{BRANCH}", *(f"+{ref}" for ref in refs))
    remote.repo.point({f"refs/remotes/{remote.name}/wordopt/record": record})
    return [BRANCH, *refs], held


class _UnsentRecord:
    """What the record here has beyond the remote's."""

    def __init__(self, run_store: RunStore, remote: RemoteHistory) -> None:
        self._run_store = run_store
        self._remote = remote
        self._repo = run_store.record.whole
        tip = remote.refs.get(BRANCH)
        # A record that has moved on meanwhile refuses the push, whatever is built here.
        self._tip = tip if tip and self._repo.contains(BRANCH, tip) else None
        self._sent = self._repo.blobs(self._tip, ".") if self._tip else {}

    def unpublished_wording(self) -> dict[str, list[str]]:
        found = {}
        for prefix, stored in self._run_store.record.everywhere("runs", StoredRun):
            is_sent = f"{prefix}runs/{stored.run.id}.json" in self._sent
            if not is_sent and (surfaces := self._unpublished_surfaces(prefix, stored)):
                found[stored.run.id] = surfaces
        return found

    def _unpublished_surfaces(self, prefix: str, stored: StoredRun) -> list[str]:
        """Sought where the run began and at HEAD, or as near to those as the remote has."""
        repo = self._repo
        first = stored.baseline.commit
        starts = (repo.resolve(f"{first}^") if first else None, repo.resolve("HEAD"))
        left = dict(stored.baseline.wording)
        for commit in self._remote.newest_shared([start for start in starts if start]):
            in_plugin = wording_at(repo, commit, self._plugin, left) if self._plugin else {}
            for name, text in list(left.items()):
                ((mirror, data),) = mirror_files({name: text}).items()
                if in_plugin.get(name) == text or repo.read(commit, prefix + mirror) == data:
                    del left[name]
        return list(left)

    @cached_property
    def _plugin(self) -> Plugin | None:
        with contextlib.suppress(BadInput):
            return Snapshot.take(self._run_store.root).plugin
        return None

    def commit_without(self, runs: list[str]) -> str:
        """On the remote's own tip, since the history of the branch here has those runs too."""
        blobs = self._repo.blobs(BRANCH, ".")
        changed = {path: blob for path, blob in blobs.items() if self._sent.get(path) != blob}
        contents = zip(changed, self._repo.read_blobs(list(changed.values())), strict=True)
        files = {path: data for path, data in contents if not _quotes(path, data, runs)}
        if self._tip and not files:
            return self._tip
        return self._repo.commit(self._tip, files, "Share the record, less unpushed wording\n")


def _quotes(path: str, data: bytes, runs: list[str]) -> bool:
    """Whether a file of the record may hold the wording of one of these runs."""
    file = PurePosixPath(path)
    if file.parent.name == "audit":
        return any(run.encode() in data for run in runs)
    return file.parent.name == "runs" and file.stem in runs
