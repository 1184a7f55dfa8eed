"""`check`: every free check of a workspace."""

from dataclasses import dataclass

from optimizer.checks import run_all
from optimizer.checks.check_result import CheckResult
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.verb import verb
from optimizer.measure.progress import Progress
from optimizer.results import Result


@dataclass(frozen=True)
class Checked(Result):
    ok: bool
    failed: list[str]
    gates: list[CheckResult]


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
