"""The seam between wanting a job run and where it runs."""

import threading
from pathlib import Path
from typing import Protocol

from optimizer.claude import process
from optimizer.claude.access import Access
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
