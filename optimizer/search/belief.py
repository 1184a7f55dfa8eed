"""A model of cells that vary like coins, where an edit tilts many of them a little.

A cell's log-odds of passing are its task's difficulty plus its candidate's level for that polarity
and model. A candidate's levels are its parent's plus an edit, so each cell also informs the
ancestors and the siblings. The posterior is kept Gaussian, and updated a cell at a time
(assumed-density filtering; Opper, "A Bayesian approach to on-line learning", 1998).
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optimizer.search.scoreboard import Counts, Scoreboard
from optimizer.stats.score import Floats

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Priors:
    """Standard deviations, in log-odds."""

    difficulty: float = 1.0
    baseline: float = 2.0
    between_models: float = 0.6
    skill: float = 0.65
    """Of an edit's effect on telling positives from negatives."""
    eagerness: float = 0.7
    """Of an edit's effect on acting at all, which wins positives and loses negatives."""
    harm: float = 0.1
    """Not a deviation: what the average edit loses, since most edits do not help."""
    harm_doubt: float = 0.18
    """Of that average. It is learnt, or a run of bad edits would be blamed on a good parent."""
    one_model: float = 0.2
    """Of an edit's effect on one model alone."""


@dataclass(frozen=True)
class Outlook:
    """Each array has a row for each tracked candidate."""

    chance: Floats
    """Of passing, by slot."""
    variance: Floats
    """Of the log-odds, by slot."""
    rates: Floats
    """By polarity, the negatives first."""
    slopes: Floats
    """Of its polarity's rate, in each of the candidate's levels."""


class Belief:
    """The state is the difficulties, then the average edit, then each candidate's levels."""

    def __init__(self, board: Scoreboard, priors: Priors) -> None:
        self.tracked = [0]
        self.task = board.task
        self.average_edit = board.tasks
        self.first = board.tasks + 1
        self.size = 2 * board.models
        """How many levels a candidate has."""
        self.group = board.side * board.models + board.model
        """Which of those applies to each slot."""
        self.side_of_level, model_of_level = np.divmod(np.arange(self.size), board.models)
        share_of_side = 2 * board.weight[:, None]
        self._by_side = np.eye(2)[board.side] * share_of_side
        self._by_level = np.eye(self.size)[self.group] * share_of_side

        sign = 2 * self.side_of_level - 1
        same_model = model_of_level[:, None] == model_of_level
        self.edit = priors.skill**2 + priors.eagerness**2 * np.outer(sign, sign)
        self.edit += priors.one_model**2 * same_model

        self.mean = np.zeros(self.first + self.size)
        self.cov = np.zeros((len(self.mean), len(self.mean)))
        self.cov[: board.tasks, : board.tasks] = priors.difficulty**2 * _centring(board)
        self.mean[self.average_edit] = -priors.harm
        self.cov[self.average_edit, self.average_edit] = priors.harm_doubt**2
        same_side = self.side_of_level[:, None] == self.side_of_level
        own = priors.between_models**2 * np.eye(self.size)
        self.cov[self.first :, self.first :] = priors.baseline**2 * same_side + own

    def rows(self, candidate: int) -> slice:
        start = self.first + self.size * self.tracked.index(candidate)
        return slice(start, start + self.size)

    def _keep(self, rows: Sequence[int]) -> None:
        self.mean = self.mean[rows]
        self.cov = self.cov[np.ix_(rows, rows)]

    def add(self, candidate: int, parent: int, scale: float = 1.0) -> None:
        """A copy of the parent's levels, plus the average edit, plus this edit's own effect."""
        everything = range(len(self.mean))
        self._keep([*everything, *everything[self.rows(parent)]])
        new = slice(-self.size, None)
        self.mean[new] += self.mean[self.average_edit]
        self.cov[new] += self.cov[self.average_edit]
        self.cov[:, new] += self.cov[:, [self.average_edit]]
        self.cov[new, new] += scale**2 * self.edit
        self.tracked.append(candidate)

    def forget(self, candidate: int) -> None:
        """Stop tracking a candidate. What its cells said about the others stays."""
        rows = list(range(len(self.mean)))
        del rows[self.rows(candidate)]
        self._keep(rows)
        self.tracked.remove(candidate)

    def observe(self, candidate: int, slot: int, score: int | None) -> float:
        """Gives the chance that it had given this score.

        With no score, it only narrows the posterior as a cell in flight is expected to.
        """
        task = self.task[slot]
        level = self.rows(candidate).start + self.group[slot]
        shared = self.cov[task] + self.cov[level]
        variance = shared[task] + shared[level]
        # The cell's log-odds, at the nodes of a Gauss-Hermite quadrature.
        offsets = np.sqrt(variance) * _NODES
        chance = _logistic(self.mean[task] + self.mean[level] + offsets)
        if score is None:
            foreseen = 1.0
            shift = 0.0
            narrowed = 1 / (1 / variance + _WEIGHTS @ (chance * (1 - chance)))
        else:
            weights = _WEIGHTS * (chance if score else 1 - chance)
            foreseen = weights.sum()
            shift = weights @ offsets / foreseen
            narrowed = weights @ (offsets - shift) ** 2 / foreseen
        # New arrays, since a copy shares the old ones.
        self.mean = self.mean + shared * (shift / variance)
        self.cov = self.cov - np.outer(shared, shared * ((variance - narrowed) / variance**2))
        return float(foreseen)

    def copy(self) -> "Belief":
        twin = copy.copy(self)
        twin.tracked = list(self.tracked)
        return twin

    def levels(self) -> Counts:
        """For each tracked candidate and slot, the row of the level that applies."""
        starts = self.first + self.size * np.arange(len(self.tracked))
        return np.asarray(starts[:, None] + self.group)

    def outlook(self) -> Outlook:
        levels = self.levels()
        own = self.cov.diagonal()
        variance = own[levels] + own[self.task] + 2 * self.cov[levels, self.task]
        # The probit approximation to the mean of a logistic under a Gaussian (MacKay, 1992).
        damping = 1 / np.sqrt(1 + np.pi / 8 * variance)
        chance = _logistic((self.mean[levels] + self.mean[self.task]) * damping)
        slopes = (chance * (1 - chance) * damping) @ self._by_level
        return Outlook(chance, variance, chance @ self._by_side, slopes)


def _centring(board: Scoreboard) -> Floats:
    """Difficulties sum to zero within a polarity, so that a level means the same for everyone."""
    side = np.zeros(board.tasks, int)
    side[board.task] = board.side
    same_side = side[:, None] == side
    return np.asarray(np.eye(board.tasks) - same_side / np.bincount(side)[side])


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
