"""Simulated worlds in the shape of published tuning logs, where the skill mostly works already.

From the logs: a skill starts near 0.92. A task that it handles passes 98% of its runs, and any
other 15%. An edit mends most of the failures that its writer saw and a quarter of the others, and
half of the edits break something, positives more often.

Made up: that failures gather in a few of 12 + 12 kinds, and that each further example of a kind
makes the fix more general. The last two worlds each drop one of those.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

KINDS = 12
"""Of each polarity. The positive ones come first."""
HANDLED = 0.98
UNHANDLED = 0.15


@dataclass(frozen=True)
class Variant:
    weak_positive: int = 3
    weak_negative: int = 1
    gathered: bool = True
    learnt_from_an_example: float = 0.35
    """The share of a kind's failures that each example shown takes away, to three quarters."""


VARIANTS = {
    "typical": Variant(),
    "weak skill": Variant(8, 2),
    "already good": Variant(0, 0),
    "failures scattered": Variant(gathered=False),
    "edits only patch": Variant(learnt_from_an_example=0),
}


@dataclass(frozen=True)
class Wording:
    missed: tuple[float, ...]
    """The share of each kind that it does not handle."""
    patches: frozenset[int] = frozenset()
    """Tasks that it handles only because its writer saw them."""


class FieldWorld:
    """The first `tuning_tasks` that are drafted are for tuning, and the rest held out."""

    tuning_tasks = 120
    features = None

    def __init__(self, name: str, seed: int, models: int = 1) -> None:
        """The models are all alike."""
        self.models = models
        variant = self._variant = VARIANTS[name]
        self.rng = np.random.default_rng(seed)
        self.spent = 0
        self.kind: list[int] = []
        self._ease: list[float] = []
        sides = (self._side(0.02, variant.weak_positive), self._side(0.005, variant.weak_negative))
        self.start = Wording((*sides[0], *sides[1]))

    def _side(self, usually_missed: float, weak: int) -> list[float]:
        missed = [*self.rng.uniform(0.25, 0.6, weak), *[usually_missed] * (KINDS - weak)]
        if not self._variant.gathered:
            return [sum(missed) / KINDS] * KINDS
        return list(self.rng.permutation(missed))

    def draft(self, kind: int) -> int:
        """Gives the new task's number."""
        self.kind.append(kind)
        self._ease.append(self.rng.random())
        return len(self.kind) - 1

    def draft_ordinary(self, count: int) -> list[int]:
        """Evenly over the kinds, with the polarities taking turns."""
        return [self.draft(turn // 2 % KINDS + turn % 2 * KINDS) for turn in range(count)]

    @property
    def positive(self) -> np.ndarray:
        return np.array(self.kind) < KINDS

    def cell(self, wording: Wording, task: int, model: int = 0) -> int:
        self.spent += 1
        is_handled = task in wording.patches or self._ease[task] >= wording.missed[self.kind[task]]
        return int(self.rng.random() < (HANDLED if is_handled else UNHANDLED))

    def propose(self, parent: Wording, failures: Sequence[int]) -> Wording:
        """The one proposer that every rule uses. A call costs as much as a cell."""
        self.spent += 1
        missed = list(parent.missed)
        for kind, examples in Counter(self.kind[task] for task in failures).items():
            missed[kind] *= max(0.25, (1 - self._variant.learnt_from_an_example) ** examples)
        if self.rng.random() < 0.5:
            kind = int(self.rng.integers(KINDS)) + (0 if self.rng.random() < 0.7 else KINDS)
            missed[kind] = min(1.0, missed[kind] + self.rng.uniform(0.1, 0.5))
        patches = [task for task in failures if self.rng.random() < 0.7]
        return Wording(tuple(missed), parent.patches.union(patches))

    def truth(self, wording: Wording) -> float:
        """On ordinary requests that no rule has seen."""
        return HANDLED - (HANDLED - UNHANDLED) * float(np.mean(wording.missed))
