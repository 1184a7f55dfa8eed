"""The stopping rule of `wordopt test`: which runs to make next, and when the answer is clear.

The verdict is about these tasks: how often each side would pass them if they were run for ever.
A *case* is a task on a model, and a *pair* is one run of a case on each side. The cases are
shuffled once, and met in that order in every round. Each test bets on a sequence of pairs that is
fixed beforehand, and reads it only up to the first gap. So neither the order in which results
arrive, nor which of them were stored already, can change the sequence. docs/test-method.md says
what is assumed, and has the measured error rates.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from optimizer.evidence import changes
from optimizer.evidence.betting import Flags, Floats, Indices
from optimizer.evidence.statistics import invert

Side = Literal["old", "new"]
Outcome = Literal["better", "worse", "same", "unclear"]
SIDES: tuple[Side, Side] = ("old", "new")

ERROR_RATE = 0.05
MARGIN = 0.1
PART_MARGINS = 1.5
"""`same` and `better` rule out a loss of this many margins in every part."""
MOST_ERRORS = 0.1
"""With a greater share of a side's runs in error, `same` and `better` are withheld."""
FLIPS_SHARE = 0.8
"""Of the error rate of `worse`, for tasks that broke. Pass rates have the rest."""
POSITIVES_SHARE = 0.6
POSITIVES_PACE = 3.0


class Run(NamedTuple):
    task: str
    model: str
    side: Side
    rep: int
    """From 1."""


@dataclass(frozen=True)
class Part:
    """The positives or the negatives, on one model or (None) on all."""

    positive: bool
    model: str | None
    gain: float | None
    harmed: bool


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    gain: float | None
    """New less old, in the mean of the positives' and the negatives' pass rates."""
    interval: tuple[float, float]
    margin: float
    fixed: tuple[str, ...]
    broken: tuple[str, ...]
    parts: tuple[Part, ...]
    tasks_compared: int
    errors: int


@dataclass(frozen=True)
class _Scope:
    positive: bool
    model: str | None
    cases: Indices
    error_rate: float


class Regression:
    """Record what is known, make `next_runs`, and repeat until there are none. It does no I/O."""

    def __init__(
        self,
        tasks: Mapping[str, bool],
        models: Sequence[str],
        *,
        margin: float = MARGIN,
        reps: int | None = None,
        seed: int = 0,
    ) -> None:
        """`tasks` says of each id whether it is a positive.

        `reps` is the most rounds: by default 3, or up to 8 for few tasks. `seed` fixes the order,
        and must not be chosen by looking at results.
        """
        if not tasks or not models:
            raise ValueError("a comparison needs at least one task and one model")
        if not 0 < margin <= 0.5:
            raise ValueError(f"the margin must be above 0 and at most 0.5, not {margin}")
        if reps is not None and reps < 1:
            raise ValueError(f"reps must be at least 1, not {reps}")
        cases = [(task, model) for task in sorted(tasks) for model in sorted(set(models))]
        self._cases = [cases[at] for at in np.random.default_rng(seed).permutation(len(cases))]
        self._number = {case: number for number, case in enumerate(self._cases)}
        self._positive = np.array([tasks[task] for task, _ in self._cases])
        self._margin = margin
        self._rounds = reps or min(8, max(3, math.ceil(64 / len(cases))))
        self.most_reps = max(self._rounds, changes.MOST_PAIRS)
        shape = (len(SIDES), self.most_reps, len(cases))
        self._scores = np.full(shape, np.nan)
        self._ended = np.zeros(shape, bool)
        self._scopes = self._divide(sorted(set(models)))
        own_count = np.where(self._positive, self._positive.sum(), (~self._positive).sum())
        self._stakes = own_count.min() / own_count

    def _divide(self, models: list[str]) -> list[_Scope]:
        scopes = []
        for positive, share in ((True, POSITIVES_SHARE), (False, 1 - POSITIVES_SHARE)):
            cases = np.flatnonzero(self._positive == positive)
            if not len(cases):
                continue
            rate = ERROR_RATE * share
            if len(models) > 1:
                rate /= 2
                for model in models:
                    own = np.array([case for case in cases if self._cases[case][1] == model])
                    scopes.append(_Scope(positive, model, own, rate / len(models)))
            scopes.append(_Scope(positive, None, cases, rate))
        return scopes

    def record(self, run: Run, passed: bool | None) -> None:
        """None is an error that will not be retried. Its pair is left out."""
        if run.rep <= self.most_reps:
            at = SIDES.index(run.side), run.rep - 1, self._number[run.task, run.model]
            self._ended[at] = True
            self._scores[at] = np.nan if passed is None else passed

    def next_runs(self, count: int, running: Collection[Run] = ()) -> list[Run]:
        """At most `count`, none of them recorded or `running`. With none of either, it is over."""
        pairs = self._pairs()
        if self._outcome(pairs) != "unclear":
            return []
        runs: list[Run] = []
        for rep, case in self._wanted(pairs):
            for number, side in enumerate(SIDES):
                run = Run(*self._cases[case], side, rep + 1)
                if not (self._ended[number, rep, case] or run in running or run in runs):
                    runs.append(run)
            if len(runs) >= count:
                break
        return runs[:count]

    def verdict(self) -> Verdict:
        """It may be asked for at any time, as when a limit ends the test."""
        pairs = self._pairs()
        means = pairs.means()
        parts = tuple(
            Part(scope.positive, scope.model, _mean(means[scope.cases]), self._harmed(pairs, scope))
            for scope in self._scopes
        )
        gains = [part.gain for part in parts if part.model is None]
        known = [gain for gain in gains if gain is not None]
        gain = sum(known) / len(known) if len(known) == len(gains) else None
        return Verdict(
            outcome=self._outcome(pairs),
            gain=gain,
            interval=self._interval(pairs),
            margin=self._margin,
            fixed=self._tasks(pairs.moved(1)),
            broken=self._tasks(pairs.moved(-1)),
            parts=parts,
            tasks_compared=len(self._tasks(~np.isnan(means))),
            errors=int(self._errors().sum()),
        )

    def _pairs(self) -> changes.Pairs:
        old, new = self._scores
        return changes.Pairs(new - old, self._ended.all(axis=0), self._rounds)

    def _tasks(self, cases: Flags) -> tuple[str, ...]:
        return tuple(sorted({self._cases[case][0] for case in np.flatnonzero(cases)}))

    def _errors(self) -> Indices:
        errors: Indices = (self._ended & np.isnan(self._scores)).sum(axis=(1, 2))
        return errors

    def _wanted(self, pairs: changes.Pairs) -> list[tuple[int, int]]:
        """Reps and cases: repeats where the sides differed, and then the rounds."""
        wanted = pairs.repeats_wanted()
        queues = []
        for positive in {scope.positive for scope in self._scopes}:
            cases = np.flatnonzero(self._positive == positive)
            places = np.flatnonzero(~pairs.ended[: self._rounds, cases])
            reps, at = np.divmod(places, len(cases))
            pace = POSITIVES_PACE if positive else 1.0
            pace *= min(max(changes.wealth(-pairs.flips_of(cases), changes.FLIP_BETS), 1), 4) ** 2
            turns = reps + (at + 1) / len(cases) / pace
            queues += list(zip(turns.tolist(), reps.tolist(), cases[at].tolist(), strict=True))
        return wanted + [(rep, case) for _, rep, case in sorted(queues)]

    def _outcome(self, pairs: changes.Pairs) -> Outcome:
        if any(self._harmed(pairs, scope) for scope in self._scopes):
            return "worse"
        if (self._errors() > MOST_ERRORS * self._ended.sum(axis=(1, 2))).any():
            return "unclear"
        for scope in self._scopes:
            loss = -PART_MARGINS * self._margin
            if not changes.exceeds(pairs.differences_of(scope.cases), loss, ERROR_RATE):
                return "unclear"
        if self._gain_exceeds(pairs, 1, 0):
            return "better"
        if all(self._gain_exceeds(pairs, sign, -self._margin) for sign in (1, -1)):
            return "same"
        return "unclear"

    def _harmed(self, pairs: changes.Pairs, scope: _Scope) -> bool:
        flips = -pairs.flips_of(scope.cases)
        if changes.exceeds(flips, 0, scope.error_rate * FLIPS_SHARE, changes.FLIP_BETS):
            return True
        losses = -pairs.differences_of(scope.cases)
        return changes.exceeds(losses, 0, scope.error_rate * (1 - FLIPS_SHARE))

    def _gain_exceeds(self, pairs: changes.Pairs, sign: int, gain: float) -> bool:
        staked = pairs.differences_of(np.arange(len(self._cases)), self._stakes)
        return changes.exceeds(sign * staked, gain * self._stakes.mean(), ERROR_RATE)

    def _interval(self, pairs: changes.Pairs) -> tuple[float, float]:
        return invert(
            lambda gain: self._gain_exceeds(pairs, 1, gain),
            lambda gain: self._gain_exceeds(pairs, -1, -gain),
        )


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
