"""The verbs that ship a winner, and take it back."""

from collections.abc import Callable

from optimizer.commands.promote import monitor as monitoring
from optimizer.commands.promote import revert as reverting
from optimizer.commands.promote import review as reviewing
from optimizer.commands.promote import runner as promoting
from optimizer.commands.promote.revert import Reverted
from optimizer.commands.promote.review import ReviewChoice, Reviewed
from optimizer.commands.shared.arguments import PathLike, verb, workspace_root
from optimizer.commands.shared.run_flags import options
from optimizer.measure.progress import Cancel, Progress
from optimizer.report.results.run import Monitored, Promotion


@verb
def promote(
    workspace: PathLike = ".",
    *,
    approve: bool = False,
    pr: bool = False,
    usd: float | None = None,
    run: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Promotion:
    """Put a confirmed run through the gate. A dry run unless approved.

    Args:
        approve: Apply an `auto` or a `preview`, as a commit on a new branch of the plugin.
        pr: With `approve`, also push that branch and open a pull request through `gh`.
        usd: The most that the critic may cost. The default is $2.
        run: The default is the latest tuning run.

    Raises:
        CheckFailed: The run has not been through confirmation, or the commit cannot be made
            or pushed, or `gh` fails.
    """
    given = options(usd=usd, run=run, progress=progress, cancel=cancel)
    return promoting.promote(workspace_root(workspace), given, approve=approve, pr=pr)


@verb
def review(
    workspace: PathLike = ".",
    *,
    ask: Callable[[Promotion], ReviewChoice] = lambda _: "skip",
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Reviewed:
    """Go through the decisions that wait for a person.

    Args:
        ask: Gets each one, and answers "approve", "reject", "skip" or "quit". The default skips.
    """
    given = options(progress=progress, cancel=cancel)
    return reviewing.review(workspace_root(workspace), given, ask)


@verb
def revert(workspace: PathLike = ".", *, run: str | None = None) -> Reverted:
    """Undo a promotion.

    Args:
        run: The run whose promotion is meant. The default is the latest promotion.
    """
    return reverting.revert(workspace_root(workspace), run)


@verb
def monitor(workspace: PathLike = ".", *, ramp: bool = False) -> Monitored:
    """The week's decisions and reverts, and what each threshold would risk.

    Args:
        ramp: Move the threshold one step, if the record allows.
    """
    return monitoring.monitor(workspace_root(workspace), move=ramp)
