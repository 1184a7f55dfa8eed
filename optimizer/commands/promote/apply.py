"""Apply a wording that the gate has let through."""

from dataclasses import replace
from pathlib import Path

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.commands.promote.in_place import apply_in_place, reworded
from optimizer.commands.promote.landing import enabled, land
from optimizer.commands.promote.plugin_commit import prepare
from optimizer.errors import CheckFailed
from optimizer.files.text import one_line
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import plugin_repo, promotion_repo
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.claude_md import ClaudeMd
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.endings import RunContext
from optimizer.report.markdown import commit_body
from optimizer.report.results.run import Promotion
from optimizer.report.sentences.edited import of_the_edit
from optimizer.report.sentences.verdict import Explanation, as_of_its_result, explain
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.audit_entries import promotions_of
from optimizer.store.audit_log import Audit
from optimizer.store.models import Run
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace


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

    old, new = _changed_texts(promotion)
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
    old, new = _changed_texts(promotion)
    _require_delivery(workspace, reworded(plugin, new), binary, run_store.find(promotion.run))
    facts = {**promotion.subject, "by": "approved", "before": old, "after": new}
    backup = apply_in_place(plugin, workspace.root, Audit(run_store.record), new, facts)
    return replace(promotion, applied=True, backup=str(backup))


def _changed_texts(promotion: Promotion) -> tuple[Wording, Wording]:
    old = {name: promotion.before[name] for name in promotion.surfaces}
    return old, {name: promotion.after[name] for name in promotion.surfaces}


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
