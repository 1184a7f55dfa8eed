"""A model of steady answers, where an edit changes particular tasks outright.

Under one wording each slot fails, varies or passes. An edit is one of about a hundred *accounts*:
how often it mends the failures that it was written for, whether it lifts a whole polarity, and how
much it breaks in each. Given the account, slots move independently, so Bayes' rule is a product
over the slots that were run. Which accounts are common is learnt from the edits so far.
"""

import itertools
import math

import numpy as np

from optimizer.search.preferences import LOST_NEGATIVE
from optimizer.search.scoreboard import Scoreboard
from optimizer.stats.score import Floats

FAILS, VARIES, PASSES = range(3)
CHANCE = np.array([0.06, 0.5, 0.95])
"""Of passing a cell, in each state."""
SHARE_THAT_VARIES = 0.08

# Each part of an account: its values, and their weights before any edit has been seen.
_MENDS = {0.02: 0.4, 0.3: 0.35, 0.7: 0.25}
_LIFTS = {0.0: 0.96, 0.7: 0.04}
_BREAKS = {0.002: 0.77, 0.08: 0.2, 0.45: 0.03}
_BROAD_LIFTS = {0.0: 0.6, 0.7: 0.4}
_BROAD_BREAKS = {0.002: 0.5, 0.08: 0.3, 0.45: 0.2}
SPILL = 0.2
"""How likely a mend is to reach another failure of its polarity, however unlike the two read."""
NEAR_HARM = 2.0
"""How much more likely a task is to break if it reads just like one that was aimed at."""
PRIOR_EDITS = 6.0
"""The weights above count as this many edits."""


def _explainer(lifts: dict[float, float], breaks: dict[float, float]) -> tuple[Floats, Floats]:
    parts = (_MENDS, lifts, lifts, breaks, breaks)
    values = np.array(list(itertools.product(*parts)))
    weights = [math.prod(each) for each in itertools.product(*(part.values() for part in parts))]
    return values, np.array(weights)


_VALUES, FOCUSED = _explainer(_LIFTS, _BREAKS)
_, BROAD = _explainer(_BROAD_LIFTS, _BROAD_BREAKS)
_MEND, _LIFT, _BREAK = _VALUES[:, :1], _VALUES[:, 1:3], _VALUES[:, 3:]


def states_at(pass_share: float) -> Floats:
    """The states of a slot that has never been run, if this share of the others passes."""
    steady = 1 - SHARE_THAT_VARIES
    return np.array([steady * (1 - pass_share), SHARE_THAT_VARIES, steady * pass_share])


def updated(states: Floats, score: int) -> tuple[Floats, float]:
    """A slot's states after a cell, and the chance that they gave to its score."""
    joint = states * (CHANCE if score else 1 - CHANCE)
    return joint / joint.sum(), float(joint.sum())


class EditBelief:
    """The joint belief in a parent's and a child's states, and in the account that links them."""

    def __init__(
        self,
        board: Scoreboard,
        parent_states: Floats,
        nearness: Floats,
        aimed_sides: Floats,
        prior: Floats,
    ) -> None:
        """`nearness` is 1 on the slots that it was written for, and falls off with likeness."""
        reach = aimed_sides[board.side] * (SPILL + (1 - SPILL) * nearness)
        rises = 1 - (1 - _MEND * reach) * (1 - _LIFT[:, board.side])
        falls = np.minimum(0.9, _BREAK[:, board.side] * (1 + NEAR_HARM * nearness))
        # By account, slot, the parent's state and the child's.
        self._joint = _transitions(rises, falls) * parent_states[None, :, :, None]
        self.explainer: Floats = prior / prior.sum()

        change = CHANCE[None, :] - CHANCE[:, None]
        loses_negative = (change < 0) & (board.side == 0)[:, None, None]
        self._value = change * np.where(loses_negative, LOST_NEGATIVE, 1)
        self._value *= board.weight[:, None, None]
        # Expectations by account and slot, kept so that a cell renews only its own slot's.
        shape = rises.shape
        self._gain = np.zeros(shape)
        self._gain_squared = np.zeros(shape)
        self._passes = np.zeros((2, *shape))
        self._gain_if_passes = np.zeros((2, *shape))
        self._renew(slice(None))

    def _renew(self, slots: slice) -> None:
        joint = self._joint[:, slots]
        gains = joint * self._value[slots]
        self._gain[:, slots] = gains.sum((2, 3))
        self._gain_squared[:, slots] = (gains * self._value[slots]).sum((2, 3))
        for is_child, other_axis in ((0, 3), (1, 2)):
            self._passes[is_child][:, slots] = joint.sum(other_axis) @ CHANCE
            self._gain_if_passes[is_child][:, slots] = gains.sum(other_axis) @ CHANCE

    def observe(self, slot: int, score: int, *, of_child: bool) -> float:
        """Gives the chance that it had given this score."""
        chance = CHANCE if score else 1 - CHANCE
        joint = self._joint[:, slot] * (chance[None, :] if of_child else chance[:, None])
        likelihood = joint.sum((1, 2))
        foreseen = float(self.explainer @ likelihood)
        self._joint[:, slot] = joint / likelihood[:, None, None]
        self.explainer = self.explainer * likelihood / foreseen
        self._renew(slice(slot, slot + 1))
        return foreseen

    def states(self, *, of_child: bool) -> Floats:
        mixed = np.tensordot(self.explainer, self._joint, 1)
        return np.asarray(mixed.sum(1 if of_child else 2))

    def moves(self) -> Floats:
        """How much each slot's chance of passing has changed, as expected."""
        parent, child = self.explainer @ self._passes
        return np.asarray(child - parent)

    @property
    def gain(self) -> float:
        """The child's score less the parent's, as expected."""
        return float(self.explainer @ self._gain.sum(1))

    @property
    def spread(self) -> float:
        """Its standard deviation, by the law of total variance."""
        between = (self._gain.sum(1) - self.gain) ** 2
        within = (self._gain_squared - self._gain**2).sum(1)
        return math.sqrt(max(1e-12, self.explainer @ (between + within)))

    def information(self) -> Floats:
        """How much a cell would shrink the gain's variance: the parent's row, then the child's.

        For a cell that passes with chance q, that is its covariance with the gain, squared, over
        q(1 - q). The covariance has a part through the account, and one through its own slot.
        """
        surprise = self.explainer * (self._gain.sum(1) - self.gain)
        through_account = surprise @ self._passes
        through_slot = self.explainer @ (self._gain_if_passes - self._gain * self._passes)
        chance = self.explainer @ self._passes
        return np.asarray((through_account + through_slot) ** 2 / (chance * (1 - chance)))


def _transitions(rises: Floats, falls: Floats) -> Floats:
    """From each state to each. A part of every move stops half way, at varying."""
    moves = np.zeros((*rises.shape, 3, 3))
    half_way = SHARE_THAT_VARIES
    moves[..., FAILS, VARIES] = rises * half_way
    moves[..., FAILS, PASSES] = rises * (1 - half_way)
    moves[..., PASSES, VARIES] = falls * half_way
    moves[..., PASSES, FAILS] = falls * (1 - half_way)
    moves[..., VARIES, PASSES] = rises * (1 - falls)
    moves[..., VARIES, FAILS] = falls * (1 - rises)
    for state in (FAILS, VARIES, PASSES):
        moves[..., state, state] = 1 - moves[..., state, :].sum(-1)
    return moves
