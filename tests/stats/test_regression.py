"""The stopping rule of `wordopt test`, on scripted runs."""

import random

import pytest

from optimizer.report.results.test import why
from optimizer.stats.change_test import SIDES, ChangeTest, Run


def make(count, models=("m",), **options):
    return ChangeTest({str(task): task % 2 == 0 for task in range(count)}, models, **options)


def drive(rule, passes, jobs=8):
    made = []
    while runs := rule.next_runs(jobs):
        assert len(runs) <= jobs
        made += runs
        for run in runs:
            rule.record(run, passes(run))
    assert len(made) == len(set(made))
    return rule.verdict(), made


def breaks_a_fifth(run):
    return run.side == "old" or int(run.task) % 10 != 0


@pytest.mark.parametrize("count", [8, 120, 3000])
def test_steady_tasks_are_the_same_at_a_cost_that_does_not_grow(count):
    verdict, made = drive(make(count), lambda run: True)
    assert (verdict.outcome, verdict.gain) == ("same", 0)
    assert -0.1 <= verdict.interval[0] < 0 < verdict.interval[1] <= 0.1
    assert len(made) <= 200


@pytest.mark.parametrize("count", [8, 120, 3000])
def test_broken_positives_are_worse_and_named(count):
    verdict, made = drive(make(count), breaks_a_fifth)
    assert verdict.outcome == "worse"
    assert verdict.broken
    assert all(int(task) % 10 == 0 for task in verdict.broken)
    assert len(made) <= 180


def test_fixed_tasks_are_better():
    verdict, _ = drive(make(120), lambda run: run.side == "new" or int(run.task) % 4 != 0)
    assert verdict.outcome == "better"
    assert verdict.fixed
    assert verdict.interval[0] >= 0


def test_gains_elsewhere_do_not_hide_harm_to_one_models_negatives():
    def passes(run):
        if int(run.task) % 2 == 0:
            return run.side == "new"
        return run.side == "old" or run.model == "a" or int(run.task) % 4 == 1

    verdict, _ = drive(make(120, ("a", "b")), passes)
    assert verdict.outcome == "worse"
    assert verdict.gain > 0
    assert not any(part.harmed for part in verdict.parts if part.positive or part.model == "a")


def test_errors_are_not_scores_and_end_the_test_soon():
    verdict, made = drive(make(120), lambda run: True if run.side == "old" else None)
    assert (verdict.outcome, verdict.gain, verdict.broken) == ("unclear", None, ())
    assert len(made) <= 48
    assert "no score" in why(verdict, None), "more tasks would not help"


def test_stored_runs_of_only_the_broken_tasks_decide_nothing():
    rule = make(120)
    for run in (Run(str(t), "m", s, r) for t in range(0, 120, 10) for s in SIDES for r in (1, 2)):
        rule.record(run, breaks_a_fifth(run))
    assert rule.outcome() == "unclear"
    assert rule.verdict().interval[1] > 0


def test_running_runs_are_not_asked_for_again():
    rule = make(120)
    first = rule.next_runs(5)
    second = rule.next_runs(5, first)
    assert len({*first, *second}) == 10


def test_noise_is_seldom_worse_and_costs_no_more_than_the_reps():
    coins = random.Random(0)
    ends = [drive(make(20, reps=3, seed=s), lambda _: coins.random() < 0.7, 32) for s in range(100)]
    assert sum(verdict.outcome == "worse" for verdict, _ in ends) <= 5
    assert max(len(made) for _, made in ends) <= 20 * 2 * 3
