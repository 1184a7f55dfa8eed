"""The decision. Bad wording costs far more than a keypress does, so doubt means `preview`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.confirmation import Harm, guard_doubts, guarded

SHADOW = 1.0
FLOOR = 0.70
MAX_DROP = 0.05
_EPSILON = 1e-9
_COMMAND_OR_LINK = re.compile(
    r"\b(?:[a-z]+://|www\.)[^\s)>\]]+|\]\([^)]+\)|\b[\w-]+\.(?:com|net|org|io|dev|ai|sh)\b\S*"
    r"|`[^`\n]+`|```|\$\([^)]*\)"
    r"|(?<!\S)[@~][\w./-]{3,}"
    r"|\b(?:curl|wget|sudo|rm|chmod|npx|npm|pip|bash|sh|ssh|eval|python3?|git push) +\S+"
)


@dataclass(frozen=True)
class Evidence:
    confidence: float
    """The reserve's."""
    verdict: str
    critic: float | None
    """None if it did not or could not run."""
    negatives_drop: float = 0.0
    model_drop: float = 0.0
    spent: bool = False
    rehearsal: bool = False
    objections: tuple[str, ...] = ()
    """What stops it at the first layer."""
    cautions: tuple[str, ...] = ()
    """What a person must see first."""
    guard: Mapping[str, Harm] = field(default_factory=dict)
    """What the reserve's test found of harm. A result without it is judged by the two drops."""


@dataclass(frozen=True)
class Decision:
    decision: Literal["auto", "preview", "discard"]
    confidence: float
    reasons: tuple[str, ...]


def decide(evidence: Evidence, threshold: float) -> Decision:
    confidence = min(evidence.confidence, 1.0 if evidence.critic is None else evidence.critic)
    if evidence.objections:
        return Decision("discard", confidence, tuple(evidence.objections))
    if evidence.confidence < FLOOR - _EPSILON:
        return Decision("discard", confidence, (f"the confidence in a gain is below {FLOOR:.2f}",))
    reasons = (*evidence.cautions, *_doubts(evidence, confidence, threshold))
    if reasons:
        return Decision("preview", confidence, reasons)
    reason = f"the confidence is at or above the threshold of {threshold:.2f}"
    return Decision("auto", confidence, (reason,))


def _doubts(evidence: Evidence, confidence: float, threshold: float) -> Iterator[str]:
    if threshold >= SHADOW:
        yield "automatic promotion is off"
    elif confidence + _EPSILON < threshold:
        yield f"the confidence is below the threshold of {threshold:.2f}"
    if evidence.verdict != "confirmed":
        yield f"the verdict is {evidence.verdict}"
    if evidence.critic is None:
        yield "the critic could not run"
    yield from _harms(evidence)
    if evidence.spent:
        yield "the held-out tasks are used up"
    if evidence.rehearsal:
        yield "the evidence is a rehearsal"


def _harms(evidence: Evidence) -> Iterator[str]:
    if evidence.guard:
        yield from guard_doubts(evidence.guard)
        return
    if evidence.negatives_drop > MAX_DROP + _EPSILON:
        yield f"it did more than 5 points worse on {guarded('negatives')}"
    if evidence.model_drop > MAX_DROP + _EPSILON:
        yield "it did more than 5 points worse on one model"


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
