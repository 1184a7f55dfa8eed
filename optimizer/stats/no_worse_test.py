"""The test of a shorter wording: it rules out a loss beyond a margin, and asks for no gain.

The null is that the gain is at most minus the margin. It is tested by the bets of `betting.py`, so
the verdict is valid whenever it is read, and the rules for stopping decide only cost and power.

Each task is met once. What limits the test is the share of tasks that it has not seen, which no
repeat makes smaller, so the whole error rate goes to new tasks.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from functools import cache

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats import betting, significance
from optimizer.stats.harm_guard import guard
from optimizer.stats.held_out_test import PATIENCE, HeldOutResult, batches, first_slots, paired
from optimizer.stats.paired_table import AFTER, BEFORE, Measure, PairedTable
from optimizer.stats.score import Floats, estimate
from optimizer.stats.significance import ALPHA, Significance

DEFAULT_MARGIN = 0.05
HOPE_Z = 2.0
"""The true gain may be this many standard errors above the one seen so far."""
NEEDED_Z = 2.4
"""About how many standard errors the gain must lie above the null."""
CLEAR_LOSS_Z = 1.65
DIFFERING = 0.055
"""The share of pairs that differ by chance, for a skill that passes as published ones do."""
WANTED_POWER = 0.75
MOST_TASKS = 1000
_WORLDS = 1000
_EPSILON = 1e-9


def has_clear_loss(grid: PairedTable, margin: float) -> bool:
    """Whether the full grid loses more than the margin, and more than chance would explain."""
    change = estimate(grid.differences(), grid.positive)
    error = change.spread / math.sqrt(change.units) if change.units else 0.0
    return -change.mean > max(margin, CLEAR_LOSS_Z * error) + _EPSILON


def no_worse_test(
    tasks: Mapping[str, bool],
    models: Sequence[str],
    margin: float,
    measure: Measure,
    *,
    shares: Sequence[float] | None = None,
    opening: int = 1,
    width: int = 1,
    groups: Mapping[str, Hashable] | None = None,
    seed: int = 0,
) -> HeldOutResult:
    """As `held_out_test`. The score weighs each model by its share, by default an equal one.

    It goes on until the guard has settled too, which looks at each model by itself.
    """
    table = PairedTable(tasks, models, groups)
    rng = np.random.default_rng(seed)
    blocks = betting.deal(table.positive, rng)
    slots = first_slots(table, blocks, rng, shares)
    met = 0

    def gain() -> float:
        return estimate(table.differences(), table.positive).mean

    def p(side: int, null: float) -> float:
        """For "this side leads by at most `null`"."""
        # Early evidence does not count if later cells have taken the whole lead away.
        if not met or (gain() if side == AFTER else -gain()) <= null + _EPSILON:
            return 1.0
        leads = table.lead(side)[blocks.order[:met]]
        return float(_p_value(blocks, leads, null, margin, opening))

    def test() -> Significance:
        holds = p(AFTER, -margin)
        return Significance(significance.outcome(holds, p(BEFORE, 0.0)), holds, gain())

    def is_over() -> bool:
        verdict = test().verdict
        if verdict == "confirmed":
            return guard(table, final=False).settled
        return verdict == "worse" or _is_hopeless(table, margin, met)

    try:
        for start, end in batches(blocks, width):
            table.run(paired(slots[start:end], rng), measure)
            met = end
            if is_over():
                break
    except LimitReached:
        if test().verdict == "inconclusive":
            raise
    return HeldOutResult(
        test(),
        guard(table, final=met == len(slots)),
        table,
        sequential=True,
        rejects_at_most=lambda null: p(AFTER, null) <= ALPHA,
        rejects_at_least=lambda null: p(BEFORE, -null) <= ALPHA,
    )


def _bets(margin: float) -> betting.Bets:
    """Most of the wealth goes on the bet that grows fastest if the wordings are equally good.

    With a share D of pairs that differ, a bet b grows by D/2 log(1 - b²) - log(1 - b margin) a
    task. To first order that is greatest where D b = margin (1 - b²).
    """
    best = (math.hypot(DIFFERING, 2 * margin) - DIFFERING) / (2 * margin)
    return {best / 2: 0.05, best: 0.9, (1 + best) / 2: 0.05}


def _p_value(
    blocks: betting.Blocks, differences: Floats, null: float, margin: float, opening: int
) -> Floats:
    most = betting.wealth(blocks, differences, null, _bets(margin)).max(axis=-1)
    result: Floats = opening / np.maximum(most, opening)
    return result


def _is_hopeless(table: PairedTable, margin: float, met: int) -> bool:
    """Whether even a hopeful guess at the gain is too near the null for all the tasks to tell."""
    if met < PATIENCE:
        return False
    seen = estimate(table.differences(), table.positive)
    if not seen.units:
        return True
    # One changed task more than was seen, since none so far does not prove that there is none.
    error = math.sqrt((seen.spread**2 + 1 / seen.units) / seen.units)
    final_error = error * math.sqrt(met / len(table.positive))
    return seen.mean + margin + HOPE_Z * error < NEEDED_Z * final_error


def can_rule_out(positives: int, negatives: int, margin: float, opening: int = 1) -> bool:
    """Whether a wording that fixed every task would be confirmed, as one that fits may."""
    if not positives or not negatives:
        return False
    tasks = positives + negatives
    blocks = betting.deal(np.arange(tasks) < positives, np.random.default_rng(0))
    return bool(_p_value(blocks, np.ones(tasks), -margin, margin, opening) <= ALPHA)


@cache
def power(positives: int, negatives: int, margin: float, opening: int = 1) -> float:
    """How often a wording that is exactly as good is confirmed."""
    if not positives or not negatives:
        return 0.0
    rng = np.random.default_rng(0)
    tasks = positives + negatives
    chances = [DIFFERING / 2, 1 - DIFFERING, DIFFERING / 2]
    differences = rng.choice([-1.0, 0.0, 1.0], (_WORLDS, tasks), p=chances)
    blocks = betting.deal(np.arange(tasks) < positives, rng)
    return float((_p_value(blocks, differences, -margin, margin, opening) <= ALPHA).mean())


@cache
def tasks_needed(margin: float, opening: int = 1) -> int:
    """About how many, half of each polarity, have `WANTED_POWER`; `MOST_TASKS` if more would."""
    counts = range(10, MOST_TASKS, 10)

    def is_enough(tasks: int) -> bool:
        return power(tasks // 2, tasks // 2, margin, opening) >= WANTED_POWER

    return 10 + 10 * bisect_left(counts, True, key=is_enough)
