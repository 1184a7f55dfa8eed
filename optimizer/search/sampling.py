"""The search's guide where answers vary like coins: many edits, and a few chosen cells for each.

The next cell is the one that tells most about the gap between the leader and its likeliest rival.
When a candidate that is not yet proposed promises more, it asks for one.
"""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from optimizer.search.belief import Belief, Priors
from optimizer.search.preferences import LOST_NEGATIVE, length_cost
from optimizer.search.scoreboard import Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.score import Floats

PATIENCE = 0.3
"""A rival races on while its cells promise this share of what a new candidate's would."""
DOUBT = 0.45
"""How fast a rival's promise fades as it falls behind, in standard deviations of the gap."""
CELLS_TO_LEAD = 3
CAUTION = 0.5
"""How many standard deviations the final choice takes off each score."""
EQUAL = 0.005
"""Scores this close are equal, and the shorter wording wins."""
MAX_TRACKED = 24
REPEAT_PENALTY = 4.0
BROAD_SCALE = 2.0


class Sampling:
    def __init__(self, board: Scoreboard, reps: tuple[int, int]) -> None:
        """`reps` are the most for a challenger, and for a candidate that has led."""
        self.leader = 0
        self._board = board
        self._challenger_reps = reps[0]
        self._leader_reps = max(reps)
        self._has_led = {0}
        self._children: Counter[int] = Counter()
        self._belief = Belief(board, Priors())
        self._view: Gaps | None = None

    def changed(self) -> None:
        self._view = None

    def follow(self, leader: int) -> None:
        self.leader = leader
        self._has_led.add(leader)
        self._track(leader)
        self.changed()

    def enter(self, candidate: int) -> None:
        self._children[self._board.runners[candidate].entry.parent or 0] += 1
        self._track(candidate)
        tracked = self._belief.tracked
        if len(tracked) <= MAX_TRACKED:
            return
        busy = {0, self.leader, candidate, *(request.wording for request in self._board.flying)}
        promises = dict(zip(tracked, self._gaps.promise, strict=True))
        idle = [each for each in tracked if each not in busy and not self._is_owed(each)]
        if idle:
            self._belief.forget(min(idle, key=promises.__getitem__))
            self.changed()

    def _track(self, candidate: int) -> None:
        tracked = self._belief.tracked
        if candidate not in tracked:
            ancestor = next(each for each in self._board.lineage(candidate) if each in tracked)
            broad = self._board.runners[candidate].entry.broad
            self._belief.add(candidate, ancestor, BROAD_SCALE if broad else 1.0)
            self.changed()

    def observe(self, candidate: int, slot: int, score: int) -> float:
        """Gives the chance that it had given this score."""
        self._track(candidate)
        self.changed()
        return self._belief.observe(candidate, slot, score)

    def _reps(self, candidate: int) -> int:
        return self._leader_reps if candidate in self._has_led else self._challenger_reps

    def _gaps_under(self, belief: Belief) -> "Gaps":
        reps = [self._reps(candidate) for candidate in belief.tracked]
        return Gaps(self._board, belief, self.leader, reps)

    @property
    def _gaps(self) -> "Gaps":
        """As they will be once the cells in flight are in."""
        if self._view is None:
            expected = self._belief.copy()
            for request in self._board.flying:
                slot = self._board.slot_of(request)
                if request.wording in expected.tracked and slot is not None:
                    expected.observe(request.wording, slot, None)
            self._view = self._gaps_under(expected)
        return self._view

    def _may_lead(self) -> list[tuple[int, int]]:
        """Rows and candidates."""
        runners = self._board.runners
        return [
            (row, candidate)
            for row, candidate in enumerate(self._belief.tracked)
            if candidate == 0 or runners[candidate].cells.sum() >= CELLS_TO_LEAD
        ]

    def choose_leader(self) -> int:
        worth = self._gaps_under(self._belief).worth
        return max(self._may_lead(), key=lambda pair: worth[pair[0]])[1]

    def best(self) -> int:
        """The candidate that is most surely good, or a shorter one that is as good."""
        gaps = self._gaps
        sure = {c: gaps.worth[row] - CAUTION * gaps.spread(row) for row, c in self._may_lead()}
        equals = [c for c in sure if sure[c] >= max(sure.values()) - EQUAL]
        return min(equals, key=lambda c: (self._board.runners[c].entry.length, -sure[c]))

    def _is_owed(self, candidate: int) -> bool:
        """A parent gets a cell for each child, since it may have been lucky."""
        runner = self._board.runners[candidate]
        children = self._children[candidate]
        owed = max(runner.entry.owed, CELLS_TO_LEAD) + children if children else 1
        return bool(runner.begun.sum() < min(owed, len(runner.begun)))

    def is_racing(self, candidate: int) -> bool:
        if candidate not in self._belief.tracked:
            return False
        promise = self._gaps.promise[self._belief.tracked.index(candidate)]
        return bool(promise > PATIENCE * self._gaps.promise_of_new) or self._is_owed(candidate)

    def next_request(self, patience: float = 1.0) -> CellRequest[int, int, int] | None:
        """The most informative cell, or None if a new candidate promises more than any."""
        tracked = self._belief.tracked
        for candidate in tracked:
            if self._is_owed(candidate):
                return self.request_of(candidate)
        gaps = self._gaps
        rival = int(gaps.promise.argmax())
        if gaps.promise[rival] <= patience * PATIENCE * gaps.promise_of_new:
            return None
        own, leaders = gaps.information(rival)
        if own.max() >= leaders.max():
            return self._board.request(tracked[rival], int(own.argmax()))
        return self._board.request(self.leader, int(leaders.argmax()))

    def request_of(self, candidate: int) -> CellRequest[int, int, int] | None:
        """A candidate's next cell, spread over the tasks; None if it has had them all."""
        board = self._board
        self._track(candidate)
        begun = board.runners[candidate].begun
        row = self._belief.tracked.index(candidate)
        if candidate == self.leader:
            information = self._gaps.outlook.variance[row]
        else:
            information = self._gaps.information(row)[0]
        relative_information = information / (information.max() + 1e-12)
        times_run = np.bincount(board.task, begun)[board.task] + begun * board.models
        available = begun < self._reps(candidate)
        # Cover the tasks first; information only breaks ties.
        priority = available * (1 + relative_information) / REPEAT_PENALTY**times_run
        return board.request(candidate, int(priority.argmax())) if available.any() else None

    def proposals_wanted(self, width: int) -> int:
        """With many slots they are asked for early, since a proposer takes as long as a cell."""
        has_free_slot = len(self._board.flying) < width
        unheard = sum(not self._board.runners[c].begun.any() for c in self._belief.tracked)
        return max(int(has_free_slot), width // 4) - unheard


class Gaps:
    """What each tracked candidate is worth, and what a cell would tell of its gap to the leader.

    Worth is taken as linear in a candidate's levels, so a gap is Gaussian, and a cell shrinks its
    variance by their squared covariance over the cell's own variance.
    """

    def __init__(self, board: Scoreboard, belief: Belief, leader: int, reps: list[int]) -> None:
        self.outlook = belief.outlook()
        self._board = board
        self._belief = belief
        self._reps = np.array(reps)
        self._runners = [board.runners[candidate] for candidate in belief.tracked]
        self._leader = belief.tracked.index(leader)

        rates = self.outlook.rates
        lost_negatives = np.maximum(0, rates[0, 0] - rates[:, 0])
        # An edit's errors count as misses, so that no edit gains by them.
        errors = np.array([0, *(runner.errors for runner in self._runners[1:])])
        cells = np.array([runner.cells.sum() for runner in self._runners])
        soundness = 1 - errors / np.maximum(1, errors + cells)
        lengths = np.array([runner.entry.length for runner in self._runners])
        surcharge = (LOST_NEGATIVE - 1) * lost_negatives / 2
        self.worth: Floats = rates.mean(1) * soundness - surcharge - length_cost(lengths)

        weighs_more = (lost_negatives > 0)[:, None] & (belief.side_of_level == 0)
        self._slopes = self.outlook.slopes * np.where(weighs_more, LOST_NEGATIVE, 1) / 2

    def spread(self, row: int) -> float:
        """The standard deviation of a candidate's score."""
        slopes = self.outlook.slopes[row] / 2
        rows = self._belief.rows(self._belief.tracked[row])
        return math.sqrt(slopes @ self._belief.cov[rows, rows] @ slopes)

    @cached_property
    def _covariance(self) -> Floats:
        """Of each candidate's gap with each part of the state."""
        belief = self._belief
        of_levels = belief.cov[belief.first :].reshape(len(self._runners), belief.size, -1)
        of_worth = np.einsum("cl,cls->cs", self._slopes, of_levels)
        return np.asarray(of_worth - of_worth[self._leader])

    @cached_property
    def _gap_spread(self) -> Floats:
        count = len(self._runners)
        with_levels = self._covariance[:, self._belief.first :].reshape(count, count, -1)
        with_worth = np.einsum("cl,gcl->gc", self._slopes, with_levels)
        variance = with_worth.diagonal() - with_worth[:, self._leader]
        return np.asarray(np.sqrt(np.maximum(variance, 1e-12)))

    @cached_property
    def _clarity(self) -> Floats:
        """One over each cell's variance; nothing for a cell that may not run."""
        board = self._board
        chance = self.outlook.chance
        begun = np.array([runner.begun for runner in self._runners])
        available = begun < self._reps[:, None]
        noise = self.outlook.variance + 1 / (chance * (1 - chance))
        # A task's quirks with one wording are shared by its cells, so each repeat tells less.
        times_run = np.array([np.bincount(board.task, each)[board.task] for each in begun])
        return np.asarray(available / noise / (1 + 0.1 * times_run))

    @cached_property
    def _information(self) -> tuple[Floats, Floats]:
        levels = self._belief.levels()
        through_task = self._covariance[:, self._belief.task]
        own = np.take_along_axis(self._covariance, levels, 1) + through_task
        leaders = self._covariance[:, levels[self._leader]] + through_task
        return own**2 * self._clarity, leaders**2 * self._clarity[self._leader]

    def information(self, row: int) -> tuple[Floats, Floats]:
        """How much each cell of this candidate, and of the leader, would shrink the variance."""
        own, leaders = self._information
        return own[row], leaders[row]

    @cached_property
    def promise(self) -> Floats:
        """The gain that each candidate's most informative cell is expected to bring."""
        most_information = np.maximum(*self._information).max(1)
        standard_gap = (self.worth - self.worth[self._leader]) / self._gap_spread
        return np.asarray(most_information / self._gap_spread * _chance_to_matter(standard_gap))

    @cached_property
    def promise_of_new(self) -> float:
        """The same for a child of the leader that has not been proposed yet."""
        belief = self._belief
        slopes = self._slopes[self._leader]
        chance = self.outlook.chance[self._leader]
        covariance = belief.edit @ slopes
        spread = math.sqrt(slopes @ covariance)
        noise = self.outlook.variance[self._leader] + belief.edit.diagonal()[belief.group]
        noise += 1 / (chance * (1 - chance))
        most_information = (covariance[belief.group] ** 2 / noise).max()
        standard_gap = belief.mean[belief.average_edit] * slopes.sum() / spread
        # However badly edits have gone, a new one is worth something.
        return float(most_information / spread * max(0.3, float(_chance_to_matter(standard_gap))))


def _chance_to_matter(standard_gap: Floats) -> Floats:
    return np.asarray(np.exp(-((np.minimum(standard_gap, 0) / DOUBT) ** 2) / 2))
