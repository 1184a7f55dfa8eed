"""What a real account and a real model do: overage, lasting rejections, policies and remarks."""

import time
from dataclasses import replace

import pytest

from optimizer.claude.access import Access
from optimizer.claude.background import GRACE_SECONDS
from optimizer.claude.binary import OLDEST
from optimizer.claude.executor import LocalExecutor
from optimizer.claude.faults import fault_of, overage
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import converse, resolve
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.text_model import Prompt
from optimizer.errors import ProviderStop
from optimizer.measure.budget import Budget
from optimizer.measure.provider import Provider
from optimizer.store.ledger import Ledger
from optimizer.store.models import Run
from optimizer.workspace.config import Caps
from tests.support import BINARY, configure, obedient, subscribing, wordopt


def in_overage(responder):
    limit = {
        "status": "rejected",
        "reset": str(int(time.time()) + 72 * 3600),
        "representative-claim": "seven_day",
        "overage-status": "allowed",
        "overage-in-use": "true",
    }
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    return lambda request: replace(responder(request), headers=headers)


def test_with_no_usd_overage_ends_the_cell_and_the_run(workspace, model):
    env, requests = model(in_overage(lambda _: Reply([use("Read", file_path="a.md")])))
    done = wordopt(workspace, "grid", "-j", "1", "--json", env=subscribing(env), real=True, code=3)
    assert "only --usd allows" in done.json["error"] and "grid --resume" in done.err
    assert len(requests) <= 2


def test_a_cell_that_ends_at_its_first_call_still_tells_of_overage(model):
    env, _ = model(in_overage(lambda _: Reply([use("Read", file_path="a.md")])))
    job = Job(("Hello.",), "haiku", settled=lambda transcript: bool(transcript.calls))
    transcript = LocalExecutor(BINARY, Access(subscribing(env))).run(job)
    assert transcript.ended == "settled"
    assert overage(transcript).resets_at > time.time()


SERVER = use("Bash", command="sleep 600", run_in_background=True)
WAKE_UP = use("ScheduleWakeup", delaySeconds=600, reason="Wait", prompt="Go on", noop=False)
SUBAGENT = use("Agent", description="Look", prompt="Look around.", run_in_background=True)


@pytest.mark.parametrize("calls", [[SERVER], [WAKE_UP], [SERVER, SUBAGENT]])
def test_a_run_waits_for_subagents_and_for_no_other_background_work(model, calls):
    def respond(request):
        if request.turns[0] == "Look around.":
            time.sleep(GRACE_SECONDS + 0.5)
            return Reply([say("Found the heron.")])
        if not request.calls:
            return Reply(calls)
        return Reply([say("Reported." if "the heron" in str(request.messages) else "Started.")])

    env, _ = model(respond)
    flags = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    job = Job(("Start it.",), "sonnet", flags=flags, caps=Caps(seconds=30))
    transcript = LocalExecutor(BINARY, Access(env)).run(job)

    assert all(call.succeeded for call in transcript.calls)
    assert transcript.finished and fault_of(transcript) is None
    assert transcript.reply.endswith("Reported." if SUBAGENT in calls else "Started.")


def test_usd_allows_overage_and_counts_it(workspace, model):
    def respond(request):
        return (
            Reply([use("Bash", command="ls")])
            if "kettle" in request.turns[0]
            else obedient(request)
        )

    configure(workspace, caps={"turns": 2})
    env = subscribing(model(in_overage(respond))[0])
    done = wordopt(workspace, "grid", "--usd", "5", "--json", env=env, real=True, code=1)
    assert done.err.count("usage credits pay, within --usd") == 1
    assert (done.json["cells"], done.json["errors"]) == (4, 1)
    assert "caps are too tight" in done.json["error"]
    assert 0 < done.json["cost_usd"] < 5


def test_a_text_model_s_answer_in_overage_is_kept_and_is_its_last(model, tmp_path):
    env, requests = model(in_overage(lambda _: Reply([say("Yes.")])))
    access = Access(subscribing(env))
    run = Run("r", "grid", 0.0, access.backend, ["haiku"], 1, {})
    ledger = Ledger(tmp_path)
    haiku = resolve(BINARY, "haiku", access)
    budget = Budget(ledger, run, run.limits, 1)
    executor = LocalExecutor(BINARY, access)
    provider = Provider(access, executor, Scheduler(1, print), budget, lambda _: haiku)
    ask = provider.asker("proposer", "haiku")

    assert ask(Prompt("Answer.", "Well?")) == "Yes."
    with pytest.raises(ProviderStop, match="only --usd allows"):
        ask(Prompt("Answer.", "Well?"))
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("words", "cure", "most"),
    [
        ("anthropic-workspace-id is required", "ANTHROPIC_CUSTOM_HEADERS", 1),
        ("Nothing that was ever seen before", "--models", 2),
    ],
)
def test_a_lasting_400_stops_at_once_with_its_words_and_the_cure(
    workspace, model, words, cure, most
):
    env, requests = model(lambda _: Reply(status=400, message=words))
    done = wordopt(workspace, "grid", "--json", env=env, code=3, real=True)
    assert words in done.json["error"] and cure in done.json["error"]
    # Claude Code itself asks again, with fewer features each time.
    assert len({request.body["metadata"]["user_id"] for request in requests}) == most
    assert "backing off" not in done.err


@pytest.mark.parametrize("role", ["cells", "proposer"])
def test_one_rejected_model_stops_a_night_before_its_search(workspace, model, role):
    def respond(request):
        return (
            Reply(status=400, message="Not here") if "opus" in request.model else obedient(request)
        )

    configure(workspace, proposer_model="opus" if role == "proposer" else "haiku")
    models = "opus,haiku" if role == "cells" else "haiku"
    env, requests = model(respond)
    done = wordopt(workspace, "tune", "--cells", "60", "--models", models, env=env, code=3)
    assert "greeting to opus" in done.err and "Not here" in done.err
    assert sum("opus" not in request.model for request in requests) <= 1


def test_remarks_between_calls_are_part_of_the_reply_and_reasoning_is_not():
    def respond(request):
        if request.calls:
            return Reply([say("Done.")])
        shows_reasoning = request.body["thinking"]["display"] == "summarized"
        thoughts = ["Private." if shows_reasoning else "", "Shall I save it?"]
        blocks = [{"type": "thinking", "thinking": text, "signature": "x"} for text in thoughts]
        return Reply([*blocks, use("Read", file_path="notes.md")])

    job = Job(("Hello.",), "sonnet")
    summarized = replace(job, flags=("--thinking-display", "summarized"))

    assert converse(BINARY, job, respond).transcript.reply == "Shall I save it?\n\nDone."
    transcript = converse(BINARY, summarized, respond).transcript
    assert "Private." in transcript.dumps()
    assert transcript.reply == "Done."


def test_the_plan_and_the_result_name_the_models_and_claude_code(workspace, model):
    env, _ = model()
    result = wordopt(workspace, "grid", "--models", "haiku", "--json", env=env).json
    haiku = resolve(BINARY, "haiku", Access({}))
    assert (result["resolved"], result["claude_code"]) == ({"haiku": haiku.id}, haiku.claude_code)
    for verb in (["grid"], ["tune", "--plan"]):
        printed = wordopt(workspace, *verb, "--models", "haiku", env=env).out
        assert f"{haiku.id} (haiku), through Claude Code {haiku.claude_code}" in printed


def test_a_claude_code_that_is_too_old_is_refused_before_it_spends(workspace, model, monkeypatch):
    monkeypatch.setattr(
        "optimizer.measure.connection.resolve",
        lambda *given: replace(resolve(*given), claude_code="2.1.99"),
    )
    env, requests = model()
    for verb in (["grid"], ["tune", "--plan"]):
        error = wordopt(workspace, *verb, "--json", env=env, code=2).json["error"]
        assert "2.1.99" in error and OLDEST in error and "claude update" in error
    assert not requests


def managed_by(policy):
    class Managed(LocalExecutor):
        def run(self, job, stop=None):
            flags = (*job.flags, "--managed-settings", f'{{"{policy}": true}}')
            return super().run(replace(job, flags=flags), stop)

    return Managed


@pytest.mark.parametrize("policy", ["disableSideloadFlags", "allowManagedHooksOnly"])
def test_managed_settings_are_named_as_the_cause(workspace, policy):
    for folder, verb in ((workspace / "plugin", "reach"), (workspace, "check")):
        done = wordopt(folder, verb, executor=managed_by(policy), code=1)
        said = " ".join((done.out + done.err).split())
        assert "managed settings forbid" in said and policy in said and "administrator" in said
        assert "crashed" not in said
