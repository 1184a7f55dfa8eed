"""`lock`: accept a workspace as it stands, refresh its mirror, and write its lock."""

import time
from pathlib import Path

from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.verb import verb
from optimizer.files.text import write_atomically
from optimizer.measure.held_out_warnings import held_out_warnings
from optimizer.measure.staleness import last_measured, staleness
from optimizer.plugin.repository import promotion_repo
from optimizer.report.results.workspace import Locked
from optimizer.report.sentences.staleness import staleness_lines
from optimizer.store.ledger import LEDGER, Ledger
from optimizer.workspace.accepted_files import accept_files, tuned_files
from optimizer.workspace.lock import differences, write_lock
from optimizer.workspace.missing_files import missing_file_warnings
from optimizer.workspace.snapshot import LOCK, Snapshot
from optimizer.workspace.surfaces_folder import stale_mirrors, write_mirror
from optimizer.workspace.task_folders import unread_tables
from optimizer.workspace.workspace import Workspace


@verb
def lock(workspace: PathLike = ".", *, reason: str = "") -> Locked:
    """Accept the instrument as it is now, write its hash lock, and refresh `surfaces/`.

    Args:
        workspace: The workspace, or any folder in it.
        reason: What changed and why. It is kept in the lock.

    Raises:
        BadInput: There is no workspace there, or one of its files cannot be used.
    """
    return lock_workspace(workspace_root(workspace), reason)


def lock_workspace(root: Path, reason: str) -> Locked:
    snapshot = Snapshot.take(root)
    workspace = Workspace(snapshot)
    stale: list[str] = []
    changed = differences(snapshot)
    warnings = held_out_warnings(workspace, remedy=False) if workspace.tuning_tasks else []
    warnings += missing_file_warnings(workspace)
    warnings += unread_tables(snapshot.files)
    warnings += _refresh_mirror(workspace)
    if promotion_repo(workspace.plugin) is None:
        accept_files(root, tuned_files(workspace.plugin))
    if changed and (root / LEDGER).exists():
        ledger = Ledger(root)
        stale = staleness_lines(staleness(workspace, ledger, last_measured(ledger)))
    if changed:
        write_lock(workspace, reason)
    return Locked(
        surfaces=workspace.baseline,
        scenarios=len(workspace.tuning_tasks),
        reserve=len(workspace.held_out),
        files=len(snapshot.hashes),
        digests=workspace.digests,
        changed=[line for line in changed if not line.startswith(LOCK)],
        written=bool(changed),
        warnings=warnings,
        stale=stale,
    )


def _refresh_mirror(workspace: Workspace) -> list[str]:
    """A mirror that differs may hold the user's own edit, so it is kept, with a warning."""
    root = workspace.root
    warnings = []
    for name in stale_mirrors(root, workspace.baseline):
        if (root / name).is_file():
            kept = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{name}"
            write_atomically(root / kept, (root / name).read_bytes())
            warnings.append(
                f"{name} now mirrors the plugin again; its old text is in {kept}, for `tune --try`"
            )
    write_mirror(root, workspace.baseline)
    return warnings
