"""The search's guide where answers are steady: find failures, mend them, look for what broke.

An edit is run on whichever cell tells most about its gain. That is first the failures that it was
written for, then like tasks and those that it may have broken. It is kept or dropped once no cell
is worth its price. Between edits, the leader meets the tasks that it is likeliest to fail.
"""

import math
from collections.abc import Callable

import numpy as np

from optimizer.search import edits
from optimizer.search.edits import CHANCE, FAILS, PASSES, EditBelief
from optimizer.search.preferences import length_cost
from optimizer.search.scoreboard import Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Flags, Floats

WORTH_A_CELL = 0.002
"""The gain in score that a cell must promise."""
DOUBT = 0.8
"""How fast that promise fades as the answer gets clear, in standard deviations of the gain."""
FAILING = 0.7
"""A slot that is this likely to fail its next cell is shown to the proposer."""
ENOUGH_FAILURES = 2
MAX_OPEN = 6
MAX_ERRORS = 3
CELLS_AT_ONCE = 4
"""For one focused edit. More would be chosen before their answers are in."""
LEAST_REPS = 2
"""On a slot whose answers have varied, even if the run has one rep."""
FRESHNESS = 0.5
"""How much a slot that no one has run is preferred."""
LEAST_CHECKS = 2
SURELY_MENDED = 0.7
"""How much an edit's mends must add up to, as expected rises in the chance of passing."""
FLUKE = 0.25
"""A move smaller than this is taken for chance."""

Likeness = Callable[[int], Floats]
"""How much each task reads like this one, from 0 to 1."""


class Mending:
    def __init__(self, board: Scoreboard, reps: int, likeness: Likeness) -> None:
        self.leader = 0
        self.given_up: Flags = np.zeros(len(board.slots), bool)
        """The slots of the tasks that are set aside."""
        self._board = board
        self._reps = max(reps, LEAST_REPS)
        self._likeness = likeness
        self._states = {0: np.tile(edits.states_at(0.7), (len(board.slots), 1))}
        """For each candidate whose edit is closed, the chance of each state in each slot."""
        self._open: dict[int, EditBelief] = {}
        """The edits of the leader that are still being judged."""
        self._explainer = edits.FOCUSED * edits.PRIOR_EDITS
        # A fixed shuffle, so that the order of the files does not decide which tasks are met.
        self._tie_break = np.random.default_rng(0).random(len(board.slots)) / 1000

    def follow(self, leader: int) -> None:
        for candidate in list(self._open):
            self._close(candidate)
        self.leader = leader

    def enter(self, candidate: int) -> None:
        entry = self._board.runners[candidate].entry
        parent = entry.parent or 0
        if parent in self._open:
            self._close(parent)
        nearness = np.zeros(self._board.tasks)
        for task in entry.aims:
            nearness = np.maximum(nearness, self._likeness(task))
            nearness[task] = 1
        aimed = np.isin(self._board.task, entry.aims)
        sides = np.array([not entry.aims or aimed[self._board.side == s].any() for s in (0, 1)])
        self._open[candidate] = EditBelief(
            self._board,
            self._states_of(parent),
            nearness[self._board.task],
            sides,
            edits.BROAD if entry.broad else self._explainer,
        )
        # An edit that arrives late has a parent that no longer leads, and cannot be judged.
        if parent != self.leader:
            self._close(candidate)
        unowed = [c for c in self._open if not self._board.runners[c].entry.owed]
        if len(unowed) > MAX_OPEN:
            self._close(unowed[0])

    def _close(self, candidate: int) -> None:
        edit = self._open.pop(candidate)
        runner = self._board.runners[candidate]
        self._states[candidate] = edit.states(of_child=True)
        if not runner.cells.any():
            return
        if not runner.entry.broad:
            self._explainer = self._explainer + edit.explainer
        # A child's cells speak of its parent too. With siblings open, theirs would be lost.
        if not self._open and runner.entry.parent == self.leader:
            self._states[self.leader] = edit.states(of_child=False)

    def _states_of(self, candidate: int) -> Floats:
        """A slot that no one has run is expected to go as the others of its polarity do."""
        board = self._board
        states = self._states[candidate]
        met = board.all_cells > 0
        for side in (0, 1):
            own = board.side == side
            passing = states[own & met, PASSES].sum()
            failing = states[own & met, FAILS].sum()
            states[own & ~met] = edits.states_at((passing + 1.4) / (passing + failing + 2))
        return states

    def observe(self, candidate: int, slot: int, score: int) -> float:
        """Gives the chance that it had given this score. The board must not hold the cell yet."""
        if candidate in self._open:
            return self._open[candidate].observe(slot, score, of_child=True)
        states = self._states_of(candidate)
        states[slot], foreseen = edits.updated(states[slot], score)
        if candidate == self.leader:
            for edit in self._open.values():
                edit.observe(slot, score, of_child=False)
        return foreseen

    def _net_gain(self, candidate: int) -> float:
        """Each error counts as a task that it broke, so that no candidate gains by them."""
        runner = self._board.runners[candidate]
        longer = runner.entry.length - self._board.runners[self.leader].entry.length
        errors = runner.errors * self._board.weight.max()
        return float(self._open[candidate].gain - length_cost(longer) - errors)

    def _may_run(self, candidate: int) -> Flags:
        """A cell is repeated only where answers have been seen to vary."""
        runner = self._board.runners[candidate]
        has_landed = runner.begun == runner.cells
        may_repeat = self._board.varied & has_landed & (runner.begun < self._reps)
        return np.asarray((runner.begun == 0) | may_repeat)

    def _most_informative(self, candidate: int) -> tuple[CellRequest[int, int, int] | None, float]:
        """The cell, of the candidate or of the leader, and the gain that it promises."""
        edit = self._open[candidate]
        pair = (self.leader, candidate)
        information = edit.information() * [self._may_run(each) for each in pair]
        information *= self._freshness()
        if not self._board.runners[candidate].begun.any():
            information[0] = 0
        if not information.any():
            return None, 0.0
        who, slot = np.unravel_index(information.argmax(), information.shape)
        spread = edit.spread
        in_doubt = math.exp(-((self._net_gain(candidate) / spread / DOUBT) ** 2) / 2)
        return self._board.request(pair[who], int(slot)), information.max() / spread * in_doubt

    def _next_for(self, candidate: int) -> CellRequest[int, int, int] | None:
        """First whether it mends anything, and only then what else it does."""
        runner = self._board.runners[candidate]
        if runner.errors >= MAX_ERRORS:
            return None
        has_mended = self._has_mended(candidate)
        if not has_mended:
            request = self._untried_aim(candidate) or self._second_look(candidate)
            is_focused = runner.entry.aims and not runner.entry.broad
            if request or is_focused:
                return request
        request, promise = self._most_informative(candidate)
        if promise > WORTH_A_CELL or not runner.begun.any():
            return request
        return self._check(candidate) if has_mended else None

    def _mends(self, candidate: int) -> Floats:
        """On each slot that it was seen to fix, the expected rise in the chance of passing."""
        fixed, _ = self._board.moves(candidate)
        return np.asarray(fixed * self._open[candidate].moves())

    def _has_mended(self, candidate: int) -> bool:
        return bool(self._mends(candidate).sum() > SURELY_MENDED)

    def _untried_aim(self, candidate: int) -> CellRequest[int, int, int] | None:
        board = self._board
        runner = board.runners[candidate]
        aimed = np.isin(board.task, runner.entry.aims) & (board.rates(self.leader) < 1)
        untried = np.flatnonzero(aimed & (runner.begun == 0))
        return board.request(candidate, int(untried[0])) if len(untried) else None

    def _second_look(self, candidate: int) -> CellRequest[int, int, int] | None:
        """A lone pass may be a fluke, or the leader's failure may have been."""
        if self._board.in_flight(candidate) or self._board.in_flight(self.leader):
            return None
        pair = (self.leader, candidate)
        may_run = np.array([self._may_run(each) for each in pair])
        information = (
            self._open[candidate].information() * may_run * (self._mends(candidate) > FLUKE)
        )
        if not information.any():
            return None
        who, slot = np.unravel_index(information.argmax(), information.shape)
        return self._board.request(pair[who], int(slot))

    def _check(self, candidate: int) -> CellRequest[int, int, int] | None:
        """Whatever it promises, an edit meets a few tasks that it may have broken."""
        board = self._board
        runner = board.runners[candidate]
        passing = self._chance_to_fail() < 0.5
        unchecked = passing & (runner.begun == 0)
        if (passing & ~unchecked).sum() >= LEAST_CHECKS or not unchecked.any():
            return None
        information = self._open[candidate].information()[1] * self._freshness()
        return board.request(candidate, int((unchecked * information).argmax()))

    def _freshness(self) -> Floats:
        """Of cells that tell about as much, the one least run may find a new failure too."""
        return np.asarray(1 + self._tie_break + FRESHNESS / (1 + self._board.all_cells))

    def is_racing(self, candidate: int) -> bool:
        return candidate in self._open

    def choose_leader(self) -> int:
        """Drops the edits that have lost. The best of the others leads once all are in."""
        board = self._board
        won = []
        for candidate in list(self._open):
            runner = board.runners[candidate]
            waits = board.in_flight(candidate) or board.in_flight(self.leader)
            if waits or runner.begun.sum() < runner.entry.owed or self._next_for(candidate):
                continue
            if self._has_won(candidate):
                won.append(candidate)
            else:
                self._close(candidate)
        if won and len(won) == len(self._open):
            return max(won, key=self._net_gain)
        return self.leader

    def _has_won(self, candidate: int) -> bool:
        """Among many tasks a mend looks small beside the harm that a few cells cannot rule out.

        But it stands for a kind of task, so it is kept unless something was seen to break.
        """
        if self._net_gain(candidate) > 0:
            return bool(self._mends(candidate).sum() > FLUKE)
        has_broken = self._open[candidate].moves().min() < -FLUKE
        has_errors = self._board.runners[candidate].errors > 0
        return self._has_mended(candidate) and not (has_broken or has_errors)

    def best(self) -> int:
        """When the limit cuts an edit's hearing short, it wins if the cells so far are for it."""
        ahead = [c for c in self._open if self._has_won(c)]
        sure = [c for c in ahead if self._net_gain(c) > self._open[c].spread / 2]
        return max(sure, key=self._net_gain, default=self.leader)

    def _chance_to_fail(self) -> Floats:
        return np.asarray(1 - self._states_of(self.leader) @ CHANCE)

    def _failing(self) -> Flags:
        """Seen to fail under the leader or an ancestor, and likely to fail again."""
        seen = self._board.rates(self.leader) < 1
        # One that has never passed is not run again to make sure, so its one failure must do.
        never_passed = (self._board.own_rates(self.leader) == 0) & ~self._board.varied
        return np.asarray(never_passed | (seen & (self._chance_to_fail() > FAILING)))

    def failures(self) -> Flags:
        """The slots to work on. One that only varies is left until none fails outright."""
        failing = self._failing() & ~self.given_up
        if failing.any() or not self._board.runners[self.leader].begun.all():
            return failing
        missed = self._board.own_rates(self.leader) <= 0.5
        return np.asarray(missed & (self._chance_to_fail() > 0.4) & ~self.given_up)

    def next_request(self) -> CellRequest[int, int, int] | None:
        for candidate in self._open:
            broad = self._board.runners[candidate].entry.broad
            room = 2 * CELLS_AT_ONCE if broad else CELLS_AT_ONCE
            busy = self._board.in_flight(candidate) + self._board.in_flight(self.leader)
            if busy < room and (request := self._next_for(candidate)):
                return request
        if self._open or self.failures().sum() >= ENOUGH_FAILURES:
            return None
        return self.sweep()

    def sweep(self) -> CellRequest[int, int, int] | None:
        """The leader's cell that is likeliest to show a failure that is not known yet."""
        begun = self._board.runners[self.leader].begun
        chance = self._chance_to_fail()
        in_doubt = (begun == 0) | (chance > 0.2)
        wanted = self._may_run(self.leader) & in_doubt & ~self._failing() & ~self.given_up
        if not wanted.any():
            return None
        priority = wanted * (chance + self._tie_break) * self._board.weight
        return self._board.request(self.leader, int(priority.argmax()))

    def proposals_wanted(self, width: int) -> int:
        """Few at once, since only one edit of a leader can be kept."""
        failures = self.failures().sum()
        still_looking = self._board.in_flight(self.leader) and failures < ENOUGH_FAILURES
        if not failures or still_looking:
            return 0
        return max(1, width // (2 * CELLS_AT_ONCE)) - len(self._open)
