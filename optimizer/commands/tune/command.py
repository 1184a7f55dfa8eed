"""`tune`: find the workspace, and plan or run a search in it."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack, overload

from optimizer.commands.draft.supply import opened
from optimizer.commands.shared.arguments import Names, PathLike, Paths, names, paths
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import RunFlags, read_flags, read_margin, require_count
from optimizer.commands.shared.verb import verb
from optimizer.commands.tune.before_spending import require_something_to_shorten
from optimizer.commands.tune.kept_setup import root_to_tune
from optimizer.commands.tune.kept_tasks import get_ready
from optimizer.commands.tune.plan_only import Planned, plan_tuning
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.commands.tune.tuning_run import Tuned, run_tuning
from optimizer.errors import BadInput
from optimizer.measure.budget import left_after
from optimizer.stats.no_worse_test import DEFAULT_MARGIN
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import is_kept


class TuneFlags(RunFlags, total=False):
    """For type checkers, so that `plan` can decide what `tune` returns."""

    skill: Names
    no_confirm: bool
    proposer_cmd: str | None
    try_: Paths
    neutral: int
    shorten: bool
    margin: float | None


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
    skill: Names = (),
    plan: bool = False,
    no_confirm: bool = False,
    proposer_cmd: str | None = None,
    try_: Paths = (),
    neutral: int = 0,
    shorten: bool = False,
    margin: float | None = None,
    **flags: Unpack[RunFlags],
) -> Tuned | Planned:
    """Search for better wording within your limits, then confirm it.

    A paid run needs at least one of `usd`, `hours`, `until` and `cells`.

    Args:
        workspace: A workspace, or the folder of a skill, plugin or project. Such a folder gets a
            workspace under `XDG_STATE_HOME`, whose tasks are drafted within the limits.
        skill: In such a folder, the skills to tune, if not all.
        plan: Spend nothing, and return what the limits would buy.
        no_confirm: Search only, and use no held-out task.
        proposer_cmd: A shell command to be the only proposer.
        try_: Wordings of your own to race: a version of a SKILL.md, files named after their
            surfaces, or folders of them.
        neutral: Add up to 32 everyday tasks as negatives.
        shorten: Look for shorter descriptions that are no worse.
        margin: With `shorten`, the loss in the score to rule out, as a fraction. 0.05 by default.

    Raises:
        ProviderStop, Interrupted: The run has stopped, and can be resumed.
    """
    require_count("neutral", neutral, 0)
    if margin is not None and not shorten:
        raise BadInput("--margin goes with --shorten; add that, or leave it out")
    margin = read_margin(margin, DEFAULT_MARGIN) if shorten else None
    wanted = SearchOptions(not no_confirm, proposer_cmd, paths(try_), neutral, margin)
    options = read_flags(flags)
    root = root_to_tune(Path(workspace), names(skill), options.progress.say, resume=options.resume)
    if shorten and not options.resume:
        require_something_to_shorten(opened(root), wanted.entries)
    if plan:
        return plan_tuning(root, options, wanted)

    def work() -> Tuned:
        if options.resume and is_kept(root) and not _has_searched(root):
            raise BadInput(
                "no search has begun here, so there is none to resume; "
                "repeat the first command without --resume, and the tasks so far are kept"
            )
        if options.resume or not is_kept(root):
            return run_tuning(root, options, wanted)
        ready = get_ready(root, options, wanted)
        rest = replace(options, limits=left_after(ready.drafting, options.limits))
        return run_tuning(root, rest, ready)

    return followed_by(flags.get("on_finish"), work, options.progress)


def _has_searched(root: Path) -> bool:
    return any(run.kind == "tune" for run in RunStore(root).ledger.runs())
