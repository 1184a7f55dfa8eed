"""Progress on standard error: a live view on a terminal, plain lines elsewhere."""

import contextlib
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar

from optimizer.files.text import one_line, visible
from optimizer.measure.progress import Gauge, Progress
from optimizer.report.figures import duration, passed_text
from optimizer.report.sentences.counts import record_of
from optimizer.report.terminal.basics import console, line, table
from optimizer.store.models import BASELINE, Candidate, Cell

PLAIN_EVERY_SECONDS = 10
_PHASE_NAMES = {
    "full grid, baseline": "tuning tasks, current wording",
    "full grid, winner": "tuning tasks, new wording",
    "reserve": "held-out tasks",
    "projects": "writing the tasks' files",
    "screening": "trying the current wording",
}


class Watcher(Progress):
    def __init__(self) -> None:
        self.console = console(stderr=True)
        self._lock = threading.Lock()
        self._phase = "starting"
        self._done = 0
        self._errors = 0
        self._total: int | None = None
        self._gauge: Callable[[], Gauge] | None = None
        self._candidates: Sequence[Candidate] = ()
        self._best: Candidate | None = None
        self._printed = time.monotonic()

    def say(self, text: str) -> None:
        # A closed terminal must not end a paid run.
        with contextlib.suppress(OSError, ValueError):
            if self.console.is_terminal:
                self.console.print(line(text))
            else:
                sys.stderr.write(visible(text) + "\n")
                sys.stderr.flush()

    def watch(self, gauge: Callable[[], Gauge]) -> None:
        self._gauge = gauge

    def phase(self, name: str, cells: int | None = None) -> None:
        self._phase = _PHASE_NAMES.get(name, name)
        self._done = 0
        self._total = cells
        self._tell()

    def finished(self, cell: Cell | None = None) -> None:
        with self._lock:
            self._done += 1
            # The total is an estimate, and one that has been passed says nothing.
            if self._total is not None and self._done > self._total:
                self._total = None
            self._errors += bool(cell and cell.verdict.status == "error")
            if time.monotonic() - self._printed > PLAIN_EVERY_SECONDS:
                self._tell()

    def standings(self, candidates: Sequence[Candidate], best: Candidate) -> None:
        self._candidates = candidates
        self._best = best

    def _tell(self) -> None:
        self._printed = time.monotonic()
        if not self.console.is_terminal:
            self.say("; ".join(self._facts()))

    def _facts(self) -> Iterator[str]:
        count = f"{self._done}/{self._total}" if self._total else str(self._done)
        if not (self._done or self.console.is_terminal):
            count = f"{self._total} to do" if self._total else "starting"
        errors = f", {self._errors} errors" if self._errors else ""
        yield f"{self._phase}: {count}{errors}"
        if self._best and self._best.standing.score is not None:
            current = f"the current wording {record_of(self._candidates[0])}"
            is_new = self._best.id != BASELINE
            yield f"best {self._best.id} {record_of(self._best)}, {current}" if is_new else current
        if self._gauge:
            yield from _gauge_facts(self._gauge())

    def __rich__(self) -> RenderableType:
        bar = ProgressBar(self._total, self._done, width=min(60, self.console.width))
        parts: list[RenderableType] = [Padding(bar, 0), *map(line, self._facts())]
        racing = [c for c in self._candidates if c.standing.verdict == "racing"][-6:]
        rows = [(c.id, passed_text(c.standing), c.proposer, one_line(c.why, 48)) for c in racing]
        if rows:
            parts.append(table("trying", "passed", "from", "edit", rows=rows, fold=False))
        return Group(*parts)


def _gauge_facts(gauge: Gauge) -> Iterator[str]:
    spent = f"${gauge.usd:.2f}"
    if gauge.usd_limit:
        spent += f" of ${gauge.usd_limit:.2f}"
    if gauge.rehearsal:
        # The stand-in's dollars are no estimate of Claude's, and matter only beside a limit.
        spent = f"{spent} (rehearsal, so free)" if gauge.usd_limit else "free"
    if not math.isinf(gauge.seconds_left):
        spent += f", {duration(gauge.seconds_left)} left"
    yield spent
    if gauge.seconds_paused:
        yield f"backing off for {duration(gauge.seconds_paused)}"
    if gauge.width < gauge.jobs:
        yield f"{gauge.width} of {gauge.jobs} at a time"


@contextlib.contextmanager
def watching() -> Iterator[Watcher]:
    watcher = Watcher()
    live = Live(
        watcher,
        console=watcher.console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    if watcher.console.is_terminal:
        live.start()
    try:
        yield watcher
    finally:
        with contextlib.suppress(OSError):
            if watcher.console.is_terminal:
                live.stop()
