"""How a run tells whoever is watching. The base class tells no one."""

from collections.abc import Sequence

from optimizer.cells.scheduler import Scheduler
from optimizer.evidence.budget import Budget
from optimizer.history.records import Candidate, Cell, Run


class Progress:
    """Any thread may call these."""

    def say(self, text: str) -> None:
        pass

    def watch(self, run: Run, budget: Budget, scheduler: Scheduler) -> None:
        pass

    def phase(self, name: str, cells: int | None = None) -> None:
        pass

    def finished(self, cell: Cell | None = None) -> None:
        pass

    def standings(self, candidates: Sequence[Candidate], best: Candidate) -> None:
        pass
