"""What gain a number of held-out tasks can confirm."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

import numpy as np

from optimizer.stats import betting
from optimizer.stats.score import Floats, weights
from optimizer.stats.significance import ALPHA, chance_of_hidden_loss, is_sequential

WORTHWHILE_GAIN = 0.2
"""The gain that the figure for power speaks of."""
WANTED_POWER = 0.8
WEAK_POWER = 0.5
FEEBLE_POWER = 0.2
STEADINESS = 0.95
"""How often a cell gives its task's usual answer. Three then agree 86% of the time, as they did in
185 of 216 groups of recorded Opus runs."""
_WORLDS = 1000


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
    pairs = _pairs(len(positive), models, gain, rng)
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


@cache
def power_on_weak_kinds(tasks: int, gain: float = WORTHWHILE_GAIN, opening: int = 1) -> float:
    """As `power`, for the first part of a two-part test: one pair a task, of any polarity."""
    rng = np.random.default_rng(0)
    pairs = _pairs(tasks, 1, gain, rng)
    p = betting.p_value(betting.deal(np.ones(tasks, bool), rng), [pairs[:, :, 0]])
    return float((p * opening <= ALPHA).mean())


def _pairs(tasks: int, models: int, gain: float, rng: np.random.Generator) -> Floats:
    shape = (_WORLDS, tasks, models)
    fixed = rng.random((*shape[:2], 1)) < gain / (2 * STEADINESS - 1)
    before = rng.random(shape) < np.where(fixed, 1 - STEADINESS, STEADINESS)
    after = rng.random(shape) < STEADINESS
    pairs: Floats = after.astype(float) - before
    return pairs


def smallest_gain(positives: int, negatives: int, models: int, opening: int = 1) -> float | None:
    return least_confirmed(lambda gain: power(positives, negatives, models, gain, opening))


def least_confirmed(power_for: Callable[[float], float]) -> float | None:
    """The least gain that is confirmed four times in five, or None if none is."""
    gains = [points / 100 for points in range(1, 91)]
    index = bisect_left(gains, True, key=lambda gain: power_for(gain) >= WANTED_POWER)
    return gains[index] if index < len(gains) else None


def tasks_lacking(positives: int, negatives: int, models: int) -> tuple[int, int]:
    """How many more positives and negatives would give the wanted power."""
    wanted_positives, wanted_negatives = positives, negatives
    while power(wanted_positives, wanted_negatives, models) < WANTED_POWER:
        if wanted_positives > wanted_negatives:
            wanted_negatives += 1
        else:
            wanted_positives += 1
    return wanted_positives - positives, wanted_negatives - negatives
