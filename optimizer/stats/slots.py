"""Which tuning task meets which model. The search and the full grid share these cells."""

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


def slots(
    positive: Sequence[bool],
    models: int,
    shares: Sequence[float] | None = None,
    sorts: Sequence[tuple[str, ...]] = (),
) -> list[Slot]:
    """Each task on each model; or with many tasks each one once, the models taking turns.

    They take their `shares` of each polarity, by default equal ones. Tasks of one sort, such as a
    skill and a kind, are dealt one after another, so each sort is shared as evenly as it can be.
    """
    tasks = range(len(positive))
    if not is_large(len(positive)):
        return [Slot(task, model) for task in tasks for model in range(models)]
    shares = shares or [1 / models] * models
    chosen = []
    for side in (True, False):
        alike = [task for task in tasks if positive[task] == side]
        due = [0.5 / share for share in shares]
        for task in sorted(alike, key=lambda task: sorts[task] if sorts else ()):
            model = due.index(min(due))
            due[model] += 1 / shares[model]
            chosen.append(Slot(task, model))
    return sorted(chosen)
