"""A push publishes nothing of the user's that the remote lacks, and no branch is in its way."""

import re
import subprocess

import pytest

from tests.support import DESCRIPTION, GOOD, edit, environment, git, proposer, wordopt, write
from tests.support.github import FakeGitHub

PRIVATE = "Zanzibar"


def all_objects(remote):
    command = ["git", "-C", remote, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode("latin-1")


def tune(root, env, tmp_path):
    command = proposer(tmp_path / "tools", GOOD)
    return wordopt(root, "tune", "--cells", "60", "--proposer-cmd", command, "--json", env=env).json


def test_private_commits_stay_until_they_are_asked_for(workspace, model, tmp_path):
    remote = FakeGitHub(tmp_path / "github", workspace).remote
    git(workspace, "checkout", "-b", "private")
    write(workspace / "plans.txt", PRIVATE)
    git(workspace, "add", "plans.txt")
    git(workspace, "commit", "--message", "Plans")
    mine = git(workspace, "rev-parse", "HEAD")
    # Neither a stale tracking branch nor a setting lets anything out.
    git(workspace, "update-ref", "refs/remotes/origin/private", mine)
    git(workspace, "tag", "--annotate", "--message", PRIVATE, "draft", "main")
    git(workspace, "config", "push.followTags", "true")
    run = tune(workspace, model()[0], tmp_path)["run"]

    pushed = wordopt(workspace, "push", "--json").json
    assert pushed["held_back"] == {"commits": [mine], "wording": {}}
    assert PRIVATE not in all_objects(remote)
    assert run in git(remote, "ls-tree", "wordopt/record", "runs/")
    said = wordopt(workspace, "push").out
    assert mine[:7] in said and "--include-unpushed" in said

    wordopt(workspace, "push", "--include-unpushed")
    assert git(remote, "show", f"wordopt/{run}:plans.txt") == PRIVATE
    assert not git(remote, "tag")


def test_uncommitted_wording_stays_and_the_held_out_use_goes(workspace, model, tmp_path):
    remote = FakeGitHub(tmp_path / "github", workspace).remote
    edit(workspace / "plugin/skills/draw/SKILL.md", DESCRIPTION, f"{DESCRIPTION} {PRIVATE}.")
    wordopt(workspace, "lock")
    run = tune(workspace, model()[0], tmp_path)["run"]
    for _ in range(2):
        pushed = wordopt(workspace, "push", "--json").json
        assert pushed["held_back"] == {"commits": [], "wording": {run: ["description"]}}
    assert PRIVATE not in all_objects(remote)
    assert git(remote, "ls-tree", "wordopt/record", "openings/")

    git(workspace, "commit", "--all", "--message", "Reword")
    git(workspace, "push", "origin", "main")
    assert f"refs/heads/wordopt/{run}" in wordopt(workspace, "push", "--json").json["refs"]
    assert run in git(remote, "ls-tree", "wordopt/record", "runs/")


def test_nothing_stays_when_the_remote_has_only_moved_on(confirmed, tmp_path):
    remote = FakeGitHub(tmp_path / "github", confirmed).remote
    later = git(remote, "commit-tree", "main^{tree}", "-p", "main", "-m", "Later")
    git(remote, "update-ref", "refs/heads/main", later)
    pushed = wordopt(confirmed, "push", "--json").json
    assert pushed["held_back"] == {"commits": [], "wording": {}} and len(pushed["refs"]) > 1


@pytest.mark.parametrize(
    ("place", "ref"),
    [
        ("here", "refs/heads/wordopt"),
        ("here", "refs/heads/wordopt/record/old"),
        ("here", "refs/wordopt"),
        ("here", "refs/remotes/origin/wordopt"),
        ("remote", "refs/heads/wordopt"),
    ],
)
def test_a_ref_in_the_way_stops_a_run_before_it_spends(workspace, model, tmp_path, place, ref):
    remote = FakeGitHub(tmp_path / "github", workspace).remote
    git(workspace if place == "here" else remote, "update-ref", ref, "main")
    env, requests = model()
    error = wordopt(workspace, "tune", "--cells", "60", "--json", env=env, code=2).json["error"]
    assert not requests
    (fix,) = re.findall("`(.*)`", error)
    subprocess.run(fix, shell=True, check=True, cwd=workspace, env=environment())
    git(workspace, "push", "origin", "main:refs/heads/wordopt/record")
    git(workspace, "fetch", "origin", "wordopt/record:wordopt/record", "main:refs/wordopt/a/b")
