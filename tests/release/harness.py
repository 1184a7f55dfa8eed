"""Runs the command line in a release's workspace, for the tests and for `make_data.py` alike."""

import contextlib
import errno
import gzip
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

from tests.release.loopback import Reply, say, serve, use
from tests.support import BINARY, ROOT, wordopt, write

DATA = Path(__file__).parent / "data"
RELEASES = ("0b732cb", "50368e8")
"""Oldest first. Each has a folder in `DATA`."""
FIRST = RELEASES[0]
SURVEY = "surveyed"
"""The survey's `--dir`, in a workspace that has one."""
SURVEY_FOLDER = f"{SURVEY}/paid"
FILES = "files.json.gz"
"""By name, the text of each file that is in neither git nor the ledger."""
HERE = "{workspace}"
"""Stands for the workspace's folder in whatever is stored."""
TIMEOUT_SECONDS = 300
# The back end's host and port are hashed into each cell's key, and so into the record and the
# held-out test's id. They cannot be rewritten, so the model always listens where it first did.
# The port lies below the range that Linux hands out to other sockets.
PORT = 23917


def stored(name: str, release: str = FIRST):
    return json.loads((DATA / release / f"{name}.json").read_text())


@dataclass
class Workspace:
    root: Path
    source: Path | None = None
    """A folder whose code is run in a process of its own. Else today's is run in this one."""
    process: subprocess.Popen | None = None

    def environment(self) -> dict[str, str]:
        home = self.root.with_name("home")
        home.mkdir(exist_ok=True)
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(self.source or ROOT),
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
        if self.source:
            out = self._spawn([*arguments, "--json"], environment, code)
        else:
            out = wordopt(
                self.root, *arguments, "--json", env=environment, code=code, real=True
            ).out
        return json.loads(out.replace(str(self.root.resolve()), HERE))

    def repeat(self, call: dict) -> dict:
        """Gives a stored command after its git commands, and requires the same exit code."""
        for arguments in call.get("git", ()):
            self.git(*arguments)
        return self.wordopt(*call["arguments"], code=call["code"], paying=call["paying"])

    def _spawn(self, arguments: list[str], environment: dict[str, str], code: int) -> str:
        self.process = subprocess.Popen(
            [sys.executable, "-m", "optimizer", *arguments],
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
        return out

    def interrupt(self) -> None:
        """Stops the running verb as Ctrl-C does, and waits for its end. It needs a `source`."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait(TIMEOUT_SECONDS)

    def copy(self, root: Path) -> "Workspace":
        shutil.copytree(self.root, root)
        return Workspace(root, self.source)


def unpack(root: Path, source: Path | None = None, release: str = FIRST) -> Workspace:
    """The workspace as the release left it."""
    workspace = Workspace(root, source)
    _unpack(DATA / release, workspace, here=root)
    workspace.git("reset", "--hard")
    return workspace


def unpack_survey(workspace: Workspace, release: str) -> None:
    """Its config names the plugin by its full path, so it is unpacked where it will be used."""
    folder = Workspace(workspace.root / SURVEY_FOLDER)
    _unpack(DATA / release / SURVEY, folder, here=workspace.root)


def _unpack(packed: Path, into: Workspace, here: Path) -> None:
    for name, text in json.loads(gzip.decompress((packed / FILES).read_bytes())).items():
        write(into.root / name, text.replace(HERE, str(here.resolve())))
    with contextlib.closing(sqlite3.connect(into.root / "runs/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA synchronous = OFF")
        ledger.executescript((packed / "ledger.sql").read_text())
    into.git("init", "--initial-branch=main", "--template=")
    into.git("fast-import", "--quiet", stdin=(packed / "repository.fast-export").read_bytes())


@dataclass
class Model:
    """Draws when the task and the skill's description both speak of pictures.

    Its other habits give a search each way to end. Sonnet needs no cue in the description, and
    Opus needs none for a heron. Sketches and outlines are cues that win only some tasks.
    """

    closing_words: str = "Done."
    requests: list = field(default_factory=list)

    def __call__(self, request) -> Reply:
        self.requests.append(request)
        if not request.is_agent:
            marks = {"why": "Fine.", "true": 1, "general": 1, "fair": 1}
            return Reply([say(json.dumps({"A": marks, "B": marks}))])
        if self._draws(request) and not request.calls:
            return Reply([use("Skill", skill="art:draw")])
        return Reply([say(self.closing_words)])

    @staticmethod
    def _draws(request) -> bool:
        task, description = request.turns[0], request.skills["art:draw"]
        return "picture" in task and (
            "picture" in description
            or "sonnet" in request.model
            or ("opus" in request.model and "heron" in task)
            or ("outlines" in description and "heron" in task)
            or ("sketches" in description and task.startswith("Draw"))
        )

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
