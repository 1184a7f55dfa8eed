"""The held-out test, and the full grid before it, with no bench, git or clock.

    grid = full_grid(tuning_tasks, models, reps, measure_on_tuning_tasks)
    if holds(grid):
        result = held_out_test(held_out_tasks, models, reps, measure_on_held_out, width=4)
        result.test.verdict, result.guard, result.interval(), result.table

The baseline is the side `BEFORE`, and the winner `AFTER`. The grid's measure should answer from the
search's cells where it can, and the test's must use fresh ones. With the same `seed` the same cells
are asked for in the same order, so a measure that remembers them resumes a test.

How many cells to hold back for both steps is `Sizes.confirmation`, in `measure/plan.py`.
"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats import betting, significance, slots
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.harm_guard import Guard, guard
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES, Measure, PairedTable
from optimizer.stats.score import Floats, estimate
from optimizer.stats.significance import Rejects, Significance

PATIENCE = 40
"""No case is called hopeless on fewer tasks than this."""
HOPE_Z = 1.45
"""The true gain may be this many standard errors above the one seen so far."""
NEEDED_Z = 2.6
"""About how many standard errors a gain needs to be confirmed."""
REPEAT_Z = 1.8
"""Repeats are bought only for a gain that is already this many standard errors."""


def full_grid(
    tasks: Mapping[str, bool],
    models: Sequence[str],
    reps: int,
    measure: Measure,
    dealt: Sequence[slots.Slot] = (),
) -> PairedTable:
    """Asks for the baseline's cells in one batch, and then for the winner's.

    `dealt` are the search's slots. By default the models share the tasks equally.
    """
    dealt = dealt or slots.slots(list(tasks.values()), len(models))
    if slots.is_large(len(tasks)):
        reps = 1
    table = PairedTable(tasks, models)
    ids = list(tasks)
    for side in SIDES:
        requests = [
            CellRequest(side, ids[task], models[model], rep)
            for task, model in dealt
            for rep in range(1, reps + 1)
        ]
        table.run(requests, measure)
    return table


def holds(grid: PairedTable) -> bool:
    """Whether the winner has earned a use of the held-out tasks."""
    return grid.score(AFTER) > grid.score(BEFORE) + 1e-9


@dataclass(frozen=True)
class HeldOutResult:
    test: Significance
    guard: Guard
    table: PairedTable
    sequential: bool
    rejects_at_most: Rejects
    """Whether the test rejects "the gain is at most this"."""
    rejects_at_least: Rejects

    def interval(self) -> tuple[float, float]:
        """The gains that the test does not reject, within what the baseline's score allows."""
        low, high = significance.invert(self.rejects_at_most, self.rejects_at_least)
        baseline = self.table.score(BEFORE)
        return max(low, -baseline), min(high, 1 - baseline)


def held_out_test(
    tasks: Mapping[str, bool],
    models: Sequence[str],
    reps: int,
    measure: Measure,
    *,
    opening: int = 1,
    width: int = 1,
    groups: Mapping[str, Hashable] | None = None,
    seed: int = 0,
) -> HeldOutResult:
    """Raises `LimitReached` if the limit comes before a verdict.

    Args:
        tasks: Whether each id is a positive. Both polarities must be present.
        models: The models' names.
        reps: The most times that a task is run on a model under each wording.
        measure: Runs a batch of cells.
        opening: Which use of the held-out tasks this is, from 1. It multiplies p.
        width: How many cells can run at once.
        groups: A group for each task. Tasks that share one count as one task.
        seed: Fixes the order of the tasks, and which model each meets first.
    """
    table = PairedTable(tasks, models, groups)
    rng = np.random.default_rng(seed)
    if significance.is_sequential(len(table.positive)):
        return SequentialTest(table, reps, opening, rng).run(measure, width)
    every_slot = [slot for rep in range(1, reps + 1) for slot in _whole_rep(table, rep)]
    shuffled = [every_slot[index] for index in rng.permutation(len(every_slot))]
    table.run(paired(shuffled, rng), measure)
    differences = np.nan_to_num(table.differences())
    pessimistic = table.lead(AFTER)
    test = significance.decide(differences, table.positive, opening, pessimistic)
    rejects = significance.exact_rejections(differences, table.positive, opening, pessimistic)
    return HeldOutResult(test, guard(table, final=True), table, False, *rejects)


_Slot = tuple[str, str, int]
"""A task, a model and a rep."""


def _whole_rep(table: PairedTable, rep: int) -> list[_Slot]:
    return [(task, model, rep) for task in table.tasks for model in table.models]


def paired(wanted: Sequence[_Slot], rng: np.random.Generator) -> list[CellRequest[int, str, str]]:
    """Side by side, either one first, so that a provider's bad hour falls on both alike."""
    requests = []
    for slot in wanted:
        first = AFTER if rng.random() < 0.5 else BEFORE
        requests += [CellRequest(first, *slot), CellRequest(1 - first, *slot)]
    return requests


def first_slots(
    table: PairedTable,
    blocks: betting.Blocks,
    rng: np.random.Generator,
    shares: Sequence[float] | None = None,
) -> list[_Slot]:
    """One task and model for each unit, in the blocks' order."""
    ids = list(table.tasks)
    tasks = [ids[index] for index in rng.permutation(len(ids))]
    task_of = {table.unit_of[task]: task for task in tasks}
    # A model drawn for each task on its own makes the pair's mean the mean over the models.
    drawn = rng.choice(len(table.models), size=len(table.positive), p=shares)
    return [(task_of[unit], table.models[drawn[unit]], 1) for unit in blocks.order]


def batches(blocks: betting.Blocks, width: int) -> Iterator[tuple[int, int]]:
    """Whole blocks, with two cells or more for each job, so that few wait for the slowest."""
    start = 0
    for end in blocks.ends.tolist():
        if end - start >= width or end == len(blocks.order):
            yield start, end
            start = end


class SequentialTest:
    """One pair of cells for each task, and then whole reps, until the answer is known.

    `betting.py` shows why the verdict is valid whenever this stops. So the rules for stopping
    decide only the cost and the power.
    """

    def __init__(
        self,
        table: PairedTable,
        reps: int,
        opening: int,
        rng: np.random.Generator,
        shares: Sequence[float] | None = None,
        *,
        guarded: bool = True,
    ) -> None:
        """`shares` of the tasks go to the models. If `guarded`, it also waits for the guard."""
        self._table = table
        self._reps = reps
        self._opening = opening
        self._rng = rng
        self._guarded = guarded
        # Whole reps weigh the models equally, which would test another gain than the shares do.
        self._keeps_models = shares is not None
        self._blocks = betting.deal(table.positive, rng)
        self._first_slots = first_slots(table, self._blocks, rng, shares)
        self._leads: dict[int, list[Floats]] = {BEFORE: [], AFTER: []}
        """Each side's rounds, as `betting.p_value` takes them."""

    def run(self, measure: Measure, width: int) -> HeldOutResult:
        try:
            exhausted = self._meet_new_tasks(measure, width) and self._repeat(measure)
        except LimitReached:
            if not self._leads[AFTER] or self._test().verdict == "inconclusive":
                raise
            exhausted = False
        return HeldOutResult(
            self._test(),
            guard(self._table, final=exhausted),
            self._table,
            sequential=True,
            rejects_at_most=lambda gain: self._p(AFTER, gain) <= significance.ALPHA,
            rejects_at_least=lambda gain: self._p(BEFORE, -gain) <= significance.ALPHA,
        )

    def _meet_new_tasks(self, measure: Measure, width: int) -> bool:
        """Returns whether the question is still open."""
        for start, end in batches(self._blocks, width):
            self._table.run(paired(self._first_slots[start:end], self._rng), measure)
            met = self._blocks.order[:end]
            for side in self._leads:
                self._leads[side] = [self._table.lead(side)[met]]
            if self._is_over(met=end):
                return False
        return True

    def _repeat(self, measure: Measure) -> bool:
        """Returns whether the question is still open."""
        done = set(self._first_slots)
        for rep in range(1, self._reps + 1):
            every = _whole_rep(self._table, rep)
            if self._keeps_models:
                every = [(task, model, rep) for task, model, _ in self._first_slots]
            wanted = [slot for slot in every if slot not in done]
            if not wanted:
                continue
            self._table.run(paired(wanted, self._rng), measure)
            for side, rounds in self._leads.items():
                rounds.append(self._table.lead(side)[self._blocks.order])
            if self._is_over(met=len(self._first_slots)):
                return False
        return True

    def _is_over(self, met: int) -> bool:
        verdict = self._test().verdict
        if verdict == "confirmed":
            return not self._guarded or guard(self._table, final=False).settled
        return verdict == "worse" or self._is_hopeless(met)

    def _is_hopeless(self, met: int) -> bool:
        """Whether even a hopeful guess at the gain is too small for all of the tasks to show."""
        if met < PATIENCE:
            return False
        seen = estimate(self._table.differences(), self._table.positive)
        if not seen.units:
            return True
        # One changed task more than was seen, since none so far does not prove that there is none.
        error = math.sqrt((seen.spread**2 + 1 / seen.units) / seen.units)
        share_met = met / len(self._first_slots)
        if share_met == 1:
            return seen.mean < REPEAT_Z * error
        final_error = error * math.sqrt(share_met)
        return seen.mean + HOPE_Z * error < NEEDED_Z * final_error

    def _test(self) -> Significance:
        p = self._p(AFTER, 0.0)
        return Significance(significance.outcome(p, self._p(BEFORE, 0.0)), p, self._gain())

    def _gain(self) -> float:
        return estimate(self._table.differences(), self._table.positive).mean

    def _p(self, side: int, null: float) -> float:
        """For "this side leads by at most `null`", corrected for earlier uses of the tasks."""
        p = float(betting.p_value(self._blocks, self._leads[side], null)) * self._opening
        if p >= 1:
            return 1.0
        # Early evidence does not count if later cells have taken the whole lead away.
        lead = self._gain() if side == AFTER else -self._gain()
        return p if lead > null else 1.0
