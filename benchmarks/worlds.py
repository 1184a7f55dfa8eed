"""Simulated worlds in which every cell is a weighted coin, and the true score is known.

A wording has a skill (it tells positives from negatives), an eagerness (it acts more on both), a
lean towards one model, a fit to the tuning tasks alone, and a quirk for each task. Worlds differ in
what an edit does to these. The true score is taken on 400 tasks that no rule ever sees.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

TUNING, UNSEEN, MODELS = 12, 400, 2
WITH_GAIN = ("steady", "rare", "two-models")
WITHOUT_GAIN = ("tuning-only", "nothing")


@dataclass(frozen=True, eq=False)
class Words:
    skill: float
    eagerness: float
    quirks: np.ndarray
    lean: float = 0.0
    fit: float = 0.0


class World:
    models = MODELS
    tuning_tasks = TUNING
    features = None
    _latest: tuple = (None, None)

    def __init__(self, kind: str, seed: int, sizes: tuple[int, int] = (12, 12)) -> None:
        self.kind, self.spent = kind, 0
        context, self._edits, self._coins, self.rng = np.random.default_rng(seed).spawn(4)
        held_out = np.arange(sum(sizes)) < sizes[0]
        self.positive = np.concatenate(
            [np.arange(TUNING) % 2 == 0, held_out, np.arange(UNSEEN) % 2 == 0]
        )
        self.held_out = np.arange(TUNING, TUNING + sum(sizes))
        self._ease = context.normal(0, 1, (len(self.positive), 1)) + np.array([0.4, -0.4])
        skill, eagerness = {
            "steady": (0.8, -3.5),
            "rare": (0.3, -1.0),
            "two-models": (0.3, -1.5),
        }.get(kind, (0.8, -1.0))
        self.start = Words(skill, eagerness, np.zeros(len(self.positive)))

    def propose(self, parent: Words, failures: Sequence[int] = ()) -> Words:
        """It is blind: the failures change nothing. A call costs as much as a cell."""
        self.spent += 1
        draw, count = self._edits.normal, len(self.positive)
        if self.kind in WITHOUT_GAIN:
            fit = parent.fit + draw(0.1, 0.4) * (self.kind == "tuning-only")
            return replace(parent, fit=fit, quirks=draw(0, 0.3, count))
        skill, eagerness, lean = parent.skill, parent.eagerness, parent.lean
        if self.kind == "steady":
            skill, eagerness = (
                skill + draw(0.25 - 0.2 * skill, 0.45),
                eagerness + draw(-0.2 * eagerness, 0.8),
            )
        elif self.kind == "rare":
            lucky = self._edits.random() < 0.08
            skill += draw(1.2, 0.3) * max(0.0, 1 - skill / 4) if lucky else draw(-0.1, 0.15)
            eagerness += draw(0, 0.2)
        else:
            skill, eagerness = (
                skill + draw(0.1 - 0.1 * skill, 0.3),
                eagerness + draw(-0.1 * eagerness, 0.4),
            )
            lean += draw(0, 0.7)
        return Words(skill, eagerness, 0.9 * parent.quirks + draw(0, 0.35, count), lean)

    def chances(self, words: Words) -> np.ndarray:
        """By task and model."""
        seen = np.arange(len(self.positive)) < TUNING
        shared = (
            words.skill
            + np.where(self.positive, 1, -1) * words.eagerness
            + words.quirks
            + words.fit * seen
        )
        return 1 / (1 + np.exp(-self._ease - shared[:, None] - words.lean * np.array([1, -1])))

    def flip(self, chance: np.ndarray, reps: int = 1) -> np.ndarray:
        self.spent += np.size(chance) * reps
        return self._coins.binomial(reps, chance) / reps

    def measure(self, words: Words, tasks: np.ndarray, reps: int = 1) -> np.ndarray:
        """Each task's pass rate over both models."""
        return self.flip(self.chances(words)[tasks], reps).mean(1)

    def cell(self, words: Words, task: int, model: int) -> int:
        if words is not self._latest[0]:
            self._latest = (words, self.chances(words))
        return int(self.flip(self._latest[1][task, model]))

    def truth(self, words: Words) -> float:
        return float(self.chances(words)[-UNSEEN:].mean())
