"""The gain is tested on the weak kinds, and the ordinary tasks must show no harm."""

import numpy as np
import pytest

from optimizer.errors import LimitReached
from optimizer.stats.paired_table import AFTER, BEFORE
from optimizer.stats.two_part_test import has_two_parts, two_part_test
from tests.support.verdicts import numbered, scoring

HARD = 40
TASKS = numbered([True] * HARD + [True, False] * 50)
WEAK = set(list(TASKS)[:HARD])


def run(measure, **how):
    return two_part_test(TASKS, WEAK, ["0", "1"], 2, measure, **{"width": 4, **how})


def mending(cell):
    return int(cell.task >= HARD or cell.wording == AFTER)


def test_two_parts_need_enough_weak_tasks_and_both_polarities_of_ordinary_ones():
    assert has_two_parts(TASKS, WEAK)
    assert not has_two_parts(TASKS, {"0", "1"})
    assert not has_two_parts(TASKS, {task for task, positive in TASKS.items() if positive})


def test_an_edit_that_breaks_as_much_as_it_fixes_is_seldom_confirmed():
    rng = np.random.default_rng(1)
    confirmed = 0
    for seed in range(150):
        passes = np.where(np.arange(len(TASKS)) < HARD, rng.random((2, len(TASKS))) < 0.5, True)
        measure = scoring(lambda cell, passes=passes: int(passes[cell.wording, cell.task]))
        confirmed += run(measure, seed=seed, shares=[0.7, 0.3]).test.verdict == "confirmed"
    assert confirmed <= 0.05 * 150


def test_a_gain_on_the_weak_kinds_is_confirmed_and_is_not_the_ordinary_gain():
    result = run(scoring(mending), shares=[1.0, 0.0])
    assert (result.test.verdict, result.test.gain) == ("confirmed", 1)
    assert result.ordinary_state == "clear"
    assert result.ordinary.score(BEFORE) == result.ordinary.score(AFTER) == 1
    low, high = result.ordinary_interval()
    assert -0.15 < low < 0 == high
    assert {cell.model for cell in result.weak.verdicts} == {"0"}
    assert {cell.model for cell in result.ordinary.verdicts} == {"0", "1"}
    assert result.table.verdicts == result.weak.verdicts | result.ordinary.verdicts


def test_harm_on_ordinary_tasks_is_not_confirmed_however_sure_the_gain():
    def harming(cell):
        return mending(cell) if cell.task < HARD or cell.task % 5 else int(cell.wording == BEFORE)

    result = run(scoring(harming))
    assert result.test.p < 0.05
    assert (result.test.verdict, result.ordinary_state) == ("inconclusive", "harmed")
    low, high = result.ordinary_interval()
    assert low < -0.2 < high


def test_ordinary_tasks_are_not_paid_for_without_a_gain():
    result = run(scoring(lambda cell: 0))
    assert (result.test.verdict, result.ordinary_state) == ("inconclusive", "unsettled")
    assert not result.ordinary.verdicts


@pytest.mark.parametrize("limit", [8, 60], ids=["weak", "ordinary"])
def test_a_limit_gives_no_verdict_and_the_test_goes_on_with_the_same_cells(limit):
    paid = []

    def limited(requests):
        if len(paid) + len(requests) > limit:
            raise LimitReached("cells")
        paid.extend(requests)
        return scoring(mending)(requests)

    with pytest.raises(LimitReached):
        run(limited)
    assert any(cell.task not in WEAK for cell in paid) == (limit == 60)
    resumed = run(scoring(mending), width=10)
    assert resumed.test.verdict == "confirmed"
    assert set(paid) < resumed.table.verdicts.keys()
