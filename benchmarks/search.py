"""How good a wording does a night find, and what do other rules find with as many cells?

Runs the product's own screening, search and confirmation on simulated cells. The search was tuned,
and each peer's settings are chosen, on seeds below 20,000. The figures come from later seeds.

    python benchmarks/search.py [--seeds 300] [--peer-seeds 100] [field] [tasks] [few]
"""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import field_worlds
import numpy as np
import task_worlds
from field_worlds import FieldWorld
from ours import Night, field_night, night, screened, wordopt
from peers import peers
from task_worlds import TaskWorld

from optimizer.stats.slots import slots

FIRST_SEED = 20_000
TUNING_SEEDS = range(10)
NIGHT = 650
FEW_TASKS, FEW_CELLS = 12, 300
MakeWorld = Callable[[int], Any]
"""From a seed."""


def with_ordinary_tasks(name: str, seed: int) -> FieldWorld:
    world = FieldWorld(name, seed)
    world.draft_ordinary(world.tuning_tasks)
    return world


def with_screened_tasks(name: str, seed: int) -> FieldWorld:
    """The tasks that our screening leads to. A peer is not charged for it."""
    world = FieldWorld(name, seed)
    screened(world)
    world.spent = 0
    return world


def our_field_night(name: str, seed: int) -> Night:
    return field_night(FieldWorld(name, seed), NIGHT)


def our_task_night(name: str, seed: int) -> Night:
    world = TaskWorld(name, seed)
    return night(world, world.held_out, NIGHT)


def our_short_search(name: str, seed: int) -> tuple[float, int]:
    world = TaskWorld(name, seed, FEW_TASKS)
    return world.truth(wordopt(world, FEW_CELLS)), world.spent


def peer_result(make: MakeWorld, rule: Any, cells: int, seed: int) -> tuple[float, float]:
    """The true score of its choice after that many cells, and its gain."""
    world = make(seed)
    chosen = [world.start, *(best for spent, best in rule(world, cells) if spent <= cells)][-1]
    return world.truth(chosen), world.truth(chosen) - world.truth(world.start)


class Tables:
    def __init__(self, pool: ProcessPoolExecutor, seeds: int, peer_seeds: int) -> None:
        self._pool = pool
        self._seeds = range(FIRST_SEED, FIRST_SEED + seeds)
        self._peer_seeds = range(FIRST_SEED, FIRST_SEED + peer_seeds)

    def _each(self, work: Any, seeds: range) -> list[Any]:
        return list(self._pool.map(work, seeds, chunksize=8))

    def _peers(self, make: MakeWorld, cells: float) -> list[np.ndarray]:
        """Each one's score and gain, at its best settings for this world."""
        world = make(0)
        slot_count = len(slots(list(world.positive[: world.tuning_tasks]), world.models))
        results = []
        for rule, settings in peers(slot_count).values():
            runs = [partial(peer_result, make, partial(rule, **s), round(cells)) for s in settings]
            best = max(runs, key=lambda run: np.mean(self._each(run, TUNING_SEEDS), 0)[1])
            # Only gepa is slow.
            seeds = self._peer_seeds if len(settings) > 5 else self._seeds
            results.append(np.mean(self._each(best, seeds), 0))
        return results

    def field(self) -> None:
        print("\nTrue gains in points. Peers: on ordinary tasks, and on our screened ones.\n")
        ours = ("wordopt", "Confirmed", "Falsely", "Good already", "Search cells", "All cells")
        _row("World", "Start", *ours, *peers(1))
        for name in field_worlds.VARIANTS:
            # Its gains are small, and its nights quick.
            seeds = range(FIRST_SEED, FIRST_SEED + 3 * len(self._seeds))
            nights = self._each(partial(our_field_night, name), seeds)
            start, truth, confirmed, good, search, cells = _means(nights)
            falsely = np.mean([each.confirmed and each.truth <= each.start for each in nights])
            makers = (partial(each, name) for each in (with_ordinary_tasks, with_screened_tasks))
            both = zip(*(self._peers(make, search) for make in makers), strict=True)
            _row(
                name,
                f"{start:.2f}",
                f"{100 * (truth - start):+.1f}",
                *(f"{confirmed:.0%}", f"{falsely:.1%}", f"{good:.0%}"),
                *(f"{search:.0f}", f"{cells:.0f}"),
                *(f"{100 * plain[1]:+.1f}, {100 * ours[1]:+.1f}" for plain, ours in both),
            )

    def tasks(self) -> None:
        print("\nTrue scores.\n")
        _row("World", "Start", "wordopt", "Confirmed", "Search cells", "All cells", *peers(1))
        for name in task_worlds.VARIANTS:
            nights = self._each(partial(our_task_night, name), self._seeds)
            start, truth, confirmed, _, search, cells = _means(nights)
            others = self._peers(partial(TaskWorld, name), search)
            _row(
                name,
                *(f"{start:.3f}", f"{truth:.3f}", f"{confirmed:.0%}"),
                *(f"{search:.0f}", f"{cells:.0f}"),
                *(f"{score:.3f}" for score, _ in others),
            )

    def few(self) -> None:
        print(f"\nTrue scores with {FEW_TASKS} tasks, and at most {FEW_CELLS} cells to search.\n")
        _row("World", "wordopt", "Cells", *peers(1))
        for name in task_worlds.VARIANTS:
            truth, cells = np.mean(self._each(partial(our_short_search, name), self._seeds), 0)
            others = self._peers(partial(TaskWorld, name, tuning_tasks=FEW_TASKS), FEW_CELLS)
            _row(name, f"{truth:.3f}", f"{cells:.0f}", *(f"{score:.3f}" for score, _ in others))


def _means(nights: list[Night]) -> list[float]:
    fields = ("start", "truth", "confirmed", "good_already", "search_cells", "cells")
    return [float(np.mean([getattr(each, name) for each in nights])) for name in fields]


def _row(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["field", "tasks", "few"])
    parser.add_argument("--seeds", type=int, default=300)
    parser.add_argument("--peer-seeds", type=int, default=100, help="for gepa")
    given = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        tables = Tables(pool, given.seeds, given.peer_seeds)
        for name in given.tables:
            getattr(tables, name)()


if __name__ == "__main__":
    main()
