"""The stopping rule of `wordopt test`, on scripted cells."""

import random
from itertools import product

import pytest

from optimizer.report.sentences.change_verdict import measured_reason
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.change_test import ChangeTest
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES
from tests.support.verdicts import VERDICTS


def make(count, models=("m",), **options):
    return ChangeTest({str(task): task % 2 == 0 for task in range(count)}, models, **options)


def drive(rule, passes, jobs=8):
    made = []
    while cells := rule.next_cells(jobs):
        assert len(cells) <= jobs
        made += cells
        for cell in cells:
            rule.record(cell, VERDICTS[passes(cell)])
    assert len(made) == len(set(made))
    return rule.verdict(), made


def breaks_a_fifth(cell):
    return cell.wording == BEFORE or int(cell.task) % 10 != 0


@pytest.mark.parametrize("count", [8, 120, 3000])
def test_steady_tasks_are_the_same_at_a_cost_that_does_not_grow(count):
    verdict, made = drive(make(count), lambda cell: True)
    assert (verdict.outcome, verdict.gain) == ("same", 0)
    assert -0.1 <= verdict.interval[0] < 0 < verdict.interval[1] <= 0.1
    assert len(made) <= 200


@pytest.mark.parametrize("count", [8, 120, 3000])
def test_broken_positives_are_worse_and_named(count):
    verdict, made = drive(make(count), breaks_a_fifth)
    assert verdict.outcome == "worse"
    assert verdict.moves.broke
    assert all(int(task) % 10 == 0 for task in verdict.moves.broke)
    assert len(made) <= 180


def test_fixed_tasks_are_better():
    verdict, _ = drive(make(120), lambda cell: cell.wording == AFTER or int(cell.task) % 4 != 0)
    assert verdict.outcome == "better"
    assert verdict.moves.fixed
    assert verdict.interval[0] >= 0


def test_gains_elsewhere_do_not_hide_harm_to_one_models_negatives():
    def passes(cell):
        if int(cell.task) % 2 == 0:
            return cell.wording == AFTER
        return cell.wording == BEFORE or cell.model == "a" or int(cell.task) % 4 == 1

    verdict, _ = drive(make(120, ("a", "b")), passes)
    assert verdict.outcome == "worse"
    assert verdict.gain > 0
    assert not any(part.harmed for part in verdict.parts if part.positive or part.model == "a")


def test_errors_are_not_scores_and_end_the_test_soon():
    verdict, made = drive(make(120), lambda cell: True if cell.wording == BEFORE else None)
    assert (verdict.outcome, verdict.gain, verdict.moves.broke) == ("unclear", None, [])
    assert len(made) <= 48
    assert "no score" in measured_reason(verdict, None), "more tasks would not help"


def test_stored_cells_of_only_the_broken_tasks_decide_nothing():
    rule = make(120)
    for side, task, rep in product(SIDES, range(0, 120, 10), (1, 2)):
        cell = CellRequest(side, str(task), "m", rep)
        rule.record(cell, VERDICTS[breaks_a_fifth(cell)])
    assert rule.outcome() == "unclear"
    assert rule.verdict().interval[1] > 0


def test_running_cells_are_not_asked_for_again():
    rule = make(120)
    first = rule.next_cells(5)
    second = rule.next_cells(5, first)
    assert len({*first, *second}) == 10


def test_noise_is_seldom_worse_and_costs_no_more_than_the_reps():
    coins = random.Random(0)
    ends = [drive(make(20, reps=3, seed=s), lambda _: coins.random() < 0.7, 32) for s in range(100)]
    assert sum(verdict.outcome == "worse" for verdict, _ in ends) <= 5
    assert max(len(made) for _, made in ends) <= 20 * 2 * 3


def test_a_task_that_one_model_loses_and_another_wins_is_broken_and_not_fixed():
    def passes(cell):
        return cell.task != "0" or (cell.wording == BEFORE) == (cell.model == "a")

    verdict, _ = drive(make(8, models=("a", "b")), passes)
    assert (verdict.moves.broke, verdict.moves.fixed) == (["0"], [])
