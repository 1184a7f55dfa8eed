"""Each skill is guarded by itself, and a test passes only what it has checked."""

import random

import pytest

from optimizer.stats.change_test import ChangeTest, Unchecked
from optimizer.stats.paired_table import BEFORE, PairedTable
from optimizer.stats.skill_guard import SkillGuard
from tests.support.verdicts import VERDICTS


def owned(skills, each):
    return {f"{skill}-{task}": str(skill) for skill in range(skills) for task in range(each)}


def compare(owners, passes, *, several=True, models=("m",), cells=10_000, **options):
    tasks = dict.fromkeys(owners, True) | {f"n{number}": False for number in range(4)}
    rule = ChangeTest(tasks, models, owners=owners if several else None, **options)
    made = rule.table.verdicts
    while requests := rule.next_cells(min(8, cells - len(made))):
        for request in requests:
            rule.record(request, VERDICTS[passes(request)])
    return rule.verdict(cut_short=len(made) == cells), len(made)


def kills_the_first(cell):
    return cell.wording == BEFORE or not cell.task.startswith("0-")


@pytest.mark.parametrize(("skills", "each"), [(2, 6), (40, 6), (40, 1), (200, 2)])
def test_a_dead_skill_is_worse_even_if_nothing_points_to_it(skills, each):
    verdict, cells = compare(owned(skills, each), kills_the_first, seed=skills)
    assert verdict.outcome == "worse"
    assert [name for name, each in verdict.skills.items() if each.state == "harmed"] == ["0"]
    assert cells <= 4 * skills + 150


def test_a_skill_that_dies_on_one_model_is_worse():
    verdict, _ = compare(
        owned(20, 6), lambda cell: cell.model == "a" or kills_the_first(cell), models=("a", "b")
    )
    assert (verdict.outcome, verdict.skills["0"].state) == ("worse", "harmed")


def test_a_skill_that_loses_its_only_working_task_is_worse():
    def passes(cell):
        return not cell.task.startswith("0-") or (cell.task, cell.wording) == ("0-3", BEFORE)

    assert compare(owned(20, 6), passes)[0].skills["0"].state == "harmed"


def test_same_needs_runs_of_every_skill_and_of_every_task_of_an_edited_one():
    verdict, _ = compare(owned(50, 6), lambda cell: True, first=["7"])
    assert (verdict.outcome, verdict.unchecked, verdict.skills["7"].tasks) == ("same", None, 6)
    assert min(each.tasks for each in verdict.skills.values()) == 2


def test_a_skill_with_only_errors_is_unchecked():
    verdict, _ = compare(owned(50, 6), lambda cell: None if cell.task.startswith("0-") else True)
    assert (verdict.outcome, verdict.unchecked) == ("unclear", Unchecked(skills=["0"]))


def test_the_guard_keeps_to_the_reps_that_were_given():
    verdict, cells = compare(owned(20, 1), lambda cell: True, reps=1)
    assert cells == 2 * 24 and verdict.unchecked


def test_one_skill_is_unchecked_if_a_limit_left_nothing_compared_or_a_break_open():
    verdict, _ = compare(owned(1, 8), kills_the_first, several=False, cells=1)
    assert verdict.unchecked == Unchecked(polarities=["positive", "negative"])
    verdict, _ = compare(owned(1, 8), kills_the_first, several=False, cells=16)
    assert (verdict.outcome, len(verdict.unchecked.breaks)) == ("unclear", 4)


def test_a_small_set_that_was_compared_whole_and_broke_nothing_is_checked():
    verdict, _ = compare(owned(1, 3), lambda cell: True, several=False, reps=1)
    assert (verdict.outcome, verdict.unchecked) == ("unclear", None)


def test_coins_are_not_called_harmed_however_many_skills_there_are():
    owners = owned(100, 2)
    coin = random.Random(0)
    guard = SkillGuard(PairedTable(dict.fromkeys(owners, True), ["m"]), owners)
    results = guard.settle(lambda cells: [VERDICTS[coin.random() < 0.5] for _ in cells])
    assert all(each.runs and each.state != "harmed" for each in results.values())
