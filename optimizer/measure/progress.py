"""How a verb tells whoever is watching, and how they can stop it."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from optimizer.errors import Interrupted
from optimizer.store.models import Candidate, Cell


@dataclass(frozen=True)
class Gauge:
    """A run's spending and pace at one moment."""

    usd: float
    usd_limit: float | None
    seconds_left: float
    seconds_paused: float
    width: int
    """How many cells may run at once now, of the `jobs` that were asked for."""
    jobs: int
    rehearsal: bool


class Progress:
    """Tells no one. Override what you want to hear of; any thread may call it."""

    def say(self, text: str) -> None:
        """A message for a person: who pays, the plan, a warning."""

    def phase(self, name: str, cells: int | None = None) -> None:
        """A step begins, which takes this many cells if that is known."""

    def finished(self, cell: Cell | None = None) -> None:
        """One piece of that step is done."""

    def watch(self, gauge: Callable[[], Gauge]) -> None:
        pass

    def standings(self, candidates: Sequence[Candidate], best: Candidate) -> None:
        pass


class Cancel:
    """Stops a verb from another thread. The verb saves its work and raises `Interrupted`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reason: str | None = None
        self._listeners: list[Callable[[Interrupted], None]] = []

    def request(self, reason: str = "interrupted") -> None:
        with self._lock:
            self._reason = self._reason or reason
            self._tell()

    @property
    def is_heard(self) -> bool:
        """Whether a verb is at work that a request would stop."""
        return bool(self._listeners)

    @contextlib.contextmanager
    def heard_by(self, halt: Callable[[Interrupted], None]) -> Iterator[None]:
        with self._lock:
            self._listeners.append(halt)
            self._tell()
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(halt)

    def _tell(self) -> None:
        if self._reason:
            for halt in self._listeners:
                halt(Interrupted(self._reason, stopped="interrupted"))
