"""Other rules for the search, each on a simulated world.

All get the world's one proposer, and may show it as many failures as we do. Each gives its choice
after every step, with the cells spent by then. `gepa` is the real package.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import gepa

from optimizer.search.loop import MOST_FAILURES
from optimizer.stats.slots import Slot, slots

Choices = list[tuple[int, Any]]


def _slots(world: Any) -> list[Slot]:
    """In a random order, with the polarities alternating so that any first part is balanced."""
    every = slots(list(world.positive[: world.tuning_tasks]), world.models)
    shuffled = [every[index] for index in world.rng.permutation(len(every))]
    sides = [[slot for slot in shuffled if world.positive[slot.task] == side] for side in (1, 0)]
    return [slot for pair in itertools.zip_longest(*sides) for slot in pair if slot is not None]


def _edit(world: Any, parent: Any, failures: Sequence[Slot]) -> Any:
    tasks = world.rng.permutation(sorted({slot.task for slot in failures}))
    return world.propose(parent, list(tasks[:MOST_FAILURES]))


def _measured(world: Any, wording: Any, chosen: Sequence[Slot]) -> dict[Slot, int]:
    return {slot: world.cell(wording, *slot) for slot in chosen}


def one_rewrite(world: Any, budget: int) -> Choices:
    """The simplest rival: measures every task once, and takes one edit from all the failures."""
    scores = _measured(world, world.start, _slots(world))
    failures = [slot for slot, passed in scores.items() if not passed]
    return [(0, _edit(world, world.start, failures) if failures else world.start)]


def mend_and_move_on(world: Any, budget: int, failures_wanted: int) -> Choices:
    """Meets slots until a few fail, and keeps any edit that passes one."""
    upcoming = itertools.cycle(_slots(world))
    best = world.start
    failures: list[Slot] = []
    choices = []
    while world.spent < budget:
        if len(failures) < failures_wanted:
            slot = next(upcoming)
            if not world.cell(best, *slot):
                failures.append(slot)
            continue
        child = _edit(world, best, failures)
        unmended = [slot for slot in failures if not world.cell(child, *slot)]
        if len(unmended) < len(failures):
            best = child
            failures = unmended
        else:
            failures.pop(0)
        choices.append((world.spent, best))
    return choices


class _Adapter:
    def __init__(self, world: Any) -> None:
        self._world = world
        self.pool = [world.start]

    def evaluate(
        self, batch: list[Slot], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        wording = self.pool[int(candidate["wording"])]
        scores = [float(self._world.cell(wording, *slot)) for slot in batch]
        return gepa.EvaluationBatch(scores, scores, list(batch) if capture_traces else None)

    def make_reflective_dataset(self, _: Any, batch: Any, __: Any) -> dict[str, Any]:
        results = zip(batch.trajectories, batch.scores, strict=True)
        return {"wording": [{"slot": slot, "passed": score} for slot, score in results]}

    def propose_new_texts(self, candidate: dict[str, str], dataset: Any, _: Any) -> dict[str, str]:
        failures = [each["slot"] for each in dataset["wording"] if not each["passed"]]
        self.pool.append(_edit(self._world, self.pool[int(candidate["wording"])], failures))
        return {"wording": str(len(self.pool) - 1)}


class _Quiet:
    def log(self, _: str) -> None:
        pass


def real_gepa(world: Any, budget: int, size: int, minibatch: int, selection: str) -> Choices:
    """It trains on all tuning tasks, and validates on `size` slots of them."""
    every = _slots(world)
    adapter = _Adapter(world)
    choices = []

    def is_spent(state: Any) -> bool:
        # Of equals the latest, which serves it better here than its own choice of the first.
        scores = state.program_full_scores_val_set
        best = max(range(len(scores)), key=lambda index: (scores[index], index))
        choices.append((world.spent, adapter.pool[int(state.program_candidates[best]["wording"])]))
        return world.spent >= budget

    gepa.optimize(
        {"wording": "0"},
        every,
        every[:size],
        adapter=adapter,
        reflection_minibatch_size=minibatch,
        candidate_selection_strategy=selection,
        stop_callbacks=is_spent,
        logger=_Quiet(),
        seed=int(world.rng.integers(2**31)),
    )
    return choices


def _grid(**values: Sequence[Any]) -> list[dict[str, Any]]:
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def peers(slot_count: int) -> dict[str, tuple[Callable[..., Choices], list[dict[str, Any]]]]:
    """Each rule, with the settings among which its best is chosen."""
    sizes = sorted({min(size, slot_count) for size in (12, 48, 120)})
    return {
        "one rewrite": (one_rewrite, _grid()),
        "mend and move on": (mend_and_move_on, _grid(failures_wanted=(1, 2, 3, 6, 12))),
        "gepa": (
            real_gepa,
            _grid(size=sizes, minibatch=(8, 24, 60), selection=("pareto", "current_best")),
        ),
    }
