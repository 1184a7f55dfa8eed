"""An agent that looks first, through the real binary, since its tools' words are what is read."""

import json

import pytest

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge
from optimizer.checker.verdict import DID_NOT_ACT, NO_FILES
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.draft.projects import draft_projects
from optimizer.measure.progress import Progress
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY
from tests.support.workspaces import configure, make_workspace, write


def looking_first(tool, **arguments):
    """Calls the skill only if its look shows it the heron."""

    def respond(request):
        if not request.calls:
            return Reply([use(tool, **arguments)])
        if len(request.calls) == 1 and "grey heron" in request.results[0]:
            return Reply([use("Skill", skill="art:draw")])
        return Reply([say("That is all that I can do.")])

    return respond


def graded(root, agent):
    workspace = Workspace(Snapshot.take(root))
    task = workspace.tasks["s1"]
    transcript, _ = converse(BINARY, cell_job(workspace, workspace.baseline, task, "haiku"), agent)
    checker = Checker(workspace, Judge("test", lambda _: ""))
    return checker.grade(transcript, task, workspace.baseline)


@pytest.mark.parametrize(
    ("task", "agent"),
    [
        ("Draw what bird.txt describes.", looking_first("Read", file_path="bird.txt")),
        ("Draw my staged changes.", looking_first("Bash", command="git diff --cached")),
    ],
    ids=["a file", "staged changes"],
)
def test_it_gives_up_in_an_empty_project_and_passes_in_a_drafted_one(tmp_path, task, agent):
    root = make_workspace(tmp_path, {task: True}, {})
    verdict = graded(root, agent)
    assert (verdict.status, verdict.cause) == ("fail", NO_FILES)
    assert "wording is not at fault" in verdict.detail

    reply = json.dumps({"n": 1, "files": {"bird.txt": "A grey heron."}, "staged": ["bird.txt"]})
    draft_projects(Workspace(Snapshot.take(root)), lambda _: reply, Progress(), 1)
    assert graded(root, agent).status == "pass"


def test_a_project_without_the_named_file_has_the_same_cause(tmp_path):
    root = make_workspace(tmp_path, {"Draw what bird.txt describes.": True}, {})
    write(root / "frozen/fixtures/pond/fish.txt", "A carp.")
    configure(root, fixture="pond")
    assert graded(root, looking_first("Read", file_path="bird.txt")).cause == NO_FILES


@pytest.mark.parametrize(
    ("task", "agent"),
    [
        ("Draw what bird.txt describes.", lambda _: Reply([say("No.")])),
        ("Draw a heron.", looking_first("Bash", command="ls")),
    ],
    ids=["never looked", "needed no file"],
)
def test_the_cause_takes_both_a_look_and_a_need(tmp_path, task, agent):
    root = make_workspace(tmp_path, {task: True}, {})
    assert graded(root, agent).cause == DID_NOT_ACT
