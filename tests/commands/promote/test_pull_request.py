import os
import shutil
import subprocess

import pytest

from optimizer.commands.promote.pull_request import shortened
from tests.support import DESCRIPTION, GOOD, SECRET, edit, editing_run, environment, git, wordopt
from tests.support.github import FakeGitHub

SKILL = "plugin/skills/draw/SKILL.md"


@pytest.fixture
def github(confirmed, tmp_path):
    return FakeGitHub(tmp_path / "github", confirmed)


def propose(root, env, *flags, code=0):
    return wordopt(root, "promote", "--approve", "--pr", "--json", *flags, env=env, code=code).json


def test_one_pull_request_has_the_report_and_main_stays(confirmed, github):
    head = git(confirmed, "rev-parse", "HEAD")
    opened = propose(confirmed, github.env | {"WORDOPT_ALLOW_MAIN": "1"})
    (request,) = github.requests
    assert (request["url"], request["head"]) == (opened["url"], opened["branch"])
    assert (request["base"], request["draft"], request["repo"]) == ("main", False, None)
    assert request["title"] == "Reword description"
    assert "## Details" in request["body"]
    assert GOOD in request["body"] and SECRET not in request["body"]
    assert git(github.remote, "rev-parse", opened["branch"]) == opened["commit"]
    assert git(confirmed, "rev-parse", "HEAD") == git(github.remote, "rev-parse", "main") == head

    github.close_all()
    git(github.remote, "branch", "-D", opened["branch"])
    assert propose(confirmed, github.env)["url"] == opened["url"]
    assert len(github.requests) == 1 and "sandbox" not in git(github.remote, "branch")
    assert opened["url"] in wordopt(confirmed, "revert").out


def test_a_failure_can_be_mended_and_another_clone_opens_no_second(confirmed, github, tmp_path):
    hook = github.refuse_pushes()
    refused = propose(confirmed, github.env, code=1)
    assert "protected" in refused["error"] and refused["applied"] and refused["url"] is None
    hook.unlink()
    logged_out = propose(confirmed, github.env | {"FAKE_GH_EXIT": "4"})
    assert logged_out["url"] is None and "gh auth login" in logged_out["notes"][-1]
    command = logged_out["notes"][-1].partition("To open it: ")[2]
    subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=environment(**github.env))

    wordopt(confirmed, "push")
    git(tmp_path, "clone", "--depth=1", github.remote.as_uri(), "clone")
    again = propose(tmp_path / "clone", github.env)
    (request,) = github.requests
    assert (again["url"], again["commit"]) == (request["url"], refused["commit"])


def test_without_gh_it_pushes_and_says_what_to_run(confirmed, github, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in ("git", "sh", "cat"):
        os.symlink(shutil.which(program), tmp_path / "bin" / program)
    env = {"PATH": str(tmp_path / "bin")}
    out = wordopt(confirmed, "promote", "--approve", "--pr", env=env).out
    assert "gh is not installed" in out and "gh pr create --head wordopt-sandbox-" in out
    assert "wordopt-sandbox-" in git(github.remote, "branch")


def test_a_rehearsal_on_a_detached_head_with_two_remotes(confirmed, github):
    with editing_run(confirmed) as run:
        run["backend"] = "rehearsal"
    git(confirmed, "remote", "add", "upstream", github.remote.with_name("other.git"))
    git(confirmed, "checkout", "--detach")
    git(confirmed, "commit", "--allow-empty", "--message", "Mine")
    before = git(github.remote, "count-objects")
    refused = propose(confirmed, github.env, code=1)
    assert refused["unpushed"] == [git(confirmed, "rev-parse", "HEAD")]
    assert git(github.remote, "count-objects") == before
    assert "sandbox" not in git(confirmed, "branch")
    propose(confirmed, github.env, "--include-unpushed")
    (request,) = github.requests
    assert (request["base"], request["draft"], request["repo"]) == (None, True, str(github.remote))
    assert request["title"].startswith("Rehearsal") and "stand-in" in request["body"][:200]


def test_a_plugin_in_another_repository_gets_the_pull_request(confirmed, tmp_path):
    plugin = confirmed / "plugin"
    for step in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Start"]):
        git(plugin, *step)
    github = FakeGitHub(tmp_path / "github", plugin)
    branch = propose(confirmed, github.env)["branch"]
    assert GOOD in git(github.remote, "show", f"{branch}:skills/draw/SKILL.md")
    assert len(github.requests) == 1


def test_nothing_is_applied_without_approval_a_remote_or_a_winner(confirmed):
    assert "goes with --approve" in wordopt(confirmed, "promote", "--pr", code=2).err
    assert "git remote add origin" in propose(confirmed, {}, code=2)["error"]
    edit(confirmed / SKILL, DESCRIPTION, "Makes other things.")
    discarded = propose(confirmed, {})
    assert (discarded["decision"], discarded["url"]) == ("discard", None)
    assert "sandbox" not in git(confirmed, "branch")


def test_a_long_body_loses_its_longest_block_whole():
    long = "````diff\n" + "+ слово\n\n```\n@someone\n" * 9000 + "````"
    body = f"**Confirmed.**\n\n{long}\n\n```diff\n+ short\n```\n\n## How\n\n- so\n"
    assert shortened(body, 10**6) == body
    short = shortened(body, 65_000)
    assert "@someone" not in short and "Too long" in short
    assert short.startswith("**Confirmed.**") and short.endswith("+ short\n```\n\n## How\n\n- so\n")
