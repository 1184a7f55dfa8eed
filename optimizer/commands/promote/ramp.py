"""The weekly report, and when the threshold may move. Rehearsals count for nothing here."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from optimizer.commands.promote.gate import decide
from optimizer.commands.promote.thresholds import STEPS
from optimizer.store.audit_log import AuditEntry, evidence_of, latest_decisions, of_kind, wording_of

WEEK = 7 * 24 * 3600
MAX_REVERT_RATE = 0.02
LEAST_PROMOTIONS = 4


@dataclass(frozen=True)
class RampStep:
    threshold: float
    reason: str


def _real(entries: list[AuditEntry], event: str, since: float) -> list[AuditEntry]:
    recent = [entry for entry in of_kind(entries, event) if entry["time"] > since]
    return [entry for entry in recent if not entry.get("rehearsal")]


def revert_rate(entries: list[AuditEntry], now: float) -> float:
    """The week's reverts, whenever their promotions were made, over the week's promotions."""
    reverts = len(_real(entries, "reverted", now - WEEK))
    promotions = len(_real(entries, "applied", now - WEEK))
    return reverts / max(promotions, reverts, 1)


def ramp(entries: list[AuditEntry], threshold: float, now: float) -> RampStep:
    last_step = max((entry["time"] for entry in of_kind(entries, "ramp")), default=-WEEK)
    rate = revert_rate(entries, now)
    about_reverts = f"the week's revert rate is {rate:.0%}"
    if rate >= MAX_REVERT_RATE:
        # Stepping back does not wait a week, but one revert is not counted twice.
        if not _real(entries, "reverted", last_step):
            return RampStep(threshold, about_reverts)
        back = min((step for step in STEPS if step > threshold), default=threshold)
        return RampStep(back, about_reverts)
    if now - last_step < WEEK:
        return RampStep(threshold, "the last step was less than a week ago")
    promotions = len(_real(entries, "applied", last_step))
    about_promotions = f"{promotions} promotions since the last step"
    if promotions < LEAST_PROMOTIONS:
        return RampStep(threshold, f"{about_promotions}, and it takes {LEAST_PROMOTIONS}")
    onward = max((step for step in STEPS if step < threshold), default=threshold)
    return RampStep(onward, f"{about_promotions}, and {about_reverts}")


def weekly_report(entries: list[AuditEntry], now: float) -> dict[str, Any]:
    real = [entry for entry in entries if not entry.get("rehearsal")]
    names = {name for entry in real for name in entry.get("surfaces", ())}
    by_surface = {}
    for name in sorted(names):
        touching = [entry for entry in entries if name in entry.get("surfaces", ())]
        by_surface[name] = _week(touching, now)
    rehearsals = [entry for entry in latest_decisions(entries) if entry["rehearsal"]]
    return {
        **_week(entries, now),
        "surfaces": by_surface,
        "risk": [_risk(entries, threshold) for threshold in STEPS],
        "rehearsals": len(rehearsals),
    }


def _risk(entries: list[AuditEntry], threshold: float) -> dict[str, Any]:
    """How many past decisions this threshold would make automatic, and how many were undone."""
    undone = {wording_of(entry) for entry in of_kind(entries, "reverted", "rejected")}
    automatic = [
        entry
        for entry in latest_decisions(_real(entries, "decision", since=0))
        if decide(evidence_of(entry), threshold).decision == "auto"
    ]
    regretted = [entry for entry in automatic if wording_of(entry) in undone]
    return {"threshold": threshold, "auto": len(automatic), "regretted": len(regretted)}


def _week(entries: list[AuditEntry], now: float) -> dict[str, Any]:
    latest = latest_decisions(_real(entries, "decision", now - WEEK))
    decisions = Counter(entry["decision"] for entry in latest)
    return {
        "decisions": {name: decisions[name] for name in ("auto", "preview", "discard")},
        "auto_rate": decisions["auto"] / max(1, decisions.total()),
        "promotions": len(_real(entries, "applied", now - WEEK)),
        "reverts": len(_real(entries, "reverted", now - WEEK)),
        "revert_rate": revert_rate(entries, now),
    }
