"""Promote one run: weigh its wording or a person's edit of it, and apply or propose that."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.commands.promote import pull_request
from optimizer.commands.promote.apply import apply
from optimizer.commands.promote.edit_file import ask_for_edit
from optimizer.commands.promote.editing import may_be_edited, pending_edit, users_wording
from optimizer.commands.promote.evidence import with_a_result
from optimizer.commands.promote.weigh import weigh, weigh_edit
from optimizer.commands.shared.locking import open_renewed
from optimizer.errors import BadInput, CheckFailed
from optimizer.measure.budget import on_top_of, spent_by
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.plugin.repository import promotion_repo
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.command_prefix import command
from optimizer.report.explain_run import Explainer
from optimizer.report.results.run import Promotion
from optimizer.report.sentences.edited import of_the_edit
from optimizer.report.sentences.verdict import as_of_its_result
from optimizer.store.audit_entries import promotions_of
from optimizer.store.audit_log import Audit
from optimizer.store.limits import Limits
from optimizer.store.models import BASELINE
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

CRITIC_USD = 2.0
"""With an edit, it is for the recheck too."""
EDITS = "runs/edits"


def promote_run(
    root: Path,
    options: Options,
    *,
    approve: bool = False,
    dry: bool = False,
    pr: bool = False,
    include_unpushed: bool = False,
    within_run: bool = False,
    edit: bool = False,
    tried: Sequence[Path] = (),
    earlier_edit: str | None = None,
) -> Promotion:
    """A `dry` run applies nothing, not even an `auto` that the variables allow.

    With `within_run` the critic has only what the run's own limits leave. An `earlier_edit` is a
    candidate's id, and is weighed on the cells that it has.
    """
    if pr and not approve:
        raise BadInput("--pr pushes a promotion, so it goes with --approve")
    if include_unpushed and not pr:
        raise BadInput("--include-unpushed is about what --pr pushes, so it goes with --pr")
    if edit and tried:
        raise BadInput("--edit and --try both give your changes; use one of them")
    workspace = open_renewed(root, options.progress.say)
    run_store = RunStore(root)
    run_store.fetch_if_new()
    run = run_store.adopt(run_store.find(options.run, "tune")).run
    if run.confirmation is None and run.best == BASELINE:
        raise CheckFailed(
            f"run {run.id} has found no better wording, so there is nothing to promote; "
            f"`{command(root, 'status')}` says what to do next",
            decision=None,
            applied=False,
            commit=None,
        )
    stored_run = with_a_result(run_store.load(run))
    # A wording that is discarded is not saved by an edit, so nobody is asked for one.
    own: Wording | None = None
    if earlier_edit and may_be_edited(workspace, run_store, stored_run):
        own = stored_run.candidate(earlier_edit).wording
    elif (edit or tried) and may_be_edited(workspace, run_store, stored_run):
        source = stored_run.best.wording
        if edit:
            tried = [ask_for_edit(root / EDITS / f"{run.id}.md", workspace.baseline, source)]
        own = users_wording(workspace, source, tried)
    for_critic = Limits(usd=options.limits.usd or CRITIC_USD)
    limits = run.limits if within_run else on_top_of(spent_by(run, run_store.ledger), for_critic)
    with connect(workspace, replace(options, rehearse=run.rehearsal), spends=False) as connection:
        if own:
            promotion = weigh_edit(
                workspace, run_store, connection, run, limits, own, spends=not earlier_edit
            )
        else:
            promotion = weigh(workspace, run_store, connection, run, limits)
        if pr and not dry:
            promotion = _propose(
                workspace, run_store, connection.binary, promotion, include_unpushed
            )
        elif not dry:
            promotion = apply(workspace, run_store, connection.binary, promotion, approve=approve)
    pending = pending_edit(promotion, tried)
    explanation = Explainer(run_store).of(
        as_of_its_result(run_store.load(run)),
        pending_edit=pending,
        lacks_pull_request=pr and not promotion.url,
    )
    if promotion.recheck:
        step = explanation.next if pending else None
        explanation = of_the_edit(explanation, promotion.recheck, stored_run.best.id, step)
    return replace(promotion, approved=approve, ending=explanation.ending, explanation=explanation)


def _propose(
    workspace: Workspace,
    run_store: RunStore,
    binary: Path,
    promotion: Promotion,
    include_unpushed: bool,
) -> Promotion:
    if promotion.decision == "discard":
        return replace(promotion, notes=[*promotion.notes, "No pull request was opened."])
    audit = Audit(run_store.record)
    if opened := pull_request.opened_before(audit, promotion):
        return opened
    repo = promotion_repo(workspace.plugin)
    if repo is None:
        raise BadInput(
            f"{workspace.plugin.root.resolve()}: is changed in place, with no commit, so there "
            "can be no pull request; leave out --pr"
        )
    remote = pull_request.remote_of(repo)
    earlier = promotions_of(audit.entries(), promotion.run, promotion.candidate)
    pull_request.fetch_branches(repo, remote, earlier)
    history = pull_request.history_of(repo, remote)
    if not include_unpushed:
        pull_request.require_nothing_unpushed(history, promotion, earlier)
    applied = apply(workspace, run_store, binary, promotion, approve=True, for_pull_request=True)
    return pull_request.open_pull_request(history, run_store, applied)
