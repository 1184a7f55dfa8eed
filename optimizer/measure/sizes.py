"""How many cells a confirmation needs, and what it can then detect."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from optimizer.stats import no_worse_test, power, significance, slots
from optimizer.stats.own_tasks import MOST_HELD_OUT
from optimizer.stats.skill_guard import LEAST_PASSES
from optimizer.stats.two_part_test import LEAST_ORDINARY, has_two_parts
from optimizer.workspace.task import Task
from optimizer.workspace.task_groups import count_groups
from optimizer.workspace.workspace import Workspace

LEAST_HELD_OUT = 180
"""The cells in which a sequential test usually confirms a worthwhile gain."""
HELD_OUT_SHARE = 0.35
"""Of a budget that allows more than that."""
CELLS_ON_WEAK_KINDS = 80
"""In which the first part of a two-part test usually ends."""
LIKELY_ORDINARY = 80
"""The tasks in which its second part does, in simulated nights."""
LIKELY_SHARE_FOR_NO_LOSS = 0.65
"""Of the cells held back for a shortening's test, the share in which a harmless one ends."""
PAIRS_TO_NAME_A_SKILL = 12
"""About what it takes to show that a skill has stopped firing."""


class CellsByPart(NamedTuple):
    tuning: int
    held_out: int
    weak: int


@dataclass(frozen=True)
class Sizes:
    tuning: int
    positives: int
    negatives: int
    """Both count held-out groups: rewordings of one task count as one."""
    models: int
    opening: int = 1
    rewordings: int = 0
    """The held-out tasks beyond one for each group. They add cells, and no power."""
    own: int = 0
    """The user's own among model-written held-out tasks, which are run however soon a test ends."""
    skills: int = 0
    """How many the tasks are for, if several."""
    weak: int = 0
    """The held-out groups of weak kinds, if the test has two parts."""
    shares: tuple[float, ...] = ()
    """Each model's, of a large tuning set. By default they are equal."""
    margin: float | None = None
    """For a shortening, whose held-out tasks are the ordinary ones alone."""
    tuning_positives: float = 0.5
    """Their share of the tuning tasks."""

    @property
    def opens(self) -> bool:
        if self.opening > significance.MAX_OPENINGS:
            return False
        if self.margin:
            counts = self.positives, self.negatives
            return no_worse_test.can_rule_out(*counts, self.margin, self.opening)
        return power.can_confirm(self.positives, self.negatives, self.opening)

    @property
    def power(self) -> float:
        """The one figure that the plan, `check` and a run all quote."""
        if not self.opens:
            return 0.0
        if self.margin:
            return no_worse_test.power(self.positives, self.negatives, self.margin, self.opening)
        return self._power_for(power.WORTHWHILE_GAIN)

    @property
    def tasks_lacking(self) -> int:
        """For a shortening to have the wanted power. The rarer polarity sets the pace."""
        if not self.margin or self.power >= no_worse_test.WANTED_POWER:
            return 0
        each = no_worse_test.tasks_needed(self.margin, self.opening) // 2
        return max(0, each - self.positives) + max(0, each - self.negatives)

    def _power_for(self, gain: float) -> float:
        if self.weak:
            return power.power_on_weak_kinds(self.weak, gain, self.opening)
        return power.power(self.positives, self.negatives, self.models, gain, self.opening)

    @property
    def smallest_gain(self) -> float | None:
        return power.least_confirmed(self._power_for) if self.opens and not self.margin else None

    @property
    def ordinary(self) -> int:
        return self.positives + self.negatives - self.weak

    @property
    def is_sequential(self) -> bool:
        return bool(self.weak or self.margin) or significance.is_sequential(self.ordinary)

    def grid(self, reps: int) -> int:
        """One wording's cells on the full grid."""
        if reps and slots.is_large(self.tuning):
            return self.tuning
        return self.tuning * self.models * reps

    def held_out(self, reps: int, budget: float = math.inf) -> int:
        """The cells to hold back for the held-out test, out of a whole run's `budget` of cells."""
        if not (self.opens and reps):
            return 0
        tasks = self.positives + self.negatives
        for_own = 2 * min(self.own, MOST_HELD_OUT)
        if self.margin:
            # Cut short, it would prove nothing, so a small budget takes nothing from it.
            return 2 * self._tasks_for_no_loss(self.margin) + for_own
        most = 2 * (tasks + self.rewordings) * self.models * reps
        if not self.is_sequential:
            return most
        least = LEAST_HELD_OUT * self._harder
        ample = max(2 * tasks, 2 * least)
        if self.weak:
            least = self._on_weak_kinds(reps) + 2 * min(self.ordinary, LEAST_ORDINARY)
            ample = self._on_weak_kinds(reps) + 2 * self.ordinary
        for_test = min(ample, max(least, HELD_OUT_SHARE * budget))
        return int(min(most, for_test + for_own))

    def _tasks_for_no_loss(self, margin: float) -> int:
        if self.power <= no_worse_test.WANTED_POWER:
            return self.ordinary
        return min(self.ordinary, no_worse_test.tasks_needed(margin, self.opening))

    @property
    def _harder(self) -> float:
        """Cells grow with the log of the wealth that the test must reach."""
        return math.log(significance.ALPHA / self.opening) / math.log(significance.ALPHA)

    def _on_weak_kinds(self, reps: int) -> int:
        return int(min(2 * self.weak * reps, CELLS_ON_WEAK_KINDS * self._harder))

    def to_open(self, reps: int) -> int:
        """The fewest cells worth starting with. A sequential test may end early, or be resumed."""
        least = self.held_out(reps, budget=0)
        return least // 2 if self.is_sequential else least

    def skill_guard(self, reps: int, budget: float = math.inf) -> int:
        """What each skill lacks in each set, a pair each for flukes, and one break's follow-up."""
        if not (self.skills and reps):
            return 0
        equal = (1 / self.models,) * self.models
        of_grid = self.shares if self.shares and slots.is_large(self.tuning) else equal
        on_each_model = [self.grid(reps) * self.tuning_positives * share for share in of_grid]
        if self.opens:
            of_test = self.shares if self.shares and self.margin else equal
            # About half of the test's pairs are on positives.
            on_each_model += [self.held_out(reps, budget) // 2 / 2 * share for share in of_test]
        least = LEAST_PASSES * self.skills
        lacking = math.ceil(sum(max(0, least - pairs) for pairs in on_each_model))
        return 2 * (lacking + self.skills + PAIRS_TO_NAME_A_SKILL)

    def confirmation(self, reps: int, budget: float = math.inf) -> int:
        """Baseline and winner, on the full grid and in the held-out test if that can be run."""
        return 2 * self.grid(reps) + self.held_out(reps, budget) + self.skill_guard(reps, budget)

    def by_part(self, reps: int, budget: float, known: int = 0) -> CellsByPart:
        """`confirmation`, less the full grids' cells that are `known` already."""
        weak = self._on_weak_kinds(reps) if self.opens else 0
        if self.margin and reps:
            weak = self.held_out(reps)
        # The guard shares its cells equally, as the ordinary tasks do.
        equally = self.held_out(reps, budget) - weak + self.skill_guard(reps, budget)
        return CellsByPart(max(0, 2 * self.grid(reps) - known), equally, weak)

    def likely(self, reps: int, budget: float, known: int) -> CellsByPart:
        """What a gain usually takes of those."""
        held = self.by_part(reps, budget, known)
        if self.margin:
            return held._replace(weak=round(LIKELY_SHARE_FOR_NO_LOSS * held.weak))
        usual = self.held_out(reps, budget=0) - held.weak
        if self.weak:
            usual += 2 * max(0, min(self.ordinary, LIKELY_ORDINARY) - LEAST_ORDINARY)
        return held._replace(held_out=min(held.held_out, usual + self.skill_guard(reps, budget)))


def tested_tasks(workspace: Workspace, margin: float | None) -> list[Task]:
    """The held-out ones. A margin is about ordinary use, of which weak kinds are no sample."""
    return [task for task in workspace.held_out if not (margin and task.weak_kind)]


def sizes_of(workspace: Workspace, models: int, opening: int, margin: float | None = None) -> Sizes:
    held_out = tested_tasks(workspace, margin)
    positives, negatives = count_groups(held_out)
    tasks = len(held_out)
    own = sum(not task.model_written for task in held_out)
    weak = [task for task in held_out if task.weak_kind]
    polarities = {task.id: task.positive for task in held_out}
    in_two = has_two_parts(polarities, {task.id for task in weak})
    return Sizes(
        weak=sum(count_groups(weak)) if in_two else 0,
        tuning=len(workspace.tuning_tasks),
        positives=positives,
        negatives=negatives,
        models=models,
        opening=opening,
        rewordings=tasks - positives - negatives,
        own=own if own < tasks else 0,
        skills=len(set(workspace.owners([*workspace.tuning_tasks, *held_out]).values())),
        margin=margin,
        tuning_positives=fmean([task.positive for task in workspace.tuning_tasks] or [0.5]),
    )
