"""The verbs that search and confirm."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, TypedDict, Unpack, overload

from optimizer.commands import demo as demos
from optimizer.commands.confirm.stored_run import confirm_run
from optimizer.commands.demo import Demo
from optimizer.commands.shared.arguments import Names, PathLike, Paths, paths, verb, workspace_root
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import options, require_count
from optimizer.commands.tune import runner as tuning
from optimizer.commands.tune.runner import Planned, SearchOptions, Tuned
from optimizer.measure.progress import Cancel, Progress
from optimizer.report.explainer import Explainer
from optimizer.report.results.run import RunSummary, summarise
from optimizer.store.confirmation import Comparison, Harm, OwnTasks, WorkDone
from optimizer.store.counts import PairedUse
from optimizer.store.run_store import RunStore


@dataclass(frozen=True)
class Confirmed(RunSummary):
    """The run, with the keys of its `confirmation` beside its own if this one was finished."""

    cautions: list[str] = field(default_factory=list)
    """That the plugin's wording has changed since, or that another result showed harm."""
    candidate: str | None = None
    interval: tuple[float, float] | None = None
    opening: int = 0
    spent: bool = False
    baseline_score: float | None = None
    winner_score: float | None = None
    by: dict[str, dict[str, Comparison]] = field(default_factory=dict)
    grid: dict[str, float] = field(default_factory=dict)
    reserve_cells: int = 0
    errors: int = 0
    reps: int = 0
    lock: dict[str, str] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    sequential: bool = False
    guard: dict[str, Harm] = field(default_factory=dict)
    whose: dict[str, OwnTasks] = field(default_factory=dict)
    done: dict[str, WorkDone] = field(default_factory=dict)
    corrections: list[str] = field(default_factory=list)
    counts: dict[str, PairedUse] = field(default_factory=dict)


class TuneFlags(TypedDict, total=False):
    """For type checkers, so that `plan` can decide what `tune` returns."""

    usd: float | None
    hours: float | None
    until: str | datetime | None
    cells: int | None
    resume: bool
    no_confirm: bool
    proposer_cmd: str | None
    try_: Paths
    neutral: int
    rehearse: bool
    jobs: int | None
    models: Names | None
    reps: int | None
    run: str | None
    cluster: str | None
    on_finish: str | None
    progress: Progress | None
    cancel: Cancel | None


@verb
def demo(
    folder: PathLike | None = None,
    *,
    example: str = "os-vault",
    seed: int = 0,
    jobs: int | None = None,
    models: Names | None = None,
    reps: int | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Demo:
    """See the whole path for free, in a copy of an example's workspace.

    Args:
        folder: Where the copy goes. The default is a temporary folder.
        example: As for `init`. `changelog` is the quickest.
        seed: Another gives the stand-in other luck.
        jobs, models, reps, progress, cancel: As for `tune`.
    """
    given = options(jobs=jobs, models=models, reps=reps, progress=progress, cancel=cancel)
    return demos.demo(Path(folder) if folder else None, example, replace(given, seed=seed))


@overload
def tune(
    workspace: PathLike = ".", *, plan: Literal[True], **flags: Unpack[TuneFlags]
) -> Planned: ...


@overload
def tune(
    workspace: PathLike = ".", *, plan: Literal[False] = False, **flags: Unpack[TuneFlags]
) -> Tuned: ...


@verb
def tune(
    workspace: PathLike = ".",
    *,
    usd: float | None = None,
    hours: float | None = None,
    until: str | datetime | None = None,
    cells: int | None = None,
    plan: bool = False,
    resume: bool = False,
    no_confirm: bool = False,
    proposer_cmd: str | None = None,
    try_: Paths = (),
    neutral: int = 0,
    rehearse: bool = False,
    jobs: int | None = None,
    models: Names | None = None,
    reps: int | None = None,
    run: str | None = None,
    cluster: str | None = None,
    on_finish: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Tuned | Planned:
    """Search for better wording within your limits, then confirm it.

    Args:
        workspace: The workspace, or a folder in it.
        usd: Spend at most this many dollars. A paid run needs at least one of the four limits.
        hours: Run for at most this long.
        until: Be done by this local time, such as "07:00".
        cells: Run at most this many cells.
        plan: Spend nothing, and return what the limits would buy.
        resume: Go on with a run that was stopped.
        no_confirm: Search only, and leave the reserve shut.
        proposer_cmd: A shell command to be the only proposer.
        try_: Wordings of your own to race: a version of a SKILL.md, files named after their
            surfaces, or folders of them.
        neutral: Add up to 32 everyday tasks as negatives.
        rehearse: Use a stand-in model: free, and no evidence about Claude.
        jobs: How many cells run at once.
        models: The models to measure, in place of the config's.
        reps: Repeats of each cell in a full grid.
        run: The run to resume. The default is the latest.
        cluster: The address of a Dask scheduler whose workers run the cells.
        on_finish: A shell command to run at the end, with the result's JSON as its input.
        progress: Is told what is going on.
        cancel: Stops the run from another thread.

    Raises:
        ProviderStop, Interrupted: The run has stopped, and can be resumed.
    """
    root = workspace_root(workspace)
    require_count("neutral", neutral, 0)
    wanted = SearchOptions(not no_confirm, proposer_cmd, paths(try_), neutral)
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
    if plan:
        return tuning.plan(root, given, wanted)
    return followed_by(on_finish, lambda: tuning.tune(root, given, wanted), given.progress)


@verb
def confirm(
    workspace: PathLike = ".",
    *,
    candidate: str | None = None,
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
) -> Confirmed:
    """Test a run's best wording on the full grid, then on the reserve.

    Args:
        candidate: Another of the run's candidates, such as "c3".
        run: The default is the latest tuning run.

    The others are as for `tune`. The limits count from what the run has spent so far.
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

    def work() -> Confirmed:
        story, cautions = confirm_run(root, given, candidate)
        keys = vars(summarise(story, Explainer(RunStore(root)).of(story)))
        if story.run.done and story.run.confirmation:
            keys = keys | vars(story.run.confirmation)
        return Confirmed(**keys, cautions=cautions)

    return followed_by(on_finish, work, given.progress)
