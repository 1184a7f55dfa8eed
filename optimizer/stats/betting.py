"""The sequential test's mathematics: evidence of a gain that is valid whenever it is read.

A task's difference d, the winner's score less the baseline's, lies in [-1, 1]. Tasks are taken to
be independent draws within each polarity, with mean differences u (positives) and v (negatives).
The gain is (u + v) / 2, and the null is that it is at most g. Nothing else is assumed, so the null
includes an edit that breaks as much as it fixes, and one that trades one polarity for the other.

New tasks. They come in blocks that hold both polarities. A task's stake c in (0, 1] is such that
each polarity holds half of its block's stakes. For a bet b in (0, 1), a block of n tasks with mean
stake m multiplies the wealth by

    prod(1 + b c d) / (1 + b m g)^n.

By independence, and then the inequality of the arithmetic and geometric means,

    E prod(1 + b c d) = prod(1 + b c E d) <= (1 + b m (u + v) / 2)^n <= (1 + b m g)^n.

So under the null the wealth after each block is a non-negative supermartingale that starts at 1, as
is its average over several bets. By Ville's inequality it ever reaches 1/p with a chance of at most
p. The method is that of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting" (2024).

Repeats. A repeat is never a new bet. After each whole rep, the final wealth is worked out afresh
from each task's mean difference, and the bound on its expectation still holds. A task's reps are
exchangeable, so its running mean is a reverse martingale, and so is a product that is linear in
each of several independent such means. Ville's inequality for reverse martingales then covers
every rep at once. New tasks and repeats share the error rate, by the union bound.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from optimizer.stats.score import Flags, Floats, Indices

Bets = Mapping[float, float]
"""Each bet, and its share of the starting wealth."""
BETS: Bets = {0.3: 0.1, 0.6: 0.6, 0.85: 0.3}
"""The best bet is (fixed - broken) / (fixed + broken), which is not known beforehand."""
REPEATS_SHARE = 0.1
"""Of the error rate. New tasks have the rest."""


@dataclass(frozen=True)
class Blocks:
    """The order in which tasks are met, which is fixed before any is run."""

    order: Indices
    ends: Indices
    """How many tasks have been met at the end of each block."""
    stakes: Floats
    mean_stakes: Floats
    """The mean stake of the task's block. Like `stakes`, it follows `order`."""


def deal(positive: Flags, rng: np.random.Generator) -> Blocks:
    """One block for each task of the rarer polarity, with the others shared out evenly.

    With one polarity alone, each task is a block.
    """
    sides = [rng.permutation(np.flatnonzero(side)) for side in (positive, ~positive)]
    rare, common = sorted(sides, key=len)
    if not len(rare):
        ones = np.ones(len(common))
        return Blocks(common, np.arange(1, len(common) + 1), ones, ones)
    order: list[int] = []
    stakes: list[float] = []
    mean_stakes: list[float] = []
    ends = []
    for number, task in enumerate(rare):
        start = number * len(common) // len(rare)
        end = (number + 1) * len(common) // len(rare)
        others = end - start
        order += [task, *common[start:end]]
        stakes += [1.0] + [1 / others] * others
        mean_stakes += [2 / (1 + others)] * (1 + others)
        ends.append(len(order))
    return Blocks(np.array(order), np.array(ends), np.array(stakes), np.array(mean_stakes))


def wealth(blocks: Blocks, differences: Floats, null: float = 0.0, bets: Bets = BETS) -> Floats:
    """After each block. The last axis has the differences of the tasks met so far, in order."""
    met = differences.shape[-1]
    won = np.log1p(np.multiply.outer(differences * blocks.stakes[:met], list(bets)))
    fair = np.log1p(np.multiply.outer(null * blocks.mean_stakes[:met], list(bets)))
    last_tasks = blocks.ends[blocks.ends <= met] - 1
    logs = np.cumsum(won - fair, axis=-2)[..., last_tasks, :]
    # The cap only prevents an overflow.
    result: Floats = np.exp(np.minimum(logs, 100)) @ np.array(list(bets.values()))
    return result


def p_value(blocks: Blocks, rounds: Sequence[Floats], null: float = 0.0) -> Floats:
    """`rounds` has the first pairs' differences, and then the means after each whole rep."""
    first, *repeated = rounds
    evidence = (1 - REPEATS_SHARE) * wealth(blocks, first, null).max(axis=-1)
    for means in repeated:
        evidence = np.maximum(evidence, REPEATS_SHARE * wealth(blocks, means, null)[..., -1])
    result: Floats = 1 / np.maximum(evidence, 1.0)
    return result
