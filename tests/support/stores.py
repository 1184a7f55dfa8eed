"""What a workspace has stored, opened as wordopt opens it."""

from optimizer.files.git import Repo
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.ledger import Ledger
from optimizer.store.record_branch import RecordBranch
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace


def openings(root, rehearsal=False):
    workspace = Workspace(Snapshot.take(root))
    return HeldOutUses(workspace, RecordBranch(Repo(root)), Ledger(root), rehearsal=rehearsal)
