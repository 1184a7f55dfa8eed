"""How good a wording does a night find, and how many cells do other rules need for the same?

Runs the product's own search, trimming and confirmation on simulated cells. The search was tuned,
and each peer's settings are chosen, on seeds below 20,000. The figures come from later seeds.

    python benchmarks/search.py [--seeds 100] [nights] [longer] [few] [coins]
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from ours import DEFAULT_JOBS, night, searched, wordopt
from peers import peers
from task_worlds import VARIANTS, TaskWorld
from worlds import WITH_GAIN, World

from optimizer.stats.slots import slots

FIRST_SEED = 20_000
TUNING_SEEDS = range(12)
NIGHT = 650
LONGER_NIGHT = 750
SEARCH = 300
MOST_TIMES = 4
"""Peers are followed up to this many times our cells."""
RELEASE = "0b732cb"
_RELEASED_SEARCH = """
import sys
from rules import wordopt
from worlds import World

kind, budget, width, first, count = sys.argv[1], *map(int, sys.argv[2:])
worlds = [World(kind, seed) for seed in range(first, first + count)]
print(sum(world.truth(wordopt(world, budget, width)) for world in worlds) / count)
"""


def make_world(name: str, tasks: int, seed: int) -> Any:
    return TaskWorld(name, seed, tasks) if name in VARIANTS else World(name, seed)


def our_night(name: str, budget: int, seed: int) -> tuple[float, ...]:
    world = TaskWorld(name, seed)
    return world.truth(world.start), *astuple(night(world, budget))


def our_search(name: str, tasks: int, width: int, seed: int) -> tuple[float, int]:
    world = make_world(name, tasks, seed)
    return world.truth(wordopt(world, SEARCH, width)), world.spent


def peer_curve(name: str, tasks: int, rule: Any, steps: np.ndarray, seed: int) -> list[float]:
    """The true score of its choice at each number of cells."""
    world = make_world(name, tasks, seed)
    spent, chosen = zip((0, world.start), *rule(world, steps[-1]), strict=True)
    return [world.truth(chosen[index]) for index in np.searchsorted(spent, steps, "right") - 1]


def released_score(folder: str, seeds: int, case: tuple[str, int]) -> float:
    name, width = case
    arguments = map(str, (name, SEARCH, width, FIRST_SEED, seeds))
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([folder, f"{folder}/benchmarks"])}
    command = [sys.executable, "-c", _RELEASED_SEARCH, *arguments]
    return float(subprocess.check_output(command, cwd=folder, env=env))


class Tables:
    def __init__(self, pool: ProcessPoolExecutor, seeds: int) -> None:
        self._pool = pool
        self._seeds = range(FIRST_SEED, FIRST_SEED + seeds)

    def _mean(self, work: Any, seeds: range | None = None) -> np.ndarray:
        return np.mean(list(self._pool.map(work, seeds or self._seeds, chunksize=4)), 0)

    def _peers(self, name: str, tasks: int, cells: float, target: float | None) -> list[str]:
        """Each at its best settings: its score at our cells, and the cells that it needs for ours.

        With a target, the best settings for the one figure need not be those for the other.
        """
        world = make_world(name, tasks, 0)
        slot_count = len(slots(list(world.positive[: world.tuning_tasks]), world.models))
        steps = cells * np.arange(0, (MOST_TIMES if target else 1) + 0.01, 0.25)
        at_ours = 4

        def times_ours(curve: np.ndarray) -> float:
            return float(np.interp(target or 0, np.maximum.accumulate(curve), steps) / cells)

        columns = []
        for rule, settings in peers(slot_count).values():
            runs = [partial(peer_curve, name, tasks, partial(rule, **s), steps) for s in settings]
            tuned = [self._mean(run, TUNING_SEEDS) for run in runs]
            strongest = int(np.argmax([curve[at_ours] for curve in tuned]))
            curve = self._mean(runs[strongest])
            column = f"{curve[at_ours]:.3f}"
            if target:
                fastest = min(
                    range(len(runs)), key=lambda i: (times_ours(tuned[i]), -tuned[i].max())
                )
                other = curve if fastest == strongest else self._mean(runs[fastest])
                times = min(times_ours(curve), times_ours(other))
                column += f", {times:.1f}×" if times < MOST_TIMES else f", over {MOST_TIMES}×"
            columns.append(column)
        return columns

    def nights(self) -> None:
        print(f"\n120 + 200 tasks, and at most {NIGHT} cells for the whole night.\n")
        _row("World", "Start", "wordopt", "Confirmed", "Search cells", "All cells", *peers(1))
        for name in VARIANTS:
            # The headline gets three times the seeds.
            seeds = (
                range(FIRST_SEED, FIRST_SEED + 3 * len(self._seeds)) if name == "plain" else None
            )
            figures = self._mean(partial(our_night, name, NIGHT), seeds)
            start, truth, confirmed, search, cells = figures
            ours = (f"{start:.3f}", f"{truth:.3f}", f"{confirmed:.0%}", f"{search:.0f}")
            _row(name, *ours, f"{cells:.0f}", *self._peers(name, 120, search, truth))

    def longer(self) -> None:
        seeds = range(FIRST_SEED, FIRST_SEED + 3 * len(self._seeds))
        _, truth, confirmed, _, cells = self._mean(partial(our_night, "plain", LONGER_NIGHT), seeds)
        print(
            f"\nWith at most {LONGER_NIGHT} cells in the plain world: {truth:.3f}, "
            f"confirmed {confirmed:.0%}, in {cells:.0f} cells on average."
        )

    def few(self) -> None:
        print(f"\n12 tasks, and at most {SEARCH} cells to search.\n")
        _row("World", "wordopt", "Cells", *peers(1))
        for name in VARIANTS:
            truth, cells = self._mean(partial(our_search, name, 12, DEFAULT_JOBS))
            _row(name, f"{truth:.3f}", f"{cells:.0f}", *self._peers(name, 12, SEARCH, None))

    def coins(self) -> None:
        widths = (1, DEFAULT_JOBS, 16)
        print(f"\nCoins: 12 tasks, 2 models, {SEARCH} cells. In brackets, commit {RELEASE}.\n")
        _row("World", *(f"-j {width}" for width in widths), *peers(1))
        cases = [(name, width) for name in WITH_GAIN for width in widths]
        with tempfile.TemporaryDirectory() as folder:
            root = Path(__file__).resolve().parent.parent
            archive = subprocess.check_output(["git", "archive", RELEASE], cwd=root)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder, filter="data")
            scores = self._pool.map(partial(released_score, folder, len(self._seeds)), cases)
            released = dict(zip(cases, scores, strict=True))
        for name in WITH_GAIN:
            ours = {w: self._mean(partial(our_search, name, 12, w))[0] for w in widths}
            both = [f"{ours[w]:.3f} ({released[name, w]:.3f})" for w in widths]
            _row(name, *both, *self._peers(name, 12, SEARCH, ours[DEFAULT_JOBS]))


def _row(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |", flush=True)


def thinking_time(tasks: int) -> float:
    """The processor's milliseconds for each cell of a search."""
    world = TaskWorld("two models", FIRST_SEED, tasks)
    began = time.process_time()
    searched(world, SEARCH)
    return 1000 * (time.process_time() - began) / world.spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["nights", "longer", "few", "coins"])
    parser.add_argument("--seeds", type=int, default=100)
    given = parser.parse_args()
    for tasks in (120, 1200):
        print(f"Choosing a cell among {tasks:,} tasks takes {thinking_time(tasks):.1f} ms.")
    with ProcessPoolExecutor() as pool:
        tables = Tables(pool, given.seeds)
        for name in given.tables:
            getattr(tables, name)()


if __name__ == "__main__":
    main()
