"""Simulated worlds in the shape of the recorded runs: steady answers, and edits that mend a kind.

Tasks fall into kinds, some commoner than others. A wording either handles a kind or does not. The
proposer reads the failures that it is shown, aims at two of their kinds, mends each half of the
time, and four times in ten breaks some kind. It does not say which it aimed at. Each variant
changes one thing. The true score is taken on the kinds, not on any tasks that a rule has seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

HANDLED = 0.95
UNHANDLED = 0.08


@dataclass(frozen=True)
class Variant:
    kinds: int = 12
    """Of each polarity."""
    wrong_labels: float = 0.0
    """The share of tasks that pass just when they should fail."""
    unsteady: float = 0.0
    """The share of tasks that pass 70% of the time if handled, and 30% if not."""
    parts: int = 1
    """A kind has this many. A fix reaches the part that failed, and each other half of the time."""
    levers: float = 0.0
    """The share of edits that change the form, and so lift most positives."""
    models: int = 1
    """Each handles kinds of its own, and a fix works for each 70% of the time."""
    trades: bool = False
    """Whether what an edit breaks is the near miss of a kind that it aimed at."""
    worded: bool = True
    """Whether tasks of a kind share some words."""


VARIANTS = {
    "plain": Variant(worded=False),
    "wrong labels": Variant(wrong_labels=0.08),
    "unsteady tasks": Variant(unsteady=0.3),
    "partial fixes": Variant(parts=3),
    "broad levers": Variant(levers=0.1),
    "two models": Variant(models=2),
    # The search was never tuned on this one.
    "trade-offs": Variant(kinds=25, trades=True),
}


@dataclass(frozen=True, eq=False)
class Clause:
    """Each array runs over kinds, parts and models."""

    mends: np.ndarray
    breaks: np.ndarray


@dataclass(frozen=True, eq=False)
class Wording:
    clauses: tuple[Clause, ...]
    handles: np.ndarray


class TaskWorld:
    def __init__(self, name: str, seed: int, tuning_tasks: int = 120, held_out: int = 200) -> None:
        variant = self._variant = VARIANTS[name]
        context, self._edits, self._coins, self.rng = np.random.default_rng(seed).spawn(4)
        self.spent = 0
        self.models = variant.models
        self.tuning_tasks = tuning_tasks
        self.held_out = np.arange(tuning_tasks, tuning_tasks + held_out)

        commonness = 1 / np.arange(3, variant.kinds + 3)
        commonness /= commonness.sum()
        self._share = np.tile(commonness, 2) / 2
        self.start = Wording((), self._first_handled(context))

        count = tuning_tasks + held_out
        self.positive = np.arange(count) % 2 == 0
        self._kind = context.choice(variant.kinds, count, p=commonness)
        self._kind[~self.positive] += variant.kinds
        self._part = context.integers(variant.parts, size=count)
        self._wrong = context.random(count) < variant.wrong_labels
        self._unsteady = context.random(count) < variant.unsteady
        words = [self._words(context, kind) for kind in self._kind[:tuning_tasks]]
        self.features = words if variant.worded else None

    def _first_handled(self, context: np.random.Generator) -> np.ndarray:
        """About 60% of the positives and 90% of the negatives."""
        variant = self._variant
        chance = np.repeat([0.6, 0.9], variant.kinds)[:, None, None]
        while True:
            handles = context.random((2 * variant.kinds, 1, variant.models)) < chance
            if abs(self._share @ handles.mean((1, 2)) - 0.75) < 0.06:
                return np.repeat(handles, variant.parts, 1)

    def _words(self, context: np.random.Generator, kind: int) -> set[str]:
        """Two of its kind's eight, one of four that it shares with its near miss, and filler."""
        topic = kind % self._variant.kinds
        own = {f"kind {kind} {word}" for word in context.integers(8, size=2)}
        filler = {f"word {word}" for word in context.integers(300, size=8)}
        return own | filler | {f"topic {topic} {context.integers(4)}"}

    def cell(self, wording: Wording, task: int, model: int) -> int:
        self.spent += 1
        handled = wording.handles[self._kind[task], self._part[task], model] != self._wrong[task]
        chances = (0.3, 0.7) if self._unsteady[task] else (UNHANDLED, HANDLED)
        return int(self._coins.random() < chances[int(handled)])

    def propose(self, parent: Wording, failures: Sequence[int]) -> Wording:
        """The one proposer that every rule uses. A call costs as much as a cell."""
        self.spent += 1
        variant = self._variant
        chance = self._edits.random
        mends, breaks = np.zeros((2, *parent.handles.shape), bool)
        by_kind = {self._kind[task]: task for task in failures}
        aims = self._edits.permutation(sorted(by_kind))[:2]
        for kind in aims:
            task = by_kind[kind]
            parts = (chance(variant.parts) < 0.5) | (np.arange(variant.parts) == self._part[task])
            models = chance(variant.models) < (1 if variant.models == 1 else 0.7)
            if chance() < 0.5:
                # To pass a task whose label is wrong, an edit must mishandle its kind.
                (breaks if self._wrong[task] else mends)[kind] = np.outer(parts, models)
        if chance() < variant.levers:
            mends[: variant.kinds] |= (chance(variant.kinds) < 0.7)[:, None, None]
        if chance() < 0.4:
            broken = self._edits.integers(2 * variant.kinds)
            if variant.trades and len(aims):
                broken = (aims[0] + variant.kinds) % (2 * variant.kinds)
            breaks[broken] = True
        return self.with_clauses((*parent.clauses, Clause(mends, breaks)))

    def with_clauses(self, clauses: Sequence[Clause]) -> Wording:
        handles = self.start.handles
        for clause in clauses:
            handles = (handles | clause.mends) & ~clause.breaks
        return Wording(tuple(clauses), handles)

    def truth(self, wording: Wording) -> float:
        """With every label right."""
        unsteady = self._variant.unsteady
        steady_chances = np.where(wording.handles, HANDLED, UNHANDLED)
        chances = (1 - unsteady) * steady_chances + unsteady * np.where(wording.handles, 0.7, 0.3)
        return float(self._share @ chances.mean((1, 2)))
