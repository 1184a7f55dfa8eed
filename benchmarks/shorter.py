"""How often a shorter wording is confirmed, if it is harmless and if it loses the margin.

Each trial takes the full grid and the held-out test, with one pair of cells a task.

    python benchmarks/shorter.py [--seeds 1000]

The bets and the rules for stopping were chosen on seeds below `FIRST_SEED`.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import task_worlds
from field_worlds import HANDLED, KINDS, UNHANDLED, FieldWorld, Wording
from numbering import model_ids, task_ids, verdicts

from optimizer.stats.held_out_test import full_grid
from optimizer.stats.no_worse_test import has_clear_loss, no_worse_test
from optimizer.stats.paired_table import Measure

FIRST_SEED = 70_000
MARGIN = 0.05
TUNING = 120
HELD_OUT = 250
JOBS = 4
Trial = tuple[Any, Any]
"""A world with its tasks drafted, and the shorter wording."""


def in_the_field(seed: int, loss: float, kinds: int = 2 * KINDS) -> Trial:
    """The loss lies in that many kinds, positive ones first."""
    world = FieldWorld("typical", seed, models=2)
    world.draft_ordinary(TUNING + HELD_OUT)
    missed = np.array(world.start.missed)
    hit = np.concatenate([world.rng.permutation(KINDS), np.arange(KINDS, 2 * KINDS)])[:kinds]
    handled = 1 - missed[hit]
    missed[hit] += handled * loss * 2 * KINDS / (HANDLED - UNHANDLED) / handled.sum()
    shorter = Wording(tuple(missed))
    assert missed.max() <= 1 and np.isclose(world.truth(world.start) - world.truth(shorter), loss)
    return world, shorter


def in_a_task_world(name: str, seed: int, loss: float) -> Trial:
    """Whole kinds break, as few as lose at least `loss`."""
    world = task_worlds.TaskWorld(name, seed, TUNING, HELD_OUT)
    shorter = replace(world.start, handles=world.start.handles.copy())
    for kind in world.rng.permutation(len(shorter.handles)):
        if world.truth(world.start) - world.truth(shorter) >= loss:
            break
        shorter.handles[kind] = False
    return world, shorter


def measure_of(world: Any, shorter: Any) -> Measure:
    wordings = (world.start, shorter)
    return lambda requests: verdicts(
        world.cell(wordings[each.wording], int(each.task), int(each.model)) for each in requests
    )


def confirmation(world: Any, shorter: Any) -> tuple[bool, int]:
    """Whether it is confirmed, and in how many held-out cells."""
    tasks = list(task_ids(world.positive).items())
    models = model_ids(world.models)
    measure = measure_of(world, shorter)
    if has_clear_loss(full_grid(dict(tasks[:TUNING]), models, 1, measure), MARGIN):
        return False, 0
    before = world.spent
    seed = int(world.rng.integers(2**31))
    result = no_worse_test(dict(tasks[TUNING:]), models, MARGIN, measure, width=JOBS, seed=seed)
    return result.test.verdict == "confirmed", world.spent - before


def row(name: str, trial: Callable[[int], Trial], seeds: Sequence[int]) -> None:
    confirmed, cells = zip(*(confirmation(*trial(seed)) for seed in seeds), strict=True)
    print(f"| {name} | {fmean(confirmed):.1%} | {fmean(cells):.0f} | {max(cells)} |", flush=True)


def main(count: int, first: int) -> None:
    seeds = range(first, first + count)
    print("| Shortening | Confirmed | Mean held-out cells | Most |")
    row("harmless", lambda seed: in_the_field(seed, 0), seeds)
    row("loses 5 points, spread thin", lambda seed: in_the_field(seed, MARGIN), seeds)
    row("loses 5 points, in 4 kinds", lambda seed: in_the_field(seed, MARGIN, 4), seeds)
    few = seeds[: count // 5]
    row("loses 2.5 points", lambda seed: in_the_field(seed, MARGIN / 2), few)
    row("loses 10 points", lambda seed: in_the_field(seed, 2 * MARGIN), few)
    for name in ("plain", "unsteady tasks"):
        for label, loss in (("harmless", 0), ("loses 5 points or more", MARGIN)):
            row(f"{name}: {label}", lambda seed, n=name, x=loss: in_a_task_world(n, seed, x), few)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    main(arguments.seeds, arguments.first_seed)
