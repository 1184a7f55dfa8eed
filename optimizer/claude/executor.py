"""The seam between wanting a job run and where it runs."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from optimizer.claude import process
from optimizer.claude.access import REHEARSAL, Access
from optimizer.claude.job import Job
from optimizer.claude.sandbox import sandbox_home, sweep
from optimizer.claude.transcript import Transcript


class Executor(Protocol):
    """Runs a job once, and may be called from many threads. The caller owns retries and the budget.

    A crash is a transcript that did not finish, not an exception. Setting `stop` ends the run
    early.
    """

    def run(self, job: Job, stop: threading.Event | None = None) -> Transcript: ...


class LocalExecutor:
    def __init__(self, binary: Path, access: Access) -> None:
        self.binary = binary
        self.access = access
        self.home = sandbox_home()
        sweep(self.home)

    def run(self, job: Job, stop: threading.Event | None = None) -> Transcript:
        stop = stop or threading.Event()
        return process.run(job, self.binary, self.access, self.home, stop.is_set)


MakeExecutor = Callable[[Path, Access], Executor]

# Not a context variable, which the threads of a pool would not inherit.
_handed_in: list[MakeExecutor] = []


def executor_for(binary: Path, access: Access) -> Executor:
    """What runs jobs on this machine. Every cell, probe and text model gets its executor here."""
    if not _handed_in:
        return LocalExecutor(binary, access)
    if access.backend == REHEARSAL or access.backend.startswith("127.0.0.1:"):
        return _handed_in[-1](binary, access)
    return _Barred(access.backend)


@contextlib.contextmanager
def executors_from(make: MakeExecutor) -> Iterator[None]:
    """Within it, `make` gives the executors of this whole process, for tests and benchmarks.

    They serve loopback alone, so that nothing they record is stored as a hosted model's.
    """
    _handed_in.append(make)
    try:
        yield
    finally:
        _handed_in.pop()


class _Barred:
    """It fails only when asked to run, since stored cells are read without running any."""

    def __init__(self, backend: str) -> None:
        self._backend = backend

    def run(self, job: Job, stop: threading.Event | None = None) -> Transcript:
        raise RuntimeError(f"an executor that was handed in cannot stand for {self._backend}")
