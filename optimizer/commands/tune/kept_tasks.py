"""The tasks of a kept workspace: sized to the limit, and drafted out of it."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from optimizer.claude.access import Access
from optimizer.commands.draft.command import draft_tasks
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.needs import SetSizes, needs_of
from optimizer.commands.draft.price import cell_price, writing_price
from optimizer.commands.draft.sizing import Demand, TaskPrices, least_usd_to_test, sized_to
from optimizer.commands.draft.supply import opened
from optimizer.commands.init.create import lock_new_tasks
from optimizer.commands.promote.obstacles import promotion_obstacles
from optimizer.commands.tune.before_spending import first_candidates, probe, require_limit
from optimizer.commands.tune.kept_setup import relock
from optimizer.commands.tune.own_listing import own_listing_warnings
from optimizer.commands.tune.planner import only_searches
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.errors import CheckFailed, WordoptError
from optimizer.measure.budget import Amount, Budget
from optimizer.measure.cell_price import shares_of
from optimizer.measure.connection import Connection, connect
from optimizer.measure.options import Options
from optimizer.measure.pace import (
    REHEARSED_SECONDS,
    TYPICAL_PROPOSAL,
    TYPICAL_SECONDS,
    Pace,
    Paces,
    Proposals,
)
from optimizer.measure.plan import Plan, make_plan, require_learnable
from optimizer.report.sentences.plan import unproven_lines
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.store.good_already import good_already
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.run_state import TuneRequest
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import note_used
from optimizer.workspace.task import BY_STAND_IN
from optimizer.workspace.workspace import Workspace

REHEARSED_CELLS = 400
"""What the tasks are sized to in a rehearsal with no limit."""
REHEARSED_CELLS_A_SKILL = 30
"""More for a shortening, which checks each skill before its test. At most as many again."""
_SAMPLE = 100
"""So many tasks are priced, to tell a task's price from that of drafting at all."""


@dataclass(frozen=True)
class TaskOrder:
    sets: SetSizes
    tasks: int
    """How many are to be written."""
    usd: float
    """For writing them."""
    renews: bool
    plan: Plan
    """Of the run that would follow."""
    usd_to_test: int | None
    """The limit that would pay for a held-out test, if this one does not."""


def order_for(
    workspace: Workspace, connection: Connection, options: Options, request: TuneRequest
) -> TaskOrder:
    """Spends nothing. It prices cells by the first requests that the connection has seen."""
    run = connection.new_run("tune")
    store = RunStore(workspace.root)
    drafter_input = DrafterInput.of(workspace)
    skills = list(drafter_input.skills)
    tuning, held_out = (
        [task for task in tasks if options.rehearse or task.labelled != BY_STAND_IN]
        for tasks in (workspace.tuning_tasks, workspace.held_out)
    )
    uses = HeldOutUses(workspace, store.record, store.ledger, rehearsal=False)
    is_used_up = not options.rehearse and uses.count() >= MAX_OPENINGS
    if is_used_up:
        tuning, held_out = tuning + held_out, []

    budget = Budget(store.ledger, run, run.limits, jobs=1).left
    if options.rehearse and not run.limits:
        for_skills = REHEARSED_CELLS_A_SKILL * len(skills) if request.margin else 0
        cells = REHEARSED_CELLS + min(for_skills, REHEARSED_CELLS)
        budget = Amount(cells=cells, usd=math.inf, seconds=math.inf)
    prices = _prices(workspace, connection, drafter_input, run.models, options)
    require_learnable(budget, prices.paces.tuning)
    demand = Demand(
        len(skills),
        len(run.models),
        len(tuning),
        len(held_out),
        request.confirm,
        request.margin,
        tuple(shares_of(connection.models(run.models).values())),
    )
    sets = sized_to(budget, demand, prices)
    needs = needs_of(tuning, held_out, skills, None, None, sets)
    # A rehearsal must not mix its nonsense in with tasks that were paid for.
    is_paid_for = any(task.model_written and task.labelled != BY_STAND_IN for task in tuning)
    is_enough = (
        (options.rehearse and is_paid_for)
        or (is_used_up and not sets.held_out.tasks)
        or (not request.margin and good_already(workspace) is not None)
    )
    tasks = 0 if is_enough else needs.total
    usd = prices.writing(tasks)
    plan = make_plan(
        demand.sizes(sets),
        run.reps if request.confirm and not only_searches(workspace, demand.sizes(sets)) else 0,
        replace(budget, usd=budget.usd - usd),
        prices.paces_for(demand.sizes(sets)),
        Proposals(connection.model(workspace.config.proposer_model).price(TYPICAL_PROPOSAL)),
    )
    return TaskOrder(sets, tasks, usd, is_used_up, plan, least_usd_to_test(budget, demand, prices))


def _prices(
    workspace: Workspace,
    connection: Connection,
    drafter_input: DrafterInput,
    aliases: list[str],
    options: Options,
) -> TaskPrices:
    writer = connection.model(workspace.config.proposer_model)
    models = list(connection.models(aliases).values())
    one, many = (writing_price(writer, drafter_input, tasks) for tasks in (1, 1 + _SAMPLE))
    each = [
        cell_price(model, workspace, connection.first_requests.get(model.alias)) for model in models
    ]
    seconds = (REHEARSED_SECONDS if options.rehearse else TYPICAL_SECONDS) / connection.jobs
    equally, by_price = (
        Pace(fmean(each, shares), seconds, 0) for shares in (None, shares_of(models))
    )
    return TaskPrices(one, (many - one) / _SAMPLE, Paces(by_price, equally, by_price))


def fill(root: Path, options: Options, order: TaskOrder) -> Amount:
    """Draft and lock what is lacking. Gives what that took of the limits."""
    began = time.time()
    try:
        drafted = draft_tasks(root, options, renewing=order.renews, sets=order.sets)
    except WordoptError as error:
        error.__notes__ = ["The tasks and runs so far are saved. To go on, repeat the command."]
        raise
    finally:
        lock_new_tasks(root, commit=True)
    for line in (*drafted.notes, *(f"Warning: {each}." for each in drafted.warnings)):
        options.progress.say(line)
    if not options.rehearse:
        options.progress.say(f"Drafting took ${drafted.cost_usd:.2f} of the limit.")
    return Amount(drafted.cells, drafted.cost_usd, time.time() - began)


def get_ready(root: Path, options: Options, wanted: SearchOptions) -> SearchOptions:
    """Give a kept workspace its tasks, once all that is free to check has passed."""
    require_limit(options.limits, rehearsal=options.rehearse)
    if not options.rehearse:
        Access.from_environment().required()
    relock(root, options.progress.say)
    workspace = opened(root)
    first_candidates(workspace, wanted.entries)
    if not options.rehearse and wanted.confirm and (obstacles := promotion_obstacles(workspace)):
        problem = "a new wording could not be applied, so nothing was spent:"
        raise CheckFailed("\n  ".join([problem, *obstacles]))
    with connect(workspace, options, spends=False, writes=False) as connection:
        run = connection.new_run("tune")
        run.request = wanted.request
        if problems := probe(workspace, connection, run):
            raise CheckFailed("\n  ".join(["a free check failed:", *problems]))
        for warning in own_listing_warnings(workspace, connection, run):
            options.progress.say(f"Warning: {warning}.")
        order = order_for(workspace, connection, options, wanted.request)
    for line in unproven_lines(order.usd_to_test):
        options.progress.say(line)
    note_used(root)
    spent = fill(root, options, order) if order.tasks else Amount()
    return replace(wanted, drafting=spent, usd_to_test=order.usd_to_test)
