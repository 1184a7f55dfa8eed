"""Runs the command line in the released workspace, for the tests and for `make_data.py` alike."""

import contextlib
import errno
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.claude.loopback.server import Reply, say, serve, use
from tests.support import BINARY, ROOT

DATA = Path(__file__).parent / "data"
TIMEOUT_SECONDS = 300
# The back end's host and port are hashed into each cell's key, and so into the record and the
# reserve's opening. They cannot be rewritten, so the model always listens where it first did.
# The port lies below the range that Linux hands out to other sockets.
PORT = 23917


def stored(name: str):
    return json.loads((DATA / f"{name}.json").read_text())


@dataclass
class Workspace:
    root: Path
    source: Path = ROOT
    """The folder that holds the `optimizer` package to run."""
    process: subprocess.Popen | None = None

    def environment(self) -> dict[str, str]:
        home = self.root.with_name("home")
        home.mkdir(exist_ok=True)
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(self.source),
            "WORDOPT_CLAUDE": str(BINARY),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def git(self, *arguments: str, stdin: bytes = b"") -> str:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(
            ["git", *identity, *arguments],
            cwd=self.root,
            env=self.environment(),
            input=stdin,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def refs(self) -> dict[str, str]:
        listing = self.git("for-each-ref", "--format=%(refname) %(objectname)")
        return dict(line.split() for line in listing.splitlines())

    def wordopt(self, *arguments: str, code: int = 0, paying: bool = False) -> dict:
        """What the verb prints with `--json`, with `{workspace}` in place of the folder."""
        environment = self.environment()
        if paying:
            environment["ANTHROPIC_API_KEY"] = "dummy-key-for-tests"
        self.process = subprocess.Popen(
            [sys.executable, "-m", "optimizer", *arguments, "--json"],
            cwd=self.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            out, err = self.process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            self.process.kill()
        assert "Traceback" not in err, err
        assert self.process.returncode == code, f"exit {self.process.returncode}\n{out}\n{err}"
        return json.loads(out.replace(str(self.root.resolve()), "{workspace}"))

    def interrupt(self) -> None:
        """Stops the running verb as Ctrl-C does, and waits until it has ended."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait(TIMEOUT_SECONDS)

    def copy(self, root: Path) -> "Workspace":
        shutil.copytree(self.root, root)
        return Workspace(root, self.source)


def unpack(root: Path, source: Path = ROOT) -> Workspace:
    """The workspace as the release left it."""
    shutil.copytree(DATA / "runs", root / "runs")
    with contextlib.closing(sqlite3.connect(root / "runs/ledger.sqlite")) as ledger:
        ledger.executescript((DATA / "ledger.sql").read_text())
    workspace = Workspace(root, source)
    workspace.git("init", "--initial-branch=main", "--template=")
    workspace.git("fast-import", "--quiet", stdin=(DATA / "repository.fast-export").read_bytes())
    workspace.git("reset", "--hard")
    return workspace


@dataclass
class Model:
    """Draws when the task and the skill's description both speak of pictures."""

    closing_words: str = "Done."
    requests: list = field(default_factory=list)

    def __call__(self, request) -> Reply:
        self.requests.append(request)
        if not request.is_agent:
            marks = {"why": "Fine.", "true": 1, "general": 1, "fair": 1}
            return Reply([say(json.dumps({"A": marks, "B": marks}))])
        wanted = "picture" in request.turns[0] and "picture" in request.skills["art:draw"]
        if wanted and not request.calls:
            return Reply([use("Skill", skill="art:draw")])
        return Reply([say(self.closing_words)])

    @property
    def cells_begun(self) -> int:
        return sum(request.is_agent and not request.replies for request in self.requests)


@contextlib.contextmanager
def serving(responder) -> Iterator[None]:
    """Tests that run side by side take turns at the port."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with contextlib.ExitStack() as stack:
        while True:
            try:
                stack.enter_context(serve(responder, PORT))
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                    error.add_note(f"The released workspace needs port {PORT} on loopback.")
                    raise
                time.sleep(0.1)
        yield
