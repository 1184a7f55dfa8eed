"""The search's one statistical model: how likely a wording is to be weak on each slot.

In published logs, a task that a wording handles passes about 98% of its runs, and one that it is
weak on still passes 15%, so a failure is often intermittent. A slot is in one of those two states.
An edit may mend a weak slot or break a sound one, and each cell is evidence by Bayes' rule: a
hidden Markov chain along a candidate's ancestors. It only guides the search, and proves nothing.
"""

from collections.abc import Callable

import numpy as np

from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats.score import Flags, Floats

PASSES_IF_SOUND = 0.96
"""Less than in the logs, to allow for models that are less steady."""
PASSES_IF_WEAK = 0.15
WEAK_AT_FIRST = 0.2
MENDS_ITS_AIM = 0.5
MENDS_ANOTHER = 0.3
BREAKS = 0.03
BREAKS_ITS_NEIGHBOUR = 0.3
"""More, for a task that reads just like one that the edit was written for."""
NEARNESS_OF_ITS_SKILL = 0.5

Likeness = Callable[[int], Floats]
"""How much each task reads like this one, from 0 to 1."""


class Belief:
    def __init__(self, board: Scoreboard, likeness: Likeness | None) -> None:
        self._board = board
        self._likeness = likeness
        self._effects: dict[int, tuple[Floats, Floats]] = {}
        """For each edit, its chance to mend and to break each slot."""

    def weak(self, candidate: int, *, unseen: bool = False) -> Floats:
        """With `unseen`, as it stood before the candidate's own cells."""
        chance = np.full(len(self._board.slots), WEAK_AT_FIRST)
        for each in reversed(self._board.lineage(candidate)):
            runner = self._board.runners[each]
            if runner.entry.parent is not None:
                if each not in self._effects:
                    self._effects[each] = self._effect_of(runner.entry)
                mends, breaks = self._effects[each]
                chance = chance * (1 - mends) + (1 - chance) * breaks
            if not (unseen and each == candidate):
                fails = runner.cells - runner.passes
                if_weak = PASSES_IF_WEAK**runner.passes * (1 - PASSES_IF_WEAK) ** fails
                if_sound = PASSES_IF_SOUND**runner.passes * (1 - PASSES_IF_SOUND) ** fails
                chance = chance * if_weak / (chance * if_weak + (1 - chance) * if_sound)
        return chance

    def weak_around(self, candidate: int, slots: Flags) -> Floats:
        """For each of these, how weak it is on the tasks that read alike, and on that one.

        A failure among others stands for a kind of request. A lone one may be a wrong label.
        """
        board = self._board
        weak = self.weak(candidate)
        around = weak.copy()
        for slot in np.flatnonzero(slots):
            alike = self._alike(int(board.task[slot])) * (board.positive == board.positive[slot])
            alike[slot] = 1
            around[slot] = alike @ weak / alike.sum()
        return around

    def _alike(self, task: int) -> Floats:
        if self._likeness is None:
            return np.zeros(len(self._board.slots))
        return np.asarray(self._likeness(task)[self._board.task])

    def _effect_of(self, edit: Entry) -> tuple[Floats, Floats]:
        board = self._board
        nearness = np.zeros(len(board.slots))
        for skill in edit.touches & board.skills.keys():
            nearness[board.skills[skill]] = NEARNESS_OF_ITS_SKILL
        for task in edit.aims:
            nearness = np.maximum(nearness, self._alike(task))
        mends = np.where(board.slots_of(edit.aims), MENDS_ITS_AIM, MENDS_ANOTHER)
        return mends, BREAKS + BREAKS_ITS_NEIGHBOUR * nearness
