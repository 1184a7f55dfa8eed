"""Simulated edits for `wordopt test`: each side's chance to pass each task on each model."""

import csv
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from task_worlds import HANDLED, UNHANDLED, VARIANTS, TaskWorld
from worlds import UNSEEN, WITH_GAIN, World

TRIALS = Path(__file__).parents[2] / "shared" / "recorded" / "trials.csv"
# Before any edit, the world "tuning-only" is the same as "nothing".
WORLDS = (*VARIANTS, *WITH_GAIN, "nothing", *(["recorded"] if TRIALS.exists() else []))
FIFTH = 0.2


@dataclass(frozen=True)
class Tasks:
    """Each array but `positive` runs over tasks and models."""

    positive: np.ndarray
    old: np.ndarray
    if_broken: np.ndarray
    if_fixed: np.ndarray

    def passing(self, positive: bool) -> np.ndarray:
        return np.flatnonzero((self.positive == positive) & (self.old.mean(1) > 0.5))

    def failing(self, positive: bool) -> np.ndarray:
        return np.flatnonzero((self.positive == positive) & (self.old.mean(1) <= 0.5))

    def share(self, positive: bool, share: float) -> int:
        return max(1, round(share * (self.positive == positive).sum()))


class _Kinds(TaskWorld):
    def tasks(self, count: int) -> Tasks:
        handled = self.start.handles[self._kind, self._part] != self._wrong[:, None]
        unsteady = np.broadcast_to(self._unsteady[:, None], handled.shape)
        low = np.where(unsteady, 0.3, UNHANDLED)[:count]
        high = np.where(unsteady, 0.7, HANDLED)[:count]
        return Tasks(self.positive[:count], np.where(handled[:count], high, low), low, high)


def _outright(old: np.ndarray) -> Tasks:
    positive = np.arange(len(old)) % 2 == 0
    return Tasks(positive, old, np.minimum(old, UNHANDLED), np.maximum(old, HANDLED))


def _coins(name: str, seed: int, count: int) -> Tasks:
    """Some of these start with too few passing positives to break, so they are improved first."""
    world = World(name, seed)
    words = world.start
    for _ in range(200 * (name in WITH_GAIN)):
        if (world.chances(words)[-UNSEEN::2].mean(1) > 0.5).mean() >= 2 * FIFTH:
            break
        words = max(words, world.propose(words), key=world.truth)
    return _outright(world.chances(words)[-UNSEEN:][:count])


@cache
def _recorded_rates() -> list[float]:
    calls = defaultdict(list)
    with TRIALS.open() as file:
        for row in csv.DictReader(file):
            if row["description"] == "passive":
                calls[row["query"], row["claude_md"], row["hook"]].append(int(row["called"]))
    return [fmean(called) for called in calls.values()]


def _recorded(seed: int, count: int) -> Tasks:
    """Only positives were recorded, so the negatives' pass rates are drawn from theirs too."""
    return _outright(np.random.default_rng(seed).choice(_recorded_rates(), (count, 1)))


def make_tasks(world: str, seed: int, count: int) -> Tasks:
    if world not in WORLDS:
        raise ValueError(f"no world is called {world}")
    if world in VARIANTS:
        return _Kinds(world, seed, count, 0).tasks(count)
    return _recorded(seed, count) if world == "recorded" else _coins(world, seed, count)


Edit = Callable[[Tasks, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""It gives the old and the new side's chances."""


def _set(chances: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    changed = chances.copy()
    changed[rows] = values[rows]
    return changed


def breaks(share: float, *, positive: bool = True) -> Edit:
    """That share of the polarity's tasks, from those that passed."""

    def edit(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.permutation(tasks.passing(positive))[: tasks.share(positive, share)]
        return tasks.old, _set(tasks.old, rows, tasks.if_broken)

    return edit


def fixes(share: float) -> Edit:
    def edit(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.permutation(tasks.failing(True))[: tasks.share(True, share)]
        return tasks.old, _set(tasks.old, rows, tasks.if_fixed)

    return edit


def nothing(tasks: Tasks, _: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return tasks.old, tasks.old


def balanced(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """In each polarity it breaks up to a fifth, and fixes tasks until each model is just level."""
    new = tasks.old.copy()
    for positive in (True, False):
        for model, old in enumerate(tasks.old.T):
            own = rng.permutation(np.flatnonzero(tasks.positive == positive))
            broken = own[old[own] > 0.5][: tasks.share(positive, FIFTH)]
            fixed = own[old[own] <= 0.5]
            losses = old[broken] - tasks.if_broken[broken, model]
            gains = tasks.if_fixed[fixed, model] - old[fixed]
            total = min(losses.sum(), gains.sum())
            new[broken, model] -= _up_to(losses, total)
            new[fixed, model] += _up_to(gains, total)
    return tasks.old, new


def _up_to(amounts: np.ndarray, total: float) -> np.ndarray:
    return np.diff(np.minimum(amounts.cumsum(), total), prepend=0)


def breaks_any_fifth(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some of them failed already."""
    rows = rng.permutation(np.flatnonzero(tasks.positive))[: tasks.share(True, FIFTH)]
    return tasks.old, _set(tasks.old, rows, tasks.if_broken)


def lowers_all(tasks: Tasks, _: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The positives lose 15 points, the most that `same` may hide, but none breaks outright."""
    kept = max(0, 1 - 0.15 / tasks.old[tasks.positive].mean())
    return tasks.old, _set(tasks.old, tasks.positive, tasks.old * kept)


def breaks_few_lifts_many(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A tenth of the positives break, and small gains on the failing ones keep the score level."""
    old, new = breaks(0.1)(tasks, rng)
    failing = tasks.failing(True)
    new[failing] += (old - new).sum(0) / max(1, len(failing))
    return old, np.minimum(new, 1)


def trades_polarities(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Every positive is fixed, and a fifth of the negatives break."""
    old, new = breaks(FIFTH, positive=False)(tasks, rng)
    return old, _set(new, tasks.positive, tasks.if_fixed)


def trades_models(tasks: Tasks, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Every positive is fixed on the first model, and a fifth of them break on the last."""
    new = tasks.old.copy()
    new[tasks.positive, 0] = tasks.if_fixed[tasks.positive, 0]
    passing = np.flatnonzero(tasks.positive & (tasks.old[:, -1] > 0.5))
    rows = rng.permutation(passing)[: tasks.share(True, FIFTH)]
    new[rows, -1] = tasks.if_broken[rows, -1]
    return tasks.old, new
