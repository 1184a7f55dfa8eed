import json
import re
from unittest import mock

import pytest

from optimizer.errors import LimitReached
from optimizer.measure.bench import Bench
from optimizer.store.held_out_uses import HeldOutUse
from tests.support import (
    DESCRIPTION,
    GOOD,
    SECRET,
    believing,
    git,
    numbered_tasks,
    proposer,
    ready_workspace,
    wordopt,
    write,
)
from tests.support.stores import openings


def tune(root, command, *flags, env, cells=60):
    arguments = "--cells", cells, "--proposer-cmd", command, "--json"
    return wordopt(root, "tune", *arguments, *flags, env=env).json


def open_held_out(root, times, rehearsal=False):
    for number in range(times):
        seen = openings(root, rehearsal)
        seen.save(HeldOutUse(f"{root.name}{number}", seen.count() + 1, seen.tasks))


def test_the_count_survives_clones_and_edits_until_every_task_is_new(workspace, tmp_path):
    open_held_out(workspace, 2, rehearsal=True)
    assert openings(workspace).count() == 0
    open_held_out(workspace, 1)
    git(tmp_path, "clone", workspace, "clone")
    open_held_out(tmp_path / "clone", 1)
    open_held_out(workspace, 2)
    git(tmp_path / "clone", "fetch")
    assert openings(tmp_path / "clone").count() == 3
    for number in range(1, 9):
        assert openings(workspace).count() == 2
        write(
            workspace / f"reserve/r{number}.yaml",
            {"polarity": "positive", "task": f"Something new, {number}."},
        )
    assert openings(workspace).count() == 0


def test_the_third_opening_triples_p_and_there_is_no_fourth(workspace, model, tmp_path):
    open_held_out(workspace, 2)
    env, requests = model()
    third = tune(workspace, proposer(tmp_path, GOOD), env=env)
    assert third["confidence"] == 1 - 3 * 0.5**7
    assert third["confirmation"]["opening"] == 3
    sides = [
        "picture" in r.skills["art:draw"] for r in requests if SECRET in r.turns[0] and not r.calls
    ]
    assert 2 <= sum(sides[:8]) <= 6
    requests.clear()
    fourth = tune(workspace, proposer(tmp_path, GOOD.replace("any", "every")), env=env)
    assert fourth["winner"] is None
    assert "used up" in fourth["confirmation"]["reason"]
    assert fourth["ending"] == "tasks_used_up"
    assert SECRET not in json.dumps([request.body for request in requests])


def test_too_few_held_out_tasks_to_confirm_stay_unused(workspace, model, tmp_path):
    for number in range(1, 5):
        (workspace / f"reserve/r{number}.yaml").unlink()
    wordopt(workspace, "lock")
    env, requests = model()
    result = tune(workspace, proposer(tmp_path, GOOD), env=env, cells=40)
    assert result["verdict"] == "inconclusive"
    assert "too small" in result["confirmation"]["reason"]
    assert openings(workspace).count() == 0
    assert not any(SECRET in request.turns[0] for request in requests)


@pytest.mark.parametrize(("reps", "score"), [(4, 1 / 2), (6, 1 / 3)], ids=["level", "behind"])
def test_the_full_grid_vetoes_a_winner_that_was_lucky(workspace, model, tmp_path, reps, score):
    lucky = True

    def draws(task, description):
        return "picture" in description and ("picture" in task) == lucky

    env, requests = model(believing(draws))
    searched = tune(workspace, proposer(tmp_path, GOOD), "--no-confirm", env=env)
    assert searched["wording"]["description"] == GOOD

    lucky = False
    wordopt(workspace, "confirm", "--reps", reps, env=env)
    result = wordopt(workspace, "status", "--json").json
    assert (result["verdict"], result["winner"]) == ("inconclusive", None)
    assert "no better on all tuning tasks" in result["confirmation"]["reason"]
    assert result["ending"] == "refused"
    assert result["confirmation"]["grid"] == pytest.approx({"baseline": 0.5, "winner": score})
    assert openings(workspace).count() == 0
    assert not any(SECRET in request.turns[0] for request in requests)


def test_a_winner_that_loses_on_held_out_tasks_is_worse_and_never_lands(workspace, model, tmp_path):
    def draws(task, description):
        helpful = DESCRIPTION if SECRET in task else GOOD
        return "picture" in task and description == helpful

    env, _ = model(believing(draws))
    result = tune(workspace, proposer(tmp_path, GOOD), env=env)
    assert result["wording"]["description"] == GOOD
    assert (result["verdict"], result["winner"]) == ("worse", None)
    assert result["gain"] == pytest.approx(-0.5)
    assert openings(workspace).count() == 1
    assert wordopt(workspace, "status").out.startswith(
        "Worse. Chance alone would show so clear a loss"
    )

    outcome = wordopt(workspace, "promote", "--approve", "--json", env=env).json
    assert (outcome["decision"], outcome["applied"]) == ("discard", False)
    assert "wordopt-sandbox-" not in git(workspace, "branch")


def test_fifty_held_out_tasks_confirm_a_gain_on_one_task_in_five(model, tmp_path):
    def draws(task, description):
        reachable = not task.startswith("Held") or "0a " in task or "5a " in task
        return reachable and "picture" in task and "picture" in description

    workspace = ready_workspace(tmp_path / "large", held_out=numbered_tasks("Held", 25, 25))
    env, _ = model(believing(draws))
    result = tune(workspace, proposer(tmp_path, GOOD), env=env, cells=200)
    assert result["verdict"] == "confirmed"
    assert result["gain"] == pytest.approx(0.1)
    assert result["confirmation"]["reserve_cells"] == 100


def test_a_sequential_test_that_meets_the_limit_resumes_in_the_same_opening(model, tmp_path):
    def draws(task, description):
        return "picture" in task and "picture" in description

    workspace = ready_workspace(tmp_path / "large", held_out=numbered_tasks("Held", 40, 40))
    env, _ = model(believing(draws))
    tune(workspace, proposer(tmp_path, GOOD), "--no-confirm", env=env)

    def stop_after_two_batches(bench, orders):
        batches.append(orders[0].draw)
        if sum(map(bool, batches)) > 2:
            raise LimitReached("cells")
        return gather(bench, orders)

    batches = []
    gather = Bench.gather
    with mock.patch.object(Bench, "gather", stop_after_two_batches):
        stopped = wordopt(workspace, "confirm", "-j", 2, "--json", env=env, code=None).json
    assert (stopped["stopped"], stopped["confirmation"]) == ("limit", None)

    result = wordopt(workspace, "confirm", "--resume", "--json", env=env).json
    assert (result["opening"], openings(workspace).count()) == (1, 1)
    assert result["sequential"]
    assert result["reserve_cells"] < 160
    assert result["verdict"] == "confirmed"
    assert result["guard"] == {"negatives": "clear", "model haiku": "clear"}
    assert result["fixed"]
    status = " ".join(wordopt(workspace, "status").out.split())
    assert f"tuning tasks it fixed {len(result['fixed'])} (" in status
    met = result["counts"]["reserve"]["after"]
    tasks = met["should"]["tasks"] + met["should_not"]["tasks"]
    assert f"On {tasks} tasks that it had never seen" in status
    held_out = result["whose"]["reserve"]["tasks"]
    assert f"{held_out - tasks} of the {held_out} held-out tasks were not run" in status


def test_check_the_plan_and_the_run_quote_one_power(workspace, model, tmp_path):
    (power,) = re.findall(r"only (\d+%) of", " ".join(wordopt(workspace, "check").out.split()))
    env, _ = model()
    planned = wordopt(workspace, "tune", "--plan", "--cells", 60, "--reps", 3, env=env).out
    assert f"20 points only {power} of the time" in planned
    flags = "--cells", 60, "--proposer-cmd", proposer(tmp_path, GOOD)
    said = wordopt(workspace, "tune", *flags, env=env).err
    assert f"tasks that would prove a true gain of 20 points only {power}" in " ".join(said.split())
    plan = wordopt(workspace, "tune", "--plan", "--usd", 20, "--json", env=env).json
    assert plan["room"] == 0.5
    assert 0 < plan["proposer_usd"] < plan["cost_usd"] <= 20
