"""What a verb does about the lock, which a kept workspace renews by itself."""

import os
from collections.abc import Callable
from pathlib import Path

from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.measure.machine import exclusive
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.lock import differences, in_brief, open_locked, write_lock
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.surfaces_folder import write_mirror
from optimizer.workspace.workspace import Workspace

Say = Callable[[str], None]


def renew_lock(root: Path, say: Say, *, plugins: bool = True) -> None:
    """Accept the author's edits. Nobody shares a kept workspace, so nobody else need agree.

    The wording that `test` compares with stays as it is.
    """
    if not is_kept(root):
        return
    snapshot = Snapshot.take(root)
    changed = differences(snapshot, plugins=plugins)
    if not changed:
        return
    workspace = Workspace(snapshot)
    with exclusive(root):
        write_mirror(root, workspace.baseline)
        write_lock(workspace, "The author's edits.")
    in_plugin = [os.path.normpath(root / line) for line in in_brief(changed) if line[:2] == ".."]
    if in_plugin:
        listed = "".join(f"\n  {line}" for line in in_plugin)
        say(f"Changed since the last run, so what it could affect is measured again:{listed}")


def open_renewed(root: Path, say: Say) -> Workspace:
    renew_lock(root, say)
    return open_locked(root, named_snapshot)
