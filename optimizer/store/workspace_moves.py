"""Which of the record's files are a workspace's own, when workspaces can be moved.

The record files each fact under the path that its workspace had then. A move is one more fact,
which hands the files of one path to another. So a new workspace at the old path starts empty.
"""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.files.git import Repo
from optimizer.store.ledger import LEDGER, Ledger
from optimizer.workspace.config import CONFIG
from optimizer.workspace.snapshot import LOCK

AUDIT_LOG = "runs/audit.jsonl"


@dataclass(frozen=True)
class WorkspaceMove:
    source: str
    target: str
    """Both are paths within the repository: empty, or ending in a slash."""
    names: list[str]
    lock: dict[str, str]
    """The workspace's, at the time."""
    time: float = field(default_factory=time.time)


def owner(prefix: str, name: str, moves: Iterable[WorkspaceMove]) -> str:
    """Where the workspace is that filed this name under this prefix. Moves are oldest first."""
    for move in moves:
        if move.source == prefix and name in move.names:
            prefix = move.target
    return prefix


def move_from(
    repo: Repo, source: str, names: set[str], locks: list[dict[str, str]]
) -> WorkspaceMove | None:
    """The move that brought the workspace at `repo.folder` from `source`, if one did.

    Args:
        names: The files that the record has for `source`.
        locks: Those that the workspace at `source` is known to have had.
    """
    there = (repo.top or repo.folder) / source
    lock = _lock_of(repo.folder)
    brought = names & _made_in(repo.folder)
    if (there / CONFIG).exists():
        # It is another workspace, or this one's original. Either keeps what it knows of.
        if not brought:
            return None
        theirs = _made_in(there)
        moved = not brought & theirs
        names = names - theirs
    else:
        same_lock = bool(lock) and lock in locks
        moved = bool(brought) or same_lock or _renamed(repo, source)
    return WorkspaceMove(source, repo.prefix, sorted(names), lock) if moved else None


def chain_name(first_hash: str) -> str:
    """The record's name for a clone's audit log."""
    return f"audit/{first_hash[:12]}.jsonl"


def _made_in(folder: Path) -> set[str]:
    """The record's names for what this folder's `runs/` holds."""
    names = set()
    if (folder / LEDGER).exists():
        names = {f"runs/{run}.json" for (run,) in Ledger(folder).query("SELECT id FROM runs")}
    try:
        first = (folder / AUDIT_LOG).read_bytes().partition(b"\n")[0]
        return names | {chain_name(json.loads(first)["hash"])}
    except (OSError, ValueError, KeyError, TypeError):
        return names


def _lock_of(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / LOCK).read_bytes())["digests"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _renamed(repo: Repo, source: str) -> bool:
    """Whether git's history shows the move. The lock is followed, since configs look alike."""
    only_renames = ("--follow", "--diff-filter=R", "--name-status", "--format=", "-z")
    paths = repo.maybe("log", *only_renames, "--", LOCK) or ""
    return f"{source}{LOCK}" in paths.split("\0")
