"""`check`: every free check of a workspace."""

import contextlib

from optimizer.checks import run_all
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.locking import renew_lock
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.measure.progress import Progress
from optimizer.report.results.workspace import Checked


@verb
def check(
    workspace: PathLike = ".", *, strict: bool = False, progress: Progress | None = None
) -> Checked:
    """Run every free check. One that fails is in the result, and raises nothing.

    Args:
        strict: Fail on warnings too.
    """
    root = workspace_root(workspace)
    progress = progress or Progress()
    # The checks report a file that cannot be used.
    with contextlib.suppress(BadInput):
        renew_lock(root, progress.say)
    checks = run_all.check(root, progress)
    failed = [each.gate for each in checks if each.failures or (strict and each.warnings)]
    return Checked(not failed, failed, checks)
