"""A workspace keeps its history when it moves, and never takes another's."""

import shutil

from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from tests.release.harness import stored, unpack
from tests.support import edit, git, wordopt, write
from tests.support.stores import openings
from tests.support.workspaces import make_workspace

SKILL = "plugin/skills/draw/SKILL.md"


def move_down(root, name):
    """From the top of its repository into a folder."""
    entries = [entry for entry in root.iterdir() if entry.name != ".git"]
    (root / name).mkdir()
    for entry in entries:
        entry.rename(root / name / entry.name)
    return root / name


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message", "Move")


def history(root):
    run_store = RunStore(root)
    runs = [run.id for run in run_store.runs() if run.kind == "tune"]
    return runs, Audit(run_store.record).entries()


def test_a_released_workspace_keeps_its_history_and_can_revert(tmp_path):
    top = unpack(tmp_path / "old").root
    original = (top / SKILL).read_bytes()
    before = history(top)
    git(top, "merge", "--squash", stored("facts")["promotion"])
    commit(top)

    first = move_down(top, "first")
    assert history(first) == before
    commit(top)
    git(top, "mv", "first", "second")
    commit(top)
    second = top / "second"
    assert history(second) == before
    assert openings(second).count() == 1

    wordopt(second, "revert", env={"WORDOPT_ALLOW_MAIN": "1"})
    assert (second / SKILL).read_bytes() == original
    assert wordopt(second, "monitor", "--json").json["reverts"] == 1


def test_a_clone_follows_a_move_and_a_relock_with_no_ledger(confirmed, tmp_path):
    before = history(confirmed)
    moved = move_down(confirmed, "tuning")
    commit(confirmed)
    git(tmp_path, "clone", "--depth", "1", "--no-single-branch", confirmed.as_uri(), "shallow")
    assert history(tmp_path / "shallow/tuning") == before

    edit(moved / "scenarios/s1.yaml", "heron", "crane")
    wordopt(moved, "lock", "--reason", "Another bird.")
    commit(confirmed)
    git(tmp_path, "clone", confirmed, "clone")
    assert history(tmp_path / "clone/tuning") == before


def test_a_copy_and_a_newcomer_at_the_old_path_share_only_held_out_uses(confirmed):
    before = history(confirmed)
    moved = move_down(confirmed, "moved")
    make_workspace(confirmed)
    assert history(moved) == before
    assert history(confirmed) == ([], [])

    copy = shutil.copytree(moved, confirmed / "copy", ignore=shutil.ignore_patterns("runs"))
    assert history(copy) == ([], [])
    assert openings(copy).count() == openings(confirmed).count() == 1

    shutil.rmtree(moved)
    other = make_workspace(confirmed / "other")
    write(other / "scenarios/more.yaml", {"polarity": "negative", "task": "Feed the cat."})
    wordopt(other, "lock")
    assert history(other) == ([], [])
