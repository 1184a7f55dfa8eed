"""The test of a shorter wording rules out a loss, and gives up where it cannot."""

import numpy as np
import pytest

from optimizer.checker.verdict import Verdict
from optimizer.errors import LimitReached
from optimizer.measure.sizes import Sizes
from optimizer.stats.held_out_test import full_grid
from optimizer.stats.no_worse_test import has_clear_loss, no_worse_test
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.skill_guard import SkillGuard

TASKS = {str(number): number % 2 == 0 for number in range(250)}


def breaking(broken, status="fail"):
    return lambda requests: [
        Verdict(status if each.wording and int(each.task) in broken else "pass")
        for each in requests
    ]


def tried(measure, **how):
    return no_worse_test(TASKS, ["haiku"], 0.05, measure, **how)


def test_an_equal_wording_is_confirmed_once_enough_tasks_agree():
    result = tried(breaking(()))
    assert (result.test.verdict, result.test.gain) == ("confirmed", 0)
    assert len(result.table.verdicts) == 2 * 100
    assert -0.05 < result.interval()[0] < -0.049
    assert len(tried(breaking(()), opening=3).table.verdicts) == 2 * 134


@pytest.mark.parametrize("status", ["fail", "error"])
def test_a_large_loss_ends_it_early_even_if_errors_hide_it(status):
    result = tried(breaking(range(50), status))
    assert result.test.verdict != "confirmed"
    if status == "fail":
        assert len(result.table.verdicts) <= 2 * 60


def test_a_loss_of_the_margin_is_confirmed_at_most_one_time_in_twenty():
    rng = np.random.default_rng(0)
    worlds = [set(np.flatnonzero(rng.random(250) < 0.05)) for _ in range(100)]
    verdicts = [tried(breaking(broken), width=25).test.verdict for broken in worlds]
    assert verdicts.count("confirmed") <= 5


def test_a_limit_before_the_verdict_is_no_verdict():
    def measure(requests):
        raise LimitReached("cells")

    with pytest.raises(LimitReached):
        tried(measure)


@pytest.mark.parametrize(
    ("tasks", "broken", "vetoed"), [(100, 5, False), (100, 6, True), (10, 2, False), (10, 3, True)]
)
def test_the_grid_vetoes_only_a_loss_beyond_both_margin_and_chance(tasks, broken, vetoed):
    grid = full_grid(dict(list(TASKS.items())[:tasks]), ["haiku"], 1, breaking(range(broken)))
    assert has_clear_loss(grid, 0.05) == vetoed


def test_a_guard_that_pools_the_models_runs_less_and_still_names_a_dead_skill():
    owners = {"0": "dead", "2": "dead", "4": "well", "6": "well"}
    table = PairedTable(dict.fromkeys(owners, True), ["sonnet", "haiku"])
    found = SkillGuard(table, owners, on_each_model=False).settle(breaking({0, 2}))
    assert (found["dead"].state, found["well"].state, found["well"].runs) == ("harmed", "clear", 2)


def test_the_plan_holds_back_one_pair_a_task_whatever_the_budget():
    few, enough, many = (Sizes(96, each, each, 2, margin=0.05) for each in (40, 125, 500))
    assert (few.held_out(3, budget=0), few.held_out(0)) == (160, 0)
    assert few.power < 0.3 < 0.75 < enough.power < 0.85
    assert enough.tasks_lacking == 0 < 130 <= few.tasks_lacking <= 170
    assert 420 <= many.held_out(3) == enough.held_out(1) <= 500
