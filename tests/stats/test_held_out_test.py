import itertools

import numpy as np
import pytest

from optimizer.errors import LimitReached
from optimizer.stats import betting
from optimizer.stats.held_out_test import full_grid, held_out_test, holds
from optimizer.stats.paired_table import BEFORE
from tests.support.verdicts import numbered, scoring

POSITIVE = [task % 2 == 0 for task in range(200)]
TASKS = numbered(POSITIVE)
ONE = ["0"]
TWO = ["0", "1"]


def measuring(score, limit=None):
    """A measure that keeps what it was asked for in `asked`."""

    def measure(requests):
        if limit is not None and len(measure.asked) + len(requests) > limit:
            raise LimitReached("cells")
        measure.asked += requests
        return scoring(score)(requests)

    measure.asked = []
    return measure


def fixes_the_positives(request):
    return float(request.wording or not POSITIVE[request.task])


@pytest.mark.parametrize(("on_positives", "on_negatives"), [(0, 0), (0.6, -0.6), (-0.9, 0.5)])
@pytest.mark.parametrize("positives", [2, 3, 4])
def test_the_bet_is_fair_at_the_true_gain(positives, on_positives, on_negatives):
    positive = np.arange(positives + 2) < positives
    blocks = betting.deal(positive, np.random.default_rng(0))
    means = np.where(positive, on_positives, on_negatives)[blocks.order]
    outcomes = np.array(list(itertools.product((-1.0, 1.0), repeat=len(positive))))
    chances = np.prod((1 + outcomes * means) / 2, axis=1)
    gain = (on_positives + on_negatives) / 2
    assert np.all(chances @ betting.wealth(blocks, outcomes, gain) <= 1 + 1e-12)
    if on_positives == on_negatives:
        assert np.all(chances @ betting.wealth(blocks, outcomes, gain - 0.1) > 1)


def test_a_clear_win_ends_early_on_new_tasks_once_harm_is_ruled_out():
    measure = measuring(fixes_the_positives)
    result = held_out_test(TASKS, TWO, 3, measure, width=4)
    assert result.test.verdict == "confirmed"
    assert set(result.guard.states) == {"clear"}
    assert len(measure.asked) == 2 * len({request.task for request in measure.asked})
    assert 60 < len(measure.asked) < 160
    low, high = result.interval()
    assert 0 < low < high == 0.5


def test_a_hopeless_case_ends_early():
    measure = measuring(lambda request: 1.0)
    assert held_out_test(TASKS, TWO, 3, measure).test.verdict == "inconclusive"
    assert len(measure.asked) < 150


def test_a_limit_after_the_bar_leaves_the_verdict_and_an_unsettled_guard():
    result = held_out_test(TASKS, TWO, 3, measuring(fixes_the_positives, limit=40))
    assert result.test.verdict == "confirmed"
    assert result.guard.negatives == "unsettled"


@pytest.mark.parametrize("limit", [0, 12])
def test_a_limit_before_the_bar_is_raised_and_the_same_cells_come_first_next_time(limit):
    stopped = measuring(fixes_the_positives, limit)
    with pytest.raises(LimitReached):
        held_out_test(TASKS, TWO, 3, stopped, seed=7)
    resumed = measuring(fixes_the_positives)
    held_out_test(TASKS, TWO, 3, resumed, seed=7, width=16)
    assert resumed.asked[:limit] == stopped.asked


def test_an_early_win_does_not_hide_harm_to_the_negatives():
    def score(request):
        broken = request.wording and request.task % 10 == 1
        return 0.0 if broken else fixes_the_positives(request)

    result = held_out_test(TASKS, TWO, 3, measuring(score))
    assert (result.test.verdict, result.guard.negatives) == ("confirmed", "harmed")


def test_an_early_win_does_not_hide_harm_to_one_model():
    def score(request):
        if request.model == 0:
            return fixes_the_positives(request)
        return float(not request.wording or (request.task % 10 != 0 and request.task % 20 != 2))

    result = held_out_test(TASKS, TWO, 3, measuring(score))
    assert (result.test.verdict, result.guard.models["1"]) == ("confirmed", "harmed")


def test_errors_count_against_the_winner():
    def score(request):
        if request.wording and not POSITIVE[request.task]:
            return None if request.task % 20 != 1 else 1.0
        return fixes_the_positives(request)

    result = held_out_test(TASKS, ONE, 1, measuring(score))
    assert result.test.gain == 0.5
    assert result.test.verdict == "inconclusive"
    assert result.interval()[0] <= 0


def test_repeats_come_last_and_cannot_confirm_five_fixed_tasks():
    measure = measuring(lambda request: float(request.wording or request.task >= 5))
    assert (
        held_out_test(numbered(POSITIVE[:80]), TWO, 3, measure, width=80).test.verdict
        == "inconclusive"
    )
    assert len({request.task for request in measure.asked[:160]}) == 80
    assert len(set(measure.asked)) == len(measure.asked) > 160


def test_a_later_use_multiplies_p():
    first, third = (
        held_out_test(TASKS, ONE, 1, measuring(fixes_the_positives, 48), opening=opening)
        for opening in (1, 3)
    )
    assert third.test.p == pytest.approx(3 * first.test.p)
    assert third.interval()[0] < first.interval()[0]


def test_rewordings_of_a_task_count_as_one():
    tasks = numbered(task < 20 for task in range(40))
    measure = measuring(lambda request: float(request.wording or request.task >= 10))
    assert held_out_test(tasks, ONE, 1, measure).test.p == 0.5**10
    groups = {task: int(task) // 5 for task in tasks}
    assert held_out_test(tasks, ONE, 1, measure, groups=groups).test.p == 0.5**2
    with pytest.raises(ValueError, match="both positive and negative"):
        held_out_test(tasks, ONE, 1, measure, groups=dict.fromkeys(tasks, 0))


@pytest.mark.parametrize("tasks", [6, 16, 100])
def test_the_interval_agrees_with_the_verdict_and_is_possible(tasks):
    rng = np.random.default_rng(0)
    verdicts = set()
    for gain in np.linspace(-1, 1, 21):
        measure = measuring(
            lambda request, gain=gain: float(rng.random() < 0.5 + gain * (request.wording - 0.5))
        )
        result = held_out_test(numbered(POSITIVE[:tasks]), TWO, 1, measure, width=8)
        low, high = result.interval()
        verdicts.add(result.test.verdict)
        assert (low > 0) == (result.test.verdict == "confirmed")
        assert (high < 0) == (result.test.verdict == "worse")
        assert low - 1e-3 <= result.test.gain <= high + 1e-3
        assert 0 <= result.table.score(BEFORE) + low <= result.table.score(BEFORE) + high <= 1
    assert len(verdicts) == 3


def test_a_large_full_grid_is_each_task_once_and_names_what_changed():
    def score(request):
        return float(request.task not in ((5,) if request.wording else (0, 2)))

    measure = measuring(score)
    grid = full_grid(numbered(POSITIVE[:120]), TWO, 3, measure)
    assert (grid.moves().fixed, grid.moves().broke, holds(grid)) == (["0", "2"], ["5"], True)
    assert len(measure.asked) == 240
    assert sum(request.model == "1" for request in measure.asked) == 120
