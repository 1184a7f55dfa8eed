"""A user's own program in place of a model: JSON on its standard input, text on its output."""

import contextlib
import json
import tempfile
import threading
import time
from typing import IO, Any

import psutil

from optimizer.claude.access import Access
from optimizer.claude.faults import Fault
from optimizer.files.text import MAX_TEXT_BYTES

SECONDS = 600.0


def run_command(command: str, payload: Any, seconds: float, stop: threading.Event) -> str:
    access = Access.from_environment()
    deadline = time.monotonic() + seconds
    # Files in place of pipes, so that a command which does not read, or prints much, cannot block.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(json.dumps(payload).encode())
        given.seek(0)
        with psutil.Popen(command, shell=True, stdin=given, stdout=out, stderr=err) as process:
            while process.poll() is None:
                if stop.wait(0.01) or time.monotonic() > deadline:
                    _kill_with_children(process)
                    raise Fault("broken", f"the command gave no answer in {seconds:.0f} s")
        printed = access.redact(_text_in(out))
        complaint = access.redact(_text_in(err))
    if process.returncode:
        raise Fault("broken", f"the command exited {process.returncode}", complaint[-200:])
    return printed


def _kill_with_children(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        for each in (*process.children(recursive=True), process):
            each.kill()


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
