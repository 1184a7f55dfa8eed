import re
from pathlib import Path

import pytest

from optimizer.commands.init.examples import example_files
from optimizer.errors import CheckFailed
from optimizer.files.tree import write_tree
from optimizer.measure.grid import grid_requests, require_tsv
from optimizer.workspace.lock import open_locked
from tests.support import ROOT, configure, edit, git, wordopt, write


def passes_strictly(root):
    """`.ci/run` does the same through the real binary, which takes a minute."""
    result = wordopt(root, "check", "--strict", "--json").json
    summaries = {each["gate"]: each["summary"] for each in result["gates"]}
    assert int(summaries["self-test"].split()[0]) >= 21
    assert "conformance" in summaries


def test_os_vault_passes_every_check_strictly():
    passes_strictly(ROOT)


def test_os_adr_passes_every_check_and_can_be_tuned_with_no_code_of_its_own(tmp_path):
    wordopt(tmp_path, "init", "adr", "--example", "os-adr")
    passes_strictly(tmp_path / "adr")
    assert (
        wordopt(tmp_path / "adr", "tune", "--rehearse", "--cells", "22", "--json").json[
            "candidates"
        ]
        > 0
    )
    mentions = [
        p.name
        for p in (ROOT / "optimizer").rglob("*.py")
        if re.search(r"(?i)\badrs?\b", p.read_text())
    ]
    assert sorted(mentions) == ["examples.py", "init.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scope: <scope>\ntags:\n", "tags:\n  - scope/<scope>\n"),
        ("is a field, never a tag:", "is a tag, as `scope/global`:"),
    ],
)
def test_a_skill_that_asks_for_scope_as_a_tag_fails_the_self_test(tmp_path, old, new):
    write_tree(tmp_path, example_files("os-vault"))
    edit(tmp_path / "plugins/os-vault/skills/write/SKILL.md", old, new)
    wordopt(tmp_path, "lock")
    git(tmp_path, "init")
    error = wordopt(tmp_path, "grid", "--rehearse", "--json", code=1).json
    assert error["gate"] == "self-test"
    assert "skills/write/SKILL.md" in error["error"]
    assert "scope" in error["error"]


def test_conformance_names_each_task_that_cannot_be_passed_or_failed(workspace):
    configure(workspace, "scenarios/s1.yaml", act={"wrote": "plugin/never.txt"})
    configure(workspace, "scenarios/s2.yaml", commands=["perl -v"])
    configure(workspace, "scenarios/s3.yaml", act={"tool": "NoSuchTool"})
    configure(workspace, "reserve/r1.yaml", act={"wrote": "plugin/never.txt"})
    wordopt(workspace, "lock")
    no_jail = {"WORDOPT_JAIL": "off"}
    result = wordopt(workspace, "check", "--json", env=no_jail, code=1).json
    assert result["failed"] == ["conformance"]
    lines = [line for each in result["gates"] for line in each["failures"]]
    assert "s1.yaml: the compliant agent does not pass" in lines[0]
    assert "s2.yaml" in lines[1]
    assert "permission denied" in lines[1]
    assert "perl -v" in lines[1]
    assert "s3.yaml" in lines[2]
    assert "this task cannot fail" in lines[2]
    assert lines[3].startswith("1 of 8 held-out tasks")
    assert "r1" not in lines[3]

    # A run proves again only the tasks that failed, and the binary must find the same.
    refused = wordopt(
        workspace, "grid", "--rehearse", "--json", env=no_jail, code=1, real=True
    ).json
    assert [line.strip() for line in refused["error"].splitlines()[1:]] == lines


@pytest.mark.parametrize(
    ("script", "cause"), [("exit 7", "hook failed"), ("echo other", "did not print the note")]
)
def test_a_dead_hook_fails_delivery(workspace, script, cause):
    write(workspace / "plugin/hooks/start.sh", script)
    wordopt(workspace, "lock")
    error = wordopt(workspace, "tune", "--rehearse", "--json", code=1, real=True).json
    assert error["gate"] == "delivery"
    assert cause in error["error"]


def test_a_copied_held_out_task_and_an_unmatched_pair_are_named_without_the_task(workspace):
    write(
        workspace / "scenarios/copy.yaml",
        {"polarity": "positive", "task": "quillfeather elm - one picture, thanks a lot"},
    )
    configure(workspace, "scenarios/s1.yaml", pair="lonely")
    wordopt(workspace, "lock")
    error = wordopt(workspace, "grid", "--rehearse", code=1).err
    assert "check scenarios failed" in error
    assert "copy.yaml: is a duplicate" in error
    assert "s1.yaml: an unmatched pair" in error
    assert "quillfeather" not in error.lower()


def test_a_missing_row_fails_loudly(workspace):
    tsv = Path(wordopt(workspace, "grid", "--rehearse", "--json").json["tsv"])
    lines = tsv.read_text().splitlines()
    assert (
        lines[0].split("\t")[:9]
        == "scenario model rep polarity level status axis_a axis_b cause".split()
    )
    write(tsv, "\n".join(lines[:-1]))
    with pytest.raises(CheckFailed, match=r"3 rows for 4 runs, and lacks s4 haiku 1"):
        require_tsv(tsv, grid_requests({}, open_locked(workspace).tuning_tasks, ["haiku"], 1))
