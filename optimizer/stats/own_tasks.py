"""Whether the winner is worse on the user's own tasks, which model-written ones can outvote.

The cells that this adds are never given to the reserve's test, so the verdict is as valid as it
would be without them. Like the harm guard, it only chooses between `auto` and asking a person.
"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from optimizer.errors import LimitReached
from optimizer.stats.harm_guard import TOLERATED
from optimizer.stats.paired_table import BASELINE_SIDE, WINNER_SIDE, Measure, PairedTable, Request
from optimizer.store.confirmation import OwnTasks

MOST_IN_RESERVE = 40
"""No more of the user's own reserve tasks than this are run just for the anchor."""
PAIRS_TO_BE_SURE = 3
"""One pair in ten differs by a fluke, if 5% of cells are flukes. Two of three seldom do."""

Scores = Mapping[Request, float | None]


class OwnTaskCheck:
    def __init__(
        self,
        positive: Sequence[bool],
        own: Sequence[bool],
        models: int,
        scores: Scores,
        most: int | None = None,
    ) -> None:
        """
        Args:
            positive: Each task's polarity.
            own: Whether each task is the user's own.
            models: How many models there are.
            scores: The cells that have been run on these tasks.
            most: How many of the user's own are enough. The default is all.
        """
        self._tasks = len(positive)
        self._own = np.array(own, bool)
        self._needed = sum(own) if most is None else min(most, sum(own))
        self._tally = PairedTable(positive, models)
        self._tally.run(list(scores), lambda requests: [scores[each] for each in requests])
        self._latest: dict[int, tuple[int, int]] = {}
        """For each task that was run, its highest rep and a model that had it."""
        for request in sorted(scores, key=lambda request: (request.rep, request.model)):
            self._latest[request.task] = (request.rep, request.model)

    def settle(self, measure: Measure, seed: int = 0) -> OwnTasks:
        """Run the tasks that are missing, and look again at a loss. A limit only cuts it short."""
        with contextlib.suppress(LimitReached):
            self._run(self._missing(seed), measure)
            if self.result().state == "harmed":
                self._run(self._in_doubt(), measure)
        return self.result()

    def result(self) -> OwnTasks:
        differences = self._tally.differences()[self._own].round(9)
        compared = int((~np.isnan(differences)).sum())
        whose = OwnTasks(
            tasks=self._tasks,
            model_written=self._tasks - len(differences),
            own=len(differences),
            own_run=compared,
            fixed=int((differences >= 0.5).sum()),
            broken=int((differences <= -0.5).sum()),
            state="clear" if compared >= self._needed else "unsettled",
        )
        if not compared:
            return whose
        before = self._tally.score(BASELINE_SIDE, self._own)
        after = self._tally.score(WINNER_SIDE, self._own)
        dropped = round(before - after, 9) > TOLERATED
        if dropped or whose.broken >= max(1, whose.fixed):
            whose = replace(whose, state="harmed")
        return replace(whose, baseline=before, winner=after)

    def _missing(self, seed: int) -> list[int]:
        unmeasured = np.flatnonzero(self._own & np.isnan(self._tally.differences()))
        shuffled: list[int] = np.random.default_rng(seed).permutation(unmeasured).tolist()
        return shuffled[: max(0, self._needed - self.result().own_run)]

    def _in_doubt(self) -> list[int]:
        """Gains are repeated as losses are, so that a lucky one cannot hide a true loss."""
        differs = np.nan_to_num(self._tally.differences()) != 0
        lacking = PAIRS_TO_BE_SURE - self._tally.pairs().astype(int)
        tasks = np.flatnonzero(self._own & differs).tolist()
        return [task for task in tasks for _ in range(lacking[task])]

    def _run(self, tasks: Sequence[int], measure: Measure) -> None:
        """A new pair of cells for each. A task stays on its model, and new ones take turns."""
        requests = []
        for turn, task in enumerate(tasks):
            rep, model = self._latest.get(task, (0, turn % self._tally.models))
            self._latest[task] = (rep + 1, model)
            requests += [Request(winner, task, model, rep + 1) for winner in (False, True)]
        if requests:
            self._tally.run(requests, measure)
