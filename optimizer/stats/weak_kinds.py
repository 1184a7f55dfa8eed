"""Find the kinds of request that a decent wording still gets wrong, while tasks are drafted.

A first batch covers all kinds evenly. Later batches go by Thompson sampling to the kinds that may
fail most. This proves nothing: it chooses where the search learns, and where the test will look.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

FULL_TUNING_PAIRS = 60
"""Of tuning tasks. With that many, the hunt has no room for more."""
FIRST_SHARE = 0.6
"""Of the tuning tasks, for the first batch."""
HELD_OUT_SHARE = 0.4
"""Of the held-out tasks, for the weak kinds."""
ROUNDS = 2
PRIOR = (0.2, 1.5)
"""Failures and passes. Most kinds hardly fail, and a few fail often."""
LEAST_FAILURES = 2
LEAST_SHARE = 0.2
"""A weak kind has at least that many failing tasks, and this share of its own."""
UNREPEATED = 0.25
"""What a failure counts for if the task passed when it was run again."""
LITTLE = 0.03
"""A wording is good already if less than this share of the tasks fail twice."""


@dataclass(frozen=True)
class Tally:
    tasks: int
    failures: float


@dataclass(frozen=True)
class Screening:
    tallies: dict[str, Tally]
    """By kind."""
    weak: list[str]
    is_good_already: bool
    tasks: int
    passed: int
    """How many of those tasks passed at the first try."""


def likeliest_to_fail(
    tallies: Mapping[str, Tally], count: int, rng: np.random.Generator
) -> list[str]:
    """That many draws, each by its chance to be the one that fails most."""
    failures, tasks = np.array([(each.failures, each.tasks) for each in tallies.values()]).T
    drawn = rng.beta(PRIOR[0] + failures, PRIOR[1] + tasks - failures, (count, len(tallies)))
    names = list(tallies)
    return [names[index] for index in drawn.argmax(axis=1)]


def screen(
    first: Mapping[str, str],
    more: int,
    draft: Callable[[Sequence[str]], Mapping[str, str]],
    measure: Callable[[Sequence[str], int], Sequence[int | None]],
    seed: int = 0,
) -> Screening:
    """
    Args:
        first: The kind of each task of the first batch, by its id.
        more: How many more tasks to draft.
        draft: Writes a task for each kind in the list, or fewer, and gives them as `first` does.
        measure: Gives the present wording's score on each of these tasks, at this rep. None is an
            error.
    """
    rng = np.random.default_rng(seed)
    kinds: dict[str, str] = {}
    failures: dict[str, float] = {}

    def meet(batch: Mapping[str, str]) -> None:
        for task, score in zip(batch, measure(list(batch), 1), strict=True):
            if score is not None:
                kinds[task] = batch[task]
                failures[task] = 1 - score

    def tallies() -> dict[str, Tally]:
        failed: dict[str, float] = dict.fromkeys(kinds.values(), 0)
        for task, kind in kinds.items():
            failed[kind] += failures[task]
        return {kind: Tally(count, failed[kind]) for kind, count in Counter(kinds.values()).items()}

    meet(first)
    for rounds_left in range(ROUNDS, 0, -1):
        if kinds and (count := -(-more // rounds_left)) > 0:
            batch = draft(likeliest_to_fail(tallies(), count, rng))
            more -= len(batch)
            meet(batch)

    # A failure is run again only where a fluke would change the answer.
    failed = [task for task in kinds if failures[task]]
    so_far = tallies()
    weak = _weak(so_far)
    if any(so_far[kind].failures > LEAST_FAILURES + 1 for kind in weak):
        close = {kind for kind in weak if so_far[kind].failures <= LEAST_FAILURES + 1}
        doubted = [task for task in failed if kinds[task] in close]
    else:
        doubted = failed
    for task, score in zip(doubted, measure(doubted, 2), strict=True):
        if score:
            failures[task] = UNREPEATED
    weak = _weak(tallies())
    lasting = sum(failures[task] == 1 for task in failed)
    is_good = not weak and lasting < LITTLE * len(kinds)
    return Screening(tallies(), weak, is_good, len(kinds), len(kinds) - len(failed))


def _weak(tallies: Mapping[str, Tally]) -> list[str]:
    return [
        kind
        for kind, tally in tallies.items()
        if tally.failures >= max(LEAST_FAILURES, LEAST_SHARE * tally.tasks)
    ]
