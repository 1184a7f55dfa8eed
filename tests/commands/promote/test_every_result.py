"""A later confirmation never hides an earlier one."""

from dataclasses import replace

import pytest

from optimizer.claude.loopback.server import Reply
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.confirmation import Confirmation
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore
from tests.release.harness import stored, unpack
from tests.support import (
    DESCRIPTION,
    GOOD,
    SECRET,
    believing,
    configure,
    edit,
    obedient,
    proposer,
    wordopt,
    write,
)

AUTO = ("auto", ["meets_threshold"])
backwards = believing(lambda task, description: "picture" in task and description == DESCRIPTION)


def sonnet_loses(request) -> Reply:
    if request.is_agent and "sonnet" in request.body["model"]:
        return backwards(request) if SECRET in request.turns[0] else obedient(request)
    return obedient(request)


def decision(library, root):
    """The gate's decision and its causes, with automatic promotion on."""
    write(root / "thresholds.yaml", "threshold: conservative\n")
    promotion = library.promote(root)
    return promotion.decision, [reason.cause for reason in promotion.causes]


def test_a_loss_on_one_model_outlives_later_results_runs_and_configs(
    library, confirmed, model, tmp_path
):
    env, _ = model(sonnet_loses)
    assert decision(library, confirmed) == AUTO
    lost = wordopt(confirmed, "confirm", "--models", "sonnet", "--json", env=env).json
    assert lost["verdict"] == "worse"
    assert wordopt(confirmed, "status", "--json").json["decision"] is None

    won = wordopt(confirmed, "confirm", "--models", "haiku", "--json", env=env).json
    verdicts = [result["verdict"] for result in won["confirmations"]]
    assert verdicts == ["confirmed", "worse", "confirmed"]
    assert "(on sonnet), the verdict was worse" in won["cautions"][0]
    status = " ".join(wordopt(confirmed, "status").out.split())
    assert "c1 worse: sonnet -50.0" in status
    assert status.startswith("Better overall")
    assert status.count("Caution: In another result for this wording (on sonnet)") == 1
    assert "c1 worse: sonnet -50.0" in wordopt(confirmed, "report", "--markdown").out
    decided, causes = decision(library, confirmed)
    assert (decided, causes[:2]) == ("preview", ["worse", "unproven_models"])

    wordopt(confirmed, "review", typed="r\n")
    assert wordopt(confirmed, "prune", "--keep", "0", "--json").json["pruned"]
    command = proposer(tmp_path, GOOD)
    again = wordopt(
        confirmed, "tune", "--cells", "60", "--proposer-cmd", command, "--json", env=env
    ).json
    assert (again["verdict"], again["decision"]) == ("confirmed", "preview")
    assert "the verdict was worse" in wordopt(confirmed, "status", "--json").json["cautions"][0]


@pytest.mark.parametrize(
    ("facts", "causes"),
    [
        ({"guard": {"negatives": "clear", "model sonnet": "harmed"}}, ["harm"]),
        ({"guard": {"negatives": "unsettled"}}, []),
        ({"grid": {"baseline": 0.6, "winner": 0.5}}, ["lost_on_tuning_tasks"]),
    ],
)
def test_harm_counts_whatever_the_verdict_was(facts, causes):
    assert [harm.cause for harm in harm_in([Confirmation("c1", **facts)])] == causes


def test_auto_needs_every_model_of_the_config(library, confirmed, model, monkeypatch):
    configure(confirmed, models=["haiku", "sonnet"])
    assert decision(library, confirmed) == ("preview", ["unproven_models"])
    (reason,) = library.promote(confirmed).reasons
    assert reason == "it is not confirmed on sonnet"
    env, _ = model()
    wordopt(confirmed, "confirm", "--models", "haiku,sonnet", env=env)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert decision(library, confirmed) == AUTO


def test_confirm_says_that_the_baseline_has_changed(confirmed, model):
    edit(confirmed / "plugin/skills/draw/SKILL.md", DESCRIPTION, "Edited meanwhile.")
    done = wordopt(confirmed, "confirm", "--json", env=model()[0])
    assert "has changed since run" in done.json["cautions"][0]
    assert "has changed since run" in done.err


def test_a_result_that_the_release_replaced_is_found_in_its_opening(tmp_path):
    run_store = RunStore(unpack(tmp_path / "old").root)
    run = run_store.find(stored("facts")["confirmed"])
    first = run.confirmation
    later = Confirmation(first.candidate)
    run.state = replace(run.state, confirmation=later, confirmations=(later,))
    run_store.ledger.save_run(run)
    run_store.record.save_run(run_store.ledger, run)
    assert other_results(run_store, run_store.load(run)) == [first]
