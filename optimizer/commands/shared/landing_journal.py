"""The journal that makes landing a promotion all or nothing.

It is written first. Whoever finds it after a kill either completes the audit entry, if the branch
moved or every file was written in place, or else puts back the files that were changed.
"""

import contextlib
import json
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.text import write_atomically
from optimizer.measure.machine import exclusive
from optimizer.store.audit_entries import has_landed, is_undone
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.accepted_files import accept_files

JOURNAL = "runs/landing.json"


def recover(root: Path) -> None:
    """Finish or undo a landing that was killed, unless its process is still at it."""
    if not (root / JOURNAL).exists():
        return
    with contextlib.suppress(BadInput), exclusive(root):
        # Its process may have finished it before it let go of the workspace.
        if (root / JOURNAL).exists():
            settle(root, Audit(RunStore(root).record))


def settle(root: Path, audit: Audit) -> None:
    journal = json.loads((root / JOURNAL).read_text("utf-8"))
    if "files" in journal:
        _settle_files(root, journal, audit)
    else:
        _settle_commit(journal, audit)
    (root / JOURNAL).unlink()


def rewrite(path: Path, data: bytes) -> None:
    """A file with several names is written through, since replacing it would part them."""
    if path.stat().st_nlink > 1:
        path.write_bytes(data)
    else:
        write_atomically(path, data)


def _settle_files(root: Path, journal: dict[str, Any], audit: Audit) -> None:
    facts, entries = journal["facts"], audit.entries()
    if "promotion" in facts:
        logged = is_undone(entries, facts["promotion"])
    else:
        logged = has_landed(entries, facts["commit"])
    if logged:
        return
    files = {Path(file["path"]): file for file in journal["files"].values()}
    now = {path: path.read_bytes() for path in files if path.is_file()}
    if all(now.get(path) == file["after"].encode() for path, file in files.items()):
        accept_files(root, {name: file["after"] for name, file in journal["files"].items()})
        audit.append(journal["event"], **facts)
        return
    for path, data in now.items():
        before, after = (files[path][side].encode() for side in ("before", "after"))
        cut_off = path.stat().st_nlink > 1 and (after.startswith(data) or before.startswith(data))
        # Anything else is the user's own edit.
        if data != before and (data == after or cut_off):
            rewrite(path, before)


def _settle_commit(journal: dict[str, Any], audit: Audit) -> None:
    repo = Repo(Path(journal["repo"]))
    facts = journal["facts"]
    commit = facts["commit"]
    if repo.contains(f"refs/heads/{facts['branch']}", commit):
        if not has_landed(audit.entries(), commit):
            audit.append(journal["event"], **facts)
    elif checked_out(repo) == facts["branch"] and repo.resolve("HEAD") == facts["base"]:
        for name in changed_files(repo, facts["base"], commit):
            if _left_by_the_merge(repo, commit, name):
                repo.run("checkout", facts["base"], "--", name)


def _left_by_the_merge(repo: Repo, commit: str, name: str) -> bool:
    """Anything but the commit's own content, or a file that git just unlinked, is the user's."""
    if not (repo.folder / name).exists():
        return True
    return repo.line("hash-object", "--", name) == repo.line("rev-parse", f"{commit}:{name}")


def checked_out(repo: Repo) -> str | None:
    """The branch's name, unless HEAD is detached."""
    return repo.maybe("symbolic-ref", "--quiet", "--short", "HEAD")


def changed_files(repo: Repo, base: str, commit: str) -> list[str]:
    return repo.line("diff", "--name-only", "-z", base, commit).split("\0")[:-1]
