import math
import threading

import pytest

from optimizer.errors import BadInput, LimitReached
from optimizer.measure.budget import CELL, JUDGE, Amount, Budget, on_top_of, spent_by
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.models import Run


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path)


@pytest.fixture
def run(ledger):
    run = Run("r", "tune", 0.0, "somewhere", ["haiku"], 1, {})
    ledger.save_run(run)
    return run


def spend(budget, item, usd=0.0, kind=CELL):
    with budget.hold(kind, item, usd, usd) as hold:
        hold.spent = usd


def test_a_retry_and_a_judge_are_part_of_their_cell_and_a_proposal_is_one_more(ledger, run):
    budget = Budget(ledger, run, Limits(cells=2), jobs=1)
    spend(budget, "a")
    spend(budget, "p", kind="proposer")
    spend(budget, "a")
    spend(budget, "j", kind=JUDGE)
    assert budget.spent.cells == spent_by(run, ledger).cells == 2
    with pytest.raises(LimitReached) as reached:
        spend(budget, "b")
    assert reached.value.limit == "cells"


def test_what_is_held_back_stops_the_search_but_not_the_judge(ledger, run):
    budget = Budget(ledger, run, Limits(usd=1.0), jobs=1)
    budget.held_back = Amount(usd=0.75)
    spend(budget, "a", 0.25)
    with pytest.raises(LimitReached) as reached:
        spend(budget, "b", 0.25)
    assert reached.value.limit == "usd"
    spend(budget, "j", 0.25, kind=JUDGE)
    assert budget.left.usd == 0.5


def test_work_waits_for_dollars_that_work_in_flight_gives_back(ledger, run):
    budget = Budget(ledger, run, Limits(usd=1.0), jobs=1)
    second = threading.Thread(target=spend, args=(budget, "b", 0.75))
    with budget.hold(CELL, "a", 0.75, 0.75) as hold:
        second.start()
        second.join(0.05)
        assert not ledger.was_charged(run.id, CELL, "b")
        hold.spent = 0.25
    second.join()
    assert budget.spent.usd == 1.0


def test_a_hold_takes_its_share_of_the_room_within_its_bounds(ledger, run):
    budget = Budget(ledger, run, Limits(usd=8.0), jobs=4)
    for least, most, expected in ((0.5, 5.0, 2.0), (0.5, 1.0, 1.0), (3.0, 5.0, 3.0)):
        with budget.hold(CELL, "a", least, most) as hold:
            assert hold.usd == expected


def test_work_that_a_kill_loses_stays_charged_at_an_estimate(ledger, run):
    with Budget(ledger, run, Limits(usd=1.0), jobs=1).hold(CELL, "a", 0.5, 0.5):
        after_the_kill = Budget(ledger, run, Limits(usd=1.0), jobs=1)
    assert after_the_kill.left.usd == 0.75


def test_hours_count_only_while_it_runs(ledger, run):
    clock = Clock()
    budget = Budget(ledger, run, Limits(hours=1), jobs=1, clock=clock)
    with budget.hold(CELL, "a", 0, 0):
        clock.now += 3000
    clock.now += 86_400
    (stored,) = ledger.runs()
    resumed = Budget(ledger, stored, Limits(hours=1), jobs=1, clock=clock)
    assert resumed.left == Amount(math.inf, math.inf, 600)
    clock.now += 600
    with pytest.raises(LimitReached) as reached:
        spend(resumed, "b")
    assert reached.value.limit == "time"


def test_the_earlier_of_hours_and_until_is_the_deadline(ledger, run):
    for until, deadline in ((2000, 2000), (9000, 4600)):
        assert Budget(ledger, run, Limits(hours=1, until=until), 1, Clock()).deadline == deadline


def test_a_later_verb_s_limits_count_from_what_was_spent():
    spent = Amount(cells=10, usd=2.0, seconds=1800)
    assert on_top_of(spent, Limits(1.0, 1.0, 77.0, 5)) == Limits(3.0, 1.5, 77.0, 15)
    assert not on_top_of(spent, Limits())


def test_an_until_that_has_passed_is_dropped_unless_it_is_the_only_limit():
    assert Limits(usd=1.0, until=1.0).unexpired() == Limits(usd=1.0)
    with pytest.raises(BadInput, match="has passed"):
        Limits(until=1.0).unexpired()
