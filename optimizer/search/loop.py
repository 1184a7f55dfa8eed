"""Find what fails, ask for an edit, check it on those failures and on what it may break, repeat.

The first edits are whole rewrites from all the known failures, and the later ones focused repairs.
No clock, process or file is in here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from optimizer.errors import LimitReached
from optimizer.search.belief import Belief, Likeness
from optimizer.search.scoreboard import Counts, Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Flags, Floats, Indices
from optimizer.stats.slots import is_large
from optimizer.store.stop import LeaderCounts, Stop

MOST_FAILURES = 40
"""That a rewrite is written from, and checked on."""
FAILURES_A_REPAIR = 4
ENOUGH_FAILURES = 3
MOST_REWRITES = 3
WORTH_AN_EDIT = 0.035
"""The share of the score that must fail, since a kept edit has to meet every task again."""
FIRST_CELLS = 12
LEAST_BATCH = 4
MOST_REPS = 3
CHECKS_OF_A_REWRITE = 12
CHECKS_OF_A_REPAIR = (2, 6)
"""The fewest and the most. Between them, it meets each slot that is at risk."""
AT_RISK = 0.25
WEAK = 0.6
IN_DOUBT = 0.25
"""A slot whose chance to be weak lies between these two is run again."""
# In mended tasks:
COST_OF_A_BREAK = 3
"""So much, since an edit meets all the tasks that it should mend and few that it may break."""
COST_OF_A_BREAK_AMONG_FEW = 1.25
"""Of few tasks it meets all."""
CHARACTERS_A_TASK = 1000
"""Users pay for them in every conversation."""
TRIES_BEFORE_SETTING_ASIDE = 8
COST_OF_A_TRY = 0.1
UNFAIR_TRIES = 4
"""A proposer's word that a task is unfair counts as this many edits that did not mend it."""
PLATEAU = 20
MAX_BARREN = 12
"""How many proposals in a row may come to nothing."""


@dataclass(frozen=True)
class Assignment:
    parent: int
    failures: list[int]
    """Tasks that the parent fails."""
    rewrite: bool
    mended: list[int]
    """For a rewrite, the tasks that only earlier wordings failed. It must keep them mended."""


class Lab(Protocol):
    """Where the search gets cells and candidates, which it enters on the scoreboard itself."""

    @property
    def width(self) -> int:
        """How many cells run at once."""

    @property
    def cells_left(self) -> float:
        """About how many the limit still allows."""

    def measure(self, requests: Sequence[CellRequest[int, int, int]]) -> None:
        """May raise `LimitReached`, once those that did run are recorded."""

    def propose(self, assignment: Assignment) -> bool:
        """Whether anything came of it. May raise `LimitReached`."""

    def record(self) -> None:
        """Store the standings, and commit the candidates that are judged."""


class Search:
    """All its state is on the board, so one that is resumed goes on as it would have."""

    def __init__(
        self,
        board: Scoreboard,
        lab: Lab,
        likeness: Likeness | None = None,
        reps: int = 1,
        *,
        has_weak_kinds: bool = False,
    ) -> None:
        """An edit is run `reps` times on each of its failures.

        With weak kinds to test a gain on, even a few failures are worth a first edit.
        """
        self._has_weak_kinds = has_weak_kinds
        self._board = board
        self._lab = lab
        self._belief = Belief(board, likeness)
        self._reps = reps
        self._grid_reps = 1 if is_large(board.tasks) else 2
        """Few tasks are repeated in the full grid anyway."""
        # A fixed shuffle, so that the order of the files does not decide which tasks are met. The
        # polarities take turns in it.
        order = np.random.default_rng(0).permutation(len(board.slots))
        self._turn = np.zeros(len(order))
        for side in (order[board.positive[order]], order[~board.positive[order]]):
            self._turn[side] = np.arange(len(side)) / len(order) / 1000

    def run(self) -> Stop:
        """Until there is nothing left to learn, and say why; or raise `LimitReached`."""
        board = self._board
        self._measure_the_baseline()
        barren = 0
        while barren < MAX_BARREN:
            for candidate, runner in enumerate(board.runners):
                if not runner.judged:
                    self._judge(candidate)
            if sum(runner.entry.races for runner in board.runners[board.leader + 1 :]) >= PLATEAU:
                return self._after_last_look(Stop("plateau", in_a_row=PLATEAU))
            if not self._find_failures():
                return self._why_over()
            barren = 0 if self._lab.propose(self._assignment()) else barren + 1
            self._lab.record()
        return self._after_last_look(Stop("proposals_ran_dry", in_a_row=MAX_BARREN))

    def _after_last_look(self, stop: Stop) -> Stop:
        """The tasks that a kept edit has not met may yet speak for its parent."""
        if self._board.leader:
            self._find_failures(enough=math.inf)
        return stop

    def _measure_the_baseline(self) -> None:
        """On every task, as the full grid would, if the limit then leaves enough to search with."""
        runner = self._board.runners[0]
        most = max(FIRST_CELLS, (self._lab.cells_left + runner.begun.sum()) / 2)
        while not self._board.leader and (room := most - runner.begun.sum()) >= 1:
            unmet = self._ranked(runner.begun == 0, np.zeros(len(runner.begun)))
            if not len(unmet) or self._failing(0).sum() >= MOST_FAILURES:
                return
            self._measure(0, unmet[: int(min(room, 4 * self._batch))])

    def _find_failures(self, enough: float = ENOUGH_FAILURES) -> bool:
        """Run the leader where it is likeliest to fail, until an edit is worth asking for."""
        board = self._board
        while True:
            runner = board.runners[board.leader]
            weak = self._belief.weak(board.leader)
            in_doubt = (weak > IN_DOUBT) & (weak <= WEAK) & (runner.begun < MOST_REPS)
            failures = self._open_failures()
            share = board.weight[failures].sum() / max(board.weight[runner.cells > 0].sum(), 1e-9)
            if runner.begun.all() and WORTH_AN_EDIT <= share < 2 * WORTH_AN_EDIT:
                # So few may be flukes.
                self._top_up(board.leader, np.flatnonzero(failures), 2)
                if (failures != self._open_failures()).any():
                    continue
            wanted = ((runner.begun == 0) | in_doubt) & ~self._given_up()
            has_ever_failed = len(board.runners) > 1 or (runner.passes < runner.cells).any()
            if has_ever_failed and not (wanted.any() or failures.any()):
                wanted = runner.begun < self._grid_reps
            is_worth_it = share >= WORTH_AN_EDIT or self._of_lost_skills(failures).any()
            is_worth_it |= self._has_weak_kinds and len(board.runners) == 1 and failures.any()
            if not wanted.any() or (is_worth_it and failures.sum() >= enough):
                return bool(is_worth_it)
            self._measure(board.leader, self._ranked(wanted, weak)[: self._batch])
            parent = runner.entry.parent
            if parent is not None and self._lead(board.leader, parent, cost_of_a_break=1) < 0:
                board.leader = parent

    def _assignment(self) -> Assignment:
        board = self._board
        failures = self._open_failures()
        urgency = self._belief.weak_around(board.leader, failures) + self._of_lost_skills(failures)
        urgency -= COST_OF_A_TRY * self._tries()[board.task]
        tasks = list(dict.fromkeys(board.task[self._ranked(failures, urgency)].tolist()))
        if not self._wants_a_rewrite():
            return Assignment(board.leader, tasks[:FAILURES_A_REPAIR], rewrite=False, mended=[])
        earlier = {
            t for each in board.lineage(board.leader) for t in board.runners[each].entry.aims
        }
        mended = sorted(earlier - set(board.task[self._failing(board.leader)].tolist()))
        tasks = tasks[:MOST_FAILURES]
        return Assignment(board.leader, tasks, True, mended[: MOST_FAILURES - len(tasks)])

    def _wants_a_rewrite(self) -> bool:
        """A few, while each mends at least half of what it was written for."""
        rewrites = [runner for runner in self._board.runners if runner.entry.rewrite]
        if not rewrites:
            return True
        last = rewrites[-1]
        aimed = self._board.slots_of(last.entry.aims)
        has_helped = 2 * last.passes[aimed].sum() >= last.cells[aimed].sum()
        return len(rewrites) < MOST_REWRITES and bool(has_helped)

    def _judge(self, candidate: int) -> None:
        """It leads if it beats the leader, on the cells so far if the limit cuts it short."""
        board = self._board
        leader = board.leader
        try:
            self._try(candidate, leader)
            board.runners[candidate].judged = True
        except LimitReached:
            if self._wins(candidate, leader):
                board.leader = candidate
            raise
        if self._wins(candidate, leader):
            board.leader = candidate
        self._lab.record()

    def _try(self, candidate: int, leader: int) -> None:
        board = self._board
        runner = board.runners[candidate]
        entry = runner.entry
        is_broad = entry.broad or entry.rewrite or entry.users_own
        aimed = board.slots_of(entry.aims)
        failing = self._failing(leader)
        failures = self._ranked(failing if is_broad else failing & aimed, aimed.astype(float))
        first, rest = failures[:FIRST_CELLS], failures[FIRST_CELLS:MOST_FAILURES]
        self._top_up(candidate, first, self._reps)
        # If it mends few, the rest would mostly tell what is known.
        if 2 * runner.passes[first].sum() >= runner.cells[first].sum():
            self._top_up(candidate, rest, self._reps)
        passed = failures[runner.passes[failures] > 0]
        if len(passed) <= self._grid_reps:
            # Either the pass or the leader's failure may have been a fluke.
            self._top_up(candidate, passed, 2)
            self._top_up(leader, passed, self._grid_reps)
        if not (self._mended(candidate, leader) or entry.users_own):
            return

        sound = self._belief.weak(leader) < IN_DOUBT
        risk = self._belief.weak(candidate, unseen=True)
        at_risk = int(np.clip((sound & (risk > AT_RISK)).sum(), *CHECKS_OF_A_REPAIR))
        checks = self._ranked(sound, risk)
        if is_large(board.tasks):
            checks = checks[: CHECKS_OF_A_REWRITE if is_broad else at_risk]
        self._top_up(candidate, checks, 1)
        # A lone failure may be a fluke, or the leader may fail there too.
        self._top_up(candidate, checks[runner.passes[checks] == 0], 2)
        self._top_up(leader, checks[runner.passes[checks] == 0], 1)

    def _wins(self, candidate: int, leader: int) -> bool:
        new, old = (self._board.runners[each] for each in (candidate, leader))
        if not (self._mended(candidate, leader) or (new.entry.users_own and new.judged)):
            return False
        longer = (new.entry.length - old.entry.length) / CHARACTERS_A_TASK
        # Each error counts as a task that it broke, so that no candidate gains by them.
        cost = COST_OF_A_BREAK if is_large(self._board.tasks) else COST_OF_A_BREAK_AMONG_FEW
        return self._lead(candidate, leader, cost) - new.errors - longer > 0

    def _mended(self, candidate: int, earlier: int) -> int:
        passes = self._board.own_rates(candidate) > 0.5
        return int((passes & self._failing(earlier)).sum())

    def _lead(self, candidate: int, earlier: int, cost_of_a_break: float) -> float:
        broke = self._failing(candidate) & (self._board.own_rates(earlier) > 0.5)
        return self._mended(candidate, earlier) - cost_of_a_break * int(broke.sum())

    def _failing(self, candidate: int) -> Flags:
        """The slots that it was itself seen to fail, and is probably weak on."""
        return (self._board.own_rates(candidate) < 1) & (self._belief.weak(candidate) > WEAK)

    def _open_failures(self) -> Flags:
        return self._failing(self._board.leader) & ~self._given_up()

    def _of_lost_skills(self, failures: Flags) -> Flags:
        """Those of each skill that fails half of its own, which the score alone could hide."""
        lost = np.zeros(len(failures), bool)
        for slots in self._board.skills.values():
            lost[slots] = 2 * failures[slots].sum() >= len(slots)
        return lost & failures

    def _tries(self) -> Counts:
        """For each task, the edits that were written for it and did not mend it for good.

        One that an edit passed and that fails even so may be at odds with others, as a wrong label
        is. Among many tasks it is given up at once, since others stand for its kind.
        """
        board = self._board
        tries = UNFAIR_TRIES * board.called_unfair
        if_passed = TRIES_BEFORE_SETTING_ASIDE if is_large(board.tasks) else 0
        for runner in board.runners:
            aims = list(runner.entry.aims)
            failed = np.bincount(board.task, runner.begun > runner.passes) > 0
            passed = np.bincount(board.task, runner.passes) > 0
            tries[aims] += np.where(failed, 1, if_passed * passed)[aims]
        return tries

    def _given_up(self) -> Flags:
        is_spent = self._tries()[self._board.task] >= TRIES_BEFORE_SETTING_ASIDE
        return np.asarray(is_spent & ~(self._board.rates(self._board.leader) > 0.5))

    def set_aside(self) -> list[int]:
        """The tasks that were given up, and that no wording has mostly passed."""
        board = self._board
        ever_passed = np.any([board.own_rates(n) > 0.5 for n in range(len(board.runners))], 0)
        hopeless = np.bincount(board.task, ever_passed | ~self._given_up()) == 0
        return [int(task) for task in np.flatnonzero(hopeless)]

    def _why_over(self) -> Stop:
        board = self._board
        runner = board.runners[board.leader]
        counts = LeaderCounts(not board.leader, int(runner.passes.sum()), int(runner.cells.sum()))
        if self._given_up().any():
            return Stop("rest_unfixed", leader=counts)
        only_flukes = counts.passes < counts.cells and not self._failing(board.leader).any()
        return Stop("no_failure_repeats" if only_flukes else "no_room", leader=counts)

    @property
    def _batch(self) -> int:
        return max(LEAST_BATCH, self._lab.width)

    def _ranked(self, wanted: Flags, priority: Floats) -> Indices:
        order = np.argsort(self._turn - priority, kind="stable")
        return order[wanted[order]]

    def _top_up(self, candidate: int, slots: Indices, reps: int) -> None:
        begun = self._board.runners[candidate].begun
        while len(lacking := slots[begun[slots] < reps]):
            self._measure(candidate, lacking)

    def _measure(self, candidate: int, slots: Indices) -> None:
        self._lab.measure([self._board.request(candidate, int(slot)) for slot in slots])
        self._lab.record()
