import os
import shutil
from pathlib import Path

import pytest

from optimizer.commands.promote import in_place
from optimizer.commands.promote.obstacles import promotion_obstacles
from optimizer.commands.shared.arguments import workspace_root
from optimizer.commands.test.old_plugin import at_ref
from optimizer.errors import CheckFailed
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.repository import promotion_repo
from optimizer.report.terminal.promotion import ending
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot
from tests.support import DESCRIPTION, GOOD, configure, edit, git, wordopt, write

SKILL = "skills/draw/SKILL.md"


@pytest.fixture
def skill(confirmed, tmp_path):
    """The file of a confirmed workspace's skill, moved out of git."""
    shutil.move(confirmed / "plugin", tmp_path / "elsewhere")
    configure(confirmed, plugin="../elsewhere")
    return tmp_path / "elsewhere" / SKILL


def test_it_takes_approval_keeps_mode_and_link_and_is_reverted(
    library, confirmed, skill, monkeypatch
):
    skill.chmod(0o640)
    twin = confirmed.parent / "twin"
    os.link(skill, twin)
    original = skill.read_bytes()
    write(confirmed / "thresholds.yaml", "threshold: conservative\n")
    for name in ("WORDOPT_APPLY", "WORDOPT_REAL", "WORDOPT_ALLOW_MAIN"):
        monkeypatch.setenv(name, "1")
    assert not library.promote(confirmed).applied
    assert skill.read_bytes() == original

    done = library.promote(confirmed, approve=True)
    assert (done.applied, done.commit, done.ending) == (True, None, "applied")
    assert GOOD in twin.read_text()
    assert skill.stat().st_mode & 0o777 == 0o640
    assert (Path(done.backup) / f"{SKILL}.bak").read_bytes() == original
    assert library.review(confirmed).waiting == []

    edit(skill, GOOD, "My own.")
    with at_ref(Snapshot.take(confirmed), None) as old:
        assert old.snapshot.plugin.baseline["description"] == GOOD
    with pytest.raises(CheckFailed, match="edited after the promotion"):
        library.revert(confirmed)
    edit(skill, "My own.", GOOD)
    write(skill, skill.read_text() + "A later line.\n")
    library.revert(confirmed)
    assert skill.read_bytes() == original + b"A later line.\n"
    week = library.monitor(confirmed)
    assert (week.promotions, week.reverts) == (1, 1)


def test_a_rehearsal_is_never_applied_or_advised(library, confirmed, skill, tmp_path):
    original = skill.read_bytes()
    tuned = library.tune(confirmed, rehearse=True, cells=60)
    assert tuned.best != "c0"
    refused = library.promote(confirmed, approve=True)
    assert (refused.decision, refused.applied) == ("discard", False)
    assert "a rehearsal's wording is never written" in refused.reasons[0]
    assert refused.explanation.next.command.endswith(" tune --plan")
    mine = write(tmp_path / "description.md", f"{GOOD} Sketches too.")
    assert not library.promote(confirmed, approve=True, try_=mine).applied
    assert skill.read_bytes() == original
    assert tuned.run not in [each.run for each in library.review(confirmed).waiting]
    shown = [*ending(tuned, tuned.promotion), tuned.explanation.next.command]
    assert "--approve" not in " ".join([*map(str, shown), wordopt(confirmed, "status").out])


@pytest.mark.parametrize("written", [1, 2])
def test_a_kill_leaves_every_file_new_or_every_file_old(confirmed, skill, monkeypatch, written):
    other = skill.parent.parent / "other/SKILL.md"
    write(other, "---\nname: other\ndescription: Old.\n---\n")
    surface = Snapshot.take(confirmed).plugin.surfaces["description"]
    second = surface.model_copy(update={"file": "skills/other/SKILL.md"})
    plugin = read_plugin(skill.parents[2], {"one": surface, "two": second})
    audit = Audit(RunStore(confirmed).record)
    logged, writes, rewrite = len(audit.entries()), [], in_place.rewrite

    def dying(path, data):
        rewrite(path, data)
        writes.append(path)
        if len(writes) == written:
            raise SystemExit

    monkeypatch.setattr(in_place, "rewrite", dying)
    monkeypatch.setattr(in_place, "settle", lambda *_: None)
    new = {"one": "New.", "two": "New."}
    facts = {"run": "r", "candidate": "c1", "before": plugin.baseline, "after": new}
    with pytest.raises(SystemExit):
        in_place.apply_in_place(plugin, confirmed, audit, new, facts)
    workspace_root(confirmed)
    landed = written == 2
    assert ["New." in path.read_text() for path in (skill, other)] == [landed, landed]
    assert len(Audit(RunStore(confirmed).record).entries()) == logged + landed


def test_obstacles_and_what_is_changed_in_place(confirmed, tmp_path, monkeypatch):
    def obstacles():
        return promotion_obstacles(open_locked(confirmed))

    path = confirmed / "plugin" / SKILL
    assert obstacles() == []
    edit(path, DESCRIPTION, "Not committed.")
    (found,) = obstacles()
    assert "commit the plugin first" in found

    # A personal skill, linked from a repository of dotfiles.
    (tmp_path / "config/skills").mkdir(parents=True)
    (tmp_path / "config/skills/draw").symlink_to(path.parent)
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
        assert promotion_repo(Snapshot.take(confirmed).plugin) is None

    git(confirmed, "rm", "--cached", "--force", str(path))
    git(confirmed, "commit", "--message", "Stop tracking it")
    assert obstacles() == []
    path.chmod(0o444)
    (found,) = obstacles()
    assert "is read-only" in found
