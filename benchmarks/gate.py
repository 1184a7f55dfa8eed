"""What the promotion gate decides on few held-out tasks, and how often its guard trips by chance.

Simulated on 24 held-out tasks, 2 models and 3 reps, at the loosest threshold, with a critic that
objects to nothing and every wording reaching the test. `verdict.py` has the large sets.

    python benchmarks/gate.py
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numbering import model_ids, places, task_ids, verdicts
from worlds import World

from optimizer.checker.verdict import Verdict
from optimizer.commands.promote.gate import Evidence, decide
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import held_out_test

SEEDS = range(10_000, 12_000)
WORDINGS = {
    "Useless": (0.0, 0.0),
    "Better on the positives": (2.4, 0.0),
    "Better on the positives, worse on the negatives": (2.4, -1.0),
}
"""The shift in log-odds on the positives and on the negatives."""


def night(seed: int, shifts: tuple[float, float]) -> tuple[Evidence, list[float]]:
    """The gate's evidence, and the true change on the positives and on the negatives."""
    world = World("nothing", seed)
    winner = replace(world.start, quirks=np.where(world.positive, *shifts))
    chances = np.stack([world.chances(words)[world.held_out] for words in (world.start, winner)])
    positive = world.positive[world.held_out]

    def measure(requests: Sequence[CellRequest]) -> list[Verdict]:
        return verdicts(world.flip(chances[places(requests)]))

    result = held_out_test(task_ids(positive), model_ids(2), 3, measure, seed=seed)
    guard = dict(zip(("negatives", "model a", "model b"), result.guard.states, strict=True))
    evidence = Evidence(1 - result.test.p, result.test.verdict, critic=1.0, guard=guard)
    change = chances[1] - chances[0]
    return evidence, [change[positive].mean(), change[~positive].mean()]


if __name__ == "__main__":
    for label, shifts in WORDINGS.items():
        drawn, changes = zip(*(night(seed, shifts) for seed in SEEDS), strict=True)
        counts = Counter(decide(evidence, 0.85).decision for evidence in drawn)
        trips = sum("harmed" in evidence.guard.values() for evidence in drawn)
        positives, negatives = 100 * np.mean(changes, axis=0)
        decisions = ", ".join(
            f"{name} {counts[name] / len(SEEDS):.1%}" for name in ("auto", "preview", "discard")
        )
        print(
            f"{label} ({positives:+.0f}, {negatives:+.0f} points): {decisions}; "
            f"the guard trips in {trips / len(SEEDS):.1%}"
        )
