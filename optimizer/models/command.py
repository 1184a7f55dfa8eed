"""A user's own program in place of a model: JSON on its standard input, text on its output."""

import contextlib
import json
import subprocess
from typing import Any

import psutil

from optimizer.cells.access import Access
from optimizer.cells.faults import Fault

SECONDS = 600.0


def run_command(command: str, payload: Any, seconds: float = SECONDS) -> str:
    pipe = subprocess.PIPE
    redact = Access.from_environment().redact
    with subprocess.Popen(command, shell=True, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            out, err = process.communicate(json.dumps(payload).encode(), timeout=seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            raise Fault("broken", f"the command gave no answer in {seconds:.0f} s") from None
    if process.returncode:
        raise Fault("broken", f"the command exited {process.returncode}", redact(err.decode(errors="replace"))[-200:])
    return redact(out.decode("utf-8-sig", errors="replace"))
