"""Run the workflows of docs/ci.md: each `run` step in bash, with the real Claude Code.

    python benchmarks/workflows.py [--no-install] [--minutes 1.5]

Each job has a fresh shallow clone of a local bare remote, and the model is a loopback script. The
first job installs wordopt as the action does, and the others link to that. GitHub is never reached.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from rig import BINARY

from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, serve
from optimizer.store.run_store import RunStore

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests import support
from tests.support.actions import TOKEN, Job, Runner, merge_for_pull_request
from tests.support.commands import Result
from tests.support.github import FakeGitHub

SKILL = "plugin/skills/draw/SKILL.md"
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
REQUESTS_BEFORE_STALL = 8


class Shell:
    def __init__(self, for_pip: dict[str, str], install: bool) -> None:
        self.process: subprocess.Popen[str] | None = None
        self._for_pip = for_pip
        self._installed = None if install else Path(sys.prefix)
        self._source = {} if install else {"PYTHONPATH": str(support.ROOT)}

    def __call__(self, script: str, folder: Path, env: dict[str, str]) -> Result:
        if "-m venv" in script:
            venv = Path(env["RUNNER_TEMP"], "wordopt")
            if self._installed:
                venv.symlink_to(self._installed)
                return Result(0, "", "")
            self._installed = venv
            env = env | self._for_pip
        if script.endswith(" work"):
            assert not any(TOKEN in value for value in env.values())
        env = support.environment(**env, **self._source)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*BASH, script], cwd=folder, env=env, stdout=pipe, stderr=pipe, text=True
        )
        out, err = self.process.communicate()
        return Result(self.process.returncode, out, err)


class Model:
    """Obedient, but it can hang until the job's time is up, or have the job killed."""

    def __init__(self, shell: Shell) -> None:
        self.requests = 0
        self.stalling = False
        self.killing = False
        self.released = threading.Event()
        self._shell = shell

    def __call__(self, request: ApiRequest) -> Reply:
        self.requests += 1
        if self.stalling and self.requests > REQUESTS_BEFORE_STALL:
            self.released.wait()
        if self.killing and support.SECRET in request.turns[0] and self._shell.process:
            self.killing = False
            self._shell.process.kill()
        return support.obedient(request)


def expect(what: str, holds: object, job: Job) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {what}", flush=True)
    if not holds:
        sys.exit(job.log + job.summary)


def night(runner: Runner, model: Model, github: FakeGitHub, minutes: float) -> None:
    def spent(job: Job) -> float:
        run_store = RunStore(job.folder / "checkout")
        (run,) = run_store.runs()
        return run_store.load(run).usd

    def record() -> str:
        return support.git(github.remote, "log", "--format=%s", "wordopt/record")

    model.stalling = True
    first = runner.run("night", "schedule", minutes=minutes, jobs=2)
    expect("a job stops at its time cap", "time is up" in first.summary and not first.failed, first)
    model.released.set()
    model.killing = True
    second = runner.run("night", "schedule", jobs=2)
    expect("the next one resumes the same run", second.outputs == first.outputs, second)
    pushed = "Begin held-out test" in record() and "End held-out test" not in record()
    expect("killed on the held-out tasks, it pushes the opening", second.failed and pushed, second)
    third = runner.run("night", "schedule", jobs=2)
    urls = [request["url"] for request in github.requests]
    expect("the third ends in one pull request", urls == [third.outputs["url"]], third)
    expect("in the same opening", "End held-out test 1: confirmed" in record(), third)
    costs = [spent(job) for job in (first, second, third)]
    shown = ", ".join(f"${usd:.2f}" for usd in costs)
    expect(f"the spend carries over: {shown}", 0 < costs[0] < costs[1] < costs[2], third)
    for days, reason in ((6, "next night is due"), (0, "a pull request waits")):
        idle = runner.run("night", "schedule", days=days)
        expect(f"a later job rests: {reason}", reason in idle.summary, idle)


def pull_requests(runner: Runner, model: Model, github: FakeGitHub, root: Path) -> None:
    support.git(root, "pull", "--ff-only", "origin", github.requests[0]["head"])
    support.git(root, "push", "origin", "main")
    before = model.requests
    job = runner.run("test", "pull_request", ref=merge_for_pull_request(root))
    expect(
        "a harmless pull request passes for free", not job.failed and model.requests == before, job
    )
    support.edit(root / SKILL, support.GOOD, "Makes stuff.")
    job = runner.run("test", "pull_request", ref=merge_for_pull_request(root), jobs=2)
    expect("a harmful one fails", job.failed and "worse" in job.summary.lower(), job)
    expect("and leaves JUnit", "<failure" in job.artifacts["wordopt-junit"], job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-install", action="store_true", help="use this Python's packages")
    parser.add_argument("--minutes", type=float, default=1.5, help="the first job's time cap")
    given = parser.parse_args()
    for_pip = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "test-home").mkdir()
        path = os.environ["PATH"]
        os.environ.clear()
        home = str(folder / "test-home")
        os.environ.update(PATH=path, HOME=home, LANG="C.UTF-8", WORDOPT_CLAUDE=str(BINARY))

        root = support.make_workspace(folder / "art", support.numbered_tasks("Kestrel", 8, 2))
        support.spawn(root, "lock")
        for step in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Start"]):
            support.git(root, *step)
        github = FakeGitHub(folder / "github", root)
        shell = Shell(for_pip, install=not given.no_install)
        model = Model(shell)
        with serve(model) as url:
            runner = Runner(folder, github, support.paying(url), shell)
            try:
                night(runner, model, github, given.minutes)
                pull_requests(runner, model, github, root)
            finally:
                model.released.set()


if __name__ == "__main__":
    main()
