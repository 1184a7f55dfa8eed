from collections import Counter

import pytest

from optimizer.stats.slots import Slot, shares, slots

POSITIVE = [True, False] * 60


def test_a_model_that_costs_a_sixteenth_runs_four_tasks_in_five_of_each_polarity_and_kind():
    by_price = shares([16, 1])
    assert by_price == pytest.approx([0.2, 0.8])
    # In the order of the files, every fifth task of a polarity is of one kind.
    sorts = [("skill", str(task // 2 % 5)) for task in range(100)]
    dealt = slots(POSITIVE[:100], 2, by_price, sorts)
    assert [slot.task for slot in dealt] == list(range(100))
    on_dear = Counter((POSITIVE[task], sorts[task]) for task, model in dealt if model == 0)
    assert list(on_dear.values()) == [2] * 10


def test_equal_prices_take_turns_and_a_small_set_meets_every_model():
    assert [slot.model for slot in slots(POSITIVE, 2)] == [0, 0, 1, 1] * 30
    assert slots([True], 2, [0.2, 0.8]) == [Slot(0, 0), Slot(0, 1)]
