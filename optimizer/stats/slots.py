"""Which tuning task meets which model. The search and the full grid share these cells."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

LARGE = 40
"""From this many tasks on, another task tells more than a repeat or a second model does."""


class Slot(NamedTuple):
    task: int
    model: int


def is_large(tasks: int) -> bool:
    return tasks >= LARGE


def shares(prices: Sequence[float]) -> list[float]:
    """Each model's share of the tasks: inverse to the root of its price.

    For a given cost, that makes a mean over the models most precise (Neyman's allocation).
    """
    weights = [price**-0.5 for price in prices] if all(prices) else [1.0] * len(prices)
    return [weight / sum(weights) for weight in weights]


def slots(positive: Sequence[bool], models: int) -> list[Slot]:
    """Each task on each model; or with many tasks each one once, the models taking turns."""
    tasks = range(len(positive))
    if not is_large(len(positive)):
        return [Slot(task, model) for task in tasks for model in range(models)]
    # Turns are taken within a polarity, or alternating labels would give each model only one.
    seen: Counter[bool] = Counter()
    chosen = []
    for task in tasks:
        chosen.append(Slot(task, seen[positive[task]] % models))
        seen[positive[task]] += 1
    return chosen
