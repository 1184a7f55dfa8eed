import pytest

from optimizer.claude.loopback.server import Reply, say
from optimizer.errors import CheckFailed
from optimizer.workspace.lock import open_locked
from tests.support import DESCRIPTION, ROOT, configure, edit, wordopt, write


@pytest.mark.parametrize(
    ("name", "content", "change"),
    [
        ("scenarios/s1.yaml", "not: [valid", "edited"),
        ("reserve/r1.yaml", None, "removed"),
        ("frozen/new.txt", "x", "added"),
        ("plugin/hooks/start.sh", "true", "edited"),
        ("plugin/skills/draw/SKILL.md", None, "removed"),
    ],
)
def test_a_changed_file_is_named(workspace, name, content, change):
    (workspace / name).unlink() if content is None else write(workspace / name, content)
    with pytest.raises(CheckFailed, match=f"{name}: {change}"):
        open_locked(workspace)


def test_a_broken_lock_stops_every_verb_that_measures(workspace):
    edit(workspace / "scenarios/s1.yaml", "heron", "crane")
    for verb in ("grid", "tune", "confirm"):
        assert "scenarios/s1.yaml" in wordopt(workspace, verb, "--rehearse", code=1).err


def test_the_wording_the_version_and_the_models_are_outside_the_lock(workspace):
    edit(workspace / "plugin/skills/draw/SKILL.md", DESCRIPTION, ">-\n  Two\n  lines.")
    edit(workspace / "plugin/.claude-plugin/plugin.json", "1.2.3", "2.0.0")
    configure(workspace, models=["opus"], caps={"turns": 3})
    assert open_locked(workspace).baseline["description"] == "Two lines."


def test_a_run_works_from_its_snapshot(workspace, model):
    def meddle(_):
        write(workspace / "scenarios/s4.yaml", {"polarity": "negative", "task": "Changed."})
        return Reply([say("Done.")])

    env, requests = model(meddle)
    assert wordopt(workspace, "grid", "-j", "1", "--json", env=env).json["cells"] == 4
    assert "Why does my kettle hum?" in [request.turns[0] for request in requests]


def test_the_repository_is_itself_a_locked_workspace():
    workspace = open_locked(ROOT)
    assert (len(workspace.tuning_tasks), len(workspace.held_out)) == (12, 24)
    assert not any(
        word in s.text.lower() for s in workspace.tasks.values() for word in ("vault", "plugin")
    )


def test_lock_keeps_a_copy_of_an_edited_mirror(workspace):
    write(workspace / "surfaces/description.md", "My idea.")
    assert "its old text is in" in wordopt(workspace, "lock").out
    assert [path.read_text() for path in workspace.glob("runs/*-surfaces/*")] == ["My idea."]
