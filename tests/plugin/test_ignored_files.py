"""What git ignores reaches no cell, but for what Claude Code loads and what programs need."""

import json
import shutil

import pytest

import wordopt
from optimizer.claude.job import Job, cell_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.sandbox import sandbox
from optimizer.commands.test.old_plugin import at_ref
from optimizer.commands.test.static_checks import changed_files
from optimizer.errors import CheckFailed
from optimizer.files.tree import File
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, git, make_workspace, write
from tests.support.layouts import MANIFEST, document, lay_out

DRAW = "skills/draw/SKILL.md"
OWN = {MANIFEST: {"name": "art"}, DRAW: document("draw"), ".gitignore": "*.log\ndata/\ndist/\n"}
PRIVATE = dict.fromkeys([".env.local", "skills/draw/.env", "run.log", "data/people.csv"], "x")
PACKAGE = {"node_modules/left/index.js": "module.exports = 'from a package';"}


def hooks(command):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}


def commit(folder, *forced):
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    if forced:
        git(folder, "add", "--force", *forced)
    git(folder, "commit", "--message", "Start")


@pytest.mark.parametrize("rules", [None, "", "*", "kept/", "art/", "*\n!*/", "submodule"])
def test_the_same_files_are_read_wherever_the_plugin_is_kept(tmp_path, rules):
    root = lay_out(tmp_path / "kept/in/art", OWN)
    if rules == "submodule":
        commit(root)
    if rules is not None:
        write(tmp_path / ".gitignore", rules)
        commit(tmp_path, ".gitignore")
    plugin = read_plugin(lay_out(root, PRIVATE | PACKAGE))
    assert plugin.files.keys() == OWN.keys()
    assert plugin.linked() == {"plugin/node_modules": str(root / "node_modules")}


def test_tracked_files_stay_and_a_submodule_and_a_linked_skill_have_their_own_rules(tmp_path):
    tracked = {"data/colours.csv": "red", "test.pem": "x", "skills/draw/.env.example": "KEY="}
    root = lay_out(tmp_path / "art", OWN | tracked, {"skills/paint": "../../paint"})
    skill = {"SKILL.md": document("other"), ".gitignore": "cache/\n"}
    for folder in (root / "skills/frame", tmp_path / "paint"):
        commit(lay_out(folder, skill | {"cache/big": "x"}))
    commit(root, *tracked)
    inner = {f"skills/{folder}/{name}" for folder in ("frame", "paint") for name in skill}
    assert read_plugin(lay_out(root, PRIVATE)).files.keys() == {*OWN, *tracked, *inner}


def test_what_claude_code_loads_is_read_though_git_ignores_it(tmp_path):
    loaded = {
        MANIFEST: {"name": "art", "skills": "./made/skills"},
        ".gitignore": "mine*\nmade/\n.mcp.json\nhooks/\n",
        ".mcp.json": {"mcpServers": {}},
        "hooks/hooks.json": hooks('sh "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"'),
        "hooks/start.sh": "true",
        "skills/mine/SKILL.md": document("mine"),
        "skills/mine/reference.md": "More.",
        "commands/go.md": document("go"),
        "commands/mine.md": document("mine"),
        "made/skills/frame/SKILL.md": document("frame"),
    }
    commit(lay_out(tmp_path, OWN | loaded))
    lay_out(tmp_path, {"skills/mine/.env": "x", "made/token": "x", "mine.md": "x"})
    plugin = read_plugin(tmp_path)
    assert plugin.files.keys() == {*OWN, *loaded}
    assert plugin.linked() == {}


def test_no_link_leads_to_a_secret_a_workspace_or_other_data(tmp_path):
    command = "node ${CLAUDE_PLUGIN_ROOT}/dist/hook.js --from ${CLAUDE_PLUGIN_ROOT}/data/people.csv"
    copied = {"hooks/hooks.json": hooks(command), "dist/hook.js": ""}
    root = lay_out(tmp_path / "art", OWN | copied)
    commit(root)
    others = [
        "dist/a/b.js",
        "dist/c/d.js",
        "dist/c/.env",
        "dist/w/wordopt.yaml",
        ".venv/bin/python",
    ]
    others += ["node_modules/.npmrc", "server/node_modules/x/index.js", "../home/notes"]
    links = {"dist/home": "../../home"}
    plugin = read_plugin(lay_out(root, PRIVATE | PACKAGE | dict.fromkeys(others, ""), links))
    assert plugin.files.keys() == {*OWN, *copied}
    linked = {".venv", "dist/a", "dist/c/d.js", "node_modules/left", "server/node_modules"}
    assert plugin.dependencies.keys() == linked


@pytest.mark.parametrize("rule", ["", ".claude/"])
def test_a_project_s_hook_gets_its_packages_and_not_its_private_settings(tmp_path, rule):
    own = {
        f".claude/{DRAW}": document("draw"),
        ".claude/settings.json": hooks('node "$CLAUDE_PROJECT_DIR"/dist/hook.js'),
        "dist/hook.js": "require('./util'); read('private.json');",
    }
    others = {"dist/util.js": "", "private.json": "x", ".claude/skills/draw/.env": "x"}
    rules = {".gitignore": f"dist/\nprivate.json\nnode_modules/\n.env\n{rule}"}
    commit(lay_out(tmp_path, own | others | rules | PACKAGE))
    project = read_plugin(tmp_path)
    assert project.files.keys() == own.keys()
    assert project.linked().keys() == {"project/node_modules", "project/dist/util.js"}


def test_the_old_side_has_its_tracked_files_and_today_s_dependencies(tmp_path):
    root = make_workspace(tmp_path)
    lay_out(root / "plugin", {".gitignore": "*.log\nnode_modules/\n", "a.log": "", "a.pem": ""})
    lay_out(root / "plugin", PACKAGE)
    commit(root, "plugin/a.log")
    now = Snapshot.take(root)
    with at_ref(now, None) as earlier:
        assert changed_files(Workspace(earlier.snapshot), Workspace(now)) == []
        assert list(earlier.snapshot.plugin.linked().values()) == [
            str(root / "plugin/node_modules")
        ]


def test_ignored_files_break_no_lock_and_one_that_has_them_is_told_why(tmp_path):
    root = make_workspace(tmp_path)
    wordopt.lock(root, reason="Start")
    lay_out(root / "plugin", PACKAGE | {".env.local": "x"})
    open_locked(root)

    lock = json.loads((root / "frozen/lock.json").read_text())
    lock["files"]["plugin/node_modules/left/index.js"] = "0" * 64
    write(root / "frozen/lock.json", lock)
    with pytest.raises(CheckFailed, match=r"(?s)index\.js: removed.*git ignores.*relock"):
        open_locked(root)


def test_a_link_gives_way_to_the_task_s_files_and_is_no_change_to_its_repository(tmp_path):
    real = lay_out(tmp_path / "real", PACKAGE)
    names = ("project/node_modules", "project/node_modules/more", "project/dist")
    linked = dict.fromkeys(names, str(real / "node_modules"))
    job = Job(("Hello.",), "haiku", {"project/dist/a": File(b"")}, repository=True, linked=linked)
    (tmp_path / "cells").mkdir()
    with sandbox(tmp_path / "cells", job) as root:
        assert (root / "project/node_modules/left/index.js").is_file()
        assert not (root / "project/dist").is_symlink()
        assert not git(root / "project", "status", "--porcelain")
    assert [path.name for path in real.glob("node_modules/**/*")] == ["left", "index.js"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_built_node_hook_loads_its_ignored_modules_and_packages_in_a_cell(tmp_path):
    root = make_workspace(tmp_path)
    own = {
        ".gitignore": "node_modules/\ndist/\n",
        "package.json": {"type": "module"},
        "hooks/hooks.json": hooks('node "${CLAUDE_PLUGIN_ROOT}/dist/hook.js"'),
        "dist/hook.js": "import a from 'left'; import b from './b.js'; console.log(a, 'and', b);",
        "dist/b.js": "import a from 'left'; export default `again ${a}`;",
    }
    commit(lay_out(root / "plugin", own | PACKAGE))
    workspace = Workspace(Snapshot.take(root))
    job = cell_job(workspace, workspace.baseline, workspace.tuning_tasks[0], "haiku")
    assert not [name for name in job.files if name.endswith(("b.js", "index.js"))]
    _, requests = converse(BINARY, job)
    assert "from a package and again from a package" in json.dumps(requests[0].body)


def test_a_wrapper_s_built_script_is_copied_and_its_ignored_settings_are_not(tmp_path):
    own = {
        ".gitignore": "dist/\nkeys.sh\n",
        "hooks/hooks.json": hooks("sh ${CLAUDE_PLUGIN_ROOT}/hooks/run.sh"),
        "hooks/run.sh": '. "$HERE/keys.sh"; node "$HERE/../dist/hook.js"',
        "dist/hook.js": "",
    }
    plugin = read_plugin(lay_out(tmp_path, OWN | own | {"hooks/keys.sh": "", "dist/b.js": ""}))
    assert plugin.files.keys() == {*OWN, *own}
    assert plugin.dependencies.keys() == {"dist/b.js"}


def test_an_ignored_hook_of_a_project_opens_no_folder_that_git_tracks(tmp_path):
    own = {".claude/settings.json": hooks("sh bin/mine.sh"), "bin/mine.sh": ""}
    others = {".gitignore": "mine.*\n", "bin/mine.txt": "x", "bin/deploy": ""}
    commit(lay_out(tmp_path, own | others))
    project = read_plugin(tmp_path)
    assert (project.files.keys(), project.linked()) == (own.keys(), {})
