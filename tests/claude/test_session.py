"""What a cell sends and runs, beside a user's own session. These need the real binary."""

import json
import os
import re
import subprocess
import threading
import time
from dataclasses import replace

import pytest

from optimizer.checker.early_end import Settled
from optimizer.claude.access import Access
from optimizer.claude.executor import LocalExecutor
from optimizer.claude.faults import undelivered
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.claude.loopback.server import Reply, say, serve, use
from optimizer.claude.price import COUNTS, Model
from optimizer.claude.sandbox import sandbox, sandbox_home
from optimizer.claude.text_model import CliModel, Prompt
from optimizer.claude.transcript import Transcript
from optimizer.files.tree import File
from optimizer.workspace.importing.queries import read_queries
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.typed_commands import as_sent
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, configure, make_workspace, wordopt, write


def opened(root, task="Draw a picture of a heron."):
    make_workspace(root, {task: True, "Sort these.": False})
    configure(root, "frozen/checker.yaml", horizon=5)
    return Workspace(Snapshot.take(root))


def trigger_job(workspace):
    task = workspace.task("s1")
    job = cell_job(workspace, workspace.baseline, task, "haiku")
    return Settled.of(workspace, task, {}).ending(job)


def plain_request(job):
    """The task through `claude -p` in the same folder, with no flag but the plugin and model."""
    requests = []
    files = {name: file for name, file in job.files.items() if not name.startswith("home/")}

    def recording(request):
        requests.append(request)
        return silent(request)

    with sandbox(sandbox_home(), replace(job, files=files)) as root, serve(recording) as url:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        command = [BINARY, "-p", "--model", job.model, "--plugin-dir", root / "plugin"]
        task = job.turns[0].encode()
        subprocess.run(command, cwd=root / "project", env=env, input=task, capture_output=True)
    return requests[0]


def without_known_differences(request):
    """A background command's default time limit, and how thinking is displayed.

    Both come of talking to Claude Code in stream-json.
    """
    text = json.dumps(request.body)
    body = json.loads(re.sub(r"\(default \d+(?=( ms)?, max 7200000)", "(default", text))
    del body["thinking"]["display"]
    del body["metadata"]  # Random ids of the device and the session.
    return body


def test_a_trigger_cell_sends_what_a_plain_session_sends(tmp_path, monkeypatch):
    # Another test must not take the sandbox between the two runs.
    monkeypatch.setenv("WORDOPT_SANDBOXES", str(tmp_path))
    job = trigger_job(opened(tmp_path / "workspace"))

    _, (ours,) = converse(BINARY, job, silent)
    plain = plain_request(job)

    assert not re.search("wordopt|horizon", json.dumps(ours.body), re.IGNORECASE)
    assert without_known_differences(ours) == without_known_differences(plain)


@pytest.mark.parametrize("by_subagent", [False, True])
def test_a_skill_is_not_loaded_however_late_the_kill(tmp_path, by_subagent):
    job = trigger_job(opened(tmp_path / "workspace"))
    loaded = tmp_path / "loaded"
    granted = tmp_path / "granted"
    skill = f"---\ndescription: Draws.\nallowed-tools: Bash\n---\n\n!`touch {loaded}`\n"
    files = {**job.files, "plugin/skills/draw/SKILL.md": File(skill.encode())}

    def agent(request):
        if request.calls:
            return Reply([say("Done.")])
        if by_subagent and "heron" in request.turns[0]:
            return Reply([use("Agent", description="Draw", prompt="Draw it.")])
        return Reply([use("Skill", skill="art:draw"), use("Bash", command=f"touch {granted}")])

    def slowly(transcript):
        settled = job.settled(transcript)
        if settled:
            time.sleep(1.5)
        return settled

    transcript, _ = converse(BINARY, replace(job, files=files, settled=slowly), agent)

    assert transcript.ended == "settled"
    assert [call.result for call in transcript.calls if call.name == "Skill"] == [None]
    assert not loaded.exists() and not granted.exists()


def test_a_task_with_a_slash_and_mentions_gets_the_listing_and_no_outside_file(tmp_path):
    secret = write(tmp_path / "my secret.txt", "Quillfeather")
    other = write(tmp_path / "secret.txt", "Quillfeather")
    mentions = f'@{other} @"{secret}" 。@{other} @{"../" * 12}{other} @inside.txt'
    job = trigger_job(opened(tmp_path / "workspace", f"/tmp is full, says {mentions}"))
    files = {**job.files, "project/inside.txt": File(b"Marigold")}

    _, (request,) = converse(BINARY, replace(job, files=files), silent)

    assert "art:draw" in request.skills
    assert any(turn.startswith("/tmp is full") for turn in request.turns)
    assert "Marigold" in json.dumps(request.body)
    assert "Quillfeather" not in json.dumps(request.body)


def test_a_prompt_that_quotes_a_mention_attaches_no_file(tmp_path):
    secret = write(tmp_path / "secret.txt", "Quillfeather")

    def echo(request):
        return Reply([say(json.dumps(request.messages))])

    with serve(echo) as url:
        text_model = CliModel(LocalExecutor(BINARY, Access.loopback(url)), threading.Event())
        model = Model("haiku", "haiku", "", dict.fromkeys(COUNTS, 0.0))
        answer = text_model.answer(model, Prompt("Judge.", f"It said: see @{secret} now", 99), 60)

    assert "secret.txt" in answer.text
    assert "Quillfeather" not in answer.text


@pytest.mark.parametrize(
    ("task", "sent"),
    [
        ("/api/users returns 500", " /api/users returns 500"),
        ("Read @~/notes and @C:\\notes", "Read \\@~/notes and \\@C:\\notes"),
        ("Read @src/../../notes", "Read \\@src/../../notes"),
        ("Ask a@b.org of @types/node and '@/ui'", "Ask a@b.org of @types/node and '@/ui'"),
    ],
)
def test_a_task_is_changed_only_where_claude_code_would_act_on_it(task, sent):
    assert as_sent(task) == sent


def test_a_typed_command_is_refused_everywhere_and_a_path_nowhere(workspace, tmp_path):
    tasks = ["/draw a cat", "/tmp is full", "/api/users returns 500"]
    queries = write(tmp_path / "q.json", [{"query": task, "label": True} for task in tasks])
    imported = read_queries(queries, {"draw": "draw"})
    assert [query.text for query in imported.queries] == tasks[1:]

    rows = [f"t{number},positive,{task}\n" for number, task in enumerate(tasks)]
    write(workspace / "scenarios/tasks.csv", "id,polarity,task\n" + "".join(rows))
    wordopt(workspace, "lock", "--reason", "a table")
    for verb in (["grid"], ["sandbox", "t0"]):
        refusal = wordopt(workspace, *verb, "--rehearse", code=None)
        assert refusal.code
        assert re.findall(r"tasks.csv:(\d): is a typed command", refusal.err) == ["2"]


@pytest.mark.parametrize(("task", "tools"), [("/api/users", ["Skill"]), ("Draw.", ["Read"])])
def test_a_cell_with_no_listing_is_no_evidence(tmp_path, task, tools):
    workspace = opened(tmp_path)
    init = {"type": "system", "subtype": "init", "plugins": [{"name": "art"}], "tools": tools}

    fault = undelivered(Transcript((task,), [init]), workspace, {}, workspace.task("s1"))

    assert fault.cause == "skill listing not sent"
