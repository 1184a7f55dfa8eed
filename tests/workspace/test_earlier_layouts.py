"""Locks from a wordopt that read less of a plugin's folder: they hold where cells are the same.

`earlier_locks.json` has what release 50368e8 locked of each case, with `layout_version` 1 and 2.
"""

import json
from pathlib import Path

import pytest

import wordopt
from tests import support
from tests.support.layouts import MANIFEST, document, lay_out

LOCKED = json.loads(Path(__file__).with_name("earlier_locks.json").read_text())
SKILL = ".claude/skills/draw/SKILL.md"
PROJECT = {f"art/{SKILL}": document("draw")}
PLUGIN = {f"art/{MANIFEST}": {"name": "art"}, "art/skills/draw/SKILL.md": document("draw")}
SERVERS = {"oils/.mcp.json": {"mcpServers": {"easel": {"command": "true"}}}}
SECOND_NAME = {"art/.claude/commands/sketch.md": "../skills/draw/SKILL.md"}
START = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/.claude/start.sh"'}
HOOK = {"SessionStart": [{"hooks": [START]}]}
CASES = {
    "a plugin": (PLUGIN, {}, []),
    "a project": (PROJECT | {"art/CLAUDE.md": "Be neat.\n"}, {}, []),
    "AGENTS.md": (PROJECT | {"art/AGENTS.md": "Run make.\n"}, {}, ["art/AGENTS.md: added"]),
    "a plugin's .claude": (
        PLUGIN | {"art/hooks/hooks.json": {"hooks": HOOK}, "art/.claude/start.sh": "true\n"},
        {},
        ["art/.claude/start.sh: added"],
    ),
    "a second name": (PROJECT, SECOND_NAME, ["art/.claude/commands/sketch.md: edited"]),
    "a linked command": (
        PLUGIN | {"art/shared/go.md": document("go")},
        {"art/commands/go.md": "../shared/go.md"},
        ["art/commands/go.md: edited"],
    ),
    "a rival project's server": (
        PLUGIN | SERVERS | {f"oils/{SKILL}": document("paint")},
        {},
        ["rivals/oils/.mcp.json: added"],
    ),
    "a rival of servers alone": (PLUGIN | SERVERS, {}, ["rivals/oils/.mcp.json: edited"]),
}


def laid_out(root, case, **settings):
    files, links, _ = CASES[case]
    lay_out(support.make_workspace(root), files, links)
    file = SKILL if f"art/{SKILL}" in files else "skills/draw/SKILL.md"
    surfaces = {"draw": {"kind": "description", "file": file}}
    rivals = ["oils"] if SERVERS.keys() <= files.keys() else []
    support.configure(root, plugin="art", surfaces=surfaces, rivals=rivals, **settings)
    return root


def lock_as_released(root, case, version):
    wordopt.lock(root, reason="Start")
    lock = json.loads((root / "frozen/lock.json").read_text())
    files = lock["files"].items()
    own = {name: sha for name, sha in files if not name.startswith(("plugin/", "rivals/"))}
    support.write(root / "frozen/lock.json", lock | {"files": own | LOCKED[case][str(version)]})


def relock(root):
    """What had changed."""
    return list(wordopt.lock(root, reason="Upgrade").changed)


@pytest.mark.parametrize("settings", [{}, {"layout_version": 1}, {"layout_version": 2}], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_a_lock_holds_wherever_cells_get_the_same_files(tmp_path, case, settings):
    version = settings.get("layout_version", 1)
    lock_as_released(laid_out(tmp_path, case, **settings), case, version)
    assert relock(tmp_path) == (CASES[case][2] if version == 1 else [])


def test_elsewhere_the_workspace_opens_and_asks_for_a_relock_before_it_measures(tmp_path):
    root = laid_out(tmp_path, "a plugin's .claude")
    support.wordopt(root, "lock")
    support.wordopt(root, "check")
    support.git(root, "init", "--initial-branch=main")
    support.git(root, "add", "--all")
    support.git(root, "commit", "--message", "Start")
    support.wordopt(root, "tune", "--rehearse", "--cells", "20", code=None)
    before = [support.wordopt(root, verb, "--json").json for verb in ("log", "report")]

    lock_as_released(root, "a plugin's .claude", 1)
    assert [support.wordopt(root, verb, "--json").json for verb in ("log", "report")] == before
    refusal = support.wordopt(root, "grid", "--rehearse", code=1).err
    assert "art/.claude/start.sh: added" in refusal
    assert "an older wordopt gave runs other files" in refusal

    assert support.wordopt(root, "status", code=None).out
    assert relock(root) == ["art/.claude/start.sh: added"]
    assert relock(root) == []
