"""What a proposer is shown of the cells of the tuning tasks."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optimizer.claude.transcript import Transcript
from optimizer.search.proposal import failed, passed
from optimizer.stats.cell_request import CellRequest
from optimizer.store.models import Cell
from optimizer.workspace.task import Task

MAX_PASSES = 8


class Briefing:
    """Each task as it went for a candidate, or else for the nearest ancestor that ran it."""

    def __init__(
        self,
        lineage: Sequence[int],
        cells: Mapping[CellRequest[int, int, int], Cell],
        tasks: Sequence[Task],
        owners: Mapping[str, str],
    ) -> None:
        self._owners = owners
        self._lineage = lineage
        self._tasks = tasks
        self._cells: dict[int, dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        """By task, and then by candidate."""
        for request, cell in cells.items():
            if request.wording in lineage and cell.verdict.score is not None:
                self._cells[request.task][request.wording].append(cell)

    def failure(self, task: int, read: Callable[[str], Transcript | None]) -> dict[str, Any]:
        """The task must have failed somewhere in the lineage."""
        by_candidate = self._cells[task]
        failer = next(each for each in self._lineage if _misses(by_candidate[each]))
        cells = by_candidate[failer]
        counts = {}
        for model in dict.fromkeys(cell.model for cell in cells):
            scores = [cell.verdict.score or 0 for cell in cells if cell.model == model]
            counts[model] = (sum(scores), len(scores))
        miss = _misses(cells)[-1]
        inherited_from = None if failer == self._lineage[0] else f"c{failer}"
        owner = self._owners.get(self._tasks[task].id)
        return failed(miss, self._tasks[task], read(miss.key), counts, inherited_from, owner)

    def passes(self, nearness: Sequence[float], rng: random.Random) -> list[dict[str, Any]]:
        """Those nearest to the failures first, since an edit is likeliest to break them."""
        passing = []
        for task, by_candidate in self._cells.items():
            latest = next(by_candidate[each] for each in self._lineage if by_candidate[each])
            if not _misses(latest):
                passing.append(task)
        passing.sort()
        rng.shuffle(passing)
        passing.sort(key=lambda task: -nearness[task])
        return [passed(self._tasks[task]) for task in passing[:MAX_PASSES]]


def _misses(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.verdict.score == 0]
