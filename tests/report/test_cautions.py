"""A caution says where the harm is and whether it could be chance, and a result how sure it is."""

from dataclasses import replace

import pytest

from optimizer.checker.verdict import Verdict
from optimizer.report.sentences.evidence import cautions
from optimizer.report.sentences.how_sure import how_sure
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.group_counts import groups_in, loss_could_be_chance
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.confirmation import (
    Confirmation,
    OwnTasks,
    Shortening,
    SkillChange,
    WorkDone,
)
from optimizer.store.counts import GroupCounts

CONFIRMED = Confirmation("c1", "confirmed", confidence=0.9966, gain=0.2, opening=1)
CHANCE = "That could be chance."
NO_CHANCE = "Chance alone would seldom do such harm."
FIRED = Verdict("fail", acted=True)


def groups(*, positive=False, failure=FIRED, broken=2, reps=1, done=None):
    """Ten tasks on opus: three of each of two kinds, and four whose kind may not be named."""
    tasks = [f"t{number}" for number in range(10)]
    kinds = {task: ("git", "publishing")[number % 2] for number, task in enumerate(tasks[:6])}
    table = PairedTable(dict.fromkeys(tasks, positive), ["opus"])
    passing = Verdict("pass", acted=positive, done=done)
    for number, task in enumerate(tasks):
        for rep in range(1, reps + 1):
            table.record(CellRequest(0, task, "opus", rep), passing)
            table.record(CellRequest(1, task, "opus", rep), failure if number < broken else passing)
    return groups_in(table, table, kinds=kinds, own=tasks[:1])


def said(result=CONFIRMED, harms=(), **changes):
    return [caution.text for caution in cautions(replace(result, **changes), harms)]


def test_false_fires_are_named_by_kind_and_the_table_adds_up():
    (caution,) = cautions(replace(CONFIRMED, groups={"reserve": groups()}), ())

    assert caution.text == (
        "It got worse on requests that should not use the plugin: 8 of 10 held-out tasks passed, "
        f"down from 10. It now also fires on “git” and “publishing” requests (2 of 6 tasks). "
        f"{CHANCE}"
    )
    assert [(row.label, row.counts.after, row.counts.runs) for row in caution.rows] == [
        ("git", 2, 3),
        ("publishing", 2, 3),
        ("Other requests", 4, 4),
        ("In all", 8, 10),
    ]


@pytest.mark.parametrize("positive", [True, False])
def test_a_miss_or_an_offer_is_not_called_a_fire(positive):
    seen = groups(positive=positive, failure=Verdict("fail", acted=False), broken=1, reps=5)
    (text,) = said(groups={"reserve": seen})
    assert text.endswith(
        "45 of 50 runs on held-out tasks passed, down from 50. "
        f"It now also fails on “git” requests (5 of 15 runs). {NO_CHANCE}"
    )


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        (
            {"guard": {"negatives": "harmed"}},
            "It did more than 5 points worse on requests that should not use the plugin: "
            "8 of 10 held-out tasks passed, down from 10. It now also fires on “git” and",
        ),
        (
            {"guard": {"model opus": "unsettled"}},
            "The test ended before harm on model opus was ruled out: 8 of 10 held-out tasks",
        ),
        (
            {"whose": {"run_set": OwnTasks(10, 9, 1, 1, broken=1, state="harmed")}},
            "Your own tuning tasks got worse: 0 of 1 tuning tasks passed, down from 1. "
            "It now also fails on “git” requests (1 of 1 task).",
        ),
        (
            {"skills": {"fir": SkillChange(2, 8, 7, 4, "unsettled")}},
            "Harm to fir was not ruled out: 4 of 8 runs on its own tasks passed, down from 7.",
        ),
    ],
)
def test_each_caution_on_a_shortening_has_its_counts(changes, start):
    both = {"reserve": groups(), "run_set": groups()}
    (text,) = said(shortening=Shortening(0.05), groups=both, **changes)
    assert text.startswith(start)
    assert text.endswith(CHANCE)


def test_less_work_done_is_counted_as_work():
    seen = groups(failure=Verdict("pass", done=False), broken=6, done=True)
    assert said(groups={"reserve": seen}, done={"reserve": WorkDone(10, 1, 0.4, "harmed")}) == [
        "It gets less of the work done: 4 of 10 held-out tasks got done, down from 10. "
        f"It now also fails on “git” and “publishing” requests (6 of 6 tasks). {NO_CHANCE}"
    ]


def test_harm_in_another_result_has_that_results_counts():
    other = replace(CONFIRMED, verdict="worse", gain=-0.8, groups={"reserve": groups(broken=8)})
    (text,) = said(harms=harm_in([other]))
    assert text.startswith("In another result for this wording, the verdict was worse: 2 of 10 ")
    assert text.endswith(f"(6 of 6 tasks). {NO_CHANCE}")


@pytest.mark.parametrize(
    ("lost", "loss", "could_be"),
    [(4, 4, True), (5, 5, False), (6, 5, True), (7, 6, False), (None, 4, True), (None, 5, None)],
)
def test_chance_is_judged_by_the_runs_that_differ(lost, loss, could_be):
    assert loss_could_be_chance(GroupCounts(40, 40, 30, 30 - loss, lost)) is could_be


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "Chance alone would show so clear a gain at most 1 time in 200."),
        ({"confidence": 0.95}, "Chance alone would show so clear a gain at most 1 time in 20."),
        ({"confidence": 1.0}, "Chance alone would show so clear a gain at most 1 time in 1,000."),
        ({"verdict": "inconclusive", "confidence": 0.94}, "The gain could be chance."),
        (
            {"verdict": "worse", "confidence": 0.0},
            "Chance alone would show so clear a loss at most 1 time in 20.",
        ),
        (
            {"verdict": "inconclusive", "confidence": 0.9, "shortening": Shortening(0.05)},
            "A loss of 5 points is not ruled out.",
        ),
        ({"opening": 0}, ""),
    ],
)
def test_how_sure_is_a_bound_on_chance(changes, sentence):
    assert how_sure(replace(CONFIRMED, **changes)) == sentence
