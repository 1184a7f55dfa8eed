"""The plugin as it was at a git ref, wherever it is kept."""

import shutil

import pytest

from optimizer.commands.test.old_plugin import at_ref
from optimizer.commands.test.static_checks import changed_files, share_keys
from optimizer.errors import BadInput
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import DESCRIPTION, GOOD, configure, edit, git, make_workspace, write

DRAW = "skills/draw/SKILL.md"
OTHER = "---\ndescription: Frames it.\n---\nFrame.\n"


@pytest.fixture
def root(tmp_path):
    return make_workspace(tmp_path / "my работа")


def committed(folder, branch="main"):
    git(folder, "init", f"--initial-branch={branch}")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Start")
    return folder


def changes(root, ref=None):
    now = Snapshot.take(root)
    with at_ref(now, ref) as earlier:
        return changed_files(Workspace(earlier.snapshot), Workspace(now))


def only_description(root, file=DRAW, **more):
    configure(root, surfaces={"description": {"kind": "description", "file": file}}, **more)


def test_uncommitted_added_deleted_and_made_executable_files_all_count(root):
    committed(root, "master")
    assert changes(root) == []
    write(root / "plugin/skills/frame/SKILL.md", OTHER)
    (root / "plugin/hooks/hooks.json").unlink()
    (root / "plugin/hooks/start.sh").chmod(0o755)
    assert changes(root) == ["hooks/hooks.json", "hooks/start.sh", "skills/frame/SKILL.md"]


def test_a_change_that_cell_keys_miss_is_known_as_one(root):
    committed(root)
    (root / "plugin/hooks/start.sh").chmod(0o755)
    now = Snapshot.take(root)
    with at_ref(now, None) as earlier:
        assert share_keys(Workspace(earlier.snapshot), Workspace(now))


def test_a_shallow_detached_clone_is_told_what_to_fetch(root, tmp_path):
    committed(root)
    git(root, "switch", "--create", "change")
    edit(root / "plugin" / DRAW, DESCRIPTION, GOOD)
    git(root, "commit", "--all", "--message", "Reword")
    git(tmp_path, "clone", "--depth=1", root.as_uri(), "clone")
    clone = tmp_path / "clone"
    git(clone, "switch", "--detach")
    with pytest.raises(BadInput, match="git fetch --depth=1 origin main"):
        changes(clone)
    git(clone, "fetch", "--depth=1", "origin", "main")
    assert changes(clone, "FETCH_HEAD") == [DRAW]
    git(clone, "fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert changes(clone) == changes(clone, "main") == [DRAW]


def test_a_plugin_that_is_a_repository_of_its_own_keeps_its_folder_s_name(root, tmp_path):
    plugin = shutil.move(root / "plugin", tmp_path / "art")
    shutil.rmtree(plugin / ".claude-plugin")
    configure(root, plugin="../art")
    with pytest.raises(BadInput, match="in no git repository"):
        changes(root)
    committed(plugin)
    assert changes(root) == []
    edit(plugin / DRAW, DESCRIPTION, GOOD)
    assert changes(root) == [DRAW]


def test_a_plugin_that_moved_is_found_by_the_earlier_config(root):
    committed(root)
    (root / "plugin").rename(root / "art")
    configure(root, plugin="art")
    assert changes(root) == []


def test_a_plugin_that_the_ref_lacks_is_refused(root, tmp_path):
    write(tmp_path / "README.md", "First.")
    git(tmp_path, "init", "--initial-branch=main")
    git(tmp_path, "add", "README.md")
    git(tmp_path, "commit", "--message", "Start")
    with pytest.raises(BadInput, match="is not in main"):
        changes(root)


@pytest.mark.parametrize("how", ["relative", "absolute", "ignored"])
def test_a_project_s_linked_skill_goes_back_with_its_target(root, how):
    write(root / ".gitignore", ".claude/" if how == "ignored" else "")
    shutil.move(root / "plugin/skills", root / "shared")
    link = root / "project/.claude/skills/draw"
    link.parent.mkdir(parents=True)
    link.symlink_to(root / "shared/draw" if how == "absolute" else "../../../shared/draw")
    only_description(root, f".claude/{DRAW}", plugin="project")
    committed(root)
    assert changes(root) == []
    edit(root / "shared/draw/SKILL.md", DESCRIPTION, GOOD)
    assert changes(root) == [f".claude/{DRAW}"]


def test_an_entry_and_its_rival_go_back_with_their_marketplace(root):
    shutil.move(root / "plugin/skills", root / "shop/skills")
    write(root / "shop/skills/frame/SKILL.md", OTHER)
    entries = [
        {"name": name, "source": "./", "skills": [f"./skills/{skill}"]}
        for name, skill in (("art", "draw"), ("decor", "frame"))
    ]
    write(root / "shop/.claude-plugin/marketplace.json", {"plugins": entries})
    only_description(root, plugin="shop/@art", rivals=["shop/@decor"])
    committed(root)
    assert changes(root) == []
    edit(root / "shop/skills/frame/SKILL.md", "Frames it", "Takes any picture")
    assert changes(root) == ["decor: skills/frame/SKILL.md"]


def test_ignored_files_and_converted_line_ends_are_no_change(root):
    write(root / ".gitignore", "node_modules/\n")
    write(root / "plugin/node_modules/left/index.js", "1")
    committed(root)
    git(root, "config", "core.autocrlf", "true")
    assert changes(root) == []


def test_a_tuned_file_that_git_ignores_is_never_called_unchanged(root):
    write(root / ".gitignore", "note.md\n")
    committed(root)
    with pytest.raises(BadInput, match=r"note\.md: git ignores it"):
        changes(root)


def test_a_submodule_in_the_plugin_goes_back_to_its_earlier_commit(root):
    inner = write(root / "plugin/skills/frame/SKILL.md", OTHER).parent
    committed(inner)
    committed(root)
    assert changes(root) == []
    edit(inner / "SKILL.md", "Frames", "Hangs")
    git(inner, "commit", "--all", "--message", "Reword")
    assert changes(root) == ["skills/frame/SKILL.md"]


def test_a_plugin_that_is_a_submodule_goes_back_to_what_the_workspace_pointed_to(root, tmp_path):
    art = committed(shutil.move(root / "plugin", tmp_path / "art"))
    git(root, "init", "--initial-branch=main")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(art), "plugin")
    committed(root)
    assert changes(root) == []
    edit(root / "plugin" / DRAW, DESCRIPTION, GOOD)
    git(root / "plugin", "commit", "--all", "--message", "Reword")
    assert changes(root) == [DRAW]
