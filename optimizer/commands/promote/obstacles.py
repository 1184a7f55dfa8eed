"""What would block a promotion, found before anything is spent on a wording."""

from collections.abc import Iterator

from optimizer.commands.promote.in_place import obstacles_in_place
from optimizer.commands.promote.plugin_commit import obstacles_to_commit
from optimizer.commands.promote.thresholds import read_thresholds
from optimizer.errors import BadInput, CheckFailed
from optimizer.files.git import Repo
from optimizer.plugin.repository import promotion_repo
from optimizer.store.audit_log import Audit
from optimizer.store.blocking_refs import require_room
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace


def promotion_obstacles(workspace: Workspace) -> list[str]:
    """Each has the file, the cause and the fix. Any tuned surface may be the one that changes."""
    plugin = workspace.plugin
    if repo := promotion_repo(plugin):
        found = obstacles_to_commit(repo, plugin, plugin.baseline)
    else:
        found = obstacles_in_place(plugin, plugin.baseline)
    return list(dict.fromkeys([*found, *_in_the_workspace(workspace)]))


def _in_the_workspace(workspace: Workspace) -> Iterator[str]:
    root = workspace.root
    for check in (
        lambda: require_room(Repo(root)),
        lambda: Audit(RunStore(root).record).entries(),
        lambda: read_thresholds(root, workspace.plugin.surfaces),
    ):
        try:
            check()
        except (BadInput, CheckFailed) as error:
            yield str(error)
