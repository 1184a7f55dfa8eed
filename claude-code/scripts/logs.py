"""The logs of what was started from Claude Code. `logs.py DATA_FOLDER` shows the latest."""

from __future__ import annotations

import fcntl
import os
import sys
import time
from pathlib import Path

_HEADING_LINES = 3
"""The command, its folder and limit, and how to stop it."""
_SHOWN = 3


def new_path(data: Path) -> Path:
    (data / "logs").mkdir(exist_ok=True)
    return data / "logs" / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log"


def is_running(log: Path) -> bool:
    """By its lock, since a process id may belong to another program by the morning."""
    with open(log) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def summary(log: Path, lines: int) -> str:
    running = is_running(log)
    written = log.read_text("utf-8", errors="replace").splitlines()
    shown = written[:_HEADING_LINES] + written[_HEADING_LINES:][-lines:]
    if running:
        return "\n".join([f"Still running, detached. Its log: {log}", *shown])
    shown = [line for line in shown if not line.startswith("To stop it: ")]
    return "\n".join([f"Ended. Its log: {log}", *shown])


def main() -> None:
    found = sorted(Path(sys.argv[1], "logs").glob("*.log"), reverse=True)
    shown = [log for place, log in enumerate(found) if place < _SHOWN or is_running(log)]
    summaries = [summary(log, lines=25) for log in shown]
    print("\n\n".join(summaries) or "Nothing has been started from Claude Code.")


if __name__ == "__main__":
    main()
