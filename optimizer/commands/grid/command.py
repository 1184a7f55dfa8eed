"""The verbs that check the instrument, add to it, or measure with it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from optimizer.checks import run_all
from optimizer.checks.check_result import CheckResult
from optimizer.commands.draft import runner as drafting
from optimizer.commands.draft.needs import MAX_PAIRS
from optimizer.commands.draft.runner import Drafted
from optimizer.commands.grid import runner as grids
from optimizer.commands.grid import single_cell as by_hand
from optimizer.commands.grid.runner import Grid, Rescored
from optimizer.commands.grid.single_cell import Graded
from optimizer.commands.shared.arguments import Names, PathLike, verb, workspace_root
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import options, require_count
from optimizer.measure.progress import Cancel, Progress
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


@verb
def draft(
    workspace: PathLike = ".",
    *,
    pairs: int | None = None,
    reserve_pairs: int | None = None,
    renew: bool = False,
    usd: float | None = None,
    rehearse: bool = False,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Drafted:
    """Have a model write tasks, by default up to 120 and a reserve of 200. Then call `lock`.

    Args:
        pairs: How many pairs of a positive and a negative to add to the run-set.
        reserve_pairs: The same for the reserve.
        renew: First move an opened reserve to the run-set.
        usd: Spend at most this. The default is twice the price, and at least $2.
        rehearse, progress, cancel: As for `tune`.
    """
    require_count("pairs", pairs, 0, MAX_PAIRS)
    require_count("reserve-pairs", reserve_pairs, 0, MAX_PAIRS)
    given = options(usd=usd, rehearse=rehearse, progress=progress, cancel=cancel)
    return drafting.draft(workspace_root(workspace), given, pairs, reserve_pairs, renewing=renew)


@verb
def grid(
    workspace: PathLike = ".",
    *,
    candidate: PathLike | None = None,
    usd: float | None = None,
    hours: float | None = None,
    until: str | datetime | None = None,
    cells: int | None = None,
    resume: bool = False,
    rehearse: bool = False,
    jobs: int | None = None,
    models: Names | None = None,
    reps: int | None = None,
    run: str | None = None,
    cluster: str | None = None,
    on_finish: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Grid:
    """Measure one wording on every run-set scenario, model and rep.

    Args:
        candidate: A candidate of `run`, or your own files. The default is the baseline.

    The others are as for `tune`.

    Raises:
        CheckFailed: Too many cells were errors to give a score.
    """
    root = workspace_root(workspace)
    given = options(
        usd=usd,
        hours=hours,
        until=until,
        cells=cells,
        resume=resume,
        rehearse=rehearse,
        jobs=jobs,
        models=models,
        reps=reps,
        run=run,
        cluster=cluster,
        progress=progress,
        cancel=cancel,
    )
    name = None if candidate is None else str(candidate)
    return followed_by(on_finish, lambda: grids.grid(root, given, name), given.progress)


@verb
def rescore(
    workspace: PathLike = ".",
    *,
    usd: float | None = None,
    run: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Rescored:
    """Regrade a run's transcripts after a fix to the checker. No cell is run.

    Args:
        usd: The most that the judge may cost.
        run: The default is the latest.
    """
    given = options(usd=usd, run=run, progress=progress, cancel=cancel)
    return grids.rescore(workspace_root(workspace), given)


@verb
def sandbox(
    workspace: PathLike,
    scenario: str,
    *,
    candidate: PathLike | None = None,
    rehearse: bool = False,
    models: Names | None = None,
    run: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Graded:
    """Run one cell of a run-set scenario, on the first of the models.

    Args:
        scenario: Its id.

    The others are as for `grid`.
    """
    given = options(rehearse=rehearse, models=models, run=run, progress=progress, cancel=cancel)
    name = None if candidate is None else str(candidate)
    return by_hand.sandbox(workspace_root(workspace), given, scenario, name)


@verb
def grade(
    workspace: PathLike,
    scenario: str,
    transcript: PathLike,
    *,
    rehearse: bool = False,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Graded:
    """Check one stored transcript against a scenario's rules as they are now.

    Args:
        scenario: A run-set scenario's id.
        transcript: A file from `runs/transcripts/`.
        rehearse: Let the stand-in be the judge.
    """
    given = options(rehearse=rehearse, progress=progress, cancel=cancel)
    return by_hand.grade(workspace_root(workspace), given, scenario, Path(transcript))
