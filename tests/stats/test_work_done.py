import random

import pytest

from optimizer.checker.verdict import Verdict
from optimizer.report.sentences.evidence import result_lines
from optimizer.report.sentences.gate_reasons import gate_reason
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.signs_of_harm import harm_in
from optimizer.stats.work_done import work_done
from optimizer.store.confirmation import Confirmation, WorkDone
from optimizer.store.models import Cell


def cell(task, done, rep=1):
    verdict = Verdict("pass", done=done)
    return Cell(
        "key", "wording", str(task), "haiku", rep, "positive", "L2", False, "", verdict, 0, 0
    )


def done(before, after):
    return work_done(PairedTable.of_cells(before, after))


def share_harmed(before, after, reps, worlds=400):
    """Of simulated worlds with 24 tasks, each done with these chances."""
    noise = random.Random(0)

    def side(chance):
        return [
            cell(task, noise.random() < chance, rep) for task in range(24) for rep in range(reps)
        ]

    states = [done(side(before), side(after)).state for _ in range(worlds)]
    return states.count("harmed") / worlds


@pytest.mark.parametrize(("chance", "reps"), [(0.5, 1), (0.8, 2), (0.95, 6)])
def test_noise_seldom_counts_as_less_work_done(chance, reps):
    assert share_harmed(chance, chance, reps) <= 0.025


def test_a_fall_from_81_to_40_percent_is_found():
    assert share_harmed(0.81, 0.40, reps=2) >= 0.95


def test_a_cell_that_cannot_tell_is_left_out():
    baseline = [cell(1, True), cell(2, True)]
    assert done(baseline, [cell(1, True), cell(2, None)]) == WorkDone(1, 1, 1, "clear")
    assert done(baseline, [cell(1, None)]) is None


def test_a_drop_is_reported_and_held_against_the_wording():
    result = Confirmation("c1", done={"reserve": WorkDone(20, 0.81, 0.4, "harmed")})
    assert "Work done on 20 held-out tasks: from 81% to 40%." in result_lines(result)
    assert [harm.cause for harm in harm_in([result])] == ["less_work_done"]
    assert "fewer held-out tasks got done, 40% against 81%" in gate_reason(harm_in([result])[0])
