"""What a run reports as spent, against the tally of the server that answered it."""

import shutil
import threading
from unittest.mock import Mock

import psutil
import pytest

from optimizer.claude.access import Access
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import converse, resolve, silent
from optimizer.claude.loopback.server import Reply, say, serve
from optimizer.claude.price import COUNTS, Model
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.transcript import Bill, Charge, Transcript
from optimizer.measure.budget import Budget
from optimizer.measure.provider import TYPICAL_FIRST_REQUEST, Provider
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.models import Run
from tests.support import BINARY, GOOD, obedient, proposer, start, wordopt

USAGE = {"input_tokens": 10_000, "output_tokens": 0}
FOUNDRY = {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_API_KEY": "dummy-foundry-key"}


def test_foundry_s_variables_reach_a_cell_and_its_key_is_blanked():
    variables = FOUNDRY | {"ANTHROPIC_FOUNDRY_RESOURCE": "mine", "AZURE_TENANT_ID": "ours"}
    access = Access.from_environment(variables | {"UNRELATED": "1"})
    assert access.env == variables
    assert access.required().backend == "foundry"
    assert access.redact("dummy-foundry-key") == "[credential]"


def test_a_probe_gets_the_choice_of_models_and_no_credential_or_address():
    chosen = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}
    private = {"AWS_SECRET_ACCESS_KEY": "private", "ANTHROPIC_BEDROCK_BASE_URL": "private"}
    probing = Access.from_environment(chosen | private).on_loopback("http://127.0.0.1:1").env
    assert chosen.items() <= probing.items()
    assert "private" not in probing.values()
    assert probing["CLAUDE_CODE_SKIP_BEDROCK_AUTH"] == "1"


@pytest.mark.parametrize("cloud", ["BEDROCK", "FOUNDRY"])
def test_a_cloud_s_model_is_the_one_that_is_probed(cloud):
    access = Access({f"CLAUDE_CODE_USE_{cloud}": "1", "AWS_REGION": "eu-west-1"})
    model = resolve(BINARY, "haiku", access)
    transcript, (request,) = converse(BINARY, Job(("Hello.",), "haiku"), silent, access)
    assert request.model == model.id
    assert model.id.startswith("eu.anthropic.") == (cloud == "BEDROCK")
    assert model.price(transcript.usages[0]) == pytest.approx(model.cost(transcript))


def test_on_vertex_the_limit_holds_at_the_price_of_vertex_s_model(workspace):
    requests = []

    def respond(request):
        requests.append(request)
        return Reply([say("Done.")], usage={"input_tokens": 40_000, "output_tokens": 0})

    with serve(respond) as url:
        env = Access({"CLAUDE_CODE_USE_VERTEX": "1"}).on_loopback(url).env
        flags = "--models", "haiku", "--reps", "5", "--usd", "0.15", "-j", "4", "--json"
        result = wordopt(workspace, "grid", *flags, env=dict(env), real=True).json
    assert all(request.model.startswith("claude-haiku-4-5") for request in requests)
    billed = len(requests) * 0.04  # A dollar for a million tokens.
    assert result["stopped"] == "limit"
    assert 0 < billed <= 0.15
    assert result["cost_usd"] == pytest.approx(billed)


@pytest.mark.parametrize("receipts_too", [False, True])
def test_spend_survives_a_ledger_that_is_moved_aside(workspace, model, tmp_path, receipts_too):
    env, requests = model(lambda request: Reply(obedient(request).content, usage=USAGE))
    offers = proposer(tmp_path, *(f"Makes stuff {number}." for number in range(20)), GOOD)
    flags = "--no-confirm", "--proposer-cmd", offers, "-j", "1", "--json"
    wordopt(workspace, "tune", "--models", "sonnet", "--usd", "0.3", *flags, env=env)
    before = len(requests)
    for path in list((workspace / "runs").glob("ledger.sqlite*")):
        path.rename(tmp_path / path.name)
    if receipts_too:
        shutil.rmtree(workspace / "runs/spend")

    resumed = wordopt(workspace, "tune", "--resume", "--usd", "0.6", *flags, env=env)
    ledger = Ledger(workspace)
    (run,) = ledger.runs()
    billed = 0.02 * len(requests)
    assert len(requests) > before, resumed.err
    assert billed <= 0.6
    assert sum(usd for _, usd in ledger.spend(run.id).values()) == pytest.approx(billed)


def test_a_receipt_that_was_cut_short_costs_no_other(tmp_path):
    Ledger(tmp_path).charge("r", "cell", "a", 0.25)
    with (tmp_path / "runs/spend/r.jsonl").open("a") as file:
        file.write('\n["cell", "b')
    Ledger(tmp_path).charge("r", "cell", "c", 0.5)
    shutil.copytree(tmp_path / "runs/spend", tmp_path / "new/runs/spend")
    assert Ledger(tmp_path / "new").spend("r") == {"cell": (2, 0.75)}


def test_runs_with_no_answer_are_charged_only_until_they_look_like_an_outage(tmp_path):
    model = Model("haiku", "id", "1", dict.fromkeys(COUNTS, 1e-6))
    answered = Bill(charges=(Charge(None, USAGE),))
    bills = [Bill(unanswered=3), answered, Bill(unanswered=3), Bill(unanswered=3)]
    executor = Mock()
    executor.run.side_effect = [Transcript(("Hello.",), [], bill=bill) for bill in bills]
    run = Run("r", "grid", 0.0, "somewhere", ["haiku"], 1, {})
    budget = Budget(Ledger(tmp_path), run, Limits(), jobs=1)
    provider = Provider(Access({}), executor, Scheduler(1, print), budget, lambda _: model)
    job = Job(("Hello.",), "haiku")
    charged = [provider.run(job, "a", lambda _: None).usd for _ in bills]
    assert charged == pytest.approx([0, 0.01, 3 * model.price(TYPICAL_FIRST_REQUEST), 0])


def test_a_cell_stops_spending_when_wordopt_is_killed_and_stays_charged(workspace, model):
    asked = threading.Event()
    released = threading.Event()

    def respond(request):
        asked.set()
        released.wait(60)
        return obedient(request)

    env, _ = model(respond)
    driver = start(workspace, "grid", "-j", "1", env=env)
    try:
        assert asked.wait(60)
        children = psutil.Process(driver.pid).children()
        cells = [child for child in children if child.name() == BINARY.name]
        driver.kill()
        driver.communicate()
        _, alive = psutil.wait_procs(cells, timeout=2)
        assert cells
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    finally:
        released.set()
        driver.kill()
    ledger = Ledger(workspace)
    assert ledger.spend(ledger.runs()[-1].id)["cell"][1] > 0
