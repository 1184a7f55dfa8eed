"""Starts an approved wordopt command so that it outlives the shell, and shows how it begins.

The guard puts this in front of the command: start.py ALLOWANCE_FILE CREDENTIAL wordopt ...
"""

from __future__ import annotations

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import logs
from allowance import CREDENTIALS, NO_SPEND, OWN_CREDENTIALS, Allowance, payer
from shell import Call

_SECONDS_FOR_A_NIGHT = 15
"""Long enough to show a mistake in the workspace or the flags."""
_SECONDS_FOR_OTHERS = 90
"""Under the Bash tool's usual timeout, though a timeout would end only the waiting."""


def main() -> None:
    file, credential, *words = sys.argv[1:]
    allowance = Allowance(Path(file))
    call = Call(words)
    usd = max(map(Decimal, call.values("--usd")))
    if obstacle := _obstacle(words[0], credential):
        sys.exit(f"Nothing was started: {obstacle}")
    with open(allowance.file) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two agents may start at once.
        if not allowance.take(usd):
            sys.exit(f"Nothing was started: ${usd} is over what is left of the user's limit.")

    heading = [shlex.join(words), f"In {os.getcwd()}, for at most ${usd}, paid by {credential}."]
    log = _detach(words, _environment(credential), allowance.file.parents[1], heading)
    seconds = _SECONDS_FOR_A_NIGHT if call.verb == "tune" else _SECONDS_FOR_OTHERS
    deadline = time.monotonic() + seconds
    while logs.is_running(log) and time.monotonic() < deadline:
        time.sleep(0.1)
    print(logs.summary(log, lines=200))


def _obstacle(program: str, credential: str) -> str | None:
    if not shutil.which(program):
        return (
            f"{program} is not installed, or not on PATH. The user can install it from a clone of "
            "its repository, with `uv tool install .` or `pipx install .`."
        )
    if os.environ.get("SANDBOX_RUNTIME"):
        return (
            "Claude Code's sandbox would end it with this command. The user can approve running "
            "it outside the sandbox, or run it in a terminal."
        )
    if payer(os.environ) != credential:
        return (
            f"{credential} was approved, but in this shell {payer(os.environ) or 'nothing'} would "
            "pay. The user can set the credential before starting Claude Code, or use a terminal."
        )
    return None


def _environment(credential: str) -> dict[str, str]:
    dropped = {NO_SPEND, *CREDENTIALS, *OWN_CREDENTIALS}
    environ = {name: value for name, value in os.environ.items() if name not in dropped}
    environ[OWN_CREDENTIALS.get(credential, credential)] = os.environ[credential]
    return environ | {"PYTHONUNBUFFERED": "1"}


def _detach(words: list[str], environ: dict[str, str], data: Path, heading: list[str]) -> Path:
    """Forks twice, so that neither the end of this session nor a kill of its tree reaches it."""
    path = logs.new_path(data)
    with open(path, "a", buffering=1, encoding="utf-8", errors="replace") as log:
        fcntl.flock(log, fcntl.LOCK_EX)  # Held until the last process that writes to it ends.
        print(*heading, sep="\n", file=log)
        if child := os.fork():
            os.waitpid(child, 0)
            return path
        try:
            os.setsid()
            if not os.fork():
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                process = subprocess.Popen(words, env=environ)
                print(f"To stop it: kill {process.pid}", file=log)
                print(f"Exit code {process.wait()}.", file=log)
        except OSError as error:
            print(f"It did not start: {error}", file=log)
        finally:
            os._exit(0)


if __name__ == "__main__":
    main()
