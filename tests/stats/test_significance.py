import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.stats.power import can_confirm, power, tasks_lacking
from optimizer.stats.significance import decide, exact_rejections, invert, sign_flip

HALF = np.arange(24) < 12


def interval(differences, positive):
    return invert(*exact_rejections(differences, positive))


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_the_sign_flip_test_agrees_with_counting(values):
    sums = [np.dot(signs, values) for signs in itertools.product((1, -1), repeat=len(values))]
    assert sign_flip(np.array(values) / 3) == pytest.approx(np.mean(np.array(sums) >= sum(values)))


def test_a_large_set_is_sampled_to_about_the_same_answer():
    assert sign_flip(np.array([1.0] * 25 + [-1.0] * 15)) == pytest.approx(0.0769, abs=0.01)


def test_many_positives_cannot_outvote_few_negatives():
    positive = np.arange(24) < 20
    result = decide(np.where(positive, 0.5, -0.5), positive)
    assert result.gain == pytest.approx(0) and result.verdict == "inconclusive"


def test_later_uses_and_errors_make_confirming_harder():
    five = (np.arange(24) < 5).astype(float)
    assert [decide(five, HALF, k).verdict for k in (1, 2)] == ["confirmed", "inconclusive"]
    assert decide(-five, HALF).verdict == "worse"
    assert decide(five, HALF, pessimistic=five * (np.arange(24) > 0)).verdict == "inconclusive"


def test_four_quiet_negatives_do_not_prove_that_a_gain_cost_nothing():
    positive = np.arange(24) < 20
    assert decide((np.arange(24) < 6) * 1.0, positive).p == pytest.approx(0.7**4)
    assert decide((np.arange(24) < 12) * 1.0, positive).verdict == "confirmed"


def test_each_end_of_the_interval_holds_nineteen_times_in_twenty():
    rng = np.random.default_rng(0)
    draws = (rng.binomial(6, 0.6, 16) / 6 - rng.binomial(6, 0.5, 16) / 6 for _ in range(150))
    lows, highs = np.transpose([interval(d, np.arange(16) < 8) for d in draws])
    assert np.mean(lows < 0.1) > 0.93
    assert np.mean(highs > 0.1) > 0.93
    assert np.mean(highs - lows) < 0.4


def test_tasks_that_all_agree_leave_room_for_doubt():
    unseen = 1 - 0.05 ** (1 / 24)
    assert interval(np.zeros(24), HALF) == pytest.approx((-unseen, unseen), abs=1e-3)


def test_a_small_set_is_told_what_it_lacks():
    assert not can_confirm(2, 2)
    assert not can_confirm(24, 0)
    assert not can_confirm(200, 1)
    assert power(4, 4, 2) < 0.5 <= power(12, 12, 2)
    positives, negatives = tasks_lacking(4, 4, 2)
    assert power(4 + positives, 4 + negatives, 2) >= 0.8
    assert tasks_lacking(4 + positives, 4 + negatives, 2) == (0, 0)
