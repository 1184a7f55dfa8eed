from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer.commands.survey import ranking
from optimizer.commands.survey.allocation import is_clear, next_tasks, share
from optimizer.commands.survey.folder import SurveyCell


def test_intervals_are_clopper_pearsons():
    assert (share(5, 10).low, share(5, 10).high) == pytest.approx((0.1871, 0.8129), abs=1e-4)
    assert (share(0, 10).low, share(0, 10).high) == pytest.approx((0, 0.3085), abs=1e-4)
    assert (share(0, 0).low, share(0, 0).high) == (0, 1)


def test_tasks_go_where_the_answer_is_in_doubt():
    recalls = {"sound": share(11, 11), "dead": share(0, 11), "so-so": share(6, 12)}
    assert next_tasks(recalls | {"likely": share(8, 8)}, None, 8) == {"so-so": 8}
    assert next_tasks(recalls | {"new": share(0, 0)}, None, 5) == {"new": 4, "so-so": 1}


def test_a_small_limit_gives_the_likeliest_trouble_a_fair_look():
    recalls = {name: share(0, 0) for name in "abcdef"}
    assert next_tasks(recalls, 0, 10) == {"a": 4, "b": 4, None: 2}


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), max_size=8), st.integers(1, 60))
def test_a_round_keeps_to_its_size_and_is_empty_only_when_all_is_clear(counts, most):
    recalls = {str(n): share(hits, hits + misses) for n, (hits, misses) in enumerate(counts)}
    need = next_tasks(recalls, 0, most)
    assert need.total() <= most
    assert bool(need) != all(map(is_clear, recalls.values()))
    assert not any(is_clear(recalls[skill]) for skill in need if skill)


def test_a_skill_answers_for_what_it_misses_and_for_what_it_takes():
    outcomes = Counter(
        {
            ("victim", "thief"): 6,
            ("victim", "victim"): 4,
            ("thief", "thief"): 10,
            (None, "thief"): 2,
            (None, None): 8,
            ("unlucky", "sound"): 1,
            ("sound", "sound"): 10,
        }
    )
    cells = [SurveyCell("id", "text", skill, used, "", "") for skill, used in outcomes.elements()]
    first, second, *_, last = ranking.standings(
        ["sound", "unlucky", "victim", "thief", "unseen"], cells
    )
    assert (first.skill, first.recall, first.false_fires) == ("thief", share(10, 10), share(8, 31))
    assert (second.skill, second.why) == ("victim", "missed 6 of its 10 tasks (thief took 6)")
    assert (last.skill, last.recall) == ("unseen", None)
    worst = ranking.confusions(cells)[0]
    assert (worst.skill, worst.taken_by, worst.taken) == ("victim", "thief", share(6, 10))


def test_a_miss_in_a_handful_is_no_reason_to_tune():
    def advice(**misses):
        cells = [
            SurveyCell("id", "text", skill, skill if number >= missed else None, "", "")
            for skill, missed in misses.items()
            for number in range(4)
        ]
        return {
            each.skill: each.why
            for each in ranking.worth_tuning(ranking.standings(list(misses), cells))
        }

    assert advice(a=1, b=3, c=0) == {"b": "missed 3 of its 4 tasks"}
    assert advice(a=1, b=1) == {"a": "missed 1 of its 4 tasks, which may be chance"}
    assert advice(a=0) == {}
