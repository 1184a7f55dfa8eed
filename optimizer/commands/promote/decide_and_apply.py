"""The gate's cascade for one run, cheapest layer first, and applying what it lets through."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.claude.faults import Fault
from optimizer.commands.promote import gate, pull_request
from optimizer.commands.promote.critic import CRITIC, Critique, criticise, rubric_for
from optimizer.commands.promote.edit_file import ask_for_edit
from optimizer.commands.promote.editing import after_an_edit, may_be_edited, users_wording
from optimizer.commands.promote.evidence import (
    evidence_from,
    evidence_of,
    was_refuted,
    with_a_result,
)
from optimizer.commands.promote.in_place import apply_in_place, reworded
from optimizer.commands.promote.landing import enabled, land
from optimizer.commands.promote.plugin_commit import prepare
from optimizer.commands.promote.recheck import keep_as_candidate, recheck
from optimizer.commands.promote.thresholds import read_thresholds
from optimizer.commands.shared.locking import open_renewed
from optimizer.errors import BadInput, CheckFailed, LimitReached, ProviderStop
from optimizer.files.text import digest, one_line
from optimizer.measure.budget import on_top_of, spent_by
from optimizer.measure.connection import Connection, connect
from optimizer.measure.options import Options
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import plugin_repo, promotion_repo
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.claude_md import ClaudeMd
from optimizer.plugin.surfaces.running_costs import running_costs
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.endings import RunContext
from optimizer.report.explain_run import Explainer, command
from optimizer.report.markdown import commit_body
from optimizer.report.results.run import EditCheck, Promotion, explained, explained_evidence
from optimizer.report.sentences.edited import of_the_edit
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.report.sentences.next_step import NextStep, doubt_about
from optimizer.report.sentences.verdict import Explanation, as_of_its_result, explain
from optimizer.stats.signs_of_harm import harm_in, skill_doubts
from optimizer.store.audit_entries import promotions_of
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import Evidence, GateReason
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import BASELINE, Run
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

CRITIC_USD = 2.0
"""With an edit, it is for the recheck too."""
EDITS = "runs/edits"


class NoCritique(Exception):
    """The critic could not run; the message says why."""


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
            "`wordopt status` says what to do next",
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
            promotion = _weigh_edit(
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
    explanation = Explainer(run_store).of(as_of_its_result(run_store.load(run)))
    if promotion.recheck:
        step = after_an_edit(root, promotion, tried, named=options.run)
        explanation = of_the_edit(explanation, promotion.recheck, stored_run.best.id, step)
    elif promotion.unproven and not (
        promotion.commit
        or promotion.applied
        or doubt_about(promotion.confirmation, (), promotion.evidence.critic)
    ):
        named = f" --run {run.id}" if options.run else ""
        advice = "It is unproven. If it reads better to you, you may still apply it."
        step = NextStep(advice, command(root, f"promote --approve{named}"))
        explanation = replace(explanation, next=step)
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


def weigh(
    workspace: Workspace, run_store: RunStore, connection: Connection, run: Run, limits: Limits
) -> Promotion:
    """The decision on a run's wording, which is appended to the audit log."""
    stored_run = with_a_result(run_store.load(run))
    result = stored_run.run.confirmation
    assert result is not None
    evidence = evidence_of(workspace, run_store, stored_run)
    return _decide(workspace, run_store, connection, run, limits, result, evidence)


def _weigh_edit(
    workspace: Workspace,
    run_store: RunStore,
    connection: Connection,
    run: Run,
    limits: Limits,
    new: Wording,
    *,
    spends: bool,
) -> Promotion:
    """It is weighed on its own recheck, and has none of its source's evidence."""
    with connection.spending() if spends else nullcontext(), connection.bench(run, limits) as bench:
        found = recheck(bench, workspace, new, spends=spends)
    candidate = keep_as_candidate(run_store, run_store.load(run), new, found)
    result = Confirmation(candidate.id, lock=workspace.digests, rehearsal=run.rehearsal)
    evidence = replace(
        evidence_from(workspace, result, workspace.baseline, new, 0),
        verdict=gate.EDITED,
        unproven=True,
    )
    if found.verdict == "worse":
        harms = [each for each in skill_doubts(found.skills) if each.cause == "skills_harmed"]
        evidence = replace(evidence, objections=tuple(harms) or (GateReason("edit_is_worse"),))
    # The run may have tested this very wording.
    edited = replace(run, state=replace(run.state, confirmation=result))
    others = other_results(run_store, run_store.load(edited))
    if was_refuted(others):
        evidence = replace(evidence, unproven=False)
    return _decide(workspace, run_store, connection, run, limits, result, evidence, found)


def _decide(
    workspace: Workspace,
    run_store: RunStore,
    connection: Connection,
    run: Run,
    limits: Limits,
    result: Confirmation,
    evidence: Evidence[GateReason],
    found: EditCheck | None = None,
) -> Promotion:
    stored_run = run_store.load(run)
    old = stored_run.baseline.wording
    new = stored_run.candidate(result.candidate).wording
    surfaces = workspace.plugin.surfaces
    changed = [name for name in new if new[name] != old[name]]
    thresholds, warning = read_thresholds(workspace.root, surfaces)
    threshold = thresholds.strictest({name: surfaces[name] for name in changed if name in surfaces})

    # The critic costs money, so it is spared a wording that is discarded anyway.
    critique: list[str] = []
    if gate.decide(evidence, threshold).decision != "discard":
        try:
            marks = _critique(workspace, run_store, connection, run, limits, old, new)
            evidence = replace(evidence, critic=marks.score)
            critique = marks.reasons
        except NoCritique as problem:
            critique = [str(problem)]

    decision = gate.decide(evidence, threshold)
    audited: dict[str, Any] = {
        "run": run.id,
        "candidate": result.candidate,
        "decision": decision.decision,
        "confidence": decision.confidence,
        "reasons": gate_reasons(decision.reasons),
        "threshold": threshold,
        "surfaces": changed,
        "critique": critique,
        "rehearsal": run.rehearsal,
        "unproven": result.verdict != "confirmed" and decision.decision != "discard",
        "edited": found is not None,
    }
    # The log is also read by people, so it has the sentences beside the causes.
    Audit(run_store.record).append(
        "decision",
        **audited,
        causes=[asdict(reason) for reason in decision.reasons],
        evidence=asdict(evidence),
        recheck=asdict(found) if found else None,
        results=len(run.state.confirmations),
    )
    return Promotion(
        **audited,
        causes=decision.reasons,
        evidence=explained_evidence(evidence),
        recheck=found,
        before=old,
        after=new,
        confirmation=explained(result),
        warnings=[warning] if warning else [],
        notes=list(running_costs(surfaces, {name: new[name] for name in changed}, old)),
    )


def _critique(
    workspace: Workspace,
    run_store: RunStore,
    connection: Connection,
    run: Run,
    limits: Limits,
    old: Wording,
    new: Wording,
) -> Critique:
    config = workspace.config
    # A model should not review its own proposals.
    model = config.critic_model or ("sonnet" if "opus" in config.proposer_model else "opus")
    critiques = Memo(run_store.ledger, "critique", Critique)
    rubric = rubric_for(shortening=bool(run.request.margin))
    key = digest(run.backend, model, rubric, workspace.digests, old, new)
    if stored := critiques.get(key):
        return stored
    if connection.access.credential is None:
        raise NoCritique("No credential is set.")
    tasks = [task.text for task in workspace.tuning_tasks]
    with connection.bench(run, limits) as bench:
        try:
            ask = bench.asker(CRITIC, model)
            critique = criticise(ask, workspace.plugin, config.goal, tasks, old, new, rubric)
            critiques.put(key, critique)
            return critique
        except (Fault, LimitReached, ProviderStop) as error:
            problem = str(error)
    raise NoCritique(problem)


def apply(
    workspace: Workspace,
    run_store: RunStore,
    binary: Path,
    promotion: Promotion,
    *,
    approve: bool,
    for_pull_request: bool = False,
) -> Promotion:
    """Commit the wording, if a person approves it or it may go in alone."""
    unattended = enabled("WORDOPT_APPLY") and enabled("WORDOPT_REAL")
    automatic = promotion.decision == "auto" and unattended
    if promotion.decision == "discard" or not (approve or automatic):
        return promotion
    plugin = workspace.plugin
    if promotion_repo(plugin) is None:
        return _apply_in_place(workspace, run_store, binary, promotion, approve=approve)
    audit = Audit(run_store.record)
    for earlier in promotions_of(audit.entries(), promotion.run, promotion.candidate):
        branch = earlier.branch
        if branch and plugin_repo(plugin).resolve(branch):
            note = f"It was applied before, and waits on {branch}."
            return replace(promotion, commit=earlier.commit, branch=branch, notes=[note])

    old = {name: promotion.before[name] for name in promotion.surfaces}
    new = {name: promotion.after[name] for name in promotion.surfaces}
    by = "approved" if approve else "auto"
    stored_run = as_of_its_result(run_store.load(run_store.find(promotion.run)))
    harms = tuple(harm_in(other_results(run_store, stored_run)))
    explanation = explain(stored_run, RunContext(harms=harms))
    if promotion.recheck:
        explanation = of_the_edit(explanation, promotion.recheck, stored_run.best.id)
    change = prepare(plugin, workspace.root, old, new, _commit_message(promotion, explanation, by))
    _require_delivery(workspace, change.plugin, binary, stored_run.run)
    facts = {**promotion.subject, "by": by, "before": old, "after": new}
    may_be_main = not promotion.rehearsal
    landed = land(
        change,
        workspace.root,
        audit,
        "applied",
        facts,
        may_be_main=may_be_main,
        for_pull_request=for_pull_request,
    )
    kinds_notes = dict.fromkeys(kind_of(plugin.surfaces[name]).promotion_note for name in new)
    if plugin.layout == "project":  # It has no template for others to adopt.
        kinds_notes.pop(ClaudeMd.promotion_note, None)
    notes = [*promotion.notes, *landed.notes, *filter(None, kinds_notes)]
    return replace(promotion, applied=True, commit=landed.commit, branch=landed.branch, notes=notes)


def _apply_in_place(
    workspace: Workspace, run_store: RunStore, binary: Path, promotion: Promotion, *, approve: bool
) -> Promotion:
    """There is no branch to look at first, so it takes a person."""
    if not approve:
        note = "Files are changed in place only with --approve."
        return replace(promotion, notes=[*promotion.notes, note])
    plugin = workspace.plugin
    old = {name: promotion.before[name] for name in promotion.surfaces}
    new = {name: promotion.after[name] for name in promotion.surfaces}
    _require_delivery(workspace, reworded(plugin, new), binary, run_store.find(promotion.run))
    facts = {**promotion.subject, "by": "approved", "before": old, "after": new}
    backup = apply_in_place(plugin, workspace.root, Audit(run_store.record), new, facts)
    return replace(promotion, applied=True, backup=str(backup))


def _require_delivery(workspace: Workspace, plugin: Plugin, binary: Path, run: Run) -> None:
    """A shortening was measured as it arrives, and may be the best that fits in part."""
    promoted = Workspace(replace(workspace.snapshot, plugin=plugin))
    may_overflow = run.request.margin is not None
    lost = undelivered_surfaces(promoted, binary, promoted.baseline, may_overflow=may_overflow)
    if problem := next(lost, None):
        raise CheckFailed(
            f"nothing was applied, since the promoted plugin fails to deliver: {problem}"
        )


def _commit_message(promotion: Promotion, explanation: Explanation, by: str) -> str:
    verb = "Shorten" if promotion.confirmation.shortening else "Reword"
    subject = one_line(f"{verb} {', '.join(promotion.surfaces)}", 72)
    trailers = [
        f"Run: {promotion.run}",
        f"Candidate: {promotion.candidate}",
        f"Decision: {promotion.decision}, {by}",
    ]
    if promotion.unproven:
        trailers.append(f"Evidence: {'edited, ' if promotion.edited else ''}unproven")
    return "\n".join([subject, "", commit_body(explanation), "", *trailers, ""])
