"""The search through the command, with a model whose answers are known."""

import json

from tests.support import (
    GOOD,
    TUNING,
    believing,
    numbered_tasks,
    proposer,
    ready_workspace,
    wordopt,
)


def test_what_is_confirmed_is_the_text_as_it_was_written(workspace, model, tmp_path):
    written = f"{GOOD} It is a fine skill."
    flags = ("--cells", "100", "--proposer-cmd", proposer(tmp_path, written), "--json")
    result = wordopt(workspace, "tune", *flags, env=model()[0]).json
    assert (result["wording"]["description"], result["verdict"]) == (written, "confirmed")
    assert wordopt(workspace, "tune", "--resume", "--json", env=model()[0]).json["winner"] == "c1"


def test_a_mislabelled_task_is_named_and_does_not_take_the_budget(model, tmp_path):
    root = ready_workspace(tmp_path / "w", tuning_tasks=TUNING | {"Feed the cat.": True})
    texts = [GOOD, *(f"{GOOD[:-1]}, in style {number}." for number in range(50))]
    flags = ("--cells", "500", "--no-confirm", "--proposer-cmd", proposer(tmp_path, *texts))
    done = wordopt(root, "tune", *flags, env=model()[0])
    assert "s5: it fails under every wording; check its label" in " ".join(done.out.split())
    status = wordopt(root, "status", "--json").json
    assert (list(status["set_aside"]), status["stopped"]) == (["s5"], "converged")
    assert status["wording"]["description"] == GOOD and status["cells"] < 30
    last_brief = json.loads((tmp_path / "proposer.log").read_text().splitlines()[-1])
    (failure,) = last_brief["failures"]
    assert failure["task"] == "Feed the cat."
    assert failure["counts"]["haiku"]["passed"] == 0


def test_of_many_tuning_tasks_none_meets_a_wording_on_two_models(model, tmp_path):
    tasks = {
        "tuning_tasks": numbered_tasks("Seen", 20, 20),
        "held_out": numbered_tasks("Held", 7, 1),
    }
    root = ready_workspace(tmp_path / "w", **tasks)
    env, requests = model(believing(lambda task, text: "picture" in task and "picture" in text))
    flags = ("--cells", "200", "--models", "haiku,sonnet", "--json")
    result = wordopt(root, "tune", *flags, "--proposer-cmd", proposer(tmp_path, GOOD), env=env).json
    assert result["verdict"] == "confirmed"
    on_tuning = [r for r in requests if r.is_agent and "Seen" in r.turns[0] and not r.calls]
    # Two grids of forty, the canary, and a second look at a mend.
    assert 80 <= len(on_tuning) <= 84
