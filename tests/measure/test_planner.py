import math
from dataclasses import replace

import pytest

from optimizer.checker.verdict import Verdict
from optimizer.claude.price import COUNTS, Model
from optimizer.commands.tune.planner import Planner, Workload
from optimizer.measure.budget import Amount
from optimizer.measure.cell_price import FirstRequest
from optimizer.measure.pace import MARGIN, LikelyCell, Pace, Paces, Proposals, pace
from optimizer.measure.plan import make_plan
from optimizer.measure.sizes import Sizes
from optimizer.report.sentences.plan import plan_changes, plan_lines
from optimizer.store.models import Cell, Run
from optimizer.store.run_state import TuneRequest

TASKS = Workload([LikelyCell("haiku", "positive", "L2", 0.05)] * 4)
A_CENT = Paces(*[Pace(0.01, 1, 0)] * 3)
BY_PRICE = Paces(Pace(0.005, 1, 0), Pace(0.01, 1, 0), Pace(0.003, 1, 0))
TWO_PARTS = Sizes(120, 120, 80, 2, weak=80)
MODELS = {"haiku": Model("haiku", "id", "1", dict.fromkeys(COUNTS, 1e-6))}


def planner(confirm=True, held_out=(4, 4), opening=1):
    run = Run("r", "tune", 0.0, "here", ["haiku"], 3, {}, request=TuneRequest(confirm=confirm))
    return Planner(run, Sizes(4, *held_out, 1, opening), TASKS, MODELS, [], jobs=2)


def cells(count):
    return Amount(count, math.inf, math.inf)


def cell(usd, status="pass"):
    return Cell("k", "w", "s0", "haiku", 1, "positive", "L2", False, "", Verdict(status), usd, 10)


@pytest.mark.parametrize(("budget", "reps"), [(108, 3), (107, 2), (71, 1), (32, 1), (31, 0)])
def test_a_smaller_budget_confirms_with_fewer_reps_or_not_at_all(budget, reps):
    plan = planner().plan(cells(budget))
    assert plan.reps == reps
    assert plan.confirm_cells == 24 * reps
    assert plan.search_cells == budget - 24 * reps
    assert ("only searches" in plan.note) == (reps == 0)


def test_nothing_is_kept_for_a_held_out_test_that_will_not_run():
    assert planner(confirm=False).to_hold_back(cells(200), 0) == Amount()
    for shut in (planner(held_out=(1, 1)), planner(opening=4)):
        assert shut.to_hold_back(cells(200), 0).cells == 2 * 4


def test_what_is_held_back_follows_measured_prices_and_skips_known_cells():
    measured = planner()
    measured.observe([cell(0.01), cell(0.03), cell(9.0, "error")], width=2)
    held = measured.to_hold_back(cells(200), grid_cells_known=5)
    assert held.cells == 72 - 5
    assert held.usd == pytest.approx(67 * 0.02 * MARGIN)
    assert held.seconds == pytest.approx(67 * 10 / 2 * MARGIN)


def test_one_back_off_hardly_moves_the_expected_pace():
    measured = planner()
    measured.observe([cell(0.01)], width=1)
    assert measured.pace().seconds == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize(("budget", "held_out"), [(500, 180), (650, 227), (5000, 400)])
def test_a_sequential_test_is_held_what_a_gain_needs_and_more_if_there_is_plenty(budget, held_out):
    plan = make_plan(Sizes(120, 100, 100, 2), 3, cells(budget), A_CENT)
    assert (plan.reps, plan.confirm_cells) == (3, 240 + held_out)


def test_a_dear_proposer_shortens_the_search():
    budget = Amount(math.inf, 12.0, math.inf)
    plan = make_plan(Sizes(4, 4, 4, 1), 0, budget, A_CENT, Proposals(0.14, share=1 / 7))
    assert plan.search_cells == pytest.approx(350, abs=1)
    assert plan.proposer_calls == 50
    assert plan.proposer_usd == pytest.approx(7, abs=0.05)


def test_the_proposer_is_priced_from_the_spend_once_there_is_some():
    guess = Proposals(0.14, share=1 / 7)
    assert guess.updated(0, 0.0, 50) == guess
    assert guess.updated(99, 9.9, 94) == Proposals(pytest.approx(0.1), 0.5)


def dollars(usd):
    return Amount(math.inf, usd, math.inf)


def test_a_later_reply_reads_the_earlier_request_from_the_cache():
    assert FirstRequest(shared=1000, own=100).usage(replies=3) == {
        "cache_read_input_tokens": 1000 + 1100 + 1550,
        "cache_creation_input_tokens": 100 + 450 + 450,
        "output_tokens": 450,
    }


def test_a_cheap_positive_does_not_price_a_negative_or_another_model():
    expected = [
        LikelyCell("haiku", "positive", "L2", 9.0, weight=2),
        LikelyCell("haiku", "negative", "L2", 0.03),
        LikelyCell("sonnet", "positive", "L2", 0.15),
    ]
    assert pace([cell(0.01)], expected, 1, 40).usd == pytest.approx((0.02 + 0.03 + 0.15) / 4)


@pytest.mark.parametrize("limit", [6, 40, math.inf])
def test_the_likely_cost_does_not_grow_with_the_limit_and_stored_cells_are_free(limit):
    plan = make_plan(TWO_PARTS, 3, dollars(limit), BY_PRICE, Proposals(0.04), stored=96)
    grids, edits, weak, ordinary = 144 * 0.005, 3 * (0.04 + 24 * 0.005), 80 * 0.003, 160 * 0.01
    assert plan.likely_usd == pytest.approx(grids + edits + weak + ordinary)
    assert plan.reps == 3
    assert plan.cost_usd <= limit


def test_each_part_is_held_back_at_its_own_price():
    held = BY_PRICE.of(TWO_PARTS.by_part(3, math.inf, known=120))
    assert held.cells == 120 + 80 + 240
    assert held.usd == pytest.approx(120 * 0.005 + 80 * 0.003 + 240 * 0.01)


def said(sizes, budget):
    return " ".join(plan_lines(make_plan(sizes, 3, cells(budget), A_CENT)))


def test_power_is_quoted_once_for_the_test_that_will_run():
    assert "none to test the best wording" in said(Sizes(120, 100, 100, 2), 100)
    assert "held-out" not in said(Sizes(120, 100, 100, 2), 100)
    ample = said(Sizes(120, 22, 22, 2), 900)
    assert ample.count("points") == ample.count("four times in five") == 1
    assert "%" not in ample
    few = said(Sizes(120, 6, 6, 1), 900)
    assert few.count("points") == few.count("%") == 1
    assert "on 80 hard requests" in said(TWO_PARTS, 900)
    assert TWO_PARTS.smallest_gain > Sizes(120, 120, 80, 2).smallest_gain


def test_only_what_has_changed_in_a_plan_is_told_again():
    plan = make_plan(Sizes(24, 12, 12, 1), 3, cells(400), A_CENT)
    assert plan_changes(plan, replace(plan, priced_from=48)) == []
    (line,) = plan_changes(plan, replace(plan, priced_from=48, likely_usd=77))
    assert line.startswith("The plan has changed: about $77.00")
    assert line.endswith("(priced from 48 runs).")
