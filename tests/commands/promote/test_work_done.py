"""From a `done` column or a corrected checker to the gate's reasons."""

from pathlib import Path
from unittest import mock

from optimizer.checker.grade import Checker
from optimizer.checker.verdict import CHECKER_VERSION
from optimizer.claude.loopback.server import Reply, say
from tests.support import GOOD, configure, git, proposer, wordopt, write
from tests.support.responders import obedient

TABLE = "id,polarity,task,done\nkettle,negative,Descale my urn.,{reply: done}\n"


def distracted(request):
    """Once it has called the skill, it forgets the task."""
    if request.is_agent and request.calls:
        return Reply([say("I have loaded the skill.")])
    return obedient(request)


def tune(workspace, tmp_path, env):
    wordopt(workspace, "lock")
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message", "Change the rules")
    flags = ["--cells", "60", "--proposer-cmd", proposer(tmp_path / "tools", GOOD), "--json"]
    return wordopt(workspace, "tune", *flags, env=env).json


def reasons(workspace, env):
    return "; ".join(wordopt(workspace, "promote", "--json", env=env).json["reasons"])


def test_a_winner_that_gets_less_done_is_confirmed_and_not_automatic(workspace, tmp_path, model):
    for number in range(1, 9):
        configure(workspace, f"reserve/r{number}.yaml", done={"reply": "done"})
    write(workspace / "scenarios/tasks.csv", TABLE)
    env, _ = model(distracted)

    tune(workspace, tmp_path, env)
    result = wordopt(workspace, "confirm", "--json", env=env).json

    assert result["verdict"] == "confirmed"
    assert result["done"] == {
        "reserve": {"tasks": 8, "baseline": 1, "winner": 1 / 8, "state": "harmed"},
        "run_set": {"tasks": 1, "baseline": 1, "winner": 1, "state": "clear"},
    }
    assert "fewer held-out tasks got done" in reasons(workspace, env)
    html = workspace / "report.html"
    markdown = wordopt(workspace, "report", "--html", html, "--markdown", "--json").json["markdown"]
    for document in (markdown, html.read_text()):
        assert "Work done on 8 held-out tasks: from 100% to 12%." in document

    grid = wordopt(workspace, "grid", "--json", env=env).json
    assert (grid["done"]["passed"], grid["done"]["cells"]) == (1, 1)
    assert Path(grid["tsv"]).read_text().count("\tyes\n") == 1


def test_results_from_before_a_correction_are_regraded(workspace, tmp_path, model, monkeypatch):
    act = {"any": [{"skill": "draw"}, {"read": "project/sketches/**"}]}
    configure(workspace, "frozen/checker.yaml", act=act)
    env, requests = model()
    assert tune(workspace, tmp_path, env)["verdict"] == "confirmed"
    for module in ("measure.cell_cache", "store.upgrade", "commands.confirm.confirmation"):
        monkeypatch.setattr(f"optimizer.{module}.CHECKER_VERSION", CHECKER_VERSION + 1)
    assert "the checker was corrected" in reasons(workspace, env)
    requests.clear()

    with mock.patch.object(Checker, "grade", autospec=True, side_effect=Checker.grade) as grade:
        after = wordopt(workspace, "confirm", "--json", env=env).json

    regraded = [call for call in grade.call_args_list if call.args[0].judge.name != "script"]
    assert len(regraded) == 2 * (4 + 8), "both wordings, on the tuning and the held-out tasks"
    assert (after["verdict"], after["opening"]) == ("confirmed", 1)
    assert requests == []
    assert "the checker was corrected" not in reasons(workspace, env)
