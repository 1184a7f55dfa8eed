"""`tune`: search within the limits, then confirm."""

from typing import Annotated, Literal, Unpack, overload

from optimizer.commands.shared.arguments import PathLike, Paths, paths, workspace_root
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import RunFlags, read_flags, require_count
from optimizer.commands.shared.verb import verb
from optimizer.commands.tune import runner as tuning
from optimizer.commands.tune.runner import Planned, SearchOptions, Tuned


class TuneFlags(RunFlags, total=False):
    no_confirm: Annotated[bool, "Search only, and use no held-out task."]
    proposer_cmd: Annotated[str | None, "A shell command to be the only proposer."]
    try_: Annotated[
        Paths | None,
        "Wordings of your own to race: a version of a SKILL.md, files named after their surfaces, "
        "or folders of them.",
    ]
    neutral: Annotated[int | None, "Add up to 32 everyday tasks as negatives."]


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
    workspace: PathLike = ".", *, plan: bool = False, **flags: Unpack[TuneFlags]
) -> Tuned | Planned:
    """Search for better wording within your limits, then confirm it.

    A paid run needs at least one of `usd`, `hours`, `until` and `cells`.

    Args:
        workspace: The workspace, or a folder in it.
        plan: Spend nothing, and return what the limits would buy.

    Raises:
        ProviderStop, Interrupted: The run has stopped, and can be resumed.
    """
    root = workspace_root(workspace)
    require_count("neutral", flags.get("neutral"), 0)
    wanted = SearchOptions(
        confirm=not flags.get("no_confirm"),
        proposer_cmd=flags.get("proposer_cmd"),
        entries=paths(flags.get("try_")),
        neutral=flags.get("neutral") or 0,
    )
    options = read_flags(flags)
    if plan:
        return tuning.plan(root, options, wanted)
    return followed_by(
        flags.get("on_finish"), lambda: tuning.tune(root, options, wanted), options.progress
    )
