"""The weekly report, and when the threshold may move. Rehearsals count for nothing here."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from optimizer.commands.promote.gate import decide
from optimizer.commands.promote.thresholds import STEPS
from optimizer.store.audit_entries import (
    AppliedEntry,
    DecisionEntry,
    Entries,
    RampEntry,
    RevertedEntry,
    WordingEntry,
    latest_decisions,
    of_kind,
    regrets,
)

WEEK = 7 * 24 * 3600
MAX_REVERT_RATE = 0.02
LEAST_PROMOTIONS = 4


@dataclass(frozen=True)
class RampStep:
    threshold: float
    reason: str


def _real(entries: Entries, kind: type[WordingEntry], since: float) -> list[WordingEntry]:
    return [entry for entry in of_kind(entries, kind) if entry.time > since and not entry.rehearsal]


def revert_rate(entries: Entries, now: float) -> float:
    """The week's reverts, whenever their promotions were made, over the week's promotions."""
    reverts = len(_real(entries, RevertedEntry, now - WEEK))
    promotions = len(_real(entries, AppliedEntry, now - WEEK))
    return reverts / max(promotions, reverts, 1)


def ramp(entries: Entries, threshold: float, now: float) -> RampStep:
    last_step = max((entry.time for entry in of_kind(entries, RampEntry)), default=-WEEK)
    rate = revert_rate(entries, now)
    about_reverts = f"the week's revert rate is {rate:.0%}"
    if rate >= MAX_REVERT_RATE:
        # Stepping back does not wait a week, but one revert is not counted twice.
        if not _real(entries, RevertedEntry, last_step):
            return RampStep(threshold, about_reverts)
        back = min((step for step in STEPS if step > threshold), default=threshold)
        return RampStep(back, about_reverts)
    if now - last_step < WEEK:
        return RampStep(threshold, "the last step was less than a week ago")
    # What a person chose without proof says nothing of how well the gate decides.
    promotions = sum(not entry.unproven for entry in _real(entries, AppliedEntry, last_step))
    about_promotions = f"{promotions} promotions since the last step"
    if promotions < LEAST_PROMOTIONS:
        return RampStep(threshold, f"{about_promotions}, and it takes {LEAST_PROMOTIONS}")
    onward = max((step for step in STEPS if step < threshold), default=threshold)
    return RampStep(onward, f"{about_promotions}, and {about_reverts}")


def weekly_report(entries: Entries, now: float) -> dict[str, Any]:
    real = _real(entries, WordingEntry, since=0)
    names = {name for entry in real for name in entry.surfaces}
    by_surface = {}
    for name in sorted(names):
        touching = [entry for entry in real if name in entry.surfaces]
        by_surface[name] = _week(touching, now)
    rehearsals = [entry for entry in latest_decisions(entries) if entry.rehearsal]
    return {
        **_week(entries, now),
        "surfaces": by_surface,
        "risk": [_risk(entries, threshold) for threshold in STEPS],
        "rehearsals": len(rehearsals),
    }


def _risk(entries: Entries, threshold: float) -> dict[str, Any]:
    """How many past decisions this threshold would make automatic, and how many were undone."""
    undone = {entry.wording for entry in regrets(entries)}
    automatic = [
        entry
        for entry in latest_decisions(_real(entries, DecisionEntry, since=0))
        if decide(entry.evidence, threshold).decision == "auto"
    ]
    regretted = [entry for entry in automatic if entry.wording in undone]
    return {"threshold": threshold, "auto": len(automatic), "regretted": len(regretted)}


def _week(entries: Entries, now: float) -> dict[str, Any]:
    latest = latest_decisions(_real(entries, DecisionEntry, now - WEEK))
    decisions = Counter(entry.decision for entry in latest)
    return {
        "decisions": {name: decisions[name] for name in ("auto", "preview", "discard")},
        "auto_rate": decisions["auto"] / max(1, decisions.total()),
        "promotions": len(_real(entries, AppliedEntry, now - WEEK)),
        "reverts": len(_real(entries, RevertedEntry, now - WEEK)),
        "revert_rate": revert_rate(entries, now),
    }
