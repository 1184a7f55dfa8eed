import shutil
import subprocess
import sys

import pytest

from tests.support import DESCRIPTION, GOOD, ROOT, configure, edit, environment, git, wordopt, write

SKILL = "plugin/skills/draw/SKILL.md"
MAIN = {"WORDOPT_ALLOW_MAIN": "1"}


def approve(root, env=None, code=0):
    return wordopt(root, "promote", "--approve", "--json", env=env, code=code).json


def test_tune_approve_merge_tune_again_and_revert(confirmed, model):
    original, head = (confirmed / SKILL).read_bytes(), git(confirmed, "rev-parse", "HEAD")
    dry = wordopt(confirmed, "promote", "--json").json
    assert dry["decision"] == "preview"
    assert dry["applied"] is False
    assert dry["commit"] is None
    assert dry["evidence"]["critic"] == 1
    (applied,) = wordopt(confirmed, "review", "--json", typed="maybe later\na\n").json["reviewed"]
    assert applied["branch"].startswith("wordopt-sandbox-")
    assert git(confirmed, "rev-parse", f"{applied['commit']}^") == head
    assert git(confirmed, "status", "--porcelain") == ""
    assert git(confirmed, "rev-parse", "HEAD") == head
    changed = git(confirmed, "diff", "--numstat", head, applied["commit"]).splitlines()
    assert changed == [
        f"1\t1\t{n}"
        for n in ("plugin/.claude-plugin/plugin.json", SKILL, "surfaces/description.md")
    ]
    assert approve(confirmed)["commit"] == applied["commit"]

    git(confirmed, "merge", applied["branch"])
    again = wordopt(confirmed, "tune", "--cells", "40", "--json", env=model()[0]).json
    assert again["wording"]["description"] == GOOD
    assert again["ending"] == "already_good"
    assert "current wording passes" in again["reason"]
    assert approve(confirmed)["decision"] == "discard"

    git(confirmed, "checkout", "-b", "older", head)
    assert "switch to it first" in wordopt(confirmed, "revert", code=1).err
    git(confirmed, "checkout", "main")
    assert wordopt(confirmed, "revert", "--json").json["branch"].startswith("wordopt-sandbox-")
    wordopt(confirmed, "revert", env=MAIN)
    assert (confirmed / SKILL).read_bytes() == original
    assert "1.2.5" in (confirmed / "plugin/.claude-plugin/plugin.json").read_text()
    assert wordopt(confirmed, "monitor", "--json").json["surfaces"]["description"]["reverts"] == 1


def test_auto_needs_both_variables_and_spares_a_dirty_tree(confirmed):
    write(confirmed / "thresholds.yaml", "threshold: conservative\n")
    half = wordopt(confirmed, "promote", "--json", env={"WORDOPT_APPLY": "1"} | MAIN).json
    assert (half["decision"], half["applied"]) == ("auto", False)
    both = {"WORDOPT_APPLY": "1", "WORDOPT_REAL": "1"} | MAIN
    edit(confirmed / "plugin/.claude-plugin/plugin.json", "1.2.3", "7.0.0")
    assert (
        "plugin.json: has uncommitted edits" in wordopt(confirmed, "promote", env=both, code=1).err
    )
    git(confirmed, "checkout", "plugin")
    write(confirmed / "staged.txt", "mine")
    git(confirmed, "add", "staged.txt")
    assert wordopt(confirmed, "promote", "--json", env=both).json["branch"] == "main"
    assert GOOD in (confirmed / SKILL).read_text()
    assert "A  staged.txt" in git(confirmed, "status", "--porcelain")
    assert git(confirmed, "log", "-1", "--format=%an") == "wordopt", "this HOME has no git identity"

    edit(confirmed / SKILL, GOOD, DESCRIPTION)
    assert wordopt(confirmed, "monitor", "--json").json["revert_rate"] == 1


def test_a_detached_head_gets_a_branch_and_a_squashed_then_reverted_promotion_is_noticed(confirmed):
    git(confirmed, "checkout", "--detach")
    branch = approve(confirmed, MAIN)["branch"]
    assert branch.startswith("wordopt-sandbox-")
    assert wordopt(confirmed, "monitor", "--json").json["reverts"] == 0
    git(confirmed, "merge", "--squash", branch)
    git(confirmed, "commit", "--message", "Squashed")
    git(confirmed, "revert", "--no-edit", "HEAD")
    assert wordopt(confirmed, "monitor", "--json").json["reverts"] == 1


def test_a_plugin_in_another_repository_is_committed_there(confirmed, tmp_path):
    plugin = shutil.move(confirmed / "plugin", tmp_path / "elsewhere")
    configure(confirmed, plugin="../elsewhere")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        git(plugin, *arguments)
    branch = approve(confirmed)["branch"]
    assert GOOD in git(plugin, "show", f"{branch}:skills/draw/SKILL.md")
    assert "never merged" in wordopt(confirmed, "revert").out
    assert branch not in git(plugin, "branch")


def test_a_moved_baseline_is_discarded_and_an_edited_audit_log_is_caught(library, confirmed):
    edit(confirmed / SKILL, DESCRIPTION, "Edited meanwhile.")
    outcome = library.promote(confirmed, approve=True)
    assert (outcome.decision, outcome.applied) == ("discard", False)
    assert [reason.cause for reason in outcome.causes] == ["wording_changed"]
    assert "has changed since" in outcome.reasons[0]
    log = confirmed / "runs/audit.jsonl"
    first, second = log.read_text().splitlines(keepends=True)
    write(log, first + second.replace("discard", "auto"))
    assert wordopt(confirmed, "check", "--json", code=1).json["failed"] == ["audit"]
    write(log, first)
    assert "differs from its copy" in approve(confirmed, code=1)["error"]


KILLER = """
import os, sys
from optimizer.files.git import Repo
from optimizer.commands.shared import landing_journal
step, run = sys.argv.pop(1), Repo.run
def dying(self, *arguments, **options):
    started = (self.folder / landing_journal.JOURNAL).exists()
    if arguments[0] == "merge" and step == "between files":
        name = "plugin/skills/draw/SKILL.md"
        (self.folder / name).write_bytes(self.read(arguments[-1], name))
        os.kill(os.getpid(), 9)
    if started and step == f"before {arguments[0]}":
        os.kill(os.getpid(), 9)
    result = run(self, *arguments, **options)
    if started and step == f"after {arguments[0]}":
        os.kill(os.getpid(), 9)
    return result
Repo.run = dying
from optimizer.cli.main import main
main()
"""


@pytest.mark.parametrize(
    ("step", "applied"),
    [
        ("before merge", 0),
        ("between files", 0),
        ("after merge", 1),
        ("before update-ref", 1),
        ("after update-ref", 1),
    ],
)
def test_a_kill_at_any_step_changes_all_or_nothing(confirmed, step, applied):
    command = [sys.executable, "-c", KILLER, step, "promote", "--approve"]
    assert (
        subprocess.run(
            command, cwd=confirmed, env=environment(PYTHONPATH=str(ROOT), **MAIN)
        ).returncode
        == -9
    )
    assert wordopt(confirmed, "monitor", "--json").json["promotions"] == applied
    assert git(confirmed, "status", "--porcelain") == ""
    assert (GOOD in (confirmed / SKILL).read_text()) == applied
