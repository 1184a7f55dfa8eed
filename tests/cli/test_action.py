"""The workflows of docs/ci.md. benchmarks/workflows.py runs the same steps in a shell."""

import base64
import os
import shutil
import subprocess
import threading
from unittest import mock

import pytest

from optimizer.cli.action_runner import log_git_in
from optimizer.commands import ci_schedule
from optimizer.files.git import Repo
from optimizer.store.run_store import RunStore
from optimizer.workspace.lock import open_locked
from tests.support import DESCRIPTION, GOOD, ROOT, SECRET, edit, git, obedient, write
from tests.support.actions import ACTION, PLACEHOLDER, WORKFLOWS, Runner, merge_for_pull_request
from tests.support.github import FakeGitHub


def runs_of(job):
    """The limit of each, and what it has spent."""
    run_store = RunStore(job.folder / "checkout")
    return [(run.limits.usd, run_store.load(run).usd) for run in run_store.runs()]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflows_and_the_action_s_scripts_pass_actionlint(tmp_path):
    # As a local action, so that its inputs and outputs are checked too.
    git(tmp_path, "init")
    shutil.copy(ROOT / "action.yml", tmp_path)
    folder = tmp_path / ".github/workflows"
    for name, text in WORKFLOWS.items():
        write(folder / f"{name}.yml", text)
        write(folder / f"{name}-local.yml", text.replace(PLACEHOLDER, "./"))
    # actionlint reads no composite action's steps, so they are given to it as a job.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    write(folder / "steps.yml", {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_night_cut_off_on_the_held_out_tasks_ends_in_one_pull_request(workspace, model, tmp_path):
    timers = []
    on_remote = []

    def respond(request):
        # The second timer is that of the step after the push.
        if SECRET in request.turns[0] and len(timers) <= 2:
            on_remote.append(git(github.remote, "log", "--format=%s", "wordopt/record"))
            timers[-1].function(*timers[-1].args)
        return obedient(request)

    class Timer(threading.Timer):
        def start(self):
            if 320 * 60 < self.interval <= 330 * 60:
                timers.append(self)
            super().start()

    github = FakeGitHub(tmp_path / "github", workspace)
    runner = Runner(tmp_path, github, model(respond)[0])
    with mock.patch.object(threading, "Timer", Timer):
        first = runner.run("night", "schedule")
        assert not first.failed and "time is up" in first.summary, first.log
        assert "Begin held-out test 1" in on_remote[0]
        # A later job's limit is not the night's, and main has moved on meanwhile.
        git(workspace, "commit", "--allow-empty", "--message", "Meanwhile")
        git(workspace, "push", "origin", "main")
        second = runner.run("night", "schedule", usd=900, env={"FAKE_GH_EXIT": "1"})
    assert second.failed and second.outputs["run"] == first.outputs["run"], second.log
    assert "HTTP 403" in second.log
    assert "End held-out test 1: confirmed" in git(github.remote, "log", "wordopt/record")
    ((_, before),) = runs_of(second)
    cached = [path for _, folder in runner.caches for path in folder.rglob("*") if path.is_file()]
    assert cached and not any(SECRET.encode() in path.read_bytes() for path in cached)

    runner.caches.pop()
    third = runner.run("night", "schedule")
    (request,) = github.requests
    assert "behind the record" in third.log and third.outputs["url"] == request["url"], third.log
    assert GOOD in request["body"] and request["base"] == "main"
    assert git(github.remote, "branch", "--list", "wordopt-sandbox-*") == request["head"]
    ((limit, after),) = runs_of(third)
    assert limit == 40 and after >= before > 0
    assert "a pull request waits" in runner.run("night", "schedule", days=0).summary


def test_no_job_spends_after_a_lost_job_or_on_spent_held_out_tasks(workspace, tmp_path):
    FakeGitHub(tmp_path / "github", workspace)
    opened = open_locked(workspace)

    def next_job(days):
        return ci_schedule.next_job(
            opened, RunStore(workspace), rehearsal=False, days=days, open_request=lambda _: None
        )

    job = next_job(6)
    ci_schedule.begin(opened, RunStore(workspace), job)
    assert "has not reported what it spent" in next_job(6).reason
    assert next_job(0).run is None
    ci_schedule.end(workspace, job)
    assert next_job(6).run is None, "a job that could start no run holds up no night"
    with mock.patch.object(ci_schedule.HeldOutUses, "count", return_value=3):
        assert "used up after three tests" in next_job(6).reason


def test_no_held_out_task_runs_if_its_use_cannot_be_pushed(workspace, model, tmp_path):
    github = FakeGitHub(tmp_path / "github", workspace)

    def respond(request):
        if not (github.remote / "hooks/pre-receive").exists():
            github.refuse_pushes()
        return obedient(request)

    env, requests = model(respond)
    job = Runner(tmp_path, github, env).run("night", "schedule")
    assert job.failed and "no held-out task was run" in job.log, job.log
    assert requests and not any(SECRET in request.turns[0] for request in requests)


def test_with_no_key_by_design_only_the_free_checks_run(workspace, model, tmp_path):
    env, requests = model()
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), env)
    edit(workspace / "plugin/skills/draw/SKILL.md", DESCRIPTION, GOOD)
    ref = merge_for_pull_request(workspace)
    job = runner.run("test", "pull_request", ref=ref, env={"GITHUB_ACTOR": "dependabot[bot]"})
    assert not job.failed and "Dependabot secrets" in job.summary, job.log
    assert "nothing was measured" in job.summary
    forgotten = runner.run("test", "pull_request", ref=ref, **{"anthropic-api-key": ""})
    assert forgotten.failed and "no credential is set" in forgotten.log

    fork = {"head": "stranger/art", "env": {"RUNNER_ENVIRONMENT": "github-hosted"}}
    git(workspace, "rm", "plugin/skills/draw/SKILL.md")
    ref = merge_for_pull_request(workspace)
    job = runner.run("test", "pull_request", ref=ref, **fork)
    assert job.failed and "gives a fork no key" in job.summary and "worse" in job.summary, job.log
    given = runner.run("test", "pull_request", ref=ref, **fork, **{"anthropic-api-key": "k"})
    assert given.failed and "send forks no secrets" in given.log
    assert not requests


def test_a_fork_s_code_on_one_s_own_machine_and_a_kept_token_are_refused(
    workspace, model, tmp_path
):
    env, requests = model()
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), env)
    own = {"RUNNER_ENVIRONMENT": "self-hosted"}
    refused = runner.run("test", "pull_request", head="stranger/art", env=own)
    assert refused.failed and "from a fork" in refused.log
    assert "does not run on pull_request_target" in runner.run("test", "pull_request_target").log
    config = write(tmp_path / "config", '[http "https://github.invalid/"]\nextraheader = x\n')
    kept = runner.run("night", "schedule", env={"GIT_CONFIG_GLOBAL": str(config)})
    assert "persist-credentials: false" in kept.log
    assert not requests and not runner.caches


def test_git_is_given_the_token_for_github_alone(tmp_path):
    def header(url):
        return Repo(tmp_path).maybe("config", "--get-urlmatch", "http.extraheader", url)

    given = {"GH_TOKEN": "dummy", "GITHUB_SERVER_URL": "https://github.invalid"}
    with mock.patch.dict(os.environ, given):
        log_git_in()
        login = header("https://github.invalid/me/art").split()[-1]
        assert base64.b64decode(login) == b"x-access-token:dummy"
        assert header("https://elsewhere.invalid/me/art") is None


def test_a_pull_request_is_tested_against_its_base_and_its_runs_are_cached(
    workspace, model, tmp_path
):
    env, requests = model()
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), env)
    edit(workspace / "plugin/skills/draw/SKILL.md", DESCRIPTION, GOOD)
    ref = merge_for_pull_request(workspace)
    job = runner.run("test", "pull_request", ref=ref, cells=4)
    # Four runs check too little to pass.
    assert job.failed and "it has not passed" in job.summary, job.log
    assert "<failure" in job.artifacts["wordopt-junit"]
    ((_, cache),) = runner.caches
    assert requests and any((cache / "runs/transcripts").iterdir())


def test_a_push_to_main_is_tested_against_what_main_was(workspace, model, tmp_path):
    runner = Runner(tmp_path, FakeGitHub(tmp_path / "github", workspace), model()[0])
    git(workspace, "rm", "plugin/skills/draw/SKILL.md")
    git(workspace, "commit", "--message", "Remove the skill")
    git(workspace, "push", "origin", "main")
    job = runner.run("test", "push")
    assert job.failed and "wordopt test: worse" in job.summary, job.log
