"""Whether an edit harms one skill, agent or tool, which an average over many would hide.

Each skill has a fixed sequence of pairs of cells: its own tasks, round after round. The guard bets
on it that pairs break, as in `betting`. If the two wordings are alike, the wealth is a martingale,
so by Ville's inequality and the union bound some skill is called harmed with a chance of at most
the error rate, however many there are. When a skill is called clear bears only on cost and power.
"""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.paired_table import SIDES, Measure, PairedTable
from optimizer.store.confirmation import Harm, SkillChange

ERROR_RATE = 0.02
BETS = np.array([0.6, 0.95])
LEAST_PASSES = 2
"""Of the new wording, before a skill with no break is clear."""
PAIRS_TO_EXPLAIN = 6
"""Before one with a break is, or one that neither wording fires."""
LOST = 1 / 3
"""A skill is in doubt while it has lost more than this share of its passes."""
MOST_PAIRS = 36

_Pair = list[CellRequest[int, str, str]]


class SkillGuard:
    """It keeps no results of its own, and reads whatever the table holds."""

    def __init__(
        self,
        table: PairedTable,
        owners: Mapping[str, str],
        *,
        first: Sequence[str] = (),
        error_rate: float = ERROR_RATE,
        seed: int = 0,
    ) -> None:
        """`owners` has each task's skill. The skills in `first` are looked at before the rest."""
        self._table = table
        self._rng = np.random.default_rng(seed)
        tasks = defaultdict(list)
        for task in sorted(owners):
            tasks[owners[task]].append(task)
        order = dict.fromkeys([*(skill for skill in first if skill in tasks), *sorted(tasks)])
        self._tasks = {skill: tasks[skill] for skill in order}
        self._pairs = {skill: self._sequence(own) for skill, own in self._tasks.items()}
        self._threshold = len(tasks) / error_rate

    def _sequence(self, tasks: list[str]) -> list[_Pair]:
        """Tasks and models that the table already has come first, whatever their results."""
        table = self._table
        cases = [(task, model) for task in tasks for model in table.models]
        cases = [cases[index] for index in self._rng.permutation(len(cases))]
        cases.sort(key=lambda case: CellRequest(0, case[0], case[1], 1) not in table.verdicts)
        return [
            [CellRequest(side, *cases[at % len(cases)], at // len(cases) + 1) for side in SIDES]
            for at in range(MOST_PAIRS)
        ]

    def next_cells(
        self, running: Collection[CellRequest[int, str, str]] = ()
    ) -> list[CellRequest[int, str, str]]:
        """The next pair of each skill that is in doubt. With none, and none running, it is over."""
        known = self._table.verdicts
        wanted = []
        for skill, pairs in self._pairs.items():
            if self.state(skill) == "unsettled":
                wanted += next((pair for pair in pairs if not all(map(known.get, pair))), [])
        return [each for each in wanted if each not in known and each not in running]

    def settle(self, measure: Measure) -> dict[str, SkillChange]:
        """A limit only cuts it short."""
        with contextlib.suppress(LimitReached):
            while requests := self.next_cells():
                self._table.run(requests, measure)
        return self.results()

    def state(self, skill: str) -> Harm:
        scores = self._scores(skill)
        before, after = scores.sum(axis=0)
        wealth = np.cumprod(1 + np.outer(scores[:, 0] - scores[:, 1], BETS), axis=0).mean(axis=1)
        is_lost = before - after > LOST * before
        if is_lost:
            return "harmed" if wealth.max() >= self._threshold else "unsettled"
        has_no_break = after >= LEAST_PASSES and not (scores[:, 0] > scores[:, 1]).any()
        return "clear" if has_no_break or len(scores) >= PAIRS_TO_EXPLAIN else "unsettled"

    def _scores(self, skill: str) -> np.ndarray:
        """A row for each pair up to the first that is unfinished, less those with an error."""
        rows = []
        for pair in self._pairs[skill]:
            verdicts = [self._table.verdicts.get(request) for request in pair]
            if not all(verdicts):
                break
            scores = [verdict.score for verdict in verdicts if verdict]
            if None not in scores:
                rows.append(scores)
        return np.array(rows, int).reshape(-1, 2)

    def results(self) -> dict[str, SkillChange]:
        owner_of = {task: skill for skill, tasks in self._tasks.items() for task in tasks}
        graded = defaultdict(list)
        for pair in self._table.graded_pairs():
            graded[owner_of.get(pair.task)].append(pair)
        results = {}
        for skill in sorted(self._tasks):
            pairs = graded[skill]
            lost = [pair.after for pair in pairs if pair.before.score and not pair.after.score]
            takers = Counter(each.called for each in lost if each.called and each.called != skill)
            results[skill] = SkillChange(
                tasks=len({pair.task for pair in pairs}),
                runs=len(pairs),
                before=sum(pair.before.score == 1 for pair in pairs),
                after=sum(pair.after.score == 1 for pair in pairs),
                state=self.state(skill),
                taken_by=dict(takers.most_common()),
            )
        return results
