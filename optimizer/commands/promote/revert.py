"""Undo a promotion, or notice that it was undone by other means."""

from pathlib import Path
from typing import Any

from optimizer.commands.promote.in_place import undo_in_place
from optimizer.commands.promote.landing import Landed, land
from optimizer.commands.promote.plugin_commit import plugin_before, prepare
from optimizer.errors import BadInput, CheckFailed
from optimizer.files.git import Repo
from optimizer.measure.machine import exclusive
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import path_in, plugin_repo, wording_at
from optimizer.report.results.review import Reverted
from optimizer.store.audit_entries import (
    AppliedEntry,
    AuditEntry,
    of_kind,
    pull_request_of,
    standing_promotions,
)
from optimizer.store.audit_log import SANDBOX, Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot

MAX_COMMITS = 200


def revert(root: Path, run: str | None) -> Reverted:
    plugin = Snapshot.take(root).plugin
    audit = Audit(RunStore(root).record)
    with exclusive(root):
        notice_reverts(plugin, audit)
        promotion = _latest_undoable(plugin, audit.entries(), run)
        facts = {**_about(promotion), "by": "revert"}
        if promotion.backup:
            undo_in_place(plugin, root, audit, promotion, facts)
            notes = ["The old wording is back in place."]
            return Reverted(**facts, reverted=True, commit=None, branch=None, notes=notes)
        if _was_live(plugin, promotion):
            landed = _undo(root, plugin, audit, promotion, facts)
            return Reverted(**facts, reverted=True, **vars(landed))
        _delete_branch(plugin_repo(plugin), promotion)
        audit.append("reverted", **facts)
    notes = [
        f"It was never merged, so {promotion.branch} is deleted. "
        f"Its commit was {promotion.commit[:12]}."
    ]
    if url := pull_request_of(audit.entries(), promotion.commit):
        notes.append(f"Close its pull request, or if that was merged, pull and revert again: {url}")
    return Reverted(**facts, reverted=True, commit=None, branch=None, notes=notes)


def notice_reverts(plugin: Plugin, audit: Audit) -> None:
    """A plain `git revert`, or a hand edit back, counts as much as `wordopt revert`."""
    promotions = standing_promotions(audit.entries())
    for number, promotion in enumerate(promotions):
        # A later promotion that happens to restore the old text is no revert.
        promoted_later = {
            text for later in promotions[number + 1 :] for text in later.after.items()
        }
        restored = promotion.before.items() & plugin.baseline.items()
        if promotion.backup and promotion.after.items() & plugin.baseline.items():
            continue  # The rest of it still stands, and `revert` can undo that.
        if restored - promoted_later and (promotion.backup or _was_live(plugin, promotion)):
            audit.append("reverted", **_about(promotion), by="noticed")


def _about(promotion: AppliedEntry) -> dict[str, Any]:
    subject = {
        key: getattr(promotion, key) for key in ("run", "candidate", "surfaces", "rehearsal")
    }
    return {"promotion": promotion.commit, **subject}


def _holds(plugin: Plugin, commit: str, promotion: AppliedEntry) -> bool:
    """Whether the commit has the promoted wording."""
    after = promotion.after
    repo = plugin_repo(plugin)
    places = (plugin, _as_promoted(plugin, promotion))
    return any(wording_at(repo, commit, place, after) == after for place in places)


def _as_promoted(plugin: Plugin, promotion: AppliedEntry) -> Plugin:
    """The plugin may have been moved since."""
    return plugin_before(plugin, promotion.commit, promotion.surfaces[0])


def _latest_undoable(plugin: Plugin, entries: list[AuditEntry], run: str | None) -> AppliedEntry:
    standing = standing_promotions(entries)
    for entry in reversed(of_kind(entries, AppliedEntry)):
        if not entry.run.endswith(run or ""):
            continue
        # A revert that waits on its own branch has undone nothing yet, so it may be asked again.
        if entry in standing or (not entry.backup and _holds(plugin, "HEAD", entry)):
            return entry
    raise BadInput("there is no promotion to undo; `wordopt monitor` counts those that were made")


def _was_live(plugin: Plugin, promotion: AppliedEntry) -> bool:
    """By content too, since a squash or a rebase loses the commit."""
    repo = plugin_repo(plugin)
    if repo.contains("HEAD", promotion.commit):
        return True
    surfaces = [plugin.surfaces[name] for name in promotion.after if name in plugin.surfaces]
    roots = {plugin.root, _as_promoted(plugin, promotion).root}
    files = [path_in(repo, root / surface.file) for root in roots for surface in surfaces]
    since = f"{promotion.base}..HEAD"
    commits = repo.maybe("rev-list", f"--max-count={MAX_COMMITS}", since, "--", *files) or ""
    return any(_holds(plugin, commit, promotion) for commit in commits.split())


def _delete_branch(repo: Repo, promotion: AppliedEntry) -> None:
    holders = repo.refs("--contains", promotion.commit, "refs/heads", "refs/remotes")
    for ref, tip in holders.items():
        if f"/{SANDBOX}" not in ref or tip != promotion.commit:
            raise CheckFailed(
                f"the promotion is on {ref}, not on the checked-out branch; switch to it first"
            )
    if f"refs/heads/{promotion.branch}" in holders:
        repo.run("branch", "--delete", "--force", promotion.branch)


def _undo(
    root: Path, plugin: Plugin, audit: Audit, promotion: AppliedEntry, facts: dict[str, Any]
) -> Landed:
    names = ", ".join(promotion.after)
    if not _holds(plugin, "HEAD", promotion):
        raise CheckFailed(f"{names} changed again after the promotion; edit it back by hand")
    message = f"Revert the rewording of {names}\n\nThis undoes {promotion.commit}.\n"
    original = (promotion.base, _as_promoted(plugin, promotion).root)
    change = prepare(plugin, root, promotion.after, promotion.before, message, original)
    is_standing = promotion in standing_promotions(audit.entries())
    event = "reverted" if is_standing else "reverted again"
    return land(change, root, audit, event, facts, may_be_main=True)
