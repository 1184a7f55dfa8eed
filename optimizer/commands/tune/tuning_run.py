"""Set up or resume a tuning run, see it through, and put its result to the gate."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.claude.access import Access
from optimizer.commands.promote.apply import apply
from optimizer.commands.promote.obstacles import promotion_obstacles
from optimizer.commands.promote.weigh import weigh
from optimizer.commands.shared.lifecycle import connected
from optimizer.commands.shared.locking import open_renewed
from optimizer.commands.tune.before_spending import BLOCKS, first_candidates, require_limit
from optimizer.commands.tune.planner import allowed, planner_for
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.commands.tune.tuner import Tuner
from optimizer.errors import BadInput, CheckFailed, WordoptError
from optimizer.measure.budget import Amount, left_after
from optimizer.measure.connection import Connection
from optimizer.measure.options import Options
from optimizer.measure.plan import require_learnable
from optimizer.report.explain_run import Explainer
from optimizer.report.results.run import Promotion, RunSummary, summarise
from optimizer.results import INTERNAL
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

REHEARSED_SEARCH_CELLS = 200


@dataclass(frozen=True)
class Tuned(RunSummary):
    promotion: Promotion | None = field(metadata=INTERNAL, repr=False)
    workspace: str
    drafting_usd: float
    """What writing its tasks took of the limit, beside `cost_usd`."""


def run_tuning(root: Path, options: Options, wanted: SearchOptions) -> Tuned:
    workspace = open_renewed(root, options.progress.say)
    run_store = RunStore(root)
    run = run_store.find(options.run, "tune") if options.resume else None
    workspace.add_neutral_tasks(run.request.neutral if run else wanted.neutral)
    if run:
        asked = run.request
        drafted = Amount(asked.drafting_cells, asked.drafting_usd, asked.drafting_seconds)
        options = replace(options, limits=left_after(drafted, options.limits))
        if any(limit <= 0 for limit in options.limits.given().values()):
            raise BadInput(
                "a limit covers the whole run, and drafting its tasks took more than that; "
                "give a higher one"
            )

    with connected(workspace, run_store, options, run) as lifecycle:
        connection = lifecycle.connection
        if run is None:
            run = _new_run(workspace, run_store, connection, wanted)
            for obstacle in promotion_obstacles(workspace):
                options.progress.say(f"Warning: {BLOCKS}: {obstacle}.")
            lifecycle.start(run, first_candidates(workspace, wanted.entries))
        else:
            if wanted.entries:
                raise BadInput(
                    "--try goes with a new run; leave out --resume, and finished runs are reused"
                )
            if wanted.margin not in (None, run.request.margin):
                raise BadInput(
                    f"run {run.id} keeps its own aim and margin; "
                    "leave out --shorten and --margin, or leave out --resume"
                )
            run_store.adopt(run)
            lifecycle.resume(run, workspace.baseline)
            run.request = replace(run.request, confirm=run.request.confirm and wanted.confirm)
            if options.limits and run.state.may_reopen:
                run.state = run.state.reopened()
        command = _proposer_command(run_store.ledger, connection.access, run, wanted.proposer_cmd)

        def work(run: Run) -> None:
            with lifecycle.recorded(run, "tune"), connection.bench(run) as bench:
                lifecycle.despite_drift(Tuner(lifecycle, bench, run, command).work)

        try:
            work(run)
            # The limit that a rehearsal gets by default is for its search, and costs no verdict.
            if not (options.limits or options.resume or run.done):
                run.limits = Limits()
                work(run)
        except WordoptError as error:
            stored_run = run_store.load(run)
            error.data |= summarise(stored_run, Explainer(run_store).of(stored_run)).as_json()
            raise

        promotion = None
        if run.confirmation:
            try:
                promotion = weigh(workspace, run_store, connection, run, run.limits)
                promotion = apply(workspace, run_store, connection.binary, promotion, approve=False)
            except (BadInput, CheckFailed) as error:
                # The night's result stands, whatever keeps it from landing.
                options.progress.say(f"Warning: the checks before promotion stopped: {error}")
    stored_run = run_store.load(run)
    gate = promotion.gate_state if promotion else None
    summary = summarise(stored_run, Explainer(run_store).of(stored_run), gate)
    return Tuned(
        **vars(summary),
        promotion=promotion,
        workspace=str(root),
        drafting_usd=run.request.drafting_usd,
    )


def _new_run(
    workspace: Workspace, run_store: RunStore, connection: Connection, wanted: SearchOptions
) -> Run:
    run = connection.new_run("tune")
    run.request = wanted.request
    require_limit(run.limits, rehearsal=run.rehearsal)
    planner = planner_for(workspace, run_store, connection, run)
    if not run.limits:
        to_confirm = planner.sizes.confirmation(run.reps) if wanted.confirm else 0
        run.limits = Limits(cells=REHEARSED_SEARCH_CELLS + to_confirm)
    require_learnable(allowed(run_store.ledger, run), planner.pace())
    return run


def _proposer_command(ledger: Ledger, access: Access, run: Run, given: str | None) -> str | None:
    """Kept in the ledger alone: the record is shared, and what it holds must never be run."""
    commands = Memo(ledger, "proposer", str)
    if given:
        run.request = replace(run.request, own_proposer=True)
        holds_credential = access.redact(given) != given
        if holds_credential:
            commands.forget(run.id)
        else:
            commands.put(run.id, given)
        return given
    if not run.request.own_proposer:
        return None
    kept = commands.get(run.id)
    if kept is None and run.state.search_end is None:
        raise BadInput(f"run {run.id} has a proposer of your own; give --proposer-cmd again")
    return kept
