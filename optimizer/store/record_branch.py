"""The branch `wordopt/record`: what must outlive the ledger and reach other clones."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, TypeVar

from filelock import FileLock

from optimizer.errors import BadInput
from optimizer.files.git import GitFailed, Repo
from optimizer.files.text import digest
from optimizer.store.blocking_refs import require_room
from optimizer.store.ledger import Ledger
from optimizer.store.models import Run
from optimizer.store.remotes import fetch_record
from optimizer.store.upgrade import UNREADABLE, read_record
from optimizer.store.workspace_moves import WorkspaceMove, move_from, owner

T = TypeVar("T")
FORMAT = 3
BRANCH = "refs/heads/wordopt/record"
_REMOTES = "refs/remotes/*/wordopt/record"
_OWNED = ("runs", "pruned", "audit")
"""The folders that belong to one workspace. The others speak of tasks, wherever those are."""


@dataclass(frozen=True)
class _File:
    prefix: str
    """Where its workspace was when it was written."""
    folder: str
    name: str
    """With the folder, and without the prefix."""
    blob: str


@dataclass(frozen=True)
class _RunFile:
    run: Run


@dataclass(frozen=True)
class _Pruned:
    run: str


class RecordBranch:
    """Each fact is a file of its own, so the records of several clones join without conflict."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._fetched = False
        self._doubt: str | None = None
        self._listed: dict[tuple[str, ...], list[_File]] = {}
        self._moves: list[WorkspaceMove] | None = None

    @cached_property
    def whole(self) -> Repo:
        """The same repository, from its top."""
        return Repo(self.repo.top or self.repo.folder)

    def fetch(self) -> str | None:
        """Gives the reason why other clones' facts may still be missing, if there is one."""
        self._doubt = fetch_record(self.repo)
        self._fetched = True
        self._moves = None
        return self._doubt

    def fetch_once(self) -> str | None:
        return self._doubt if self._fetched else self.fetch()

    def tips(self) -> list[str]:
        """The local branch, then each fetched one that it does not hold yet."""
        tips: list[str] = []
        for commit in self.repo.refs(BRANCH, _REMOTES).values():
            if not any(self.repo.contains(tip, commit) for tip in tips):
                tips = [*(tip for tip in tips if not self.repo.contains(commit, tip)), commit]
        return tips

    def read(self, folder: str, shape: type[T]) -> list[T]:
        """This workspace's entries."""
        # A file only ever grows, so of several copies the longest is the latest.
        copies = sorted(self.copies(folder), key=lambda copy: len(copy[1]))
        return [_entry(shape, name, data) for name, data in dict(copies).items()]

    def copies(self, folder: str) -> list[tuple[str, bytes]]:
        """Every copy of this workspace's files, from each tip and each path that it has had."""
        files = self._files(folder)
        if not files:
            return []
        if self._moves is None:
            self._moves = self._known_moves()
        own = [f for f in files if owner(f.prefix, f.name, self._moves) == self.repo.prefix]
        contents = self.whole.read_blobs([file.blob for file in own])
        return [(file.name, data) for file, data in zip(own, contents, strict=True)]

    def everywhere(self, folder: str, shape: type[T]) -> list[tuple[str, T]]:
        """Every copy of every workspace's entries, each with the prefix that it is filed under."""
        files = self._files(folder)
        return list(zip((file.prefix for file in files), self._entries(files, shape), strict=True))

    def _entries(self, files: list[_File], shape: type[T]) -> list[T]:
        contents = self.whole.read_blobs([file.blob for file in files])
        return [_entry(shape, file.name, data) for file, data in zip(files, contents, strict=True)]

    def _files(self, *folders: str) -> list[_File]:
        commits = tuple(self.repo.refs(BRANCH, _REMOTES).values())
        if commits not in self._listed:
            tips = commits if len(commits) < 2 else self.tips()
            self._listed = {commits: self._list(tips)}
        return [file for file in self._listed[commits] if file.folder in folders]

    def _list(self, tips: Iterable[str]) -> list[_File]:
        files = []
        for tip in tips:
            for path, blob in self.whole.blobs(tip, ".").items():
                parts = path.split("/")[-2:]
                name = "/".join(parts)
                files.append(_File(path.removesuffix(name), parts[0], name, blob))
        return list(dict.fromkeys(files))

    def _known_moves(self) -> list[WorkspaceMove]:
        """Oldest first. If this workspace has moved since the last one, that is recorded now."""
        recorded = self._entries(self._files("moves"), WorkspaceMove)
        moves = sorted(recorded, key=lambda move: move.time)
        elsewhere = defaultdict(list)
        for file in self._files(*_OWNED):
            elsewhere[owner(file.prefix, file.name, moves)].append(file)
        elsewhere.pop(self.repo.prefix, None)

        for source, files in elsewhere.items():
            runs = self._entries([file for file in files if file.folder == "runs"], _RunFile)
            locks = [entry.run.lock for entry in runs]
            locks += [move.lock for move in moves if move.target == source]
            if move := move_from(self.repo, source, {file.name for file in files}, locks):
                entry = asdict(move)
                message = f"Follow the workspace from {source or './'}"
                # In a read-only repository the move is worked out again each time.
                with contextlib.suppress(OSError, GitFailed, BadInput):
                    self.write(f"moves/{digest(entry)[:20]}.json", entry, message)
                moves.append(move)
        return moves

    def write(self, name: str, entry: Mapping[str, Any], message: str) -> None:
        self.commit(
            {name: (json.dumps({"version": FORMAT, **entry}, indent=1) + "\n").encode()}, message
        )

    def commit(self, files: Mapping[str, bytes], message: str) -> None:
        # Several workspaces may share the repository, and so the branch.
        with FileLock(
            self.repo.folder
            / self.repo.line("rev-parse", "--git-common-dir")
            / "wordopt-record.flock"
        ):
            self._commit(files, message)

    def _commit(self, files: Mapping[str, bytes], message: str) -> None:
        tips = self.tips()
        tip = tips[0] if tips else None
        for other in tips[1:]:
            whole = self.whole
            ours, theirs = (whole.read_folder(commit, ".") for commit in (tip or other, other))
            # A file only ever grows: a chain gains entries, and a test or a run its result.
            newer = {
                name: data for name, data in theirs.items() if len(data) > len(ours.get(name, b""))
            }
            tip = whole.commit(tip, newer, "Join the record of another clone\n", also=other)
        try:
            self.repo.point({BRANCH: self.repo.commit(tip, files, f"{message}\n")})
        except GitFailed:
            require_room(self.repo)
            raise

    def is_on(self, remote: str, name: str) -> bool:
        """Whether the remote had this file when it was last fetched or pushed to."""
        return self.repo.read(f"refs/remotes/{remote}/wordopt/record", name) is not None

    def save_run(self, ledger: Ledger, run: Run) -> None:
        candidates = [asdict(candidate) for candidate in ledger.candidates(run.id)]
        entry = {"run": asdict(run), "candidates": candidates, "spend": ledger.spend(run.id)}
        self.write(f"runs/{run.id}.json", entry, f"Record run {run.id}")

    def forget_run(self, run: Run) -> None:
        self.write(f"pruned/{run.id}.json", asdict(_Pruned(run.id)), f"Prune run {run.id}")

    def forgotten_runs(self) -> set[str]:
        return {entry.run for entry in self.read("pruned", _Pruned)}


def _entry(shape: type[T], name: str, data: bytes) -> T:
    where = f"wordopt/record:{name}"
    try:
        entry = json.loads(data)
        version = entry.pop("version")
        if version in range(1, FORMAT + 1):
            return read_record(shape, name.partition("/")[0], entry)
    except UNREADABLE:
        raise BadInput(f"{where}: is damaged; revert the commit that edited it") from None
    raise BadInput(
        f"{where}: has format {version}, and this wordopt reads {FORMAT}; upgrade wordopt"
    )
