"""How many tasks a limit buys."""

import math

import pytest

from optimizer.commands.draft.needs import needs_of, room_for_weak
from optimizer.commands.draft.sizing import Demand, TaskPrices, least_usd_to_test, sized_to
from optimizer.measure.budget import Amount
from optimizer.measure.pace import Pace, Paces
from optimizer.measure.plan import make_plan

CELL = Pace(0.01, 10, 0)
PRICES = TaskPrices(0.05, 0.003, Paces(CELL, CELL, CELL))


def dollars(usd):
    return Amount(math.inf, usd, math.inf)


@pytest.mark.parametrize("skills", [1, 10])
@pytest.mark.parametrize("usd", [0.5, 1, 2, 3, 5, 8, 40])
def test_writing_takes_little_and_every_held_out_task_can_be_used(usd, skills):
    demand = Demand(skills, models=2)
    sets = sized_to(dollars(usd), demand, PRICES)
    writing = PRICES.writing(demand.lacking(sets))
    assert writing <= usd / 3
    if sets.held_out.tasks:
        plan = make_plan(demand.sizes(sets), 1, dollars(usd - writing), PRICES.paces)
        assert plan.reps == 1 and plan.search_cells >= 48
    assert bool(sets.held_out.tasks) == (usd >= 5)


def test_plenty_buys_the_full_sets_and_any_kind_of_limit_binds():
    def held_out(budget, **demand):
        return sized_to(budget, Demand(1, 2, **demand), PRICES).held_out.tasks

    assert held_out(dollars(40)) == 200
    assert held_out(dollars(40), confirms=False) == 0
    assert held_out(Amount(100, 40, math.inf)) == 0
    assert held_out(Amount(math.inf, 40, 600)) == 0


def test_a_small_held_out_set_is_not_split_into_parts_too_small_to_test():
    small, large = (sized_to(dollars(usd), Demand(1, 2), PRICES).held_out for usd in (3.3, 40))
    assert (small.tasks, room_for_weak(small, [], ["draw"])) == (24, 0)
    assert room_for_weak(large, [], ["draw"]) == 80


def test_a_shortening_of_48_skills_gets_a_few_ordinary_tasks_for_each():
    skills = [f"skill-{number}" for number in range(48)]
    sets = sized_to(dollars(1000), Demand(48, 2, margin=0.05), PRICES)
    needs = needs_of([], [], skills, None, None, sets)
    assert needs.first == dict.fromkeys(skills, 2) | {None: 48}
    assert (needs.hunted, needs.to_screen, needs.held_out) == (0, 0, 250)


@pytest.mark.parametrize("demand", [Demand(1, 2), Demand(48, 2, margin=0.05)])
def test_the_limit_that_is_advised_is_the_least_that_pays_for_a_test(demand):
    least = least_usd_to_test(dollars(0.5), demand, PRICES)
    assert sized_to(dollars(least), demand, PRICES).held_out.tasks
    assert not sized_to(dollars(least - 1), demand, PRICES).held_out.tasks
    assert least_usd_to_test(dollars(least), demand, PRICES) is None
    assert least_usd_to_test(Amount(50, 0.5, math.inf), demand, PRICES) is None


def test_a_small_shortening_leaves_room_to_check_each_skill():
    demand, budget = Demand(4, 2, margin=0.05), Amount(130, math.inf, math.inf)
    sizes = demand.sizes(sized_to(budget, demand, PRICES))
    assert make_plan(sizes, 1, budget, PRICES.paces).reps == 1
