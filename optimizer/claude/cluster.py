"""Cells on Dask workers. A job carries its own files, and a worker pays with its own credential."""

import contextlib
import re
import threading
import time
import uuid
from dataclasses import replace
from functools import cache
from pathlib import Path

from optimizer.claude import process
from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary
from optimizer.claude.job import Job
from optimizer.claude.sandbox import sandbox_home, sweep
from optimizer.claude.transcript import Transcript
from optimizer.errors import BadInput, ProviderStop

_WAIT_FOR_A_WORKER_SECONDS = 120


class ClusterExecutor:
    def __init__(self, address: str, rehearsal: Access | None) -> None:
        try:
            import distributed
        except ImportError:
            raise BadInput(
                "--cluster needs Dask; install wordopt with its extra: pip install '.[cluster]'"
            ) from None
        if not re.fullmatch(r"((tcp|tls)://)?[\w.:\[\]-]+:\d{1,5}", address):
            raise BadInput(
                f'--cluster is "{address}"; '
                "give the scheduler's address, such as tcp://10.0.0.5:8786"
            )
        self._rehearsal = rehearsal
        self._name = uuid.uuid4().hex
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=30)
            workers = self._client.run(_describe)
        except Exception as error:
            raise BadInput(
                f"--cluster {address}: {error}; "
                "start `dask scheduler`, and `dask worker` where wordopt is installed"
            ) from None
        self.access = rehearsal or _shared_access(workers)
        self.threads = sum(self._client.nthreads().values())

    def run(self, job: Job, stop: threading.Event | None = None) -> Transcript:
        from distributed import Event

        name = uuid.uuid4().hex
        deadline = time.monotonic() + job.caps.seconds + _WAIT_FOR_A_WORKER_SECONDS
        job = replace(job, on_spend=None)
        future = self._client.submit(
            _work, job, self._rehearsal, name, self._name, key=f"cell-{name}"
        )
        try:
            while time.monotonic() < deadline and not (stop and stop.is_set()):
                with contextlib.suppress(TimeoutError):
                    transcript: Transcript = future.result(timeout=0.5)
                    return transcript
            problem = "no worker answered"
        except Exception as error:
            problem = str(error)
        finally:
            with contextlib.suppress(Exception):
                future.cancel()
                Event(name, self._client).clear()
        return Transcript(job.turns, [], ended="lost", stderr=problem)

    def close(self) -> None:
        from distributed import Event

        with contextlib.suppress(Exception):
            Event(self._name, self._client).set()
            self._client.close()


def _shared_access(workers: dict[str, tuple[Access, str | None]]) -> Access:
    for worker, (access, refusal) in workers.items():
        if refusal:
            raise ProviderStop(f"worker {worker}: {refusal}", stopped="provider")
        if access.credential is None:
            raise ProviderStop(
                f"worker {worker} has no credential; "
                "set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN there",
                stopped="provider",
            )
    first, _ = next(iter(workers.values()))
    if any(other.backend != first.backend for other, _ in workers.values()):
        raise BadInput(
            "the workers use different back ends, whose runs cannot be compared; "
            "give them one base URL"
        )
    return first


def _describe() -> tuple[Access, str | None]:
    """Runs on each worker, and describes its access without the credential itself."""
    sweep(sandbox_home())
    access = Access.from_environment()
    described = Access(
        {}, named=access.backend, remote_credential=access.credential, remote_choices=access.choices
    )
    return described, access.refusal


@cache
def _binary(rehearsal: bool) -> Path:
    return find_binary(prefer_bundled=rehearsal)


def _work(job: Job, rehearsal: Access | None, name: str, run: str) -> Transcript:
    from distributed import Event

    # Dask reruns the task of a dead worker by itself. The driver must know, since it pays for both.
    if Event(name).is_set():
        return Transcript(job.turns, [], ended="lost", stderr="its worker died")
    Event(name).set()
    access = rehearsal or Access.from_environment()
    ended = Event(run)
    return process.run(job, _binary(access.rehearsal), access, sandbox_home(), ended.is_set)
