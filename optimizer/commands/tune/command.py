"""`tune`: set up or resume a tuning run, see it through, and put its result to the gate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Unpack, overload

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.checks.jail import check_jail
from optimizer.checks.stand_in_drafts import stand_in_warnings
from optimizer.claude.access import Access
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.commands.draft.supply import opened
from optimizer.commands.promote.decide_and_apply import apply, weigh
from optimizer.commands.promote.obstacles import promotion_obstacles
from optimizer.commands.shared.arguments import Names, PathLike, Paths, names, paths
from optimizer.commands.shared.lifecycle import connected
from optimizer.commands.shared.locking import open_renewed, renew_lock
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import RunFlags, read_flags, read_margin, require_count
from optimizer.commands.shared.verb import verb
from optimizer.commands.tune.kept_setup import relock, root_to_tune
from optimizer.commands.tune.kept_tasks import fill, order_for
from optimizer.commands.tune.planner import planner_for
from optimizer.commands.tune.tuner import Tuner
from optimizer.errors import BadInput, CheckFailed, WordoptError
from optimizer.measure.budget import Amount, Budget, left_after
from optimizer.measure.connection import Connection, connect
from optimizer.measure.options import Options
from optimizer.measure.plan import Plan, require_learnable
from optimizer.plugin.surfaces.lint import lint
from optimizer.report.explain_run import Explainer
from optimizer.report.results.run import Promotion, RunSummary, summarise
from optimizer.report.sentences.plan import unproven_lines
from optimizer.results import INTERNAL, Result
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Candidate, Run
from optimizer.store.run_state import TuneRequest
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import is_kept, note_used
from optimizer.workspace.lock import open_locked
from optimizer.workspace.user_wording import read_wording
from optimizer.workspace.workspace import Workspace

REHEARSED_SEARCH_CELLS = 200
SHORTENING_MARGIN = 0.05
_BLOCKS = "this would keep a new wording from being applied"


@dataclass(frozen=True)
class SearchOptions:
    confirm: bool = True
    proposer_cmd: str | None = None
    entries: Sequence[Path] = ()
    """The user's own wordings, to race beside the proposers'."""
    neutral: int = 0
    margin: float | None = None
    """Set if the aim is a shorter wording."""
    drafting: Amount = field(default_factory=Amount)
    usd_to_test: int | None = None

    @property
    def request(self) -> TuneRequest:
        return TuneRequest(
            self.confirm,
            bool(self.proposer_cmd),
            self.neutral,
            self.margin,
            drafting_usd=self.drafting.usd,
            drafting_cells=int(self.drafting.cells),
            drafting_seconds=self.drafting.seconds,
            usd_to_test=self.usd_to_test,
        )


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


@dataclass(frozen=True)
class Tuned(RunSummary):
    promotion: Promotion | None = field(metadata=INTERNAL, repr=False)
    workspace: str
    drafting_usd: float
    """What writing its tasks took of the limit, beside `cost_usd`."""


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
    margin = read_margin(margin, SHORTENING_MARGIN) if shorten else None
    wanted = SearchOptions(not no_confirm, proposer_cmd, paths(try_), neutral, margin)
    options = read_flags(flags)
    root = root_to_tune(Path(workspace), names(skill), options.progress.say, resume=options.resume)
    if plan:
        return _plan(root, options, wanted)

    def work() -> Tuned:
        if options.resume and is_kept(root) and not _has_searched(root):
            raise BadInput(
                "no search has begun here, so there is none to resume; "
                "repeat the first command without --resume, and the tasks so far are kept"
            )
        if options.resume or not is_kept(root):
            return run_tuning(root, options, wanted)
        ready = _get_ready(root, options, wanted)
        rest = replace(options, limits=left_after(ready.drafting, options.limits))
        return run_tuning(root, rest, ready)

    return followed_by(flags.get("on_finish"), work, options.progress)


def _has_searched(root: Path) -> bool:
    return any(run.kind == "tune" for run in RunStore(root).ledger.runs())


def _get_ready(root: Path, options: Options, wanted: SearchOptions) -> SearchOptions:
    """Give a kept workspace its tasks, once all that is free to check has passed."""
    _require_limit(options.limits, rehearsal=options.rehearse)
    if not options.rehearse:
        Access.from_environment().required()
    relock(root, options.progress.say)
    workspace = opened(root)
    _first_candidates(workspace, wanted.entries)
    if not options.rehearse and wanted.confirm and (obstacles := promotion_obstacles(workspace)):
        problem = "a new wording could not be applied, so nothing was spent:"
        raise CheckFailed("\n  ".join([problem, *obstacles]))
    with connect(workspace, options, spends=False, writes=False) as connection:
        run = connection.new_run("tune")
        run.request = wanted.request
        if problems := _probe(workspace, connection, run):
            raise CheckFailed("\n  ".join(["a free check failed:", *problems]))
        order = order_for(workspace, connection, options, wanted.request)
    for line in unproven_lines(order.usd_to_test):
        options.progress.say(line)
    note_used(root)
    spent = fill(root, options, order) if order.tasks else Amount()
    return replace(wanted, drafting=spent, usd_to_test=order.usd_to_test)


def _plan(root: Path, options: Options, wanted: SearchOptions) -> Planned:
    renew_lock(root, options.progress.say)
    workspace = opened(root) if is_kept(root) else open_locked(root, named_snapshot)
    run_store = RunStore(root)
    with connect(workspace, options, spends=False, writes=False) as connection:
        run = connection.new_run("tune")
        run.request = wanted.request
        connection.models(run.models)
        problems = _probe(workspace, connection, run)
        problems += [f"{_BLOCKS}: {each}" for each in promotion_obstacles(workspace)]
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
    planned = planner.plan(_allowed(run_store.ledger, run))
    warnings = [] if run.rehearsal else stand_in_warnings(workspace)
    return Planned(
        **vars(planned), rehearsal=run.rehearsal, warnings=problems + warnings, workspace=str(root)
    )


def _probe(workspace: Workspace, connection: Connection, run: Run) -> list[str]:
    """Shows the connection each model's first request. Gives what would stop a run."""
    if not workspace.tuning_tasks:
        # Any request shows what Claude is sent.
        workspace = Workspace(workspace.snapshot)
        workspace.add_neutral_tasks(1)
    return check_jail(workspace).failures or list(
        undelivered_surfaces(
            workspace,
            connection.binary,
            workspace.baseline,
            connection.access,
            run.models,
            note=connection.note_request,
            may_overflow=run.request.margin is not None,
        )
    )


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
                options.progress.say(f"Warning: {_BLOCKS}: {obstacle}.")
            lifecycle.start(run, _first_candidates(workspace, wanted.entries))
        else:
            if wanted.entries:
                raise BadInput(
                    "--try goes with a new run; leave out --resume, and the cells so far are reused"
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
                options.progress.say(f"Warning: the gate stopped: {error}")
    stored_run = run_store.load(run)
    gate = promotion.gate_state if promotion else None
    summary = summarise(stored_run, Explainer(run_store).of(stored_run), gate)
    return Tuned(
        **vars(summary),
        promotion=promotion,
        workspace=str(root),
        drafting_usd=run.request.drafting_usd,
    )


def _allowed(ledger: Ledger, run: Run) -> Amount:
    """All that a new run's limits allow."""
    return Budget(ledger, run, run.limits, jobs=1).left


def _require_limit(limits: Limits, *, rehearsal: bool) -> None:
    if not limits and not rehearsal:
        raise BadInput(
            "nothing is spent without a limit; give --usd, --hours, --until or --cells (see --plan)"
        )


def _new_run(
    workspace: Workspace, run_store: RunStore, connection: Connection, wanted: SearchOptions
) -> Run:
    run = connection.new_run("tune")
    run.request = wanted.request
    _require_limit(run.limits, rehearsal=run.rehearsal)
    planner = planner_for(workspace, run_store, connection, run)
    if not run.limits:
        to_confirm = planner.sizes.confirmation(run.reps) if wanted.confirm else 0
        run.limits = Limits(cells=REHEARSED_SEARCH_CELLS + to_confirm)
    require_learnable(_allowed(run_store.ledger, run), planner.pace())
    return run


def _first_candidates(workspace: Workspace, entries: Sequence[Path]) -> list[Candidate]:
    candidates = [Candidate(0, None, workspace.baseline, "baseline", "The plugin's own wording.")]
    tasks = [task.text for task in workspace.tuning_tasks]
    for path in entries:
        wording = read_wording(path, workspace.plugin)
        if wording == workspace.baseline:
            raise BadInput(
                f"{path}: has the wording that the plugin has now; "
                "keep your version in a copy, outside the plugin"
            )
        tried = [candidate.wording for candidate in candidates]
        if problem := lint(wording, workspace.plugin, tasks, tried):
            raise BadInput(f"{path}: {problem}")
        candidates.append(Candidate.entered(len(candidates), wording, path.name))
    return candidates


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
