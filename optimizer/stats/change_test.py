"""The stopping rule of `wordopt test`: which cells to run next, and when the answer is clear.

A *case* is a task on a model. Each polarity's cases are shuffled once, and rechecked in that order,
round after round (see `rechecks`). Every test bets on a sequence of rechecks that is fixed
beforehand, and reads it only up to the first one that is unfinished. So no test's error rate
depends on the order in which results arrive, on which were stored already, or on when it is read.

With several skills, each is also guarded by itself (see `skill_guard`), on the same cells.

The verdict is about these tasks. benchmarks/test.md says what is proved and what is measured.
"""

import heapq
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from optimizer.checker.verdict import Verdict
from optimizer.stats import rechecks, skill_guard
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.paired_table import SIDES, Moves, PairedTable
from optimizer.stats.score import Floats, estimate
from optimizer.stats.significance import invert
from optimizer.store.confirmation import SkillChange

ChangeOutcome = Literal["better", "worse", "same", "unclear"]

ERROR_RATE = 0.05
MARGIN = 0.1
MAX_MARGIN = 0.5
PART_MARGINS = 1.5
"""`same` and `better` rule out a loss of this many margins in every part."""
MOST_ERRORS = 0.1
"""With a greater share of a side's cells in error, `same` and `better` are withheld."""
HOPELESS_ERRORS = 20
"""The test ends when a side has this many errors, and more errors than scores."""
REPS = 3
FEWEST_PAIRS = 120
"""That the default `reps` allows, so that a few tasks can still be shown to be the same."""
PASSES_TO_CHECK = 4
"""A part is unchecked until the new side has passed so many of its cases, or all were compared."""

# These bear on power and cost only. The error rates hold whatever they are.
POSITIVES_SHARE = 0.6
"""Of the error rate of `worse`."""
POOLED_SHARE = 0.7
"""Of a polarity's error rate, for all models together. Single models share the rest."""
HEAD_START = 60
HEAD_PACE = 4
"""For their first `HEAD_START` rechecks, the positives get this many to each of the negatives'."""
MOST_HASTE = 4
"""A polarity that looks harmed is rechecked up to this many times as fast."""
HARM_BETS = np.array([0.6, 0.85, 0.95])
RATE_BETS = np.array([0.3, 0.6, 0.85])


@dataclass(frozen=True)
class Part:
    """The positives or the negatives, on one model or (None) on all."""

    positive: bool
    model: str | None
    gain: float | None
    harmed: bool


@dataclass(frozen=True)
class Unchecked:
    """What a limit or errors kept a test from finding out. With any of it, it does not pass."""

    skills: list[str] = field(default_factory=list)
    """Those that are neither clear nor harmed."""
    polarities: list[str] = field(default_factory=list)
    """`positive` or `negative`, if too few such tasks were compared on some model."""
    breaks: list[str] = field(default_factory=list)
    """Ids of tasks that broke, which no further run or verdict has explained."""

    def __bool__(self) -> bool:
        return bool(self.skills or self.polarities or self.breaks)


@dataclass(frozen=True)
class ChangeVerdict:
    outcome: ChangeOutcome
    gain: float | None
    """New less old, in the mean of the positives' and the negatives' pass rates."""
    interval: tuple[float, float]
    margin: float
    moves: Moves
    parts: tuple[Part, ...]
    errors: int
    too_many_errors: bool
    """Whether they rule out `same` and `better`."""
    skills: dict[str, SkillChange]
    unchecked: Unchecked | None


@dataclass
class _Case:
    task: str
    model: str
    pairs: list[int | None] = field(default_factory=list)
    """The difference at each rep, up to the first that lacks a side."""
    finished: list[rechecks.Recheck] = field(default_factory=list)
    under_way: bool = False

    def looks_broken(self) -> bool:
        graded = _scored(self.pairs)
        return bool(2 * (graded < 0).sum() > len(graded))

    def has_lone_break(self) -> bool:
        """Whether its only graded pair broke."""
        return -1 in self.pairs and self.pairs.count(None) == len(self.pairs) - 1


@dataclass(frozen=True)
class _Scope:
    """The cases of a `Part`, and its share of the error rate of `worse`."""

    positive: bool
    model: str | None
    cases: list[_Case]
    error_rate: float

    def sequence(self) -> list[rechecks.Recheck]:
        """Round after round, up to the first recheck that is not finished."""
        rounds = min(len(case.finished) for case in self.cases)
        sequence = [case.finished[number] for number in range(rounds) for case in self.cases]
        for case in self.cases:
            if len(case.finished) == rounds:
                break
            sequence.append(case.finished[rounds])
        return sequence

    def differences(self) -> Floats:
        return _scored([each.difference for each in self.sequence()])

    def harm(self) -> Floats:
        """The wealth, after each recheck, of one who bets that tasks broke."""
        return _wealth(-_scored([each.change for each in self.sequence()]), 0, HARM_BETS)

    def is_harmed(self) -> bool:
        return bool(self.harm().max() >= 1 / self.error_rate)


class ChangeTest:
    """Record what is known, make `next_cells`, and repeat until there are none. It does no I/O."""

    def __init__(
        self,
        tasks: Mapping[str, bool],
        models: Sequence[str],
        *,
        margin: float = MARGIN,
        reps: int | None = None,
        seed: int = 0,
        owners: Mapping[str, str] | None = None,
        first: Sequence[str] = (),
    ) -> None:
        """`tasks` says of each id whether it is a positive.

        The test ends `unclear` once it has used as many cells as `reps` of every case on each side
        would take: by default 3, or more for few tasks. `seed` fixes the order, and must not be
        chosen by looking at results. `owners` and `first` are the `SkillGuard`'s, which may go
        beyond the default `reps`, but not beyond one that is given.
        """
        if not tasks or not models:
            raise ValueError("a comparison needs at least one task and one model")
        if not 0 < margin <= MAX_MARGIN:
            raise ValueError(f"the margin must be above 0 and at most {MAX_MARGIN}, not {margin}")
        if reps is not None and reps < 1:
            raise ValueError(f"reps must be at least 1, not {reps}")
        keys = [(task, model) for task in sorted(tasks) for model in sorted(set(models))]
        order = np.random.default_rng(seed).permutation(len(keys))
        self._cases = {keys[at]: _Case(*keys[at]) for at in order}
        error_rate = ERROR_RATE - (skill_guard.ERROR_RATE if owners else 0)
        self._scopes = _divide(list(self._cases.values()), tasks, error_rate)
        self._polarities = [scope for scope in self._scopes if scope.model is None]
        self._margin = margin
        self._has_reps_limit = reps is not None
        reps = reps or max(REPS, math.ceil(FEWEST_PAIRS / len(keys)))
        self._most_pairs = reps * len(keys)
        self.most_reps = 2 * reps * rechecks.MOST_PAIRS
        """Only the guard asks for a higher rep, and only after the one before it."""
        self.table = PairedTable(tasks, models)
        self._guard = skill_guard.SkillGuard(self.table, owners or {}, first=first, seed=seed)

    def record(self, request: CellRequest[int, str, str], verdict: Verdict) -> None:
        """An error will not be retried, and its pair is never scored."""
        self.table.record(request, verdict)
        verdicts = self.table.verdicts
        case = self._cases[request.task, request.model]
        while len(case.pairs) < self.most_reps:
            pair = _next_pair(case)
            if any(side not in verdicts for side in pair):
                break
            old, new = (verdicts[side].score for side in pair)
            case.pairs.append(None if old is None or new is None else new - old)
            case.finished, case.under_way = rechecks.split(case.pairs)

    def next_cells(
        self, count: int, running: Collection[CellRequest[int, str, str]] = ()
    ) -> list[CellRequest[int, str, str]]:
        """At most `count`, none of them recorded or `running`. With none of either, it is over."""
        if self._guard.those("harmed") or self._is_hopeless():
            return []
        outcome = self._overall_outcome()
        # What may have broken is followed up even after the verdict, so as to name it.
        wanted = self._guard.next_cells(only_losses=outcome == "worse")
        if self._has_reps_limit:
            wanted = [each for each in wanted if each.rep <= self.most_reps]
        if outcome != "worse":
            wanted += self._next_for_all(outcome, count + len(running))
        known = self.table.verdicts
        wanted = [each for each in dict.fromkeys(wanted) if each not in known]
        if self._has_reps_limit:
            pairs = dict.fromkeys(each._replace(wording=0) for each in wanted)
            allowed = set(list(pairs)[: self._pairs_left()])
            wanted = [each for each in wanted if each._replace(wording=0) in allowed]
        return [each for each in wanted if each not in running][:count]

    def _next_for_all(self, outcome: ChangeOutcome, count: int) -> list[CellRequest[int, str, str]]:
        cases = [case for case in self._cases.values() if case.under_way or case.has_lone_break()]
        if outcome == "unclear":
            cases += self._next_rechecks(count)
        pairs_left = self._pairs_left()
        # The guard may have used up the pairs, but a first look and a second at a break are due.
        cases = [
            case
            for place, case in enumerate(case for case in cases if len(case.pairs) < self.most_reps)
            if place < pairs_left or not case.pairs or case.has_lone_break()
        ]
        return [request for case in cases for request in _next_pair(case)]

    def _pairs_left(self) -> int:
        return max(self._most_pairs - sum(len(case.pairs) for case in self._cases.values()), 0)

    def verdict(self, *, cut_short: bool = False) -> ChangeVerdict:
        """It may be asked for at any time. `cut_short` says that a limit ended the test."""
        blocks = self._blocks()
        outcome = self.outcome()
        return ChangeVerdict(
            outcome=outcome,
            gain=_gain(self._polarities),
            interval=invert(
                lambda gain: _exceeds(blocks, gain), lambda gain: _exceeds(-blocks, -gain)
            ),
            margin=self._margin,
            moves=self._moves(),
            parts=tuple(
                Part(scope.positive, scope.model, _gain([scope]), scope.is_harmed())
                for scope in self._scopes
            ),
            errors=sum(errors for errors, _ in self._errors()),
            too_many_errors=self._has_too_many_errors(),
            skills=self._guard.results(),
            unchecked=(self._unchecked(cut_short) or None) if outcome == "unclear" else None,
        )

    def outcome(self) -> ChangeOutcome:
        overall = self._overall_outcome()
        if overall == "worse" or self._guard.those("harmed"):
            return "worse"
        has_lone_break = any(case.has_lone_break() for case in self._cases.values())
        return "unclear" if has_lone_break or self._guard.those("unsettled") else overall

    def _unchecked(self, cut_short: bool) -> Unchecked:
        """A break that came back is explained by a verdict, or by all the runs that were due."""
        ended_early = cut_short or self._has_reps_limit or self._has_too_many_errors()
        is_open = ended_early and self._overall_outcome() == "unclear"
        broken = _Case.looks_broken if is_open else _Case.has_lone_break
        polarities = {scope.positive for scope in self._scopes if not self._is_checked(scope)}
        return Unchecked(
            skills=self._guard.those("unsettled"),
            polarities=["positive" if each else "negative" for each in sorted(polarities)[::-1]],
            breaks=sorted({case.task for case in self._cases.values() if broken(case)}),
        )

    def _is_checked(self, scope: _Scope) -> bool:
        compared = passed = 0
        for case in scope.cases:
            reps = range(1, len(case.pairs) + 1)
            requests = (CellRequest(0, case.task, case.model, rep) for rep in reps)
            pairs = list(filter(None, map(self.table.graded_pair, requests)))
            compared += bool(pairs)
            passed += any(pair.after.score for pair in pairs)
        return compared == len(scope.cases) or passed >= PASSES_TO_CHECK

    def _overall_outcome(self) -> ChangeOutcome:
        if any(scope.is_harmed() for scope in self._scopes):
            return "worse"
        if self._has_too_many_errors():
            return "unclear"
        # These need every one of their tests to pass, so the tests do not share the error rate.
        loss = -PART_MARGINS * self._margin
        if not all(_exceeds(scope.differences(), loss) for scope in self._scopes):
            return "unclear"
        blocks = self._blocks()
        if _exceeds(blocks, 0):
            return "better"
        if _exceeds(blocks, -self._margin) and _exceeds(-blocks, -self._margin):
            return "same"
        return "unclear"

    def _blocks(self) -> Floats:
        """A row of differences for each polarity, cut to one length so that they weigh the same."""
        rows = [scope.differences() for scope in self._polarities]
        length = min(map(len, rows))
        return np.array([row[:length] for row in rows])

    def _next_rechecks(self, count: int) -> list[_Case]:
        # Or a head start on few positives could use up the runs before any negative has one.
        firsts = (case for scope in self._polarities for case in scope.cases[:PASSES_TO_CHECK])
        repeats_wait = not all(case.pairs for case in firsts)
        queue = []
        for scope in self._polarities:
            haste = min(max(scope.harm()[-1], 1), MOST_HASTE)
            for place, case in enumerate(scope.cases):
                if case.under_way or len(case.pairs) == self.most_reps:
                    continue
                number = len(case.finished) * len(scope.cases) + place + 1
                pace = HEAD_PACE if scope.positive and number <= HEAD_START else 1
                waits = repeats_wait and bool(case.finished)
                queue.append(((waits, number / pace / haste), case))
        return [case for _, case in heapq.nsmallest(count, queue, key=lambda entry: entry[0])]

    def _errors(self) -> list[tuple[int, int]]:
        """Each side's errors and cells."""
        table = self.table
        return [(int(table.errors(side).sum()), int(table.cells(side).sum())) for side in SIDES]

    def _has_too_many_errors(self) -> bool:
        return any(errors > MOST_ERRORS * cells for errors, cells in self._errors())

    def _is_hopeless(self) -> bool:
        return any(errors >= max(HOPELESS_ERRORS, cells / 2) for errors, cells in self._errors())

    def _moves(self) -> Moves:
        """One model is enough, since harm to one is `worse`. The flip must have come back."""
        twins = self.table.twins_only()
        by_model = [twins.only(model=model).moves(rechecks.LEAD) for model in twins.models]
        broke = {task for moves in by_model for task in moves.broke}
        return Moves(
            fixed=sorted({task for moves in by_model for task in moves.fixed} - broke),
            broke=sorted(broke),
            compared=sorted({task for moves in by_model for task in moves.compared}),
        )


def _gain(scopes: Sequence[_Scope]) -> float | None:
    """From the first pair of each recheck. None until every scope has one."""
    means, positive = [], []
    for scope in scopes:
        by_case = [_scored([each.difference for each in case.finished]) for case in scope.cases]
        known = [differences.mean() for differences in by_case if len(differences)]
        if not known:
            return None
        means += known
        positive += [scope.positive] * len(known)
    return estimate(np.array(means), np.array(positive)).mean


def _divide(cases: list[_Case], is_positive: Mapping[str, bool], error_rate: float) -> list[_Scope]:
    models = sorted({case.model for case in cases})
    scopes = []
    for positive, share in ((True, POSITIVES_SHARE), (False, 1 - POSITIVES_SHARE)):
        own = [case for case in cases if is_positive[case.task] == positive]
        if not own:
            continue
        rate = error_rate * (share if len(own) < len(cases) else 1)
        if len(models) == 1:
            scopes.append(_Scope(positive, None, own, rate))
            continue
        scopes.append(_Scope(positive, None, own, rate * POOLED_SHARE))
        for model in models:
            on_model = [case for case in own if case.model == model]
            scopes.append(
                _Scope(positive, model, on_model, rate * (1 - POOLED_SHARE) / len(models))
            )
    return scopes


def _next_pair(case: _Case) -> list[CellRequest[int, str, str]]:
    return [CellRequest(side, case.task, case.model, len(case.pairs) + 1) for side in SIDES]


def _scored(values: Sequence[float | None]) -> Floats:
    return np.array([value for value in values if value is not None], float)


def _wealth(values: Floats, null: float, bets: Floats) -> Floats:
    """At the start and after each bet that the mean of `values` is above `null`, as in `betting`.

    With several rows, a column is one block of bets.
    """
    logs = np.log1p(np.multiply.outer(np.atleast_2d(values), bets)) - np.log1p(null * bets)
    # The cap only prevents an overflow.
    wealth = np.exp(np.minimum(logs.sum(axis=0).cumsum(axis=0), 100)).mean(axis=1)
    return np.concatenate([[1.0], wealth])


def _exceeds(differences: Floats, gain: float) -> bool:
    return bool(_wealth(differences, gain, RATE_BETS).max() >= 1 / ERROR_RATE)
