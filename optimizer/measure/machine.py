"""What a run asks of this machine: its processors, sole use of the workspace, and wakefulness."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from optimizer.errors import BadInput
from optimizer.store.ledger import Ledger

_WINDOWS_STAY_AWAKE = 0x80000001
"""ES_CONTINUOUS | ES_SYSTEM_REQUIRED"""
_WAKERS = (
    ["caffeinate", "-i", "cat"],
    ["systemd-inhibit", "--what=sleep", "--who=wordopt", "cat"],
)


def processors() -> int:
    """How many loopback cells to run at once."""
    usable = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    )
    return min(8, usable + 1)


@contextlib.contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """One writer a workspace. The system frees the lock however its holder dies."""
    lock = FileLock(Ledger(root).folder / "run.lock", timeout=0.3)
    try:
        lock.acquire()
    except Timeout:
        raise BadInput(
            f"another wordopt is running in {root}; wait for it (`wordopt status`), or stop it"
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def awake() -> Iterator[None]:
    """The helper lives until its input closes, so it cannot outlive even a killed wordopt."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetThreadExecutionState(_WINDOWS_STAY_AWAKE)
    installed = [command for command in _WAKERS if shutil.which(command[0])]
    if not installed:
        yield
        return
    quiet = subprocess.DEVNULL
    with subprocess.Popen(installed[0], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet):
        yield
