"""The exact test for few held-out tasks, and the interval from either test.

The task is the unit, since reps of one task are not independent. Each is weighted by
1 / (2 × its polarity's count), so that the test tests the score. It supposes that the tasks stand
for those that users bring, and that neither wording was chosen by looking at them.

The sign-flip test is exact when the two wordings are interchangeable on each task. When only
their scores are equal it is approximate, and `benchmarks/verdict.py` measures it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from optimizer.stats.score import Flags, Floats, estimate, weights
from optimizer.store.confirmation import Outcome

Rejects = Callable[[float], bool]
ALPHA = 0.05
MAX_OPENINGS = 3
SEQUENTIAL_FROM = 80
"""On fewer tasks than this, stopping early would save little and cost much power."""
LOPSIDED = 2
"""A set is lopsided when one polarity has this many times the other's tasks."""
_EXACT_UP_TO = 32
_FLIPS = 20_000
_HALVINGS = 14


@dataclass(frozen=True)
class Significance:
    verdict: Outcome
    p: float
    """After the multiplication for earlier uses of the held-out tasks."""
    gain: float


def sign_flip(differences: Floats) -> float:
    """The share of sign patterns whose sum is at least the one seen; exact up to 32 of them."""
    d = differences[np.abs(differences) > 1e-12]
    seen = d.sum() - 1e-9
    if len(d) > _EXACT_UP_TO:
        sums = _random_signs(len(d)) @ d
        return float((1 + (sums >= seen).sum()) / (1 + _FLIPS))
    left, right = _all_sums(d[::2]), np.sort(_all_sums(d[1::2]))
    return float((len(right) - np.searchsorted(right, seen - left)).sum() / 2 ** len(d))


@lru_cache(maxsize=2)
def _random_signs(count: int) -> Floats:
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (_FLIPS, count))
    return signs.astype(float)


def _all_sums(values: Floats) -> Floats:
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums + value, sums - value])
    return sums


def chance_of_hidden_loss(gain: float | Floats, positive: Flags) -> Floats:
    """A floor under p on a lopsided set, where sign flips alone are fooled.

    A gain g of the score can come from 2g on the common polarity. Breaking a share 2g of the rare
    polarity would cancel it, and all n of that polarity's tasks would escape with a chance of
    (1 - 2g)^n. The flips cannot see a loss that no task shows.
    """
    rare, common = sorted((int(positive.sum()), int((~positive).sum())))
    applies = rare > 0 and common >= LOPSIDED * rare
    return np.where(applies, np.clip(1 - 2 * gain, 0, 1) ** rare, 0.0)


def exact_p(differences: Floats, positive: Flags) -> float:
    """For "the gain is at most 0"."""
    weighted = differences * weights(positive)
    return max(sign_flip(weighted), float(chance_of_hidden_loss(weighted.sum(), positive)))


def decide(
    differences: Floats, positive: Flags, opening: int = 1, pessimistic: Floats | None = None
) -> Significance:
    """`pessimistic` has each error counted against the winner, and must pass too."""
    p = exact_p(differences, positive)
    if pessimistic is not None:
        p = max(p, exact_p(pessimistic, positive))
    p = min(1.0, p * opening)
    mirrored = exact_p(-differences, positive) * opening
    return Significance(outcome(p, mirrored), p, estimate(differences, positive).mean)


def outcome(p: float, mirrored_p: float) -> Outcome:
    if p <= ALPHA:
        return "confirmed"
    return "worse" if mirrored_p <= ALPHA else "inconclusive"


def exact_rejections(
    differences: Floats, positive: Flags, opening: int = 1, pessimistic: Floats | None = None
) -> tuple[Rejects, Rejects]:
    """The test of "the gain is at most g", and of "at least g". At 0 they are `decide`'s."""
    weight = weights(positive)
    # Tasks that all agree do not prove that others would. A kind of task as common as this is
    # missed by the whole set one time in twenty, so no bound comes closer to the gain seen.
    unseen = 1 - ALPHA ** float(weight @ weight)

    def flips_reject(values: Floats, null: float) -> bool:
        return exact_p(values - null, positive) * opening <= ALPHA

    def rejects(values: Floats, null: float) -> bool:
        seen = float(values @ weight)
        # For a proven gain the unseen tasks count as unchanged, so the bound stays above zero.
        closest = seen * (1 - unseen) if flips_reject(values, 0.0) else seen - unseen
        return null <= closest and flips_reject(values, null)

    def at_most(gain: float) -> bool:
        return rejects(differences, gain) and (pessimistic is None or rejects(pessimistic, gain))

    return at_most, lambda gain: rejects(-differences, -gain)


def invert(rejects_at_most: Rejects, rejects_at_least: Rejects) -> tuple[float, float]:
    """The gains that neither test rejects. Each end holds with 95% confidence."""
    low = _lower_bound(rejects_at_most)
    high = -_lower_bound(lambda loss: rejects_at_least(-loss))
    # Adding zero turns -0.0 into 0.0.
    return low, high + 0.0


def _lower_bound(rejects: Rejects) -> float:
    """By bisection on the verdict's side of zero, so that the two cannot disagree."""
    if not rejects(-1.0):
        return -1.0
    rejected, kept = (0.0, 1.0) if rejects(0.0) else (-1.0, 0.0)
    for _ in range(_HALVINGS):
        middle = (rejected + kept) / 2
        if rejects(middle):
            rejected = middle
        else:
            kept = middle
    return kept


def is_sequential(tasks: int) -> bool:
    return tasks >= SEQUENTIAL_FROM
