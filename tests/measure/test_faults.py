import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from dataclasses import replace

import psutil
import pytest

from optimizer.claude.loopback.server import Reply, say, use
from tests.support import (
    GOOD,
    KEY,
    ROOT,
    SECRET,
    configure,
    editing_run,
    environment,
    finish,
    git,
    obedient,
    proposer,
    start,
    subscribing,
    wordopt,
    write,
)


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (401, "invalid x-api-key", "credential"),
        (400, "Your credit balance is too low", "credit"),
        (404, "model: x", "model"),
        (400, "This organization has been disabled.", "organisation is disabled"),
    ],
)
def test_a_refusal_stops_the_run_with_the_cause_and_the_way_on(
    workspace, model, status, message, cause
):
    env, requests = model(lambda _: Reply(status=status, message=message))
    done = wordopt(workspace, "grid", "-j", "1", "--json", env=env, code=3, real=True)
    assert cause in done.json["error"]
    assert "grid --resume" in done.err
    assert done.json["stopped"] == "provider"
    assert len(requests) <= 3


def test_a_busy_provider_and_a_subscription_s_limit_are_waited_out(workspace, model):
    calls, resets = Counter(), []

    def respond(request):
        calls["all"] += 1
        if calls["all"] <= 3:
            return Reply(status=429, message="slow down", headers={"retry-after": "0"})
        if calls["all"] == 5:
            resets.append(int(time.time()) + 3)
            limit = {
                "status": "rejected",
                "reset": str(resets[0]),
                "representative-claim": "five_hour",
            }
            return Reply(
                status=429,
                headers={f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()},
            )
        return obedient(request)

    env = subscribing(model(respond)[0])
    done = wordopt(workspace, "grid", "-j", "2", "--json", env=env, real=True)
    assert (done.json["cells"], done.json["errors"]) == (4, 0)
    assert time.time() > resets[0]
    assert "backing off" in done.err
    assert "1 at a time" in done.err
    assert "sleeping until" in done.err


def test_a_capped_or_torn_cell_is_an_error_unless_its_verdict_was_settled(workspace, model):
    def respond(request):
        task = request.turns[0]
        if "heron" in task:
            return Reply([use("Skill", skill="art:draw")])
        if "invoices" in task:
            return Reply([use("Bash", command="ls")])
        return replace(obedient(request), torn="kettle" in task)

    configure(workspace, caps={"turns": 2, "seconds": 4})
    result = wordopt(workspace, "grid", "--json", env=model(respond)[0], code=1, real=True).json
    assert result["passed"] == 1
    assert result["failed"] == 1
    assert result["errors"] == 2
    assert result["score"] is None
    assert "incomplete" in result["error"]
    assert "caps are too tight" in result["error"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_run_resumes_and_reruns_only_what_was_in_flight(workspace, model, tmp_path, how):
    stuck, released = threading.Event(), threading.Event()

    def respond(request):
        if len(requests) == 8 and not released.is_set():
            stuck.set()
            released.wait(120)
        return obedient(request)

    env, requests = model(respond)
    env["WORDOPT_SANDBOXES"] = str(tmp_path)
    command = proposer(tmp_path, "Makes stuff.", GOOD)
    flags = "--cells", "40", "--no-confirm", "-j", "1", "--proposer-cmd", command
    process = start(workspace, "tune", *flags, env=env)
    assert stuck.wait(120)
    children = psutil.Process(process.pid).children(recursive=True)
    assert wordopt(workspace, "status", "--json").json["running"]
    assert "another wordopt" in wordopt(workspace, "grid", env=env, code=2).err
    process.send_signal(how)
    finish(process, -how if how == signal.SIGKILL else 130)

    told = tmp_path / "told.json"
    result = wordopt(
        workspace, "tune", "--resume", "-j", "1", "--json", "--on-finish", f"cat > {told}", env=env
    ).json
    assert not [child for child in children if child.is_running() and child.status() != "zombie"]
    released.set()
    assert result["wording"]["description"] == GOOD
    assert json.loads(told.read_text()) == result
    assert sum(not request.calls for request in requests) == result["cells"] + 1
    logged = {c["id"]: c["commit"] for c in wordopt(workspace, "log", "--json").json["candidates"]}
    refs = git(
        workspace, "for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/wordopt"
    )
    assert dict(map(str.split, refs.splitlines())) == logged
    assert not [path for path in tmp_path.glob("tmp????????/*") if path.is_dir()]


def test_under_nohup_a_closed_terminal_does_not_stop_the_run(workspace, model):
    def respond(request):
        process.send_signal(signal.SIGHUP)
        return obedient(request)

    env, _ = model(respond)
    process = start(workspace, "grid", "--json", env=env, under=["nohup"])
    result = finish(process).json
    assert (result["cells"], result["stopped"]) == (4, None)


def test_cells_from_before_and_after_a_change_of_model_are_not_compared(workspace, model):
    def respond(request):
        if len(requests) <= 2:
            return Reply([say("Done.")], model="old")
        return Reply(
            [say("Done.") if request.calls else use("Skill", skill="art:draw")], model="new"
        )

    env, requests = model(respond)
    done = wordopt(workspace, "grid", "-j", "1", "--json", env=env)
    assert "is now new" in done.err
    assert done.json["positives"]["acted"] == 2
    assert done.json["cells"] == 4


def test_no_credential_is_stored_even_if_a_hook_prints_it(workspace, model):
    write(
        workspace / "plugin/hooks/start.sh",
        'cat "$CLAUDE_PLUGIN_ROOT/hooks/note.md"; env; env >&2; env > leak.txt',
    )
    wordopt(workspace, "lock")
    wordopt(workspace, "check")  # So that the binary need not prove each task again.
    env, requests = model()
    env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token-for-tests"
    done = wordopt(workspace, "grid", env=env, real=True)
    stored = (
        b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
        + done.err.encode()
    )
    assert "CLAUDE_PLUGIN_ROOT=" in requests[0].context
    assert KEY not in requests[0].context
    assert "overrides" in done.err
    assert KEY.encode() not in stored
    assert b"dummy-token" not in stored


def test_a_cluster_finishes_the_grid_when_a_worker_is_killed(workspace, model, tmp_path):
    from distributed import LocalCluster

    def respond(request):
        if len(requests) == 3:
            busy = next(w for w in workers if psutil.Process(w.pid).children())
            busy.kill()
        return obedient(request)

    env, requests = model(respond)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--no-nanny",
        ]
        command += ["--nthreads", "1", "--no-dashboard", "--host", "127.0.0.1"]
        env = env | {"PYTHONPATH": str(ROOT)}
        own = [environment(**env, WORDOPT_SANDBOXES=str(tmp_path / name)) for name in "ab"]
        workers = [
            subprocess.Popen(command, env=each, cwd=tmp_path, stderr=subprocess.DEVNULL)
            for each in own
        ]
        try:
            cluster.wait_for_workers(2, timeout=120)
            done = wordopt(
                workspace, "grid", "--reps", "2", "--cluster", cluster.scheduler_address, "--json"
            )
            assert sorted(worker.poll() is None for worker in workers) == [False, True]
        finally:
            for worker in workers:
                worker.kill()
    assert (done.json["cells"], done.json["errors"]) == (8, 0)
    assert "on the workers" in done.err


def test_a_resume_survives_last_night_s_deadline_and_a_cut_off_confirm_keeps_the_verdict(
    confirmed, model
):
    env, requests = model()
    before = wordopt(confirmed, "status", "--json").json
    with editing_run(confirmed) as run:
        run["limits"]["until"] = time.time() - 60
    mistaken = wordopt(confirmed, "grid", "--resume", "--run", before["run"], env=env, code=2)
    assert "is a tune, not a grid" in mistaken.err
    wordopt(confirmed, "tune", "--resume", "--proposer-cmd", f"KEY={KEY} true", env=env)
    with editing_run(confirmed) as run:
        assert run["limits"]["until"] is None
    assert KEY not in git(confirmed, "log", "-p", "wordopt/record")
    cut_off = wordopt(confirmed, "confirm", "--reps", "2", "--cells", "20", "--json", env=env).json
    assert cut_off["stopped"] == "limit"
    assert cut_off["winner"] == before["winner"]
    assert "held-out test needs" in cut_off["reason"]
    assert not any(SECRET in request.turns[0] for request in requests)
