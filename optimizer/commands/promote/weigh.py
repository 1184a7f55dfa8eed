"""The gate's cascade for one run, cheapest layer first."""

from contextlib import nullcontext
from dataclasses import asdict, replace
from typing import Any

from optimizer.claude.faults import Fault
from optimizer.commands.promote import gate
from optimizer.commands.promote.critic import CRITIC, Critique, criticise, rubric_for
from optimizer.commands.promote.evidence import (
    evidence_from,
    evidence_of,
    was_refuted,
    with_a_result,
)
from optimizer.commands.promote.recheck import keep_as_candidate, recheck
from optimizer.commands.promote.thresholds import read_thresholds
from optimizer.errors import LimitReached, ProviderStop
from optimizer.files.text import digest
from optimizer.measure.connection import Connection
from optimizer.plugin.surfaces.running_costs import running_costs
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.results.run import EditCheck, Promotion, explained, explained_evidence
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.stats.signs_of_harm import skill_doubts
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import Confirmation
from optimizer.store.gate_evidence import Evidence, GateReason
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace


class NoCritique(Exception):
    """The critic could not run; the message says why."""


def weigh(
    workspace: Workspace, run_store: RunStore, connection: Connection, run: Run, limits: Limits
) -> Promotion:
    """The decision on a run's wording, which is appended to the audit log."""
    stored_run = with_a_result(run_store.load(run))
    result = stored_run.run.confirmation
    assert result is not None
    evidence = evidence_of(workspace, run_store, stored_run)
    return _decide(workspace, run_store, connection, run, limits, result, evidence)


def weigh_edit(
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
