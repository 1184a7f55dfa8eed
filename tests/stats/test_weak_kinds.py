import itertools
from collections import Counter

import numpy as np

from optimizer.stats.weak_kinds import Tally, likeliest_to_fail, screen

KINDS = "abcdefghijkl"


def screened(score, more=48):
    """`score` is given a task, such as "a3", and the rep."""
    numbers = itertools.count(6)
    runs = []

    def measure(tasks, rep):
        runs.extend((task, rep) for task in tasks)
        return [score(task, rep) for task in tasks]

    first = {f"{kind}{number}": kind for kind in KINDS for number in range(6)}
    found = screen(first, more, lambda kinds: {f"{k}{next(numbers)}": k for k in kinds}, measure)
    assert len(runs) == len(set(runs))
    return found, runs


def test_further_tasks_go_to_the_kind_that_fails():
    found, runs = screened(lambda task, _: int(task[0] != "c"))
    assert (found.weak, found.is_good_already, found.tasks) == (["c"], False, 120)
    assert found.tallies["c"].tasks > 50 and found.passed == 120 - found.tallies["c"].tasks
    assert len(runs) == 120


def test_failures_that_do_not_repeat_leave_the_wording_good_already():
    found, runs = screened(lambda task, rep: int(rep == 2 or task not in ("a0", "a1", "b0")))
    assert (found.weak, found.is_good_already, found.passed) == ([], True, 117)
    assert [task for task, rep in runs if rep == 2] == ["a0", "a1", "b0"]


def test_scattered_failures_are_neither_a_weak_kind_nor_good():
    found, _ = screened(lambda task, _: int(task[1:] != "0"))
    assert (found.weak, found.is_good_already) == ([], False)


def test_errors_are_left_out_and_prove_nothing():
    found, _ = screened(lambda task, _: None if task[0] == "a" else 1, more=0)
    assert (found.tasks, "a" in found.tallies) == (66, False)
    assert not screened(lambda *_: None)[0].is_good_already


def test_a_kind_that_was_hardly_tried_still_gets_draws():
    tallies = {"failing": Tally(10, 3), "passing": Tally(30, 0), "untried": Tally(0, 0)}
    drawn = Counter(likeliest_to_fail(tallies, 1000, np.random.default_rng(0)))
    assert drawn["failing"] > drawn["untried"] > 10 * drawn["passing"]
