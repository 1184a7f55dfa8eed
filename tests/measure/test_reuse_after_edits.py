"""A cell outlives an edit of the plugin only if it cannot have seen it."""

from itertools import count
from types import SimpleNamespace

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.transcript import Transcript
from optimizer.measure.could_have_seen import could_have_seen
from optimizer.measure.staleness import last_measured, staleness
from optimizer.report.sentences.staleness import staleness_lines
from optimizer.store.ledger import Ledger
from optimizer.workspace.lock import differences, write_lock
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import DESCRIPTION, GOOD, edit, git, make_workspace, obedient, write

README = "plugin/README.md"
SKILL = "plugin/skills/draw/SKILL.md"


def opened(root):
    return Workspace(Snapshot.take(root))


@pytest.fixture
def root(tmp_path):
    make_workspace(tmp_path)
    write(tmp_path / README, "Teh art plugin.\n")
    write_lock(opened(tmp_path), "")
    return tmp_path


def commit(root):
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")


def told(root, models=None):
    ledger = Ledger(root)
    run = last_measured(ledger)
    lines = staleness_lines(staleness(opened(root), ledger, run, models))
    return " ".join(lines).replace(run.id, "RUN")


def test_only_a_document_s_text_may_change_under_the_lock(root):
    edit(root / README, "Teh", "The")
    assert differences(Snapshot.take(root)) == []
    edit(root / SKILL, "Draw it.", "Draw it well.")
    assert differences(Snapshot.take(root)) == [f"{SKILL}: edited"]


@pytest.mark.parametrize(
    ("script", "on_demand"),
    [
        ("echo Use the draw skill.", {README, SKILL}),
        ('cat "$CLAUDE_PLUGIN_ROOT/README.md"', {SKILL}),
        ('cat "$CLAUDE_PLUGIN_ROOT/skills/draw/SKILL.md"', {README}),
        ('cat "$CLAUDE_PLUGIN_ROOT"/*', set()),
        ('cat "$CLAUDE_PLUGIN_ROOT/$1.md"', set()),
        ('grep -rh Draw "$CLAUDE_PLUGIN_ROOT"', set()),
        ("python -c 'import os; print(os.listdir())'", set()),
    ],
)
def test_what_a_hook_may_read_is_always_seen(root, script, on_demand):
    write(root / "plugin/hooks/start.sh", script)
    write_lock(opened(root), "")
    assert set(opened(root).plugin_state.on_demand) == on_demand
    edit(root / README, "Teh", "The")
    assert bool(differences(Snapshot.take(root))) == (README not in on_demand)


def test_a_server_may_read_anything(root):
    write(root / "plugin/.mcp.json", {"mcpServers": {"easel": {"command": "easel"}}})
    assert opened(root).plugin_state.on_demand == {}


def test_a_body_is_always_seen_where_the_listing_shows_it(root):
    write(root / "plugin/skills/frame/SKILL.md", "---\nname: frame\n---\nFrames it.\n")
    assert set(opened(root).plugin_state.on_demand) == {README, SKILL}


@pytest.mark.parametrize(
    ("tool", "given", "seen"),
    [
        ("Skill", {"skill": "art:draw"}, [SKILL]),
        ("Skill", {"skill": "unknown"}, [README, SKILL]),
        ("Read", {"file_path": "../plugin/README.md"}, [README]),
        ("Read", {"file_path": "README.md"}, []),
        ("Grep", {"pattern": "x", "path": "/sandbox/plugin/skills"}, [SKILL]),
        ("Grep", {"pattern": "x", "path": "/sandbox"}, [README, SKILL]),
        ("Glob", {"pattern": "**/*.md"}, []),
        ("Glob", {"pattern": "/sandbox/plugin/*"}, [README, SKILL]),
        ("Bash", {"command": "ls -la /sandbox/project && cat a.txt | head"}, []),
        ("Bash", {"command": "cat ../plugin/README.md"}, [README, SKILL]),
        ("Bash", {"command": "cat $OLDPWD/x"}, [README, SKILL]),
        ("Bash", {"command": "python build.py"}, [README, SKILL]),
        ("Agent", {"prompt": "Look."}, [README, SKILL]),
    ],
)
def test_what_a_call_could_have_seen(root, tool, given, seen):
    call = {"type": "tool_use", "id": "1", "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "Done."}
    events = [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "user", "message": {"content": [result]}},
    ]
    workspace = opened(root)
    transcript = Transcript(("Hello.",), events)
    assert could_have_seen(workspace, workspace.task("s1"), transcript, [README, SKILL]) == seen


def test_cells_outlive_what_they_did_not_see_and_nothing_else(root, library, pay):
    edit(root / SKILL, DESCRIPTION, GOOD)
    commit(root)
    requests = pay()
    library.grid(root, cells=20)
    requests.clear()

    edit(root / README, "Teh", "The")
    edit(root / SKILL, "Draw it.", "Draw it well.")
    assert "still hold" in library.lock(root).stale[0]
    assert told(root) == (
        f"All 4 stored runs of RUN still hold: none saw the change to {README}, {SKILL}."
    )
    library.grid(root, cells=20)
    assert requests == []

    run = last_measured(Ledger(root))
    newer = SimpleNamespace(id="claude-haiku-9", claude_code="9.0.0")
    assert told(root, {"haiku": newer}) == (
        f"4 of the 4 stored runs of RUN are stale: Claude Code was {run.claude_code}, and is now "
        f"9.0.0; haiku was {run.resolved['haiku']}, and is now claude-haiku-9."
    )

    write(root / "plugin/skills/frame/SKILL.md", "---\ndescription: Frames it.\n---\nFrame.\n")
    assert "4 of the 4" in told(root)
    assert "New, and with no task yet: frame." in told(root)
    (root / "plugin/skills/frame/SKILL.md").unlink()

    edit(root / SKILL, "name: draw", "name: draw\nwhen_to_use: Always.")
    library.lock(root)
    assert f"what every run sees or runs has changed in {SKILL}" in told(root)
    library.grid(root, cells=20)
    assert len({request.turns[0] for request in requests}) == 4


def test_a_cell_that_read_the_file_is_replaced_by_one_that_reads_it(root, library, pay):
    """Otherwise those that do not read it would be counted twice."""
    draws = count()

    def reader(request):
        if "kettle" not in request.turns[0]:
            return obedient(request)
        if request.calls or next(draws) == 1:
            return Reply([say("Done.")])
        return Reply([use("Read", file_path="../plugin/README.md")])

    commit(root)
    requests = pay(reader)
    library.grid(root, cells=20)
    requests.clear()
    edit(root / README, "Teh", "The")
    assert told(root) == (
        "1 of the 4 stored runs of RUN are stale: "
        f"they loaded or could have read {README}, now changed."
    )
    assert library.status(root).stale[0].startswith("1 of the 4")
    library.grid(root, cells=20)
    assert all("kettle" in request.turns[0] for request in requests)
    assert next(draws) == 3


def test_a_confirmed_result_outlives_an_edit_that_no_cell_saw(confirmed, library):
    def causes_after(old, new):
        edit(confirmed / SKILL, old, new)
        library.lock(confirmed)
        return [each.cause for each in library.promote(confirmed).causes]

    assert "relocked" not in causes_after("Draw it.", "Draw it well.")
    assert "relocked" in causes_after("name: draw", "name: draw\nwhen_to_use: Always.")


def test_a_second_edit_of_a_body_is_tested_for_free(root, library, pay):
    edit(root / SKILL, DESCRIPTION, GOOD)
    commit(root)
    requests = pay()
    edit(root / SKILL, "Draw it.", "Draw it well.")
    first = library.test(root, cells=200, margin=0.5)
    assert first.verdict == "same"
    assert first.reused > first.cells / 2
    requests.clear()
    edit(root / SKILL, "Draw it well.", "Draw it twice.")
    second = library.test(root, margin=0.5)
    assert (second.verdict, second.cells, requests) == ("same", 0, [])
