"""Which cell to run next, when to ask for an edit, and who leads. No clock, process or file.

Real Claude mostly gives the same answer each time, and `Mending` is made for that. Where answers
vary like coins, `Sampling` does better. Both see every cell, and the one that has lately foreseen
them better is the guide. Neither proves anything: the best is chosen on these very cells.
"""

import math
from collections.abc import Sequence

import numpy as np

from optimizer.search.mending import Likeness, Mending
from optimizer.search.sampling import Sampling
from optimizer.search.scoreboard import RaceEntry, Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.rates import wilson
from optimizer.stats.score import Flags
from optimizer.stats.slots import is_large
from optimizer.store.models import RaceStatus, Standing
from optimizer.store.stop import LeaderCounts, Stop

FIRST_CELLS = 12
"""For the baseline before any edit is asked for, and for a wording of the user's own."""
MAX_FAILURES_SHOWN = 3
NO_ROOM = 0.97
TRIES_BEFORE_SETTING_ASIDE = 8
UNFAIR_TRIES = 4
"""A proposer's word that a task is unfair counts as this many edits that did not mend it."""
FLUKES = 0.2
"""A task that passes no more of its cells than this fails under every wording."""
# The guides are compared in log-likelihood.
STEADY_HEAD_START = 3.0
SWITCH_MARGIN = 1.0
MEMORY = 0.99
"""How much of their difference is kept at each cell, since answers can grow steadier."""
SURE = 0.15
"""A chance this near to 0 or 1 is a steady answer by either guide's lights."""
SURELY_STEADY = 0.85
"""Answers that pass this often cannot be varying much."""
STEADY_PLATEAU = 20
"""How many edits in a row may be dropped."""
VARYING_PLATEAU = 60
"""More, since each of them gets only a few cells."""


class Race:
    def __init__(
        self,
        positive: Sequence[bool],
        models: int,
        length: int,
        reps: tuple[int, int],
        likeness: Likeness | None = None,
    ) -> None:
        """`reps` are the most for a challenger and for a leader."""
        self.board = Scoreboard(positive, models)
        self.leader = 0
        self.steady = True
        self.board.enter(RaceEntry(None, length, owed=min(FIRST_CELLS, len(positive))))
        unlike = np.zeros(len(positive))
        self._mending = Mending(self.board, max(reps), likeness or (lambda _: unlike))
        self._sampling = Sampling(self.board, reps)
        self._steadiness = 0.0
        self._head_start = STEADY_HEAD_START
        self._tries = np.zeros(len(positive), int)
        self._owed = [0]
        self._crowned_at = 0
        self._final: int | None = None

    @property
    def _guide(self) -> Mending | Sampling:
        return self._mending if self.steady else self._sampling

    def enter(self, entry: RaceEntry) -> int:
        candidate = self.board.enter(entry)
        self._mending.enter(candidate)
        self._sampling.enter(candidate)
        if entry.owed:
            self._owed.append(candidate)
        self._tries[list(entry.aims)] += 1
        return candidate

    def called_unfair(self, tasks: Sequence[int]) -> None:
        self._tries[list(tasks)] += UNFAIR_TRIES

    def begin(self, request: CellRequest[int, int, int]) -> None:
        slot = self.board.slot_of(request)
        if slot is not None:
            self.board.begin(request, slot)
            self._sampling.changed()

    def abandon(self, request: CellRequest[int, int, int]) -> None:
        """A cell that the limit stopped."""
        self.board.flying.discard(request)
        self._sampling.changed()

    def finish(self, request: CellRequest[int, int, int], score: int | None) -> None:
        """A `score` of None is an error, which neither guide sees."""
        slot = self.board.slot_of(request)
        if slot is None:
            return
        if score is not None:
            if_steady = self._mending.observe(request.wording, slot, score)
            if_varying = self._sampling.observe(request.wording, slot, score)
            self._choose_guide(if_steady, if_varying)
        self.board.finish(request, slot, score)
        self._sampling.changed()
        self._decide()

    def _decide(self) -> None:
        if self._final is None:
            self.crown(self._guide.choose_leader())

    def _choose_guide(self, if_steady: float, if_varying: float) -> None:
        """By the chances that the two gave to the latest cell's score."""
        if not SURE < if_varying < 1 - SURE:
            return
        self._steadiness = MEMORY * self._steadiness + math.log(if_steady / if_varying)
        lead = self._steadiness + self._head_start
        self.steady = lead > -SWITCH_MARGIN if self.steady else lead > SWITCH_MARGIN

    def crown(self, candidate: int) -> None:
        if candidate != self.leader:
            self.leader = candidate
            self._mending.follow(candidate)
            self._sampling.follow(candidate)
            self._crowned_at = len(self.board.runners)
            fixed, _ = self.board.moves(candidate)
            self._tries[self.board.task[fixed]] = 0

    def next_request(self) -> CellRequest[int, int, int] | None:
        """The most informative cell, or None if an edit is worth more than any."""
        self._mending.given_up = self._given_up()[self.board.task]
        if self.steady:
            # An edit that has no cell left to run is decided with no cell landing.
            self._decide()
        for candidate in self._owed:
            runner = self.board.runners[candidate]
            if runner.begun.sum() < runner.entry.owed:
                return self._spread_over_tasks(candidate)
        if not self._has_opened or self._has_no_room:
            # Where answers vary, a good score may be luck, and further reps will show it.
            return None if self.steady else self._sampling.request_of(self.leader)
        return self._guide.next_request()

    def reconsider(self) -> bool:
        """Before a steady search ends: whether answers may vary after all, so that it goes on."""
        board = self.board
        has_varied = any(((r.passes > 0) & (r.passes < r.cells)).any() for r in board.runners)
        score = board.score(board.rates(self.leader)) or 0.0
        is_in_doubt = has_varied and score < SURELY_STEADY and self._steadiness < SWITCH_MARGIN
        if not (self.steady and self._head_start and is_in_doubt):
            return False
        self._head_start = 0.0
        self.steady = False
        return True

    def _spread_over_tasks(self, candidate: int) -> CellRequest[int, int, int] | None:
        """Each polarity and model in turn, and each task before any is met again."""
        board = self.board
        begun = board.runners[candidate].begun
        shuffled = np.random.default_rng(0).random(len(begun))
        keys = [np.bincount(by, begun)[by] for by in (board.model, board.side, board.task)]
        slot = int(np.lexsort([shuffled, *keys, begun])[0])
        return board.request(candidate, slot)

    def spare_request(self, *, edits_ran_dry: bool) -> CellRequest[int, int, int] | None:
        """A less informative cell, for a slot that would stand idle or if no edit can be had."""
        if self.steady or not self._has_opened or self._has_no_room:
            return None
        return self._sampling.next_request(patience=0.001 if edits_ran_dry else 0.3)

    def proposals_wanted(self, width: int) -> int:
        if not self._has_opened or self._has_no_room or self._is_on_plateau:
            return 0
        return self._guide.proposals_wanted(width)

    def failures(self) -> list[int]:
        """The tasks to write the next edit for: those least tried, and then the weightiest."""
        board = self.board
        failing = self._mending.failures()
        if not self.steady:
            failing = (board.rates(self.leader) < 1) & ~self._hopeless()[board.task]
        weights = np.bincount(board.task, failing * board.weight)
        shuffled = np.random.default_rng(len(board.runners)).random(board.tasks)
        ranked = np.lexsort([shuffled, -weights, self._tries])
        return [int(task) for task in ranked if weights[task]][:MAX_FAILURES_SHOWN]

    def _given_up(self) -> Flags:
        """The tasks that many edits were written for since one was last seen to mend them."""
        return np.asarray(self._tries >= TRIES_BEFORE_SETTING_ASIDE)

    def _hopeless(self) -> Flags:
        """Of those, the ones that fail under every wording."""
        board = self.board
        cells = np.bincount(board.task, board.all_cells)
        passes = np.bincount(board.task, board.all_passes)
        return np.asarray(self._given_up() & (passes <= FLUKES * cells))

    def set_aside(self) -> list[int]:
        still_failing = np.bincount(self.board.task, self.board.rates(self.best()) > 0.5) == 0
        return [int(task) for task in np.flatnonzero(self._hopeless() & still_failing)]

    @property
    def _has_opened(self) -> bool:
        baseline = self.board.runners[0]
        return bool(baseline.cells.sum() + baseline.errors >= baseline.entry.owed)

    @property
    def _has_no_room(self) -> bool:
        """By the balanced score, so that many easy negatives cannot hide a failing positive."""
        board = self.board
        if not board.runners[self.leader].cells.all():
            return False
        return (board.score(board.own_rates(self.leader)) or 0.0) >= NO_ROOM

    @property
    def _plateau(self) -> int:
        return STEADY_PLATEAU if self.steady else VARYING_PLATEAU

    @property
    def _is_on_plateau(self) -> bool:
        return len(self.board.runners) - self._crowned_at > self._plateau

    def why_over(self) -> Stop | None:
        """Why it asks for no more edits, if it does not."""
        leader = self.board.runners[self.leader]
        counts = LeaderCounts(self.leader == 0, int(leader.passes.sum()), int(leader.cells.sum()))
        if self._has_no_room:
            return Stop("no_room", leader=counts)
        if self._is_on_plateau:
            return Stop("plateau", in_a_row=self._plateau)
        if self.failures():
            return None
        if self._given_up().any():
            return Stop("rest_unfixed", leader=counts)
        return Stop("no_failure_repeats", leader=counts)

    def best(self) -> int:
        return self._guide.best() if self._final is None else self._final

    def settle_on(self, candidate: int) -> None:
        """The search is over, and further cells change no choice."""
        self._final = candidate
        self.crown(candidate)

    def grid_cells_known(self, reps: int) -> int:
        """How many cells of confirmation's two full grids the search has paid for already.

        The leader may yet be replaced, so only as many of its cells count as a best usually has.
        """
        reps = 1 if is_large(self.board.tasks) else reps
        baseline, leader = (self.board.runners[each].cells for each in (0, self.leader))
        known = baseline.clip(max=reps).sum()
        if self.leader and is_large(self.board.tasks):
            known += min(leader.clip(max=reps).sum(), len(leader) // 3)
        return int(known)

    def standing(self, candidate: int, *, over: bool = False) -> Standing:
        board = self.board
        runner = board.runners[candidate]
        place = self._place(candidate, over)
        rates = board.rates(candidate)
        score = board.score(rates) if runner.cells.any() else None
        low = high = None
        if score is not None:
            low, high = wilson(score, max(runner.cells.sum(), (~np.isnan(rates)).sum()))
        fixed, broke = (int(moved.sum()) for moved in board.task_moves(candidate))
        cells = int(runner.cells.sum())
        return Standing(place, score, low, high, cells, int(runner.passes.sum()), fixed, broke)

    def _place(self, candidate: int, over: bool) -> RaceStatus:
        if candidate == 0:
            return "baseline"
        if candidate in self.board.lineage(self.best() if over else self.leader):
            return "kept"
        racing = self.board.in_flight(candidate) or self._guide.is_racing(candidate)
        return "racing" if racing and not over else "dropped"
