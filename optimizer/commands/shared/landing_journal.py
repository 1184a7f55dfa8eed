"""The journal that makes landing a promotion all or nothing.

It is written first. Whoever finds it after a kill either completes the audit entry, if the branch
moved, or puts back the files that were changed, if it did not.
"""

import contextlib
import json
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.measure.machine import exclusive
from optimizer.store.audit_entries import has_landed
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore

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
    (root / JOURNAL).unlink()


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
