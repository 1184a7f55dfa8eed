"""What `reach` and `usage` return."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from optimizer.results import Result

OFFERS_FOR_ADVICE = 30
"""A skill that Claude chooses in one conversation in ten goes unchosen in 30 with a chance of
0.9 ** 30, or 4%. In fewer, never being chosen says little about its wording."""
MAX_HARVESTED_TURNS = 3
"""Claude answers each turn anew in a cell, so later turns fit its replies less and less."""
NotHarvested = Literal["many_turns", "earlier_work", "not_text", "long_prompt", "over_limit"]


@dataclass(frozen=True)
class Placement:
    """Where an artifact stands for an eval, why, and what would bring it in if it is out."""

    tiers: frozenset[str]
    detail: str = ""
    cause: str = ""
    fix: str = ""
    engine: str = "claude-code"


def left_out(cause: str, detail: str, fix: str, engine: str = "claude-code") -> Placement:
    return Placement(frozenset(), detail, cause, fix, engine)


@dataclass(frozen=True)
class CheckOutcome:
    """One check that passed or failed, and why."""

    scenario: str
    """The name of its trigger eval."""
    check: str
    """`arrival`, `expect`, `absent`, `budget`, or `entry` for a marketplace's broken plugin."""
    path: str
    passed: bool
    engine: str
    """What decided: `claude-code`, `selector` or `selector-cmd`."""
    cause: str
    detail: str
    fix: str

    @property
    def text(self) -> str:
        """A failure in one line."""
        return f"{self.path}: {self.cause}: {self.detail}. Fix: {self.fix}."


@dataclass(frozen=True)
class Arrival(CheckOutcome):
    """Whether a description or a note arrives whole in every conversation."""

    sees: str
    bytes: int
    per: str
    """It is sent with each `conversation`, `prompt`, tool `call` or `stop`."""


@dataclass(frozen=True)
class Expectation(CheckOutcome):
    """An `expect` or an `absent` check of a trigger eval."""

    in_: str
    """The tier that was asked about. Its JSON key is `in`, which Python reserves."""
    artifacts: list[str]
    """The paths that the check's `path` was taken to mean."""


@dataclass(frozen=True)
class ExpectationCounts:
    """`expect` checks that passed and failed, then `absent` checks that failed and passed."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def of(cls, checks: Sequence[CheckOutcome]) -> "ExpectationCounts":
        passed = Counter(outcome.check for outcome in checks if outcome.passed)
        failed = Counter(outcome.check for outcome in checks if not outcome.passed)
        return cls(
            true_positives=passed["expect"],
            false_negatives=failed["expect"],
            false_positives=failed["absent"],
            true_negatives=passed["absent"],
        )

    @property
    def recall(self) -> float | None:
        expected = self.true_positives + self.false_negatives
        return self.true_positives / expected if expected else None

    @property
    def precision(self) -> float | None:
        # With no `absent` check nothing could count against it, so it would always be 100%.
        absent_checks = self.false_positives + self.true_negatives
        loaded = self.true_positives + self.false_positives
        return self.true_positives / loaded if absent_checks and loaded else None

    @property
    def f1(self) -> float | None:
        if self.recall is None or self.precision is None:
            return None
        mistakes = self.false_negatives + self.false_positives
        return 2 * self.true_positives / (2 * self.true_positives + mistakes)


@dataclass(frozen=True)
class Reach(Result):
    """What reached the model. A rate is None if no check measured it."""

    scenarios: int
    """How many trigger evals there were."""
    replays: int
    """How many times Claude Code was run."""
    confusion: ExpectationCounts
    recall: float | None
    precision: float | None
    f1: float | None
    failures: list[CheckOutcome]
    uncovered: list[str]
    """Artifacts that declare routing which no `expect` proves."""
    warnings: list[str]
    checks: list[CheckOutcome]
    arrivals: list[Arrival]
    bytes: int
    """The size of what the model sees in every conversation."""
    bytes_per_prompt: int
    """The part of `bytes` that is sent again with every prompt."""
    ok: bool
    """False only under `strict`, when there is a failure or an uncovered artifact."""

    @classmethod
    def of(
        cls,
        checks: list[CheckOutcome],
        arrivals: list[Arrival],
        *,
        routed: Sequence[str],
        warnings: list[str],
        evals: int,
        replays: int,
    ) -> "Reach":
        """`routed` holds the paths that an `expect` should prove."""
        proven = {
            path
            for check in checks
            if isinstance(check, Expectation) and check.check == "expect" and check.passed
            for path in check.artifacts
        }
        confusion = ExpectationCounts.of(checks)
        return cls(
            scenarios=evals,
            replays=replays,
            confusion=confusion,
            recall=confusion.recall,
            precision=confusion.precision,
            f1=confusion.f1,
            failures=[outcome for outcome in (*checks, *arrivals) if not outcome.passed],
            uncovered=sorted(set(routed) - proven),
            warnings=warnings,
            checks=checks,
            arrivals=arrivals,
            bytes=sum(each.bytes for each in arrivals if each.per in ("conversation", "prompt")),
            bytes_per_prompt=sum(each.bytes for each in arrivals if each.per == "prompt"),
            ok=True,
        )

    def as_json(self) -> dict[str, Any]:
        data = super().as_json()
        for key in ("failures", "checks"):
            data[key] = [_with_json_keys(outcome) for outcome in data[key]]
        return data


def _with_json_keys(outcome: dict[str, Any]) -> dict[str, Any]:
    return {name.removesuffix("_"): value for name, value in outcome.items()}


@dataclass(frozen=True)
class SkillUse:
    """The conversations in which a skill was offered, loaded by Claude, and typed by the user."""

    offered: int
    loaded: int
    typed: int


@dataclass(frozen=True)
class Gap:
    """A skill that was used although it was not offered, or although Claude did not choose it."""

    artifact: str
    gap: str
    conversations: int


@dataclass(frozen=True)
class Missed:
    """The conversations that lacked a mandatory skill. `ids` holds the first 50."""

    conversations: int
    ids: list[str]


@dataclass(frozen=True)
class AroundPromotion:
    """Among the conversations that offered a skill. It is an observation, not a test."""

    before: SkillUse
    after: SkillUse


@dataclass(frozen=True)
class Usage(Result):
    """What saved conversations show. Skills go by the names that Claude Code lists."""

    conversations: int
    artifacts: dict[str, SkillUse]
    hook_notes: dict[str, int]
    """Each SessionStart command, and the conversations in which it printed something."""
    gaps: list[Gap]
    missed_mandatory: dict[str, Missed]
    unused: list[str]
    """Skills that Claude never chose."""
    promotion: dict[str, AroundPromotion] | None
    """None unless a promotion stands in the workspace."""
    lines: int
    skipped: int
    """Lines of an unknown kind."""
    unreadable: int
    """Files that could not be read."""
    harvested: list[str]
    """The paths of the drafted tasks."""
    worth_rewording: list[str] = field(default_factory=list)
    """Those of `unused` that were offered often enough for it to mean something."""
    warnings: list[str] = field(default_factory=list)
    """A marketplace's entries that were left out."""
    not_harvested: dict[NotHarvested, int] = field(default_factory=dict)
    """How many prompts were not drafted, by cause."""
