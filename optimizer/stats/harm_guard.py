"""Whether a winner that gains overall harms the negatives, or one model.

The guard must tell no loss from a loss of 15 points. It uses the normal approximation, and only
chooses between `auto` and asking a person, so its error rates are measured and not proved.
"""

import math
from dataclasses import dataclass

from optimizer.stats.paired_table import AFTER, PairedTable
from optimizer.stats.score import estimate
from optimizer.store.confirmation import Harm

HARM = 0.15
TOLERATED = 0.05
EARLY_Z = 2.2
"""Standard errors needed to settle before the end; high, because the guard looks many times."""
FINAL_Z = 1.65
ENOUGH_PAIRS = 150
"""With this many, more repeats would hardly change the answer."""
_EPSILON = 1e-9


@dataclass(frozen=True)
class Guard:
    negatives: Harm
    models: dict[str, Harm]

    @property
    def states(self) -> tuple[Harm, ...]:
        return (self.negatives, *self.models.values())

    @property
    def settled(self) -> bool:
        """One harm is enough to send the wording to a person."""
        return "harmed" in self.states or "unsettled" not in self.states


def guard(table: PairedTable, *, final: bool) -> Guard:
    """`final` says that the held-out tasks have no more cells to give."""
    negatives = [task for task, positive in table.tasks.items() if not positive]
    return Guard(
        negatives=_state(table.only(negatives), final),
        models={model: _state(table.only(model=model), final) for model in table.models},
    )


def _state(table: PairedTable, final: bool) -> Harm:
    change = estimate(table.differences(), table.positive)
    if not change.units:
        return "unsettled"
    drop = -change.mean
    error = change.spread / math.sqrt(change.units)
    beyond_tolerance = drop > TOLERATED + _EPSILON
    past_half_way = drop > HARM / 2 + _EPSILON

    if final or table.cells(AFTER).sum() >= ENOUGH_PAIRS:
        # One task that is broken in every repeat is no accident, however the others went.
        noise = estimate(table.noise(), table.positive)
        if noise.units:
            error = min(error, math.sqrt(noise.mean / change.units))
        beyond_noise = drop > FINAL_Z * error
        return "harmed" if past_half_way or (beyond_tolerance and beyond_noise) else "clear"

    if past_half_way and drop > EARLY_Z * error:
        return "harmed"
    if beyond_tolerance:
        return "unsettled"
    # A harm that has not shown yet would break whole tasks, and so add to the spread.
    unseen_harm = HARM - max(drop, 0.0)
    variance_if_harmed = change.spread**2 + unseen_harm * (1 - unseen_harm)
    worst_drop = drop + EARLY_Z * math.sqrt(variance_if_harmed / change.units)
    return "clear" if worst_drop < HARM else "unsettled"
