"""How many tasks a limit can pay to write, and then to run."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

from optimizer.commands.draft.needs import (
    HELD_OUT,
    LEAST_A_SKILL,
    LEAST_TO_SCREEN,
    ORDINARY_SHARE,
    TUNING,
    SetSize,
    SetSizes,
    full_sizes,
)
from optimizer.measure.budget import Amount
from optimizer.measure.pace import CELLS_A_PROPOSAL, Paces
from optimizer.measure.plan import cells_afforded
from optimizer.measure.sizes import Sizes
from optimizer.stats.slots import is_large

STEPS = ((120, 200), (100, 160), (80, 120), (60, 100), (40, 80), (40, 40), (40, 24))
"""Tuning and held-out tasks. A smaller held-out set would confirm next to nothing."""
LEAST_WEAK_HELD_OUT = 32
"""A test with weak kinds rests on them alone, so a few of them would only take its power away."""
STEPS_WITHOUT_PROOF = (24, 16, 8)
HELD_OUT_TO_SHORTEN = (250, 220, 200, 160, 120)
"""Fewer could seldom rule out a loss of a few points."""
MOST_FOR_WRITING = 1 / 3
"""Of the dollars."""
LEAST_TO_SEARCH = 2 * CELLS_A_PROPOSAL
SCREENED_IN_VAIN = 0.4
"""Of the tuning tasks: screened on one model, and then dealt to another."""
MOST_ADVISED_USD = 1000


@dataclass(frozen=True)
class TaskPrices:
    setup_usd: float
    """For drafting at all, however few the tasks."""
    task_usd: float
    paces: Paces

    def paces_for(self, sizes: Sizes) -> Paces:
        """A small tuning set is run on every model alike, as the held-out tasks are."""
        if is_large(sizes.tuning):
            return self.paces
        return replace(self.paces, tuning=self.paces.held_out)

    def writing(self, tasks: int) -> float:
        return self.setup_usd + tasks * self.task_usd if tasks else 0.0


@dataclass(frozen=True)
class Demand:
    """What the tasks are for, and how many there are already."""

    skills: int
    models: int
    tuning: int = 0
    held_out: int = 0
    confirms: bool = True
    margin: float | None = None
    """Set for a shortening."""
    shares: tuple[float, ...] = ()
    """Each model's, as in `Sizes`."""

    def lacking(self, sets: SetSizes) -> int:
        tuning, held_out = sets.tuning.tasks, sets.held_out.tasks
        return max(0, tuning - self.tuning) + max(0, held_out - self.held_out)

    def sizes(self, sets: SetSizes) -> Sizes:
        """Of the workspace, once it is filled."""
        held_out = max(self.held_out, sets.held_out.tasks)
        return Sizes(
            tuning=max(self.tuning, sets.tuning.tasks),
            positives=held_out - held_out // 2,
            negatives=held_out // 2,
            models=self.models,
            margin=self.margin,
            shares=self.shares,
            tuning_positives=sets.tuning.positives
            / (sets.tuning.positives + sets.tuning.negatives),
            skills=self.skills if self.skills > 1 else 0,
        )


def sized_to(budget: Amount, demand: Demand, prices: TaskPrices) -> SetSizes:
    """The largest sets that leave enough for a search and its test, or else for a search alone."""
    steps = _to_shorten(demand.skills) if demand.margin else _to_improve(demand.skills)
    for sets in steps:
        if sets.held_out.tasks and not demand.confirms:
            continue
        sizes = demand.sizes(sets)
        if sets.held_out.tasks and not sizes.opens:
            continue
        writing = prices.writing(demand.lacking(sets))
        left = replace(budget, usd=budget.usd - writing)
        is_compared = sets.held_out.tasks or (demand.margin and demand.confirms)
        needed = sizes.confirmation(1, budget=0) if is_compared else 2 * sizes.grid(1)
        if sets.hunts and demand.lacking(sets):
            needed += round(SCREENED_IN_VAIN * sizes.tuning)
        to_search = cells_afforded(sizes, left, prices.paces_for(sizes)) - needed
        if writing <= MOST_FOR_WRITING * budget.usd and to_search >= LEAST_TO_SEARCH:
            return sets
    return steps[-1]


def least_usd_to_test(budget: Amount, demand: Demand, prices: TaskPrices) -> int | None:
    """The limit in whole dollars that pays for a held-out test, if only dollars are lacking."""

    def pays(usd: float) -> bool:
        return bool(sized_to(replace(budget, usd=usd), demand, prices).held_out.tasks)

    if pays(budget.usd) or not pays(MOST_ADVISED_USD):
        return None
    return bisect_left(range(MOST_ADVISED_USD), True, math.ceil(budget.usd), key=pays)


def _to_improve(skills: int) -> list[SetSizes]:
    """Largest first."""
    none = SetSize(0, 0, 0, 0)
    steps = [full_sizes(skills)]
    steps += [
        SetSizes(_hunted(TUNING, tuning, skills), _hunted(HELD_OUT, held_out, skills))
        for tuning, held_out in STEPS
    ]
    steps.append(SetSizes(_hunted(TUNING, LEAST_TO_SCREEN, skills), none))
    return steps + [SetSizes(_even(tasks, skills), none, False) for tasks in STEPS_WITHOUT_PROOF]


def _hunted(folder: str, tasks: int, skills: int) -> SetSize:
    """With room for weak kinds, where the skills leave some."""
    pairs = round(ORDINARY_SHARE[folder] * tasks / 2)
    positives = max(pairs, LEAST_A_SKILL * skills)
    least_weak = LEAST_WEAK_HELD_OUT if folder == HELD_OUT else 0
    return SetSize(max(tasks, positives + pairs), positives, pairs, LEAST_A_SKILL, least_weak)


def _even(tasks: int, skills: int) -> SetSize:
    positives = max(tasks // 2, skills)
    return SetSize(positives + tasks // 2, positives, tasks // 2, 1)


def _to_shorten(skills: int) -> list[SetSizes]:
    """Nothing is hunted: the question is whether ordinary requests still work."""
    least = LEAST_A_SKILL * skills
    positives = max(least, -(-2 * LEAST_TO_SCREEN // 3))
    tuning = SetSize(positives + positives // 2, positives, positives // 2, LEAST_A_SKILL)
    steps = []
    for tasks in HELD_OUT_TO_SHORTEN:
        positives = max(least, tasks // 2)
        negatives = max(tasks - positives, positives // 2)
        held_out = SetSize(positives + negatives, positives, negatives, LEAST_A_SKILL)
        steps.append(SetSizes(tuning, held_out, hunts=False))
    none = SetSize(0, 0, 0, 0)
    smaller = [_even(tasks, skills) for tasks in STEPS_WITHOUT_PROOF]
    return steps + [SetSizes(each, none, hunts=False) for each in (tuning, *smaller)]
