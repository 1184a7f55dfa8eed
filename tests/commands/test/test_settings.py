"""A project's settings that shape what Claude sees reach its cells, and no others do."""

import json
import shutil

import pytest

from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.plugin.layout import SETTINGS
from optimizer.plugin.settings import for_cells
from optimizer.workspace.lock import differences, write_lock
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, configure, git, make_workspace, wordopt, write


def test_a_cell_gets_no_right_credential_model_or_host():
    settings = {
        "model": "opus",
        "apiKeyHelper": "x",
        "outputStyle": "Learning",
        "env": {"ANTHROPIC_BASE_URL": "x", "ANTHROPIC_API_KEY": "x", "ENABLE_TOOL_SEARCH": "0"},
        "permissions": {"allow": ["Bash"], "deny": ["Skill", "Bash(rm *)"], "defaultMode": "plan"},
        "disableAllHooks": True,
        "hooks": {"Stop": []},
    }
    assert json.loads(for_cells(SETTINGS, json.dumps(settings).encode())) == {
        "hooks": {},
        "outputStyle": "Learning",
        "env": {"ENABLE_TOOL_SEARCH": "0"},
        "permissions": {"deny": ["Skill"]},
    }


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"skillOverrides": {"draw": "off"}}, "skillOverrides"),
        ({"permissions": {"deny": ["Skill(draw)"]}}, "permissions.deny"),
        ({"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "10"}}, "SLASH_COMMAND_TOOL_CHAR_BUDGET"),
    ],
)
def test_a_setting_that_hides_a_skill_is_worse_and_is_named(tmp_path, settings, named):
    make_workspace(tmp_path)
    shutil.rmtree(tmp_path / "plugin/.claude-plugin")
    shutil.rmtree(tmp_path / "plugin/hooks", ignore_errors=True)
    (tmp_path / "plugin/.claude").mkdir()
    (tmp_path / "plugin/skills").rename(tmp_path / "plugin/.claude/skills")
    surface = {"kind": "description", "file": ".claude/skills/draw/SKILL.md"}
    configure(tmp_path, surfaces={"description": surface})
    wordopt(tmp_path, "lock")
    git(tmp_path, "init", "--initial-branch=main")
    git(tmp_path, "add", "--all")
    git(tmp_path, "commit", "--message", "Start")
    write(tmp_path / "plugin" / SETTINGS, settings)
    tested = wordopt(tmp_path, "test", "--rehearse", "--json", code=1, real=True).json
    assert tested["verdict"] == "worse" and named in json.dumps(tested)
    workspace = Workspace(Snapshot.take(tmp_path))
    assert named in next(undelivered_surfaces(workspace, BINARY, workspace.baseline))


def test_swapping_two_rivals_makes_cells_stale_and_breaks_the_lock(tmp_path):
    make_workspace(tmp_path)
    for name in "ab":
        write(tmp_path / name / "SKILL.md", "---\ndescription: Paints.\n---\nGo.")
    configure(tmp_path, rivals=["a", "b"])
    before = Workspace(Snapshot.take(tmp_path))
    write_lock(before, "Start")
    configure(tmp_path, rivals=["b", "a"])
    after = Workspace(Snapshot.take(tmp_path))
    task = after.tuning_tasks[0]
    assert before.run_digest(task) != after.run_digest(task)
    assert differences(after.snapshot, plugins=False) == ["wordopt.yaml: edited"]
