"""The stored answer to "is it really better?". Of the held-out tasks it has totals alone."""

from dataclasses import dataclass, field
from typing import Literal

from optimizer.checker.verdict import CHECKER_VERSION
from optimizer.results import INTERNAL
from optimizer.store.counts import GroupCounts, PairedUse

Outcome = Literal["confirmed", "inconclusive", "worse"]
Harm = Literal["clear", "harmed", "unsettled"]
ORDINARY = "ordinary"
"""The `guard`'s key for the ordinary tasks as a whole."""


@dataclass(frozen=True)
class Comparison:
    """The two wordings' scores on one group of the held-out tasks."""

    baseline: float
    winner: float
    gain: float


@dataclass(frozen=True)
class OwnTasks:
    """Who wrote one set of tasks, and how the two wordings did on the user's own."""

    tasks: int
    model_written: int
    own: int
    own_run: int
    """How many of those were graded under both wordings."""
    fixed: int = 0
    broken: int = 0
    state: Harm = "clear"
    baseline: float | None = None
    winner: float | None = None


@dataclass(frozen=True)
class WorkDone:
    """How often each wording got the task itself done, on the tasks of one set that can tell."""

    tasks: int
    baseline: float
    winner: float
    state: Harm


@dataclass(frozen=True)
class SkillChange:
    """How one skill, agent or tool did on its own tasks, in runs that both wordings made."""

    tasks: int
    runs: int
    before: int
    after: int
    """How many of those runs passed."""
    state: Harm
    taken_by: dict[str, int] = field(default_factory=dict)
    """What Claude called instead, in how many of the runs that the new wording lost."""
    given_up: bool = False
    """It is unsettled, and the guard has nothing more to run."""


@dataclass(frozen=True)
class WeakKinds:
    """The held-out tasks of the kinds that the wording was weak on. No figure of ordinary use."""

    tasks: int
    """How many the test reached."""
    runs: int
    before: int
    after: int
    """How many of those runs passed."""
    gain: float
    """Each task has the same weight, whatever its polarity."""
    interval: tuple[float, float]
    counts: PairedUse
    runs_by_model: dict[str, int]
    cheapest: str | None = None
    """The model that was given more of them for its price, if one was."""


@dataclass(frozen=True)
class BeforeAndAfter:
    before: int
    after: int


@dataclass(frozen=True)
class ListingChange:
    """One model's skill listing, but for the skills that are bundled with Claude Code."""

    descriptions: int
    arrive: BeforeAndAfter
    characters: BeforeAndAfter
    """Of those that arrive. It may grow, if some were dropped before."""


@dataclass(frozen=True)
class Shortening:
    """What a wording was tested for, if it was to be shorter and no worse."""

    margin: float
    """`confidence` is that the loss is less than this."""
    listing: dict[str, ListingChange] = field(default_factory=dict)
    """By model."""
    runs_by_model: dict[str, int] = field(default_factory=dict)
    """Of each wording, in the held-out test. The score weighs the models likewise."""
    cheapest: str | None = None
    """The model that was given more of them for its price, if one was."""


@dataclass(frozen=True, kw_only=True)
class ConfirmationFigures:
    """What a confirmation measured, beyond what the summary of any run says."""

    interval: tuple[float, float] | None = None
    opening: int = 0
    """Which use of the held-out tasks this was; 0 if none, and then `gain` was not measured."""
    spent: bool = False
    baseline_score: float | None = None
    winner_score: float | None = None
    by: dict[str, dict[str, Comparison]] = field(default_factory=dict)
    """By `polarity`, `model` and `level`, and by `kind` if the tasks have kinds."""
    grid: dict[str, float] = field(default_factory=dict)
    """The `baseline`'s and the `winner`'s scores on the full grid, if that was run."""
    reserve_cells: int = 0
    errors: int = 0
    reps: int = 0
    lock: dict[str, str] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)
    """The tuning tasks that the winner fixed on the full grid."""
    broken: list[str] = field(default_factory=list)
    sequential: bool = False
    guard: dict[str, Harm] = field(default_factory=dict)
    """For `negatives` and each `model NAME`; and `ordinary`, if there are `weak_kinds`."""
    whose: dict[str, OwnTasks] = field(default_factory=dict)
    """For the `reserve` and the `run_set`, if each was run."""
    done: dict[str, WorkDone] = field(default_factory=dict)
    """For the `reserve` and the `run_set`, if its tasks have `done` rules."""
    corrections: list[str] = field(default_factory=list)
    """A key of the JSON that nothing fills any more; `checker_version` has its job."""
    checker_version: int = CHECKER_VERSION
    counts: dict[str, PairedUse] = field(default_factory=dict)
    """For the `reserve` and the `run_set`, if each was run."""
    skills: dict[str, SkillChange] = field(default_factory=dict)
    """Over both sets, if the tasks are for several skills, agents or tools."""
    weak_kinds: WeakKinds | None = None
    """If the test had two parts. `confidence` is then in the gain on these, while `gain`,
    `interval`, the scores, `guard`, the `reserve`'s `counts` and `by` (but for `kind`) are of the
    ordinary tasks."""
    weak_tasks: dict[str, int] = field(default_factory=dict)
    """How many tasks of the `reserve` and of the `run_set` are of weak kinds, if any are."""
    hard_kinds: list[str] = field(default_factory=list)
    """Those in `by["kind"]` whose figures count tasks that were written for a weak kind."""
    shortening: Shortening | None = None
    """If so, no gain was asked for, and held-out tasks of weak kinds were left out."""
    groups: dict[str, dict[str, GroupCounts]] = field(default_factory=dict, metadata=INTERNAL)
    """For the `reserve` and the `run_set`: `all`, `positives`, `negatives`, each `model NAME`,
    the user's `own` tasks, and the work that got `done`. If there are `weak_kinds`, the first
    four are of the ordinary tasks, and the first three stand again after `hard `."""
    grid_tasks: dict[str, list[str]] = field(default_factory=dict, metadata=INTERNAL)
    """By model, the tuning tasks that the full grid ran on it."""


@dataclass(frozen=True)
class NotTested:
    """Why a wording did not meet the held-out tasks."""

    cause: Literal["no_edit", "no_gain", "clear_loss", "harms_skill", "used_up", "too_few"]
    tasks: int = 0
    """How many are held out, if that is too few."""
    distinct_tasks: int = 0
    """The same, with rewordings counted as one."""


@dataclass(frozen=True)
class Confirmation(ConfirmationFigures):
    candidate: str
    verdict: Outcome = "inconclusive"
    not_tested: NotTested | None = field(default=None, metadata=INTERNAL)
    confidence: float = 0.0
    gain: float | None = 0.0
    """None if the test had two parts, and ended before the ordinary tasks."""
    rehearsal: bool = False

    @property
    def tested_gain(self) -> float:
        """The gain that `confidence` is about."""
        return self.weak_kinds.gain if self.weak_kinds else self.gain or 0.0

    @property
    def harms_a_skill(self) -> bool:
        return any(change.state == "harmed" for change in self.skills.values())

    @property
    def is_promising(self) -> bool:
        """Whether what was seen is what the test asks for, proven or not."""
        if self.shortening:
            if self.not_tested and self.not_tested.cause == "clear_loss":
                return False
            is_within = self.tested_gain > 1e-9 - self.shortening.margin
            return is_within and self.verdict != "worse" and not self.harms_a_skill
        return self.tested_gain > 1e-9 and not self.harms_ordinary

    @property
    def harms_ordinary(self) -> bool:
        return self.guard.get(ORDINARY) == "harmed"

    @property
    def tasks_spared(self) -> int:
        """How many of the held-out tasks a sequential test ended without."""
        if not (self.sequential and "reserve" in self.counts and "reserve" in self.whose):
            return 0
        weak = self.weak_kinds.tasks if self.weak_kinds else 0
        return self.whose["reserve"].tasks - self.counts["reserve"].after.tasks - weak

    @property
    def models(self) -> list[str]:
        """Those that met the held-out tasks."""
        on_weak_kinds = self.weak_kinds.runs_by_model if self.weak_kinds else {}
        return sorted({*self.by.get("model", {}), *on_weak_kinds})

    @property
    def negatives_drop(self) -> float:
        negatives = self.by.get("polarity", {}).get("negative")
        return -negatives.gain if negatives else 0.0

    @property
    def model_drop(self) -> float:
        """The most that any one model lost."""
        return max((-model.gain for model in self.by.get("model", {}).values()), default=0.0)
