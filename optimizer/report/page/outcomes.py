"""How a wording did on a task, and whether that is better or worse than another's."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from optimizer.report.analysis import FLIP, Analysis
from optimizer.stats import rates
from optimizer.store.models import Candidate, Cell

TaskMove = Literal["fixed", "broke", "same"]


@dataclass(frozen=True)
class Count:
    """Runs that ended in an error are in neither `passed` nor `graded`."""

    passed: int
    graded: int
    errors: int

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Count":
        scores = [cell.verdict.score for cell in cells]
        errors = scores.count(None)
        return cls(scores.count(1), len(scores) - errors, errors)

    @property
    def failed(self) -> int:
        return self.graded - self.passed

    @property
    def tone(self) -> str:
        if not self.graded:
            return "none"
        return "fail" if self.failed else "pass"

    @property
    def text(self) -> str:
        if self.graded:
            return f"{self.passed} of {self.graded}"
        return "error" if self.errors else "not run"


class Outcomes:
    """The search runs a candidate on few tasks, so on the others its ancestors speak for it."""

    def __init__(self, analysis: Analysis) -> None:
        candidates = analysis.story.candidates
        self._parents = {candidate.id: candidate.parent for candidate in candidates}
        self._cells = {candidate.id: analysis.by_scenario(candidate) for candidate in candidates}

    def by_task(self, candidate: Candidate) -> dict[str, list[Cell]]:
        return self._cells[candidate.id]

    def cells(self, candidate: str, task: str) -> list[Cell]:
        return self._cells[candidate].get(task, [])

    def nearest(self, candidate: str | None, task: str, model: str | None = None) -> str | None:
        """The candidate itself if it has a graded run there, or else its nearest such ancestor."""
        while candidate and self._rate(candidate, task, model) is None:
            candidate = self._parents[candidate]
        return candidate

    def move(self, before: str | None, after: str, task: str) -> TaskMove:
        """Each model is compared with itself."""
        changes = []
        for model in {cell.model for cell in self.cells(after, task)}:
            earlier = self.nearest(before, task, model)
            old = self._rate(earlier, task, model) if earlier else None
            new = self._rate(after, task, model)
            if old is not None and new is not None:
                changes.append(new - old)
        change = fmean(changes) if changes else 0.0
        if abs(change) < FLIP:
            return "same"
        return "fixed" if change > 0 else "broke"

    def _rate(self, candidate: str, task: str, model: str | None) -> float | None:
        cells = self.cells(candidate, task)
        return rates.mean_score(cell for cell in cells if model in (None, cell.model))
