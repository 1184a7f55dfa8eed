"""The search's decisions, on cells that a function gives."""

import contextlib
import random
from collections import Counter

import pytest

from optimizer.errors import LimitReached
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import Search
from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats.slots import slots
from optimizer.store.stop import LeaderCounts

FEW = [True, False] * 6
MANY = [True, False] * 60


class Lab:
    """`passes(candidate, task)` gives a cell's chance. Edits run dry after `edits` of them."""

    width = 4

    def __init__(self, passes, budget=1000, *, positive=MANY, models=1, edits=999, **more):
        self.passes = passes
        self.cells_left = budget
        self.edits = edits
        self.board = Scoreboard(positive, slots(positive, models), more.get("owners", ()))
        self.board.enter(Entry(None, 100))
        self.search = Search(self.board, self, more.get("likeness"), has_weak_kinds="weak" in more)
        self.rng = random.Random(0)
        self.requests = []
        self.assignments = []

    def _pay(self):
        if self.cells_left < 1:
            raise LimitReached("cells")
        self.cells_left -= 1

    def measure(self, requests):
        for request in requests:
            self._pay()
            self.requests.append(request)
            chance = self.passes(request.wording, request.task)
            self.board.record(request, None if chance is None else int(self.rng.random() < chance))

    def propose(self, assignment):
        self._pay()
        self.assignments.append(assignment)
        entry = Entry(
            assignment.parent, 100, tuple(assignment.failures), rewrite=assignment.rewrite
        )
        return len(self.board.runners) <= self.edits and bool(self.board.enter(entry))

    def record(self):
        pass

    def run(self):
        with contextlib.suppress(LimitReached):
            return self.search.run()

    def tasks_of(self, candidate):
        return [request.task for request in self.requests if request.wording == candidate]


def test_the_first_edit_is_a_rewrite_from_all_failures_and_the_winner_meets_every_task():
    lab = Lab(lambda candidate, task: task % 8 or candidate > 0)
    assert lab.run().left_no_room
    (assignment,) = lab.assignments
    assert assignment.rewrite and sorted(assignment.failures) == list(range(0, 120, 8))
    standing = lab.board.standing(1, over=True)
    assert (standing.score, standing.fixed, standing.passes, standing.cells) == (1, 15, 120, 120)


def test_a_second_rewrite_is_told_what_the_first_mended():
    lab = Lab(lambda candidate, task: task % 8 or candidate > (task < 32))
    lab.run()
    second = lab.assignments[1]
    assert second.rewrite and lab.board.leader == 2
    assert (sorted(second.failures), second.mended) == ([0, 8, 16, 24], list(range(32, 120, 8)))


def test_repairs_follow_a_rewrite_that_mends_few_and_one_that_mends_none_gets_no_other_cell():
    lab = Lab(lambda candidate, task: task % 8 or candidate == 3)
    lab.run()
    assert [each.rewrite for each in lab.assignments] == [True, False, False]
    assert sorted(lab.tasks_of(2)) == sorted(lab.assignments[1].failures)
    assert lab.board.leader == 3


def test_an_edit_that_mends_its_failures_and_breaks_the_negatives_is_dropped():
    lab = Lab(lambda candidate, task: MANY[task] if candidate else task % 10, edits=1)
    lab.run()
    assert lab.board.leader == 0
    assert lab.board.standing(1).broke > 0


def test_a_kept_edit_is_given_up_when_the_other_tasks_show_a_greater_loss():
    def passes(candidate, task):
        is_unchecked = len(lab.tasks_of(1)) > 30
        return task % 30 if candidate == 0 else not (is_unchecked and task % 2)

    lab = Lab(passes, edits=1)
    lab.run()
    assert lab.board.leader == 0


def test_an_edit_is_checked_on_the_tasks_that_read_like_its_failures():
    failing, near_misses = set(range(0, 12, 2)), set(range(1, 12, 2))
    features = [{"heron" if task < 12 else f"word {task}"} for task in range(120)]

    def passes(candidate, task):
        return task not in (near_misses if candidate else failing)

    lab = Lab(passes, edits=1, likeness=TaskLikeness(features))
    lab.run()
    assert set(lab.tasks_of(1)[6:12]) == near_misses and lab.board.leader == 0


@pytest.mark.parametrize("knows_skills", [True, False])
def test_a_lost_skill_is_mended_though_the_score_hardly_shows_it(knows_skills):
    owners = [f"skill {task // 4}" if MANY[task] else None for task in range(120)]

    def passes(candidate, task):
        return (task >= 20 or not MANY[task], task not in (116, 118), True)[candidate]

    lab = Lab(passes, owners=owners if knows_skills else ())
    lab.run()
    assert lab.board.leader == 1 + knows_skills


def test_a_task_that_always_fails_is_set_aside_and_the_money_is_kept():
    lab = Lab(lambda _, task: task != 0, positive=[True] * 3 + [False] * 35)
    assert not lab.run().left_no_room, "37 of 38 pass, but the balanced score is 0.83"
    assert lab.search.set_aside() == [0]
    assert lab.cells_left > 900


def test_a_task_that_only_a_harmful_edit_passes_gets_no_second_edit():
    def passes(candidate, task):
        return task % 2 == 0 if candidate else task % 20 > 0

    lab = Lab(passes)
    assert lab.run().cause == "rest_unfixed"
    assert (len(lab.assignments), lab.board.leader) == (1, 0)


def test_a_proposer_s_word_that_a_task_is_unfair_sets_it_aside_sooner():
    trusting, plain = (Lab(lambda _, task: task != 0, positive=FEW) for _ in range(2))
    trusting.board.called_unfair[0] = 1
    for lab in (trusting, plain):
        lab.run()
    assert (len(trusting.assignments), len(plain.assignments)) == (4, 8)


def test_it_stops_on_a_plateau():
    lab = Lab(lambda _, task: not MANY[task], 5000)
    assert lab.run().cause == "plateau"
    assert lab.cells_left > 4750


def test_a_good_baseline_meets_every_task_and_no_edit_is_bought():
    lab = Lab(lambda *_: 1, positive=FEW, models=2)
    stop = lab.run()
    assert stop.left_no_room and stop.leader == LeaderCounts(True, 24, 24)
    lab = Lab(lambda _, task: task > 2)
    assert lab.run().left_no_room and not lab.assignments
    lab = Lab(lambda candidate, task: task > 2 or candidate > 0, weak=True)
    assert lab.run().left_no_room and lab.board.leader == 1


def test_a_small_limit_is_not_all_spent_on_the_baseline():
    lab = Lab(lambda candidate, task: task % 4 or candidate > 0, 60)
    lab.run()
    assert (len(lab.tasks_of(0)), lab.board.leader) == (30, 1)
    assert Counter(task % 2 for task in lab.tasks_of(0)) == {0: 15, 1: 15}


def test_a_candidate_gains_nothing_from_its_errors():
    def passes(candidate, task):
        if task == 0:
            return candidate == 1
        return None if candidate else True

    lab = Lab(passes, positive=FEW, edits=1)
    lab.run()
    assert lab.board.leader == 0


def test_among_intermittent_failures_it_finds_the_good_candidate_and_runs_no_cell_twice():
    lab = Lab(lambda candidate, task: 0.97 if task % 6 or candidate == 3 else 0.2, 400, edits=3)
    lab.run()
    assert lab.board.leader == 3
    assert len(set(lab.requests)) == len(lab.requests)


@pytest.mark.parametrize(("first", "second", "best"), [(150, 200, 1), (200, 150, 2)])
def test_between_equal_wordings_of_the_user_s_the_shorter_wins(first, second, best):
    lab = Lab(lambda candidate, task: task % 4 or candidate > 0, positive=FEW, edits=0)
    for length in (first, second):
        lab.board.enter(Entry(0, length, users_own=True))
    lab.run()
    assert lab.board.leader == best
