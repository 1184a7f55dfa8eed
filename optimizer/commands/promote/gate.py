"""The decision. Bad wording costs far more than a keypress does, so doubt means `preview`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.signs_of_harm import guard_doubts
from optimizer.store.gate_evidence import Decided, Evidence, GateReason

SHADOW = 1.0
FLOOR = 0.70
EDITED = "edited"
"""The verdict on a wording that a person changed after its test."""
_EPSILON = 1e-9
_COMMAND_OR_LINK = re.compile(
    r"\b(?:[a-z]+://|www\.)[^\s)>\]]+|\]\([^)]+\)|\b[\w-]+\.(?:com|net|org|io|dev|ai|sh)\b\S*"
    r"|`[^`\n]+`|```|\$\([^)]*\)"
    r"|(?<!\S)[@~][\w./-]{3,}"
    r"|\b(?:curl|wget|sudo|rm|chmod|npx|npm|pip|bash|sh|ssh|eval|python3?|git push) +\S+"
)


@dataclass(frozen=True)
class Decision:
    decision: Decided
    confidence: float
    reasons: tuple[GateReason, ...]


def decide(evidence: Evidence[GateReason], threshold: float) -> Decision:
    confidence = min(evidence.confidence, 1.0 if evidence.critic is None else evidence.critic)
    if evidence.objections:
        return Decision("discard", confidence, evidence.objections)
    if evidence.confidence < FLOOR - _EPSILON and not evidence.unproven:
        reason = GateReason("below_floor", {"floor": FLOOR})
        if evidence.margin:
            reason = GateReason("loss_too_likely", {"floor": FLOOR, "margin": evidence.margin})
        return Decision("discard", confidence, (reason,))
    if reasons := (*evidence.cautions, *_doubts(evidence, confidence, threshold)):
        return Decision("preview", confidence, reasons)
    return Decision("auto", confidence, (GateReason("meets_threshold", {"threshold": threshold}),))


def _doubts(
    evidence: Evidence[GateReason], confidence: float, threshold: float
) -> Iterator[GateReason]:
    if evidence.unproven:
        yield GateReason("edited" if evidence.verdict == EDITED else "unproven")
    elif threshold >= SHADOW:
        yield GateReason("automatic_is_off")
    elif confidence + _EPSILON < threshold:
        yield GateReason("below_threshold", {"threshold": threshold})
    if evidence.verdict != "confirmed" and not evidence.unproven:
        yield GateReason("not_confirmed", {"verdict": evidence.verdict})
    if evidence.critic is None:
        yield GateReason("no_critic")
    yield from guard_doubts(evidence.guard)
    if evidence.spent:
        yield GateReason("tasks_used_up")
    if evidence.rehearsal:
        yield GateReason("rehearsal")


def added_commands_and_links(
    before: Wording, after: Wording, harmless: frozenset[str] = frozenset()
) -> list[str]:
    """A net with wide meshes: it finds what looks like one, and cannot read intent."""
    known = set(_COMMAND_OR_LINK.findall("\n".join(before.values())))
    found = _COMMAND_OR_LINK.findall("\n".join(after.values()))
    return [
        text
        for text in dict.fromkeys(found)
        if text not in known and text.strip("`/") not in harmless
    ]
