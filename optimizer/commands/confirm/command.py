"""`confirm`: take a run's wording through confirmation, as `tune` also does at its end."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from optimizer.commands.confirm.confirmation import run_confirmation
from optimizer.commands.confirm.listing_change import listing_changes
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.lifecycle import Lifecycle, connected
from optimizer.commands.shared.locking import open_renewed
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import RunFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.measure.bench import Bench
from optimizer.measure.budget import on_top_of, spent_by
from optimizer.measure.options import Options
from optimizer.report.explain_run import Explainer
from optimizer.report.results.run import RunSummary, explained, summarise
from optimizer.report.sentences.harm import caution
from optimizer.results import INTERNAL
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.confirmation import ConfirmationFigures, NotTested, Shortening
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.ledger import Ledger
from optimizer.store.models import Run
from optimizer.store.other_results import edit_id, other_results, stale_baseline
from optimizer.store.run_state import ConfirmRequest
from optimizer.store.run_store import RunStore, StoredRun


@dataclass(frozen=True)
class Confirmed(ConfirmationFigures, RunSummary):
    """The run, with the keys of its `confirmation` beside its own if this one was finished."""

    cautions: list[str] = field(default_factory=list)
    """That the plugin's wording has changed since, or that another result showed harm."""
    candidate: str | None = None
    not_tested: NotTested | None = field(default=None, metadata=INTERNAL, repr=False)


@verb
def confirm(
    workspace: PathLike = ".", *, candidate: str | None = None, **flags: Unpack[RunFlags]
) -> Confirmed:
    """Test a run's best wording on the full grid, then on the held-out tasks.

    The limits count from what the run has spent so far.

    Args:
        candidate: Another of the run's candidates, such as "c3".
    """
    root = workspace_root(workspace)
    options = read_flags(flags)
    return followed_by(
        flags.get("on_finish"), lambda: _confirm_run(root, options, candidate), options.progress
    )


def confirm_candidate(
    lifecycle: Lifecycle, bench: Bench, run: Run, candidate: str, reps: int
) -> None:
    workspace = lifecycle.workspace
    run_store = lifecycle.run_store
    run.state = run.state.confirming()
    run_store.ledger.save_run(run)
    stored_run = run_store.load(run)
    if not run.rehearsal:
        # Another clone may have used the held-out tasks during the night.
        run_store.record.fetch()
    edit = edit_id(stored_run, candidate)
    shortening = None
    if run.request.margin:
        wordings = (stored_run.baseline.wording, stored_run.candidate(candidate).wording)
        listing = listing_changes(workspace, lifecycle.connection, bench.models, *wordings)
        shortening = Shortening(run.request.margin, listing)
    result = run_confirmation(
        bench,
        workspace,
        HeldOutUses(
            workspace,
            run_store.record,
            run_store.ledger,
            rehearsal=run.rehearsal,
            edit=edit,
            count_on=lifecycle.count_use_on,
        ),
        stored_run.baseline.wording,
        stored_run.candidate(candidate),
        reps=reps,
        shortening=shortening,
        rehearsal=run.rehearsal,
        progress=lifecycle.progress,
    )
    run.state = run.state.confirmed(result)


def _confirm_run(root: Path, options: Options, candidate: str | None) -> Confirmed:
    workspace = open_renewed(root, options.progress.say)
    run_store = RunStore(root)
    run_store.fetch_if_new()
    stored_run = run_store.adopt(run_store.find(options.run, "tune"))
    run = stored_run.run
    workspace.add_neutral_tasks(run.request.neutral)

    with connected(workspace, run_store, options, run) as lifecycle:
        lifecycle.continue_here(run)
        if set(stored_run.baseline.wording) != set(workspace.baseline):
            raise BadInput(
                f"run {run.id} tuned other texts than wordopt.yaml now names; "
                "start a new `wordopt tune`"
            )
        lifecycle.require_checks(workspace.baseline)
        if not run.rehearsal:
            lifecycle.require_held_out()
        request = _request(stored_run, run_store.ledger, options, candidate)
        _require_shorter(stored_run, request.candidate)
        if stale := stale_baseline(stored_run, request.candidate, workspace.baseline):
            options.progress.say(f"Warning: {stale}.")
        if not request.limits:
            cells = 2 * len(workspace.tasks) * len(request.models) * request.reps
            request = replace(request, limits=lifecycle.limit_by_caps(cells, stored_run.usd))
        # A search that was cut off has no end of its own, so the run keeps the reason that it had.
        earlier_stop = run.state.search_end or run.state.stop
        run.state = run.state.confirming(request)
        with (
            lifecycle.recorded(run, "confirm"),
            lifecycle.connection.bench(run, request.limits, request.models) as bench,
        ):
            lifecycle.despite_drift(
                lambda: confirm_candidate(lifecycle, bench, run, request.candidate, request.reps)
            )
            run.state = run.state.stopped(earlier_stop)
    stored_run = run_store.load(run)
    keys = vars(summarise(stored_run, Explainer(run_store).of(stored_run)))
    if stored_run.run.done and stored_run.run.confirmation:
        keys = keys | vars(explained(stored_run.run.confirmation))
    cautions = [
        *filter(None, [stale]),
        *(caution(harm).text for harm in harm_in(other_results(run_store, stored_run))),
    ]
    return Confirmed(**keys, cautions=cautions)


def _require_shorter(stored_run: StoredRun, candidate: str) -> None:
    """Only a shorter wording may be confirmed without a gain."""
    old, new = stored_run.baseline.wording, stored_run.candidate(candidate).wording
    is_shorter = sum(map(len, new.values())) < sum(map(len, old.values()))
    if stored_run.run.request.margin and new != old and not is_shorter:
        raise BadInput(
            f"run {stored_run.run.id} is for a shorter wording, and {candidate} is not shorter; "
            "to test it for a gain, give it to `wordopt tune --try` without --shorten"
        )


def _request(
    stored_run: StoredRun, ledger: Ledger, options: Options, candidate: str | None
) -> ConfirmRequest:
    """What is given now, else what was asked last time, else the run's own."""
    run = stored_run.run
    asked = ConfirmRequest(run.limits, run.best, run.state.confirm_reps or run.reps, run.models)
    if options.resume or run.confirmation:
        asked = run.state.confirm_request or asked
    if options.resume and not options.limits:
        limits = asked.limits.unexpired()
    else:
        limits = on_top_of(spent_by(run, ledger), options.limits)
    return ConfirmRequest(
        limits=limits,
        candidate=stored_run.candidate(candidate or asked.candidate).id,
        reps=options.reps or asked.reps,
        models=list(options.models) or asked.models,
    )
