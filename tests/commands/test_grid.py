"""`grid`, `rescore`, `sandbox` and `grade`."""

import sys
from pathlib import Path

import pytest

from optimizer.claude import jail
from optimizer.claude.loopback.server import Reply, say
from tests.support import configure, edit, wordopt, write


def test_rescore_regrades_without_a_cell_and_only_changed_tasks_go_stale(
    library, workspace, pay, monkeypatch
):
    requests = pay()
    # With a jail, the new rule would move every task into it.
    monkeypatch.setenv("WORDOPT_JAIL", "off")
    assert library.grid(workspace).passed == 2
    write(
        workspace / "frozen/check.py",
        "def heron(transcript, scenario):\n    return 'heron' in transcript.turns[0]\n",
    )
    configure(
        workspace, "frozen/checker.yaml", act={"any": [{"skill": "draw"}, {"python": "heron"}]}
    )
    edit(workspace / "scenarios/s4.yaml", "kettle", "fridge")
    library.lock(workspace, reason="A fix.")
    requests.clear()
    with monkeypatch.context() as unpaid:
        unpaid.delenv("ANTHROPIC_API_KEY")
        result = library.rescore(workspace)
    changes = [(each.scenario, each.before, each.after) for each in result.changed]
    assert changes == [("s1", "fail", "pass")]
    assert (result.stale, result.cells) == (1, 3)
    assert requests == []
    configure(workspace, "scenarios/s1.yaml", act={"skill": "draw"})
    library.lock(workspace)
    assert library.grid(workspace).passed == 2
    assert [request.turns for request in requests] == [["Why does my fridge hum?"]]


@pytest.mark.skipif(jail.obstacle() is not None, reason="no jail here")
def test_a_task_that_comes_to_need_the_jail_goes_stale(workspace, model):
    wordopt(workspace, "grid", env=model()[0])
    configure(workspace, "scenarios/s1.yaml", act={"tool": "Bash"})
    wordopt(workspace, "lock", "--reason", "It now asks for a command.")
    result = wordopt(workspace, "rescore", "--json").json
    assert (result["stale"], result["cells"]) == (1, 3)


def test_a_judge_command_replaces_the_judge_and_its_answers_are_stored(workspace, model, tmp_path):
    configure(workspace, "frozen/checker.yaml", offer={"question": "Does it offer to draw?"})
    wordopt(workspace, "lock")
    ruling = '{"answer": true, "right": true}'
    script = f"open({str(tmp_path / 'asked')!r}, 'a').write('x'); print({ruling!r})"
    env = model(lambda _: Reply([say("Shall I draw it?")]))[0]
    env["WORDOPT_JUDGE_CMD"] = f"{sys.executable} {write(tmp_path / 'judge.py', script)}"
    result = wordopt(workspace, "grid", "--json", env=env).json
    assert result["passed"] == 4
    assert result["score"] == 0.5
    assert result["causes"] == {"unneeded offer": 2}
    assert result["positives"]["offered"] == 2
    assert result["positives"]["acted"] == 0
    configure(workspace, "frozen/checker.yaml", noted={"asked": {"reply": "shall"}})
    wordopt(workspace, "lock")
    assert wordopt(workspace, "rescore", "--json", env=env).json["noted"] == {"asked": 4}
    assert (tmp_path / "asked").read_text() == "xxxx"


def test_one_sandbox_can_be_run_and_one_transcript_checked_by_hand(workspace):
    ran = wordopt(workspace, "sandbox", "s3", "--rehearse", "--json", real=True).json
    assert ran["lines"][0] == "user: Sort these invoices by date."
    assert Path(ran["transcript"]).exists()
    assert (
        wordopt(workspace, "grade", "s1", ran["transcript"], "--json").json["cause"]
        == "did not act"
    )
    assert "not a tuning task" in wordopt(workspace, "sandbox", "r1", "--rehearse", code=2).err
