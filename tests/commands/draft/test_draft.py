import json

from optimizer.claude.stand_in.agent import StandIn
from optimizer.workspace.lock import open_locked
from tests.support import make_plugin, wordopt


def test_draft_fills_an_empty_workspace_and_shows_no_held_out_task(tmp_path, model):
    wordopt(tmp_path, "init", "ws", "--plugin", make_plugin(tmp_path / "art"))
    assert "wordopt draft" in wordopt(tmp_path / "ws", "tune", "--rehearse", code=2).err
    env, requests = model(StandIn())
    done = wordopt(tmp_path / "ws", "draft", "--pairs", "3", "--reserve-pairs", "4", env=env)
    wordopt(tmp_path / "ws", "tune", "--rehearse", code=1)
    wordopt(tmp_path / "ws", "lock")
    workspace = open_locked(tmp_path / "ws")
    assert (len(workspace.tuning_tasks), len(workspace.held_out)) == (6, 8)
    assert {task.labelled for task in workspace.tasks.values()} == {"model"}
    # A held-out task is seen once by the labeller, and once for its project.
    writing = json.dumps([each.body for each in requests if "<orders>" in each.turns[-1]])
    shown = " ".join((done.out + done.err).split()) + writing
    assert not any(task.text in shown for task in workspace.held_out)
