"""`tune --plan`: what the limits would buy, with nothing spent."""

from dataclasses import dataclass, field
from pathlib import Path

from optimizer.checks.stand_in_drafts import stand_in_warnings
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.commands.draft.supply import opened
from optimizer.commands.promote.obstacles import promotion_obstacles
from optimizer.commands.shared.locking import renew_lock
from optimizer.commands.tune.before_spending import BLOCKS, probe
from optimizer.commands.tune.kept_tasks import order_for
from optimizer.commands.tune.own_listing import own_listing_warnings
from optimizer.commands.tune.planner import allowed, planner_for
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.measure.plan import Plan
from optimizer.results import Result
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.lock import open_locked


@dataclass(frozen=True)
class Planned(Plan, Result):
    rehearsal: bool = False
    warnings: list[str] = field(default_factory=list)
    workspace: str = ""
    drafting_tasks: int = 0
    drafting_usd: float = 0.0
    """For those tasks, which are still to be written. The other figures leave it out."""
    usd_to_test: int | None = None
    """The limit that would pay for a held-out test, if this one does not."""


def plan_tuning(root: Path, options: Options, wanted: SearchOptions) -> Planned:
    renew_lock(root, options.progress.say)
    workspace = opened(root) if is_kept(root) else open_locked(root, named_snapshot)
    run_store = RunStore(root)
    with connect(workspace, options, spends=False, writes=False) as connection:
        run = connection.new_run("tune")
        run.request = wanted.request
        connection.models(run.models)
        problems = probe(workspace, connection, run)
        if is_kept(root) and not problems:
            problems = own_listing_warnings(workspace, connection, run)
        problems += [f"{BLOCKS}: {each}" for each in promotion_obstacles(workspace)]
        if (
            is_kept(root)
            and (order := order_for(workspace, connection, options, run.request)).tasks
        ):
            return Planned(
                **vars(order.plan),
                rehearsal=run.rehearsal,
                warnings=problems,
                workspace=str(root),
                drafting_usd=order.usd,
                drafting_tasks=order.tasks,
                usd_to_test=order.usd_to_test,
            )
        workspace.add_neutral_tasks(wanted.neutral)
        planner = planner_for(workspace, run_store, connection, run)
    if not run.rehearsal and (doubt := run_store.record.fetch_once()):
        options.progress.say(f"Warning: {doubt}.")
    planned = planner.plan(allowed(run_store.ledger, run))
    warnings = [] if run.rehearsal else stand_in_warnings(workspace)
    return Planned(
        **vars(planned), rehearsal=run.rehearsal, warnings=problems + warnings, workspace=str(root)
    )
