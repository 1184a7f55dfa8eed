"""The search's decisions, on cells that a function gives."""

import contextlib
import random
from collections import Counter
from concurrent.futures import Future

import numpy as np
import pytest

from optimizer.errors import LimitReached
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import search
from optimizer.search.race import Race
from optimizer.search.scoreboard import RaceEntry
from optimizer.stats.cell_request import CellRequest
from optimizer.store.stop import LeaderCounts

POSITIVE = [True, False] * 6
MANY = [True, False] * 60


class Lab:
    """`passes(candidate, task)` gives a cell's chance. Edits run dry after `edits` of them."""

    def __init__(
        self, passes, budget=300, *, positive=POSITIVE, models=1, width=1, edits=999, **entry
    ):
        self.passes = passes
        self.budget = budget
        self.width = width
        self.edits = edits
        self.race = Race(positive, models, 100, (1, 3), entry.pop("likeness", None))
        self.entry = entry
        self.rng = random.Random(0)
        self.requests = []
        self.flying = []

    def _future(self, value):
        future = Future()
        self.budget -= 1
        if self.budget >= 0:
            future.set_result(value)
        else:
            future.set_exception(LimitReached("cells"))
        return future

    def measure(self, request):
        self.requests.append(request)
        self.flying.append(len(self.race.board.flying))
        chance = self.passes(request.wording, request.task)
        return self._future(None if chance is None else int(self.rng.random() < chance))

    def propose(self, parent, failures):
        return self._future(RaceEntry(parent, 100, tuple(failures), **self.entry))

    def admit(self, proposal):
        return len(self.race.board.runners) <= self.edits and bool(self.race.enter(proposal))

    def record(self):
        pass

    def search(self):
        with contextlib.suppress(LimitReached):
            return search(self.race, self)

    def tasks_of(self, candidate):
        return [request.task for request in self.requests if request.wording == candidate]

    def aims_of(self, candidate):
        return self.race.board.runners[candidate].entry.aims


def coins(*chances):
    return lambda candidate, _: chances[min(candidate, len(chances) - 1)]


def run(race, candidate, outcome, reps=1):
    for rep in range(1, reps + 1):
        for task in range(12):
            for model in range(2):
                request = CellRequest(candidate, task, model, rep)
                race.begin(request)
                race.finish(request, outcome(request))


def test_an_edit_is_tried_first_on_its_failures_and_one_that_mends_none_gets_no_other_cell():
    lab = Lab(lambda candidate, task: task % 10 or candidate == 3, positive=MANY, edits=3)
    lab.search()
    assert lab.race.best() == 3
    for useless in (1, 2):
        assert sorted(lab.tasks_of(useless)) == sorted(lab.aims_of(useless))
    assert lab.tasks_of(3)[0] in lab.aims_of(3)
    assert len(lab.tasks_of(0)) < 40, "failures are found without a whole grid"


def test_a_wording_that_passed_every_task_is_scored_so():
    lab = Lab(lambda candidate, task: task > 4 or candidate > 0)
    assert lab.search().left_no_room
    standing = lab.race.standing(1, over=True)
    assert (standing.score, standing.fixed) == (1, 5)
    assert standing.passes == standing.cells >= 12


def test_a_cell_is_repeated_only_where_answers_have_varied():
    lab = Lab(lambda candidate, task: task % 20 or candidate > 1, positive=MANY)
    lab.search()
    assert lab.race.best() == 2
    assert {request.task for request in lab.requests if request.rep > 1} <= set(range(0, 120, 20))


def test_an_edit_that_mends_its_failures_and_breaks_the_negatives_is_dropped():
    def passes(candidate, task):
        return MANY[task] if candidate else task % 10

    lab = Lab(passes, positive=MANY, edits=1)
    lab.search()
    assert lab.race.best() == 0
    assert lab.race.standing(1).broke > 0


def test_an_edit_is_checked_on_the_tasks_that_read_like_its_failures():
    failing = {0, 2, 4, 6}
    near_misses = {1, 3, 5, 7}
    features = [{"heron" if task < 8 else f"word {task}"} for task in range(120)]

    def passes(candidate, task):
        return task not in (near_misses if candidate else failing)

    lab = Lab(passes, positive=MANY, edits=1, likeness=TaskLikeness(features))
    lab.search()
    first_check = next(task for task in lab.tasks_of(1) if task not in failing)
    assert first_check in near_misses


def test_a_broad_change_is_found_though_it_mends_none_of_the_failures_that_were_shown():
    def passes(candidate, task):
        if not MANY[task]:
            return True
        return candidate == 1 and task not in lab.aims_of(1)

    lab = Lab(passes, positive=MANY, edits=1, broad=True)
    lab.search()
    assert lab.race.best() == 1


def test_a_task_that_always_fails_is_set_aside_and_the_money_is_kept():
    positive = [True] * 3 + [False] * 35
    lab = Lab(lambda _, task: task != 0, 1000, positive=positive)
    assert not lab.search().left_no_room, "37 of 38 pass, but the balanced score is 0.83"
    assert lab.race.set_aside() == [0]
    assert 1000 - lab.budget < 60


def test_a_proposer_s_word_that_a_task_is_unfair_sets_it_aside_sooner():
    lab = Lab(lambda _, task: task != 0)
    lab.race.called_unfair([0])
    lab.search()
    assert lab.race.set_aside() == [0]
    assert len(lab.race.board.runners) - 1 == 4


def test_it_stops_on_a_plateau():
    lab = Lab(lambda _, task: not MANY[task], 5000, positive=MANY)
    assert lab.search().cause == "plateau"
    assert 5000 - lab.budget < 200


def test_a_perfect_baseline_meets_every_task_before_the_search_gives_up():
    stop = Lab(coins(1.0), models=2).search()
    assert stop.left_no_room and stop.leader == LeaderCounts(True, 24, 24)


def test_a_candidate_gains_nothing_from_its_errors():
    def passes(candidate, task):
        if task == 0:
            return candidate == 1
        return None if candidate else True

    lab = Lab(passes, edits=1)
    lab.search()
    assert lab.race.best() == 0


@pytest.mark.parametrize("width", [1, 16])
def test_among_coins_it_finds_the_good_candidate_and_runs_no_cell_twice(width):
    lab = Lab(coins(0.4, 0.1, 0.1, 0.9, 0.1), 250, models=2, width=width)
    lab.search()
    assert lab.race.best() == 3
    assert len(set(lab.requests)) == len(lab.requests)


def test_a_loser_is_dropped_after_a_few_cells():
    lab = Lab(coins(0.6, 0.0), 120, models=2)
    lab.search()
    cells = Counter(request.wording for request in lab.requests if request.wording)
    assert lab.race.best() == 0
    assert np.mean(list(cells.values())) < 5


def test_answers_that_vary_change_the_guide_and_sixteen_slots_are_filled_from_several_edits():
    lab = Lab(coins(0.5), 400, models=2, width=16)
    lab.search()
    assert not lab.race.steady
    assert lab.flying.count(16) >= 6
    assert len({request.wording for request in lab.requests[-30:-14]}) >= 3


def test_a_lost_negative_weighs_more_than_a_won_positive():
    race = Race(POSITIVE, 2, 100, (3, 3))
    run(race, 0, lambda request: int(request.task in (0, 3, 5, 7, 9, 11)), 3)
    run(
        race,
        race.enter(RaceEntry(0, 100, owed=72)),
        lambda t: int(t.task in (0, 2, 4, 6, 9, 11)),
        3,
    )
    assert race.standing(1).score == race.standing(0).score
    assert race.best() == 0


@pytest.mark.parametrize(("first", "second", "best"), [(150, 200, 1), (200, 150, 2)])
def test_between_equals_the_shorter_wins(first, second, best):
    race = Race(POSITIVE, 2, 100, (1, 3))
    run(race, 0, lambda request: int(request.task >= 8 or not POSITIVE[request.task]))
    for length in (first, second):
        race.enter(RaceEntry(0, length, broad=True, owed=24))
    for candidate in (1, 2):
        run(race, candidate, lambda _: 1)
    assert race.best() == best
