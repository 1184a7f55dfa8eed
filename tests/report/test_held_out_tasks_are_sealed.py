"""No held-out task or file reaches the terminal, git, the proposer, the critic or a report."""

import base64
import gzip
import json
import re

from optimizer.claude.loopback.server import Reply
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks
from tests.support import SECRET, edit, git, obedient, wordopt, write

HIDDEN = SECRET.lower()
NOTES = f"reserve/fixtures/{HIDDEN}-shed/{HIDDEN}.txt"
CHANGED = re.compile(r"reserve/fixtures/\S+: (added|edited)")
"""The lock names a path that differs, which the user must undo or accept."""


def plant(root):
    write(root / NOTES, f"{SECRET} owes twelve crowns.")
    task = Task(
        id=f"{HIDDEN}-id",
        polarity="positive",
        task=f"Make a picture from {HIDDEN}.txt and {HIDDEN}-absent.csv for {SECRET}.",
        group=f"{HIDDEN}-group",
        kind=f"{HIDDEN}-kind",
        fixture=f"{HIDDEN}-shed",
    )
    add_tasks(root, "reserve", [task])


def test_a_secret_in_a_held_out_task_shows_nowhere(workspace, model):
    shown = []
    failing = True

    def respond(request):
        if failing and SECRET in request.turns[0]:
            return Reply(status=400, message=f"Cannot process: {request.turns[0]}")
        return obedient(request)

    def run(command, code=0, may_name=None, forms=((), ("--json",))):
        for form in forms:
            result = wordopt(workspace, *command.split(), *form, env=env, code=code)
            said = result.out + result.err
            shown.append(may_name.sub("", said) if may_name else said)

    env, requests = model(respond)
    plant(workspace)
    run("lock --reason Planted.", may_name=CHANGED)
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message", "Add a task")

    failed = wordopt(workspace, "tune", "--cells", 200, env=env, code=None)
    assert failed.code and "errors" in failed.err
    shown.append(failed.out + failed.err)
    run("status")
    failing = False
    run("confirm --resume")
    assert json.loads(shown[-1][: shown[-1].rindex("}") + 1])["verdict"] == "confirmed"
    for command in ("status", "log", "show best", "report"):
        run(command)
    for command in ("check --json", "report --markdown --note --html runs/report.html"):
        run(command, forms=[()])
    run("promote --approve")

    edit(workspace / "reserve/tasks.csv", "Make a", f"{SECRET}: make a")
    edit(workspace / NOTES, "twelve", "ten")
    run("check", code=1, may_name=CHANGED, forms=[()])
    for command in ("tune --cells 60", "promote"):
        run(command, code=1, may_name=CHANGED)
    run("lock --reason Edited.", may_name=CHANGED)
    edit(workspace / "reserve/tasks.csv", f"{HIDDEN}-shed", f"{HIDDEN}-barn")
    run("check", code=1)
    edit(workspace / "reserve/tasks.csv", "positive", HIDDEN)
    run("lock --reason Broken.", code=2)

    page = (workspace / "runs/report.html").read_text()
    packed = re.search(r'id="packed">([^<]+)', page)[1]
    shown += [page, gzip.decompress(base64.b64decode(packed)).decode()]
    (note,) = (workspace / "runs").rglob("*.md")
    shown += [note.read_text(), git(workspace, "log", "--patch", "--all", "--not", "main")]
    asked = [json.dumps(request.body) for request in requests if not request.is_agent]
    assert {"[[ ## failures ## ]]" in body for body in asked} == {True, False}
    lines = "\n".join([*shown, *asked]).splitlines()
    assert [line for line in lines if HIDDEN in line.lower()] == []
