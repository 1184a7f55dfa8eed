"""Find what a cell left running.

Where the environment is hidden, a daemon that leaves its group, its parent and the sandbox's folder
is missed.
"""

import contextlib
import os
from pathlib import Path

import psutil


def left_running(root: Path, older: frozenset[int]) -> set[psutil.Process]:
    """The sandbox's processes and their descendants, of those that are not in `older`."""
    found: set[psutil.Process] = set()
    for pid in set(psutil.pids()) - older:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if _belongs(process, root):
                found.add(process)
                found.update(process.children(recursive=True))
    return found


def _belongs(process: psutil.Process, root: Path) -> bool:
    """Hooks and shell tools can leave the process group, but they keep the sandbox's HOME.

    macOS hides the environment of its own programs, such as `sh`, and a program can clear it. Then
    the working folder tells.
    """
    with contextlib.suppress(psutil.AccessDenied):
        if home := process.environ().get("HOME"):
            return home == str(root / "home")
    if os.name != "posix" or not Path(process.cwd()).is_relative_to(root):
        return False
    # A person may be looking around there. A cell has a session of its own, and no terminal.
    return os.getsid(process.pid) != os.getsid(0) and process.terminal() is None
