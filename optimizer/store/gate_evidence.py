"""What the gate weighs and the reasons that it gives, as the audit log holds them.

The sentences are in `report/sentences/gate_reasons.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from optimizer.store.confirmation import Harm
from optimizer.store.counts import GroupCounts

R = TypeVar("R")
Decided = Literal["auto", "preview", "discard"]
GateCause = Literal[
    # To discard a wording.
    "no_edit",
    "already_in_use",
    "wording_changed",
    "lint_fails",
    "below_floor",
    "loss_too_likely",
    "ordinary_harmed",
    "edit_is_worse",
    # To ask a person.
    "automatic_is_off",
    "below_threshold",
    "not_confirmed",
    "unproven",
    "edited",
    "no_critic",
    "tasks_used_up",
    "rehearsal",
    "rehearsal_in_place",
    "adds_command_or_link",
    "relocked",
    "checker_corrected",
    "unproven_models",
    "record_not_fetched",
    "tasks_were_seen",
    "tests_undercounted",
    # To ask a person, since it may do harm.
    "worse",
    "lost_on_tuning_tasks",
    "harm",
    "harm_not_ruled_out",
    "own_tasks_worse",
    "own_tasks_not_run",
    "less_work_done",
    "skills_harmed",
    "skills_unsettled",
    # For a caution alone.
    "got_worse",
    "less_done",
    # To let it through.
    "meets_threshold",
    # An entry of the audit log that holds only a sentence.
    "as_logged",
]


@dataclass(frozen=True)
class GateReason:
    cause: GateCause
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The names and figures that its sentence gives."""
    other_result: tuple[str, ...] | None = None
    """If it comes from another result for the same wording, that result's models."""
    seen: GroupCounts | None = None
    """If it is a sign of harm, the runs that it rests on."""


@dataclass(frozen=True)
class Evidence(Generic[R]):
    """The gate weighs it with each reason as a `GateReason`, and shows it with sentences."""

    confidence: float
    """From the held-out tasks."""
    verdict: str
    critic: float | None
    """None if it did not or could not run."""
    negatives_drop: float = 0.0
    model_drop: float = 0.0
    spent: bool = False
    rehearsal: bool = False
    objections: tuple[R, ...] = ()
    """What stops it at the first layer."""
    cautions: tuple[R, ...] = ()
    """What a person must see first."""
    guard: Mapping[str, Harm] = field(default_factory=dict)
    """What the held-out test found of harm."""
    margin: float | None = None
    """For a shortening, whose `confidence` is that it loses less than this."""
    unproven: bool = False
    """No test could tell, so a low confidence says nothing against it."""
