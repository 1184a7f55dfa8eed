"""The gate's cascade for one run, cheapest layer first, and applying what it lets through."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.claude.faults import Fault
from optimizer.commands.promote import gate, pull_request
from optimizer.commands.promote.cautions import cautions_from_history
from optimizer.commands.promote.critic import CRITIC, Critique, criticise, rubric_for
from optimizer.commands.promote.in_place import apply_in_place, reworded
from optimizer.commands.promote.landing import enabled, land
from optimizer.commands.promote.plugin_commit import prepare
from optimizer.commands.promote.thresholds import read_thresholds
from optimizer.errors import BadInput, CheckFailed, LimitReached, ProviderStop
from optimizer.files.text import digest, one_line
from optimizer.measure.budget import on_top_of, spent_by
from optimizer.measure.connection import Connection, connect
from optimizer.measure.options import Options
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import plugin_repo, promotion_repo
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.claude_md import ClaudeMd
from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.running_costs import running_costs
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.endings import RunContext
from optimizer.report.explain_run import Explainer
from optimizer.report.markdown import commit_body
from optimizer.report.results.run import Promotion, explained, explained_evidence
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.report.sentences.verdict import Explanation, as_of_its_result, explain
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.stats.signs_of_harm import done_doubts, harm_in, own_task_doubts, skill_doubts
from optimizer.store.audit_entries import promotions_of
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import Evidence, GateReason
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore
from optimizer.store.upgrade import is_graded_as_today
from optimizer.workspace.lock import open_locked
from optimizer.workspace.workspace import Workspace

CRITIC_USD = 2.0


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
) -> Promotion:
    """A `dry` run applies nothing, not even an `auto` that the variables allow.

    With `within_run` the critic has only what the run's own limits leave.
    """
    if pr and not approve:
        raise BadInput("--pr pushes a promotion, so it goes with --approve")
    if include_unpushed and not pr:
        raise BadInput("--include-unpushed is about what --pr pushes, so it goes with --pr")
    workspace = open_locked(root)
    run_store = RunStore(root)
    run_store.fetch_if_new()
    run = run_store.adopt(run_store.find(options.run, "tune")).run
    if run.confirmation is None:
        raise CheckFailed(
            f"run {run.id} has not been confirmed, so there is no decision; run `wordopt confirm`",
            decision=None,
            applied=False,
            commit=None,
        )
    for_critic = Limits(usd=options.limits.usd or CRITIC_USD)
    limits = run.limits if within_run else on_top_of(spent_by(run, run_store.ledger), for_critic)
    with connect(workspace, replace(options, rehearse=run.rehearsal), spends=False) as connection:
        promotion = weigh(workspace, run_store, connection, run, limits)
        if pr and not dry:
            promotion = _propose(
                workspace, run_store, connection.binary, promotion, include_unpushed
            )
        elif not dry:
            promotion = apply(workspace, run_store, connection.binary, promotion, approve=approve)
    explanation = Explainer(run_store).of(as_of_its_result(run_store.load(run)))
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
    """The decision on a confirmed run, which is appended to the audit log."""
    result = run.confirmation
    assert result is not None
    stored_run = run_store.load(run)
    old = stored_run.baseline.wording
    new = stored_run.candidate(result.candidate).wording
    surfaces = workspace.plugin.surfaces
    changed = [name for name in new if new[name] != old[name]]
    thresholds, warning = read_thresholds(workspace.root, surfaces)
    threshold = thresholds.strictest({name: surfaces[name] for name in changed if name in surfaces})
    openings = HeldOutUses(workspace, run_store.record, run_store.ledger, rehearsal=run.rehearsal)
    evidence = _evidence(workspace, result, old, new, openings.count())
    from_history = cautions_from_history(workspace, run_store, stored_run, openings)
    evidence = replace(evidence, cautions=(*evidence.cautions, *from_history))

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
    }
    # The log is also read by people, so it has the sentences beside the causes.
    Audit(run_store.record).append(
        "decision",
        **audited,
        causes=[asdict(reason) for reason in decision.reasons],
        evidence=asdict(evidence),
        results=len(run.state.confirmations),
    )
    return Promotion(
        **audited,
        causes=decision.reasons,
        evidence=explained_evidence(evidence),
        before=old,
        after=new,
        confirmation=explained(result),
        warnings=[warning] if warning else [],
        notes=list(running_costs(surfaces, {name: new[name] for name in changed}, old)),
    )


def _evidence(
    workspace: Workspace, result: Confirmation, old: Wording, new: Wording, openings: int
) -> Evidence[GateReason]:
    cautions = []
    skill_names = frozenset(workspace.plugin.skill_names)
    if added := gate.added_commands_and_links(old, new, skill_names):
        cautions.append(GateReason("adds_command_or_link", {"added": added}))
    if result.lock != workspace.digests:
        cautions.append(GateReason("relocked"))
    elif not is_graded_as_today(result, workspace):
        cautions.append(GateReason("checker_corrected"))
    cautions += skill_doubts(result.skills)
    cautions += own_task_doubts(result.whose)
    cautions += done_doubts(result.done)
    objection = _objection(workspace, old, new)
    if result.harms_ordinary:
        objection = objection or GateReason("ordinary_harmed")
    if result.shortening and result.harms_a_skill:
        objection = objection or skill_doubts(result.skills)[0]
    return Evidence(
        confidence=result.confidence,
        verdict=result.verdict,
        critic=None,
        negatives_drop=result.negatives_drop,
        model_drop=result.model_drop,
        guard=result.guard,
        margin=result.shortening.margin if result.shortening else None,
        spent=result.spent or openings >= MAX_OPENINGS,
        rehearsal=result.rehearsal,
        objections=(objection,) if objection else (),
        cautions=tuple(cautions),
    )


def _objection(workspace: Workspace, old: Wording, new: Wording) -> GateReason | None:
    if new == old:
        return GateReason("no_edit")
    if workspace.baseline == new:
        return GateReason("already_in_use")
    if workspace.baseline != old:
        return GateReason("wording_changed")
    refusal = lint(new, workspace.plugin, [task.text for task in workspace.tuning_tasks])
    return GateReason("lint_fails", {"message": refusal.message}) if refusal else None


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
    change = prepare(plugin, workspace.root, old, new, _commit_message(promotion, explanation, by))
    _require_delivery(workspace, change.plugin, binary)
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
    _require_delivery(workspace, reworded(plugin, new), binary)
    facts = {**promotion.subject, "by": "approved", "before": old, "after": new}
    backup = apply_in_place(plugin, workspace.root, Audit(run_store.record), new, facts)
    notes = list(promotion.notes)
    if promotion.rehearsal:
        notes.append("Warning: this wording comes from a rehearsal, and Claude now reads it.")
    return replace(promotion, applied=True, backup=str(backup), notes=notes)


def _require_delivery(workspace: Workspace, plugin: Plugin, binary: Path) -> None:
    promoted = Workspace(replace(workspace.snapshot, plugin=plugin))
    if problem := next(undelivered_surfaces(promoted, binary, promoted.baseline), None):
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
    return "\n".join([subject, "", commit_body(explanation), "", *trailers, ""])
