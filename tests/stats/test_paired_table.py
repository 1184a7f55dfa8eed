"""The one score and the one meaning of fixed and broke, from each place that gives them."""

import random

import pytest

from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats import rates
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.paired_table import AFTER, BEFORE, SIDES, Moves, PairedTable
from optimizer.stats.slots import slots
from optimizer.stats.use_counts import paired
from optimizer.store.models import Cell
from tests.support.verdicts import VERDICTS

SCORES = {"+": 1, "-": 0, "!": None}


def table_of(**tasks):
    """For each task "before>after" on each model, with a sign a rep. `n1` is a negative."""
    table = PairedTable({task: not task.startswith("n") for task in tasks}, ["a", "b"])
    for task, on_models in tasks.items():
        for model, sides in zip(table.models, on_models.split(), strict=False):
            for side, signs in zip(SIDES, sides.split(">"), strict=True):
                for rep, sign in enumerate(signs, 1):
                    table.record(CellRequest(side, task, model, rep), VERDICTS[SCORES[sign]])
    return table


def test_a_task_moves_by_half_its_pairs_with_each_model_compared_with_itself():
    table = table_of(
        half="->+ +>+",
        third="+++>++-",
        traded="->+ +>-",
        mixed_otherwise="+++>+ ->---",
        other_model="+> >-",
        error="+>!",
        broke="++>--",
    )
    compared = ["half", "third", "traded", "mixed_otherwise", "broke"]
    assert table.moves() == Moves(["half"], ["broke"], compared)
    assert table.moves(least_lead=2) == Moves([], ["broke"], compared)


def test_a_selection_has_its_own_score_and_counts():
    table = table_of(p1="->+ +>+", p2="-!>-+", p3="+>+", n1="+>-")
    assert (table.score(BEFORE), table.score(AFTER)) == pytest.approx((3 / 4, 5 / 12))
    assert table.only(["p1", "n1"], model="a").score(AFTER) == 0.5
    counts = paired(table.only(["p1", "p2"]))
    assert (counts.before.passed, counts.after.passed, counts.after.runs) == (1, 2, 3)


def test_a_cell_that_is_recorded_again_counts_once():
    table = table_of(p1="+>!")
    table.record(CellRequest(AFTER, "p1", "a", 1), VERDICTS[0])
    assert (table.cells(AFTER).sum(), table.errors(AFTER).sum()) == (1, 0)
    assert table.moves().broke == ["p1"]


def test_the_search_a_grid_and_the_table_agree_on_the_same_cells():
    coins = random.Random(0)
    positive = [task < 20 for task in range(30)]
    board = Scoreboard(positive, slots(positive, 2))
    board.enter(Entry(None, 0))
    board.enter(Entry(0, 0))
    sides = ([], [])
    for side in SIDES:
        for task, model in board.slots:
            for rep in (1, 2, 3):
                score = int(coins.random() < (0.8 if task % 2 == side else 0.3))
                request = CellRequest(side, task, model, rep)
                board.record(request, score)
                polarity = "positive" if positive[task] else "negative"
                place = (str(task), str(model), rep, polarity)
                sides[side].append(Cell("", "", *place, "", False, "", VERDICTS[score], 0, 0))

    table = PairedTable.of_cells(*sides)
    standing = board.standing(AFTER)
    assert standing.score == pytest.approx(table.score(AFTER)) == rates.score(sides[AFTER])
    assert (standing.fixed, standing.broke) == (len(table.moves().fixed), len(table.moves().broke))
    assert standing.fixed and standing.broke
