"""Trigger-only checks end at the call, or at the horizon."""

import pytest

from optimizer.checker.early_end import events_within
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.transcript import Transcript
from tests.support import configure, edit, editing_run, make_plugin, wordopt, write

CHECKER = "frozen/checker.yaml"


def calling_in(**reply_by_word):
    """Calls the skill in the reply given for a word of the task, and else works for 8 replies."""

    def respond(request):
        reply = request.replies + 1
        if any(word in request.turns[0] and reply == at for word, at in reply_by_word.items()):
            return Reply([use("Skill", skill="art:draw")])
        if reply < 8:
            return Reply([use("Write", file_path=f"{request.project}/{reply}.txt", content="x")])
        return Reply([say("Done.")])

    return respond


def set_horizon(workspace, horizon):
    configure(workspace, CHECKER, horizon=horizon)
    wordopt(workspace, "lock", "--reason", "another horizon")


def test_the_horizon_ends_both_polarities_and_late_calls_are_warned_of(workspace, model):
    configure(workspace, caps={"turns": 6})
    set_horizon(workspace, 3)
    env, requests = model(calling_in(heron=3, boats=4, kettle=4))

    grid = wordopt(workspace, "grid", "--json", env=env).json

    assert (grid["passed"], grid["errors"], grid["causes"]) == (3, 0, {"did not act": 1})
    assert len(requests) == 4 * 3
    assert (grid["calls"]["by_reply"], grid["calls"]["horizon"]) == ({"3": 1}, 3)
    assert "raise `horizon`" in grid["calls"]["warning"]
    assert wordopt(workspace, "report", "--json").json["calls"] == grid["calls"]
    for arguments in (["report"], ["report", "--markdown"], ["rescore"]):
        printed = " ".join(wordopt(workspace, *arguments).out.split())
        assert "1 in reply 3" in printed and "raise `horizon`" in printed

    set_horizon(workspace, 5)
    assert wordopt(workspace, "rescore", "--json").json["stale"] == 3


def test_with_no_horizon_a_cell_runs_on_and_a_later_one_regrades_it(workspace, model):
    env, requests = model(calling_in(heron=1, boats=7))

    grid = wordopt(workspace, "grid", "--json", env=env).json

    assert grid["passed"] == 4
    assert len(requests) == 1 + 7 + 8 + 8
    assert grid["calls"] == {"by_reply": {"1": 1, "7": 1}, "horizon": None, "warning": ""}

    configure(workspace, CHECKER, horizon=5)
    assert "the lock does not hold" in wordopt(workspace, "rescore", code=None).err
    set_horizon(workspace, 5)
    rescored = wordopt(workspace, "rescore", "--json").json
    assert [(each["scenario"], each["after"]) for each in rescored["changed"]] == [("s2", "fail")]
    assert (rescored["stale"], rescored["calls"]["warning"]) == (0, "")


def test_a_contract_on_positives_lifts_the_horizon_from_negatives_too(workspace, model):
    configure(workspace, CHECKER, horizon=2, quality={"reply": "Done"})
    env, _ = model(calling_in(kettle=4))

    cell = wordopt(workspace, "sandbox", "s4", "--json", env=env, code=None).json

    assert (cell["status"], cell["reply"], cell["horizon"]) == ("fail", 4, None)


def test_a_new_workspace_has_a_horizon_of_five(tmp_path):
    rows = [{"query": "Draw.", "should_trigger": True}, {"query": "Sort.", "should_trigger": False}]
    queries = write(tmp_path / "queries.json", rows)
    plugin = make_plugin(tmp_path / "plugin")

    wordopt(tmp_path, "init", "new", "--plugin", plugin, "--import", queries)

    assert "horizon: 5" in (tmp_path / "new" / CHECKER).read_text()


def test_conformance_still_finds_a_skill_that_cannot_be_called(workspace, model):
    edit(workspace / "scenarios/s1.yaml", "polarity", "expect_skill: drwa\npolarity")
    wordopt(workspace, "lock", "--reason", "a misspelt skill")
    env, _ = model()

    assert "Unknown skill" in wordopt(workspace, "grid", env=env, code=1).err


def test_a_resumed_run_of_an_earlier_method_says_so_and_keeps_its_spend(workspace, model):
    env, _ = model()
    before = wordopt(workspace, "grid", "--cells", "2", "--json", env=env, code=None).json
    with editing_run(workspace) as run:
        run["cell_version"] = 1

    resumed = wordopt(workspace, "grid", "--resume", "--cells", "20", "--json", env=env)

    assert "set aside" in resumed.err
    assert resumed.json["cost_usd"] > before["cost_usd"] > 0


def _reply(name, subagent=None):
    message = {"id": name, "content": [use("Read")]}
    return {"type": "assistant", "message": message, "parent_tool_use_id": subagent}


RESULT = {"type": "user", "message": {"content": []}}


@pytest.mark.parametrize(
    ("turns", "events"),
    [
        pytest.param(1, [_reply("a"), RESULT, _reply("a"), RESULT], id="two calls in one reply"),
        pytest.param(1, [_reply("torn"), _reply("a"), RESULT], id="a reply sent again"),
        pytest.param(1, [_reply("a"), RESULT, _reply("b", "call")], id="a subagent"),
        pytest.param(
            2,
            [_reply("a"), RESULT, _reply("b"), {"type": "result"}, _reply("c"), RESULT],
            id="an earlier turn",
        ),
    ],
)
def test_what_is_no_further_reply(turns, events):
    assert events_within(Transcript(("Go.",) * turns, events), 2) is None
    assert events_within(Transcript(("Go.",) * turns, [*events, _reply("z")]), 2) == len(events) + 1
