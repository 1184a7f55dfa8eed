"""See through the shim that a version manager (mise, asdf, volta) puts on PATH.

A shim picks a program from its own name, the user's HOME and the working folder. A cell has other
folders, and an update could change the choice in mid-run. So the shim is started once as the user
would start it, and the system is asked which program came of that.
"""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from optimizer.errors import BadInput
from optimizer.files.text import one_line

_SECONDS = 60.0
_IDLE = ["mcp", "serve"]
"""With these, Claude Code waits for input, and starts no session and calls no model."""
_PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
_QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}


def is_shim(path: Path) -> bool:
    """A wrapper that works in a cell as it stands is the user's choice, and is not one."""
    in_shims = "shims" in (path.parent.name, path.resolve().parent.name)
    return in_shims or not _works_alone(path.resolve())


def program_behind(shim: Path) -> Path:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as config:
        complaints = Path(config, "stderr")
        try:
            with _idling(shim, config, complaints) as processes:
                programs = [program for each in processes for program in _programs_of(each)]
        except OSError as error:
            raise BadInput(
                f"{shim}: cannot be run ({error.strerror}); set WORDOPT_CLAUDE to Claude Code"
            ) from None
        said = one_line(complaints.read_text("utf-8", "replace"))
    # A shim may stay on as the parent of what it started, so the youngest comes first.
    for program in reversed(programs):
        if program != shim.resolve() and _works_alone(program):
            return program
    reason = f" ({said})" if said else ""
    raise BadInput(
        f"{shim}: leads to no Claude Code that runs with a new HOME, as each task needs{reason}; "
        "set WORDOPT_CLAUDE to the program itself, such as `mise which claude` prints"
    )


def _works_alone(program: Path) -> bool:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        env |= {**_QUIET, "HOME": home, "USERPROFILE": home}
        try:
            done = subprocess.run(
                [program, "--version"],
                cwd=home,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return False
    return b"(Claude Code)" in done.stdout


@contextlib.contextmanager
def _idling(shim: Path, config: str, complaints: Path) -> Iterator[list[psutil.Process]]:
    """The shim's processes, once Claude Code is up. It sees no credential and no user's config."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ANTHROPIC_", "CLAUDE"))
    }
    env |= {**_QUIET, "CLAUDE_CONFIG_DIR": config}
    pipe = subprocess.PIPE
    with (
        complaints.open("wb") as stderr,
        psutil.Popen([shim, *_IDLE], env=env, stdin=pipe, stdout=pipe, stderr=stderr) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            with contextlib.suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), _PING)
            # The shim may print lines of its own first.
            answered = reader.submit(any, (b'"jsonrpc"' in line for line in process.stdout))
            wait([answered], _SECONDS)
            yield _family(process)
        finally:
            for each in _family(process):
                with contextlib.suppress(psutil.Error):
                    each.kill()


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def _programs_of(process: psutil.Process) -> list[Path]:
    """What the process runs with our arguments: a binary, or an interpreter's script."""
    try:
        command = process.cmdline()
        if command[-len(_IDLE) :] != _IDLE:
            return []
        *launcher, last = command[: -len(_IDLE)] or [""]
        return [Path(last if launcher else process.exe()).resolve()]
    except psutil.Error:
        return []
