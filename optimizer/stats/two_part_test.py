"""The held-out test where some tasks were written for the kinds that the wording was weak on.

The gain is tested on those alone, each with the same weight, by the bets of `betting.py`. Their
kinds were chosen on the tuning tasks, and none of them by its own result, so the error rate holds.
A gain there says nothing of ordinary use. So the ordinary tasks must then show no harm: that is a
rule whose errors are measured in `benchmarks/search.py`, and not proved.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from optimizer.checker.verdict import Verdict
from optimizer.stats import betting, significance
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.harm_guard import Guard, guard
from optimizer.stats.held_out_test import SequentialTest, batches, first_slots, paired
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES, Measure, PairedTable
from optimizer.stats.score import estimate
from optimizer.stats.significance import Significance
from optimizer.store.confirmation import Harm

LEAST_WEAK = 10
"""With fewer tasks of weak kinds, the set is tested as a whole."""
LEAST_ORDINARY = 48
"""Tasks, before no harm is said to show."""
TOLERATED = 0.015
"""The share of them that may be lost beyond those won: a fluke or two."""
CLEARLY_HARMED = 2.2
"""Standard errors, for ending sooner."""


@dataclass(frozen=True)
class TwoPartResult:
    test: Significance
    """`p` and `gain` are of the weak kinds. It is not `confirmed` if ordinary tasks were harmed."""
    weak: PairedTable
    ordinary: PairedTable
    """Empty, unless the weak kinds gained."""
    ordinary_state: Harm
    guard: Guard
    """On the ordinary tasks."""
    table: PairedTable
    """Both parts."""
    weak_interval: Callable[[], tuple[float, float]]
    ordinary_blocks: betting.Blocks

    def ordinary_interval(self) -> tuple[float, float]:
        """Of the gain on the ordinary tasks, if any was run. Bets hold at any stop."""
        table = self.ordinary
        met = self.ordinary_blocks.order[: np.count_nonzero(table.cells(AFTER))]
        leads = {side: table.lead(side)[met] for side in SIDES}
        baseline = table.score(BEFORE)
        gain = table.score(AFTER) - baseline

        def rejects(side: int, null: float) -> bool:
            p = betting.p_value(self.ordinary_blocks, [leads[side]], null)
            return bool(p <= significance.ALPHA)

        low, high = significance.invert(
            lambda null: null < gain and rejects(AFTER, null),
            lambda null: null > gain and rejects(BEFORE, -null),
        )
        return max(low, -baseline), min(high, 1 - baseline)


def has_two_parts(tasks: Mapping[str, bool], weak: Collection[str]) -> bool:
    polarities = {positive for task, positive in tasks.items() if task not in weak}
    return len(weak) >= LEAST_WEAK and len(polarities) == 2


def two_part_test(
    tasks: Mapping[str, bool],
    weak: Collection[str],
    models: Sequence[str],
    reps: int,
    measure: Measure,
    *,
    shares: Sequence[float] | None = None,
    opening: int = 1,
    width: int = 1,
    groups: Mapping[str, Hashable] | None = None,
    seed: int = 0,
) -> TwoPartResult:
    """As `held_out_test`. Each model runs its share of the weak kinds, by default an equal one.

    Ordinary tasks are shared equally, since each model must show no harm.
    """
    rng = np.random.default_rng(seed)
    # Its own stream, so that a resumed test meets the same tasks wherever the first part ended.
    (ordinary_rng,) = rng.spawn(1)
    both = PairedTable(tasks, models, groups)
    of_weak = [task for task in tasks if task in weak]
    ordinary = PairedTable({t: tasks[t] for t in tasks if t not in weak}, models, groups)

    def recording(requests: Sequence[CellRequest[int, str, str]]) -> Sequence[Verdict]:
        verdicts = measure(requests)
        for request, verdict in zip(requests, verdicts, strict=True):
            both.record(request, verdict)
        return verdicts

    # As if all were of one polarity, so that a few negatives do not weigh half.
    pooled = PairedTable(dict.fromkeys(of_weak, True), models, groups)
    gain = SequentialTest(pooled, reps, opening, rng, shares, guarded=False)
    gained = gain.run(recording, width)
    test = gained.test
    blocks = betting.deal(ordinary.positive, ordinary_rng)
    state: Harm = "unsettled"
    if test.verdict == "confirmed":
        state = _look_for_harm(ordinary, blocks, recording, width, ordinary_rng)
        if state == "harmed":
            test = replace(test, verdict="inconclusive")
    is_whole = bool(ordinary.cells(AFTER).all())
    guarded = guard(ordinary, final=is_whole)
    return TwoPartResult(
        test, both.only(of_weak), ordinary, state, guarded, both, gained.interval, blocks
    )


def _look_for_harm(
    table: PairedTable,
    blocks: betting.Blocks,
    measure: Measure,
    width: int,
    rng: np.random.Generator,
) -> Harm:
    slots = first_slots(table, blocks, rng)
    for start, end in batches(blocks, width):
        table.run(paired(slots[start:end], rng), measure)
        lead = estimate(table.lead(AFTER), table.positive)
        if end >= LEAST_ORDINARY and lead.mean >= -TOLERATED and guard(table, final=False).settled:
            return "clear"
        if end >= LEAST_ORDINARY and -lead.mean > CLEARLY_HARMED * lead.spread / lead.units**0.5:
            return "harmed"
    # Errors are counted against the winner above, which only buys more tasks. They are no harm.
    return "harmed" if table.score(BEFORE) - table.score(AFTER) > TOLERATED else "clear"
