"""Ends Claude Code if wordopt is killed. Left alone it would work on, uncapped and uncounted."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator

# Nothing is ever written, so `read` returns only when wordopt's end of the pipe is gone.
_SCRIPT = 'read -r nothing; kill -s KILL -- "-$1"'


@contextlib.contextmanager
def tethered(group: int) -> Iterator[None]:
    """Kills this process group when the block ends, or this process dies in it. Not on Windows."""
    if os.name != "posix":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "wordopt-tether", str(group)],
        cwd="/",
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as tether:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                os.killpg(group, signal.SIGKILL)
            tether.kill()
