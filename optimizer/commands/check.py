"""`check`: every free check of a workspace."""

from optimizer.checks import run_all
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.verb import verb
from optimizer.measure.progress import Progress
from optimizer.report.results.workspace import (
    Checked,
)


@verb
def check(
    workspace: PathLike = ".", *, strict: bool = False, progress: Progress | None = None
) -> Checked:
    """Run every free gate. A gate that fails is in the result, and raises nothing.

    Args:
        strict: Fail on warnings too.
    """
    gates = run_all.check(workspace_root(workspace), progress or Progress())
    failed = [gate.gate for gate in gates if gate.failures or (strict and gate.warnings)]
    return Checked(not failed, failed, gates)
