"""A small reserve's exact test, the interval from either test, and a reserve's power.

The scenario is the unit, since reps of one scenario are not independent. Each is weighted by
1 / (2 × its polarity's count), so that the test tests the score. It supposes that the scenarios
stand for the tasks that users bring, and that neither wording was chosen by looking at them.

The sign-flip test is exact when the two wordings are interchangeable on each scenario. When only
their scores are equal it is approximate, and `benchmarks/verdict.py` measures it.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from optimizer.stats import betting
from optimizer.stats.score import Flags, Floats, estimate, weights
from optimizer.store.confirmation import Outcome

Rejects = Callable[[float], bool]
ALPHA = 0.05
MAX_OPENINGS = 3
SEQUENTIAL_FROM = 80
"""On fewer tasks than this, stopping early would save little and cost much power."""
WORTHWHILE_GAIN = 0.2
"""The gain that the figure for power speaks of."""
WANTED_POWER = 0.8
WEAK_POWER = 0.5
FEEBLE_POWER = 0.2
LOPSIDED = 2
"""A reserve is lopsided when one polarity has this many times the other's tasks."""
STEADINESS = 0.95
"""How often a cell gives its task's usual answer. Three then agree 86% of the time, as they did in
185 of 216 groups of recorded Opus runs."""
_EXACT_UP_TO = 32
_FLIPS = 20_000
_HALVINGS = 14
_WORLDS = 1000


@dataclass(frozen=True)
class Significance:
    verdict: Outcome
    p: float
    """After the multiplication for repeated openings."""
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
    """A floor under p on a lopsided reserve, where sign flips alone are fooled.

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
    # missed by the whole reserve one time in twenty, so no bound comes closer to the gain seen.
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


def interval(differences: Floats, positive: Flags, opening: int = 1) -> tuple[float, float]:
    """From the exact test."""
    return invert(*exact_rejections(differences, positive, opening))


def is_sequential(tasks: int) -> bool:
    return tasks >= SEQUENTIAL_FROM


def can_confirm(positives: int, negatives: int, opening: int = 1) -> bool:
    """Whether a winner that fixed every task would be confirmed."""
    if not positives or not negatives:
        return False
    tasks = positives + negatives
    if not is_sequential(tasks):
        return opening * 0.5**tasks <= ALPHA
    blocks = betting.deal(np.arange(tasks) < positives, np.random.default_rng(0))
    return bool(opening * betting.p_value(blocks, [np.ones(tasks)]) <= ALPHA)


@cache
def power(
    positives: int, negatives: int, models: int, gain: float = WORTHWHILE_GAIN, opening: int = 1
) -> float:
    """How often a true gain is confirmed, with one rep on each model.

    Simulated in the shape of the recorded runs: answers hardly vary, and the gain comes from some
    tasks being fixed outright. It does not depend on the budget, so there is one figure to quote.
    """
    if not can_confirm(positives, negatives, opening):
        return 0.0
    rng = np.random.default_rng(0)
    positive = np.arange(positives + negatives) < positives
    shape = (_WORLDS, len(positive), models)
    fixed = rng.random((*shape[:2], 1)) < gain / (2 * STEADINESS - 1)
    before = rng.random(shape) < np.where(fixed, 1 - STEADINESS, STEADINESS)
    after = rng.random(shape) < STEADINESS
    pairs = after.astype(float) - before
    means = pairs.mean(axis=2)
    if is_sequential(len(positive)):
        # The simulated tasks are alike, so they need not be put in the blocks' order.
        p = betting.p_value(betting.deal(positive, rng), [pairs[:, :, 0], means])
    else:
        weighted = means * weights(positive)
        flipped = weighted @ rng.choice([-1.0, 1.0], (len(positive), 2000))
        p = (flipped >= weighted.sum(axis=1, keepdims=True) - 1e-9).mean(axis=1)
        p = np.maximum(p, chance_of_hidden_loss(weighted.sum(axis=1), positive))
    return float((p * opening <= ALPHA).mean())


def smallest_gain(positives: int, negatives: int, models: int, opening: int = 1) -> float | None:
    """The least gain that is confirmed four times in five, or None if none is."""
    gains = [points / 100 for points in range(1, 91)]

    def is_enough(gain: float) -> bool:
        return power(positives, negatives, models, gain, opening) >= WANTED_POWER

    index = bisect_left(gains, True, key=is_enough)
    return gains[index] if index < len(gains) else None


def weakness(positives: int, negatives: int, models: int) -> str | None:
    """What to tell a user whose reserve would miss a gain of 20 points more often than not."""
    now = power(positives, negatives, models)
    if now >= WEAK_POWER:
        return None
    more_positives = 0
    more_negatives = 0
    while power(positives + more_positives, negatives + more_negatives, models) < WANTED_POWER:
        if positives + more_positives > negatives + more_negatives:
            more_negatives += 1
        else:
            more_positives += 1
    more = more_positives + more_negatives
    scenarios = "scenarios" if more > 1 else "scenario"
    return (
        f"the reserve of {positives + negatives} is too small: it has {now:.0%} power to confirm "
        f"a 20-point gain, and needs {more} more {scenarios} "
        f"({more_positives} positive, {more_negatives} negative) for 80%; "
        "`wordopt draft` writes some"
    )
