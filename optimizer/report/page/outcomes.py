"""How a wording did on a task, and whether that is better or worse than another's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from optimizer.stats.paired_table import Moves
from optimizer.store.models import Cell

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


def move_of(task: str, moves: Moves) -> TaskMove:
    if task in moves.fixed:
        return "fixed"
    return "broke" if task in moves.broke else "same"
