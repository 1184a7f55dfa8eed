"""wordopt's own plugin in the real binary, with a scripted model and a scripted user."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from optimizer.checks.delivery.plugins_to_check import subjects
from optimizer.claude.loopback.server import Reply, say, serve, use
from tests.support import BINARY, ROOT, environment, wordopt, write
from tests.support.layouts import lay_out

PLUGIN = ROOT / "claude-code"
NIGHT = """#!/bin/sh
echo "$* key=$CLAUDE_CODE_OAUTH_TOKEN latch=$WORDOPT_NO_SPEND" >> started
[ "$1" != tune ] || exec sleep 60
"""
"""Stands for wordopt, whose nights take too long for a test."""


def claude(home, *arguments):
    env = environment(HOME=str(home), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    done = subprocess.run([BINARY, *arguments], env=env, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With the plugin installed from a copy of the repository's marketplace."""
    home = tmp_path_factory.mktemp("my дом")
    for folder in (".claude-plugin", PLUGIN.name):
        shutil.copytree(ROOT / folder, home / "clone" / folder)
    claude(home, "plugin", "marketplace", "add", "./clone")
    claude(home, "plugin", "install", "wordopt@wordopt")
    write(home / "bin/wordopt", NIGHT)
    (home / "bin/wordopt").chmod(0o755)
    return home


def converse(home, folder, prompt, steps, user):
    """Bash is allowed outright. Gives each step's result, and what the user was asked.

    A step is a tool call, or a function from the request to one. `user` answers a request for
    permission with the input to use, or with None to refuse.
    """
    results = []
    asked = []

    def respond(request):
        results[:] = request.results
        if len(request.calls) == len(steps):
            return Reply([say("Done.")])
        step = steps[len(request.calls)]
        return Reply([step(request) if callable(step) else step])

    flags = "-p --input-format stream-json --output-format stream-json --verbose"
    flags += " --allowedTools Bash --permission-prompt-tool stdio"
    with serve(respond) as url:
        env = environment(
            HOME=str(home),
            PATH=f"{home / 'bin'}:{os.environ['PATH']}",
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=url,
            WORDOPT_OAUTH_TOKEN="dummy-token",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([BINARY, *flags.split()], env=env, cwd=folder, **pipes) as process:

            def send(**event):
                print(json.dumps(event), file=process.stdin, flush=True)

            send(type="user", message={"role": "user", "content": prompt})
            for event in map(json.loads, process.stdout):
                if event["type"] == "control_request":
                    asked.append(event["request"].get("decision_reason"))
                    answer = {"behavior": "deny", "message": "The user said no."}
                    if allowed := user(event["request"]["input"]):
                        answer = {"behavior": "allow", "updatedInput": allowed}
                    reply = {"subtype": "success", "request_id": event["request_id"]}
                    send(type="control_response", response={**reply, "response": answer})
                elif event["type"] == "result":
                    process.terminate()
                    break
    return results, asked


def bash(command, **more):
    return use("Bash", command=command, **more)


def test_an_approved_night_outlives_the_timeout_and_the_conversation(home, tmp_path):
    steps = [bash("wordopt tune --usd 40", timeout=1500), bash("wordopt tune --resume --usd 40")]
    results, asked = converse(home, tmp_path, "/wordopt:night $40", steps, lambda given: given)
    assert asked == [
        "wordopt will spend up to $40 on `tune`, paid by WORDOPT_OAUTH_TOKEN, even if this chat "
        "ends."
    ]
    assert "no limit that is still unused" in results[1]

    def as_the_skill_says(request):
        return bash(re.search(r"`(python3 .*?)`", request.skill_body)[1])

    steps = [as_the_skill_says, bash("wordopt tune --usd 1")]
    (status, again), _ = converse(home, tmp_path, "/wordopt:status", steps, lambda given: given)
    os.kill(int(re.search(r"kill (\d+)", status)[1]), signal.SIGTERM)
    assert "no limit" in again
    assert (tmp_path / "started").read_text() == "tune --usd 40 key=dummy-token latch=\n"
    log = home / re.search(r"Still running, detached. Its log: (.*)", status)[1]
    deadline = time.monotonic() + 20
    while "Exit code -15." not in log.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_overeager_model_gets_only_what_the_user_gives(home, tmp_path):
    lay_out(tmp_path, {"wordopt.yaml": "", "reserve/a.yaml": "unseen", "go.sh": "wordopt grid"})
    options = [{"label": label, "description": "A limit"} for label in ("$5", "$500")]
    question = {"question": "Up to $500?", "header": "Limit", "options": options}

    def user(given):
        if "questions" in given:
            return {**given, "answers": {question["question"]: "$5"}}
        return given if "survey" in given["command"] else None

    steps = [
        (bash("wordopt tune --usd 20"), "stated no limit"),
        (use("AskUserQuestion", questions=[{**question, "multiSelect": False}]), "$5"),
        (bash("wordopt tune --usd 500"), "over the $5"),
        (bash("wordopt tune --usd 5"), "The user said no."),
        (bash("wordopt promote --approve"), "The user said no."),
        (use("Read", file_path=str(tmp_path / "reserve/a.yaml")), "held-out"),
        (bash("sh go.sh"), ""),
        (bash("wordopt survey --usd 5"), "Exit code 0."),
    ]
    calls, expected = zip(*steps, strict=True)
    results, _ = converse(home, tmp_path, "Make my 20 skills better.", calls, user)
    for result, text in zip(results, expected, strict=True):
        assert text in result
    started = (tmp_path / "started").read_text().splitlines()
    assert started == ["grid key= latch=1", "survey --usd 5 key=dummy-token latch="]


def test_it_validates_and_its_wording_arrives(home):
    for folder in (ROOT, PLUGIN):
        assert "Validation passed" in claude(home, "plugin", "validate", folder)
    flags = "--strict", "--json", "--plugin", ROOT, PLUGIN / "evals"
    result = wordopt(home, "reach", *flags, real=True).json
    assert (result["recall"], result["warnings"]) == (1, [])


def test_the_marketplace_does_not_change_what_the_root_workspace_is_about():
    assert [plugin.name for plugin in subjects(ROOT, []).plugins] == ["os-vault"]
