"""The verbs that ship a winner, and take it back."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Unpack

from optimizer.commands.promote import ramp as ramps
from optimizer.commands.promote import revert as reverting
from optimizer.commands.promote.promote_run import promote_run
from optimizer.commands.promote.thresholds import read_thresholds, write_threshold
from optimizer.commands.shared.arguments import PathLike, Paths, paths, workspace_root
from optimizer.commands.shared.run_flags import WatchFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.report.results.review import Reverted, Reviewed, ReviewedPromotion, Waiting
from optimizer.report.results.run import Monitored, Promotion
from optimizer.store.audit_entries import waiting
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot

ReviewChoice = Literal["approve", "reject", "skip", "quit"]


@verb
def promote(
    workspace: PathLike = ".",
    *,
    approve: bool = False,
    pr: bool = False,
    include_unpushed: bool = False,
    edit: bool = False,
    try_: Paths = (),
    usd: float | None = None,
    run: str | None = None,
    **flags: Unpack[WatchFlags],
) -> Promotion:
    """Put a run's wording through the gate. A dry run unless approved.

    Args:
        approve: Apply an `auto` or a `preview`, as a commit on a new branch of the plugin. A
            personal skill, or one that git does not track, is changed in place with a backup.
        pr: With `approve`, also push that branch and open a pull request through `gh`.
        include_unpushed: With `pr`, go ahead even if that publishes commits of yours that the
            remote lacks.
        edit: Change the wording in `$EDITOR` first. It is rechecked on the tuning tasks.
        try_: The same, from files as `tune` takes them. An empty one keeps the text in use.
        usd: The most that the critic and a recheck may cost. The default is $2.
        run: The default is the latest tuning run.

    Raises:
        CheckFailed: The run has no new wording, or the commit cannot be made
            or pushed, or `gh` fails.
    """
    given = read_flags(flags, usd=usd, run=run)
    return promote_run(
        workspace_root(workspace),
        given,
        approve=approve,
        pr=pr,
        include_unpushed=include_unpushed,
        edit=edit,
        tried=paths(try_),
    )


@verb
def review(
    workspace: PathLike = ".",
    *,
    ask: Callable[[Promotion], ReviewChoice] = lambda _: "skip",
    **flags: Unpack[WatchFlags],
) -> Reviewed:
    """Go through the decisions that wait for a person.

    Args:
        ask: Gets each one, and answers "approve", "reject", "skip" or "quit". The default skips.
    """
    options = read_flags(flags)
    root = workspace_root(workspace)
    run_store = RunStore(root)
    audit = Audit(run_store.record)
    reviewed = []
    # Where no decision could be recorded, they are only listed.
    to_weigh = waiting(audit.entries()) if run_store.ledger.writable else []
    for entry in to_weigh:
        chosen = replace(options, run=entry.run)
        # Weighed again, since the plugin or the thresholds may have changed meanwhile.
        edit = entry.candidate if entry.edited else None
        promotion = promote_run(root, chosen, dry=True, earlier_edit=edit)
        answer = "skip" if promotion.decision == "discard" else ask(promotion)
        if answer == "quit":
            break
        if answer == "approve":
            promotion = promote_run(root, chosen, approve=True, earlier_edit=edit)
        elif answer == "reject":
            audit.append("rejected", **promotion.subject)
        reviewed.append(ReviewedPromotion(**vars(promotion), rejected=answer == "reject"))
    left = [Waiting(entry.run, entry.candidate) for entry in waiting(audit.entries())]
    return Reviewed(reviewed, left)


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
    root = workspace_root(workspace)
    plugin = Snapshot.take(root).plugin
    audit = Audit(RunStore(root).record)
    now = time.time()
    reverting.notice_reverts(plugin, audit)
    entries = audit.entries()
    thresholds, warning = read_thresholds(root, plugin.surfaces)
    before = thresholds.threshold
    step = ramps.ramp(entries, before, now)
    moved = ramp and not warning and step.threshold != before
    if moved:
        audit.append("ramp", before=before, after=step.threshold, reason=step.reason)
        write_threshold(root, step.threshold)
    return Monitored(
        **ramps.weekly_report(entries, now),
        threshold=step.threshold if moved else before,
        ramp={"from": before, "to": step.threshold, "reason": step.reason, "moved": moved},
        warnings=[warning] if warning else [],
    )
