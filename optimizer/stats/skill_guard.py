"""Whether an edit harms one skill, agent or tool, which an average over many would hide.

Each skill has a sequence of pairs of cells: its own tasks, round after round. Which pair comes next
depends only on the pairs before it, and treats the sides alike. The guard bets that pairs break, as
in `betting`. If the two wordings are alike, the wealth is a martingale, so by Ville's inequality
and the union bound some skill is called harmed with a chance of at most the error rate, however
many there are. When a skill is called clear bears only on cost and power.
"""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.paired_table import BEFORE, SIDES, Measure, Pair, PairedTable
from optimizer.store.confirmation import Harm, SkillChange

ERROR_RATE = 0.02
BETS = np.array([0.5, 0.9])
LEAST_PASSES = 2
"""Of the new wording on each model, before a skill with no break is clear."""
PAIRS_TO_EXPLAIN = 6
"""On each model, before a skill with a break is."""
CLOSE_LOOK = 12
"""On each model: the pairs of a skill that does not pass, and the most tasks of one in `first`."""
LOST = 1 / 4
"""A skill is in doubt while it has lost more than this share of its passes."""
LOST_AT_THE_END = 1 / 2
"""The same once it has had all its pairs, which could not tell the loss from chance."""
FLUKES = 0.1
"""In twice `CLOSE_LOOK` pairs or more, a loss in at most this share of them counts as chance."""
MOST_PAIRS = 60
"""On each model."""
FULL_ROUNDS = 2
"""Later rounds leave out the tasks that both wordings mostly fail, which tell little."""
MOST_ERRORS = 6
"""A skill is given up once so many of its pairs have an error, and most of them."""

_Request = CellRequest[int, str, str]


@dataclass
class _Skill:
    cases: list[tuple[str, str]]
    """Tasks and models, in the order of a round."""
    is_first: bool
    pairs: dict[_Request, Pair] = field(default_factory=dict)
    """All that the table has graded, in or out of the sequence, by the old side's request."""
    state: Harm = "unsettled"
    has_lost: bool = False
    wanted: list[_Request] = field(default_factory=list)


class SkillGuard:
    """It reads whatever the table holds, whoever asked for it."""

    def __init__(
        self,
        table: PairedTable,
        owners: Mapping[str, str],
        *,
        first: Sequence[str] = (),
        error_rate: float = ERROR_RATE,
        seed: int = 0,
        on_each_model: bool = True,
    ) -> None:
        """`owners` has each task's skill. Those in `first` are looked at sooner and closer.

        Without `on_each_model`, passes on any model count towards clearing a skill.
        """
        self._parts = [[model] for model in table.models] if on_each_model else [table.models]
        self._table = table
        self._owners = owners
        rng = np.random.default_rng(seed)
        names = sorted(set(owners.values()))
        ids = sorted(owners)
        tasks = defaultdict(list)
        for at in rng.permutation(len(ids)):
            tasks[owners[ids[at]]].append(ids[at])
        ahead = dict.fromkeys(name for name in first if name in tasks)
        order = [*ahead, *(names[at] for at in rng.permutation(len(names)))]
        self._skills = {name: _Skill(self._round(tasks[name]), name in ahead) for name in order}
        self._threshold = len(names) / error_rate
        self._records_read = 0
        for skill in self._skills.values():
            self._judge(skill)

    def _round(self, tasks: list[str]) -> list[tuple[str, str]]:
        """Models take turns. What the table already has comes first, whatever its results."""
        cases = [
            (tasks[(at + turn) % len(tasks)], model)
            for at in range(len(tasks))
            for turn, model in enumerate(self._table.models)
        ]
        known = self._table.verdicts
        return sorted(cases, key=lambda case: _request(case, 1) not in known)

    def next_cells(
        self, running: Collection[_Request] = (), *, only_losses: bool = False
    ) -> list[_Request]:
        """The next pair of each skill in doubt, losses first. With none, or running, it is over."""
        self._read_table()
        skills = sorted(self._skills.values(), key=lambda skill: not skill.has_lost)
        return [
            request
            for skill in skills
            if skill.has_lost or not only_losses
            for request in skill.wanted
            if request not in running
        ]

    def settle(self, measure: Measure) -> dict[str, SkillChange]:
        """A limit only cuts it short."""
        with contextlib.suppress(LimitReached):
            while requests := self.next_cells():
                self._table.run(requests, measure)
        return self.results()

    def state(self, skill: str) -> Harm:
        self._read_table()
        return self._skills[skill].state

    def those(self, state: Harm) -> list[str]:
        self._read_table()
        return sorted(name for name, skill in self._skills.items() if skill.state == state)

    def results(self) -> dict[str, SkillChange]:
        self._read_table()
        results = {}
        for name, skill in sorted(self._skills.items()):
            pairs = [pair for _, pair in sorted(skill.pairs.items())]
            takers = Counter(pair.after.called or name for pair in pairs if _broke(pair))
            del takers[name]
            before, after = _passes(pairs)
            results[name] = SkillChange(
                tasks=len({pair.task for pair in pairs}),
                runs=len(pairs),
                before=before,
                after=after,
                state=skill.state,
                taken_by=dict(takers.most_common()),
                given_up=skill.state == "unsettled" and not skill.wanted,
            )
        return results

    def _read_table(self) -> None:
        """Only a skill with a new cell is judged again, so that the cost stays linear."""
        records = self._table.records[self._records_read :]
        self._records_read += len(records)
        touched = {}
        for request in records:
            if name := self._owners.get(request.task):
                skill = touched[name] = self._skills[name]
                key = request._replace(wording=BEFORE)
                skill.pairs.pop(key, None)
                if pair := self._table.graded_pair(key):
                    skill.pairs[key] = pair
        for skill in touched.values():
            self._judge(skill)

    def _judge(self, skill: _Skill) -> None:
        read, wanted = self._read_sequence(skill)
        before, after = _passes(skill.pairs.values())
        is_long = len(read) >= 2 * CLOSE_LOOK * len(self._table.models)
        by_chance = FLUKES * len(read) if is_long else 0
        skill.has_lost = before - after > max(LOST * before, by_chance)
        if not skill.has_lost:
            is_clear = all(self._is_checked(skill, models) for models in self._parts)
            skill.state = "clear" if is_clear else "unsettled"
        elif _most_wealth(read) >= self._threshold:
            skill.state = "harmed"
        elif not wanted and len(read) > MOST_PAIRS / 2:
            skill.state = "unsettled" if before - after > LOST_AT_THE_END * before else "clear"
        else:
            skill.state = "unsettled"
        skill.wanted = wanted if skill.state == "unsettled" else []

    def _is_checked(self, skill: _Skill, models: Sequence[str]) -> bool:
        pairs = [pair for key, pair in skill.pairs.items() if key.model in models]
        if len(pairs) >= CLOSE_LOOK:
            return True
        tasks = len(skill.cases) // len(self._table.models)
        if skill.is_first and len({pair.task for pair in pairs}) < tasks:
            return False
        if any(map(_broke, pairs)) and len(pairs) < PAIRS_TO_EXPLAIN:
            return False
        return _passes(pairs)[1] >= LEAST_PASSES

    def _read_sequence(self, skill: _Skill) -> tuple[list[Pair], list[_Request]]:
        """Its graded pairs up to the first that is unfinished, and the cells which that lacks."""
        read: list[Pair] = []
        errors = 0
        known = self._table.verdicts
        for key in itertools.islice(_sequence(skill), MOST_PAIRS * len(self._table.models)):
            if key in skill.pairs:
                read.append(skill.pairs[key])
                continue
            sides = [key._replace(wording=side) for side in SIDES]
            if lacking := [side for side in sides if side not in known]:
                return read, lacking
            errors += 1
            if errors >= max(MOST_ERRORS, len(skill.cases)) and errors > len(read):
                break
        return read, []


def _sequence(skill: _Skill) -> Iterator[_Request]:
    """The old side's requests. It must not be read past an unfinished pair."""
    tried: Counter[tuple[str, str]] = Counter()
    passed: Counter[tuple[str, str]] = Counter()
    for number in itertools.count(1):
        telling = {case for case in skill.cases if 2 * passed[case] >= tried[case]}
        narrowed = {model for _, model in telling} if number > FULL_ROUNDS else set()
        for case in skill.cases:
            if case in telling or case[1] not in narrowed:
                tried[case] += 1
                key = _request(case, tried[case])
                yield key
                pair = skill.pairs.get(key)
                passed[case] += bool(pair and (pair.before.score or pair.after.score))


def _request(case: tuple[str, str], rep: int) -> _Request:
    task, model = case
    return CellRequest(BEFORE, task, model, rep)


def _most_wealth(pairs: Sequence[Pair]) -> float:
    losses = [bool(pair.before.score) - bool(pair.after.score) for pair in pairs]
    return float(np.cumprod(1 + np.outer(losses, BETS), axis=0).mean(axis=1).max(initial=1))


def _passes(pairs: Collection[Pair]) -> tuple[int, int]:
    before = sum(pair.before.score == 1 for pair in pairs)
    return before, sum(pair.after.score == 1 for pair in pairs)


def _broke(pair: Pair) -> bool:
    return bool(pair.before.score and not pair.after.score)
