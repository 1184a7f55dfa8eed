"""Ways to run wordopt, from the cheapest to the most real. All have a scrubbed environment.

| Call                      | Process     | Claude Code |
|---------------------------|-------------|-------------|
| `wordopt(...)`            | the test's  | scripted    |
| `wordopt(..., real=True)` | the test's  | the binary  |
| `spawn(...)`, `start(...)`| its own     | the binary  |

For typed results, the `library` fixture is `import wordopt` on the scripted executor.
"""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import typer.main

from optimizer.claude.binary import find_binary
from optimizer.claude.executor import executors_from
from optimizer.cli.main import app, main
from tests.support.scripted import ScriptedExecutor

ROOT = Path(__file__).resolve().parents[2]
BINARY = find_binary(prefer_bundled=True)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def environment(**extra):
    assert os.environ["HOME"].endswith("test-home"), "tests never see the machine's own HOME"
    return {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "WORDOPT_CLAUDE")} | extra


def git(root, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *who, *arguments], cwd=root, capture_output=True, text=True, env=environment()
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wordopt(
    root,
    *arguments,
    env=None,
    code=0,
    typed=None,
    real=False,
    executor=ScriptedExecutor,
    program=app,
):
    """Runs the command in this process. It must exit with `code`, unless that is None.

    The folder, environment and streams are the process's, so only one call runs at a time.
    """
    with (
        contextlib.nullcontext() if real else executors_from(executor),
        contextlib.chdir(root),
        mock.patch.object(sys, "argv", ["wordopt", *map(str, arguments)]),
        # A thread's traceback goes to standard error, as it does outside pytest.
        mock.patch.object(threading, "excepthook", threading.__excepthook__),
        _only_variables(environment(**(env or {}))),
        _closing_databases(),
        _redirected("stdin", typed or ""),
        _redirected("stdout") as read_out,
        _redirected("stderr") as read_err,
    ):
        try:
            main(_built(program))
        except SystemExit as ending:
            result = Result(ending.code or 0, read_out(), read_err())
    return _checked(result, code)


@cache
def _built(program):
    """Typer would read every verb's signature again at each call, which takes longer than most."""
    return typer.main.get_command(program)


def spawn(root, *arguments, env=None, code=0, typed=None):
    """Runs the command as a user does."""
    return finish(start(root, *arguments, env=env, stdin=subprocess.PIPE), code, typed or "")


def start(root, *arguments, env=None, stdin=subprocess.DEVNULL, under=()):
    """`under` is a command to start it with, such as `nohup`."""
    command = [*under, sys.executable, "-m", "optimizer", *map(str, arguments)]
    env = environment(PYTHONPATH=str(ROOT), **(env or {}))
    pipe = subprocess.PIPE
    # If pytest runs under nohup, a child would inherit the ignoring. A handler is not inherited.
    before = signal.signal(signal.SIGHUP, lambda *_: None)
    try:
        return subprocess.Popen(
            command, cwd=root, env=env, stdin=stdin, stdout=pipe, stderr=pipe, text=True
        )
    finally:
        signal.signal(signal.SIGHUP, before)


def finish(process, code=0, typed=None):
    try:
        out, err = process.communicate(typed, timeout=300)
    finally:
        process.kill()
    return _checked(Result(process.returncode, out, err), code)


def _checked(result, code):
    assert "Traceback" not in result.err, result.err
    assert code in (None, result.code), f"exit {result.code}\n{result.out}\n{result.err}"
    return result


@contextlib.contextmanager
def _only_variables(wanted):
    """The environment is never emptied on the way, since other threads may be reading it."""

    def become(variables):
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables)

    before = dict(os.environ)
    become(wanted)
    try:
        yield
    finally:
        become(before)


@contextlib.contextmanager
def _closing_databases():
    """As the end of a process would. Else SQLite's side files could go while a test copies them."""
    connect = sqlite3.connect
    with contextlib.ExitStack() as opened:

        def tracked(*arguments, **options):
            return opened.enter_context(contextlib.closing(connect(*arguments, **options)))

        with mock.patch.object(sqlite3, "connect", tracked):
            yield


@contextlib.contextmanager
def _redirected(name, content=""):
    """Swaps the descriptor too, so that children are heard. Yields a function that reads it all."""
    number = ("stdin", "stdout", "stderr").index(name)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.write(content)
        file.seek(0)
        saved = os.dup(number)
        os.dup2(file.fileno(), number)
        # It stays open, because a library that is imported meanwhile may keep it for its log.
        mode = "r" if name == "stdin" else "w"
        stream = os.fdopen(number, mode, buffering=1, encoding="utf-8", closefd=False)

        def read():
            stream.flush()
            file.seek(0)
            return file.read()

        try:
            with mock.patch.object(sys, name, stream):
                yield read
        finally:
            stream.flush()
            os.dup2(saved, number)
            os.close(saved)
