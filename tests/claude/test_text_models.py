"""The proposer, judge and critic, against replies as models and gateways really give them."""

import json
import threading

import pytest

from optimizer.checker.judge import Judge, consulting
from optimizer.claude.access import Access
from optimizer.claude.executor import LocalExecutor
from optimizer.claude.faults import DECLINED, Fault
from optimizer.claude.loopback.server import Reply, say
from optimizer.claude.price import COUNTS, Model
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.text_model import CUT_OFF, CliModel, Prompt
from optimizer.commands.draft.project_prompt import prompt_for
from optimizer.commands.promote.critic import criticise
from optimizer.measure.budget import Budget
from optimizer.measure.provider import Provider
from optimizer.search.engine import predict
from optimizer.search.reflect import Reflect
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.models import Run
from optimizer.workspace.lock import open_locked
from tests.support import BINARY, ROOT

SONNET = Model("sonnet", "claude-sonnet", "2", dict.fromkeys(COUNTS, 1e-5))
USAGE = {"input_tokens": 100, "output_tokens": 900}
CASE = {"question": "Did it?", "known_answer": "", "rubric": "", "transcript": {}}
RULING = '{"why": "It did.", "answer": true, "right": true}'
INPUTS = dict.fromkeys(Reflect.input_fields, "")
EDIT = {"surface": "description", "text": "Say <why>why</why>."}


@pytest.fixture
def asking(model, tmp_path):
    """Gives a text model on this responder, its requests, and its budget."""

    def make(responder, usd=None):
        env, requests = model(responder)
        run = Run("r", "tune", 0.0, "loopback", ["sonnet"], 1, {}, Limits(usd=usd))
        budget = Budget(Ledger(tmp_path), run, run.limits, 1)
        access = Access(env, rehearsal=True)
        provider = Provider(access, None, Scheduler(1, print), budget, lambda _: SONNET)
        return provider.asker("proposer", "sonnet"), requests, budget

    return make


def schema_of(request):
    return request.body.get("output_config", {}).get("format", {}).get("schema")


@pytest.mark.parametrize(
    ("stop_reason", "cause"),
    [("max_tokens", CUT_OFF), ("model_context_window_exceeded", CUT_OFF), ("refusal", DECLINED)],
)
def test_a_wording_from_an_unfinished_reply_is_paid_for_and_refused(asking, stop_reason, cause):
    said = say(json.dumps({"edits": [EDIT]}))
    ask, requests, budget = asking(lambda _: Reply([said], USAGE, stop_reason=stop_reason))
    with pytest.raises(Fault, match=cause):
        predict(Reflect, ask, **INPUTS)
    assert len(requests) == 1
    assert budget.spent.usd == pytest.approx(0.01)


def test_the_drafter_gets_what_there_is_of_a_cut_off_reply(asking):
    ask, _, _ = asking(lambda _: Reply([say('[{"a": 1}, {"a')], stop_reason="max_tokens"))
    assert ask(prompt_for(["A task."], "")) == '[{"a": 1}, {"a'


def test_the_binary_is_not_left_to_join_the_parts_of_a_cut_off_reply(model):
    def respond(_):
        return Reply([say("Part.")], stop_reason="max_tokens" if len(requests) == 1 else None)

    env, requests = model(respond)
    cli = CliModel(LocalExecutor(BINARY, Access(env)), threading.Event())
    answer = cli.answer(SONNET, Prompt("Write.", "Now."), 60)
    assert (answer.text, answer.cut_off) == ("Part.", True)


@pytest.mark.parametrize(("usd", "max_tokens"), [(None, 18_000), (0.05, 5000), (0.02, 2000)])
def test_room_to_think_is_added_as_far_as_the_limit_allows(asking, usd, max_tokens):
    ask, requests, _ = asking(lambda _: Reply([say("Done.")]), usd)
    assert ask(Prompt("", "?", max_tokens=2000)) == "Done."
    assert requests[0].body["max_tokens"] == max_tokens


def test_the_judge_and_the_proposer_ask_for_structured_outputs(asking):
    ask, requests, _ = asking(lambda _: Reply([say(RULING)]))
    Judge("judge", consulting(ask)).rule(CASE)
    predict(Reflect, ask, **INPUTS)
    judge, proposer = map(schema_of, requests)
    assert judge["required"] == ["why", "answer", "right"]
    assert proposer["required"] == ["why", "edits", "aims", "unfair"]
    assert proposer["$defs"]["Edit"]["additionalProperties"] is False


@pytest.mark.parametrize(
    "rejection",
    [
        Reply(status=400, message="Extra inputs are not permitted"),
        Reply(status=501),
        Reply(stop_reason="schema_enforcement_failed"),
    ],
)
def test_a_back_end_without_structured_outputs_is_asked_for_them_once(asking, rejection):
    ask, requests, _ = asking(lambda asked: rejection if schema_of(asked) else Reply([say(RULING)]))
    judge = Judge("judge", consulting(ask))
    assert [judge.rule(CASE).answer for _ in range(2)] == [True, True]
    assert [bool(schema_of(request)) for request in requests] == [True, False, False]


@pytest.mark.parametrize(
    ("reply", "answer", "right"),
    [
        (f"Let me see [1]. {{Hm}}\n```json\n{RULING}\n```\nThat is all.", True, True),
        ('{"answer": true, "right": true, "confidence": 0.9, "why": null}', True, True),
        ('{"ruling": {"answer": false, "right": null}}', False, False),
        ('{"answer": true, "right": null}', True, False),
    ],
)
def test_a_ruling_is_read_leniently(reply, answer, right):
    ruling = Judge("judge", lambda _: reply).rule(CASE)
    assert (ruling.answer, ruling.right) == (answer, right)


def test_a_null_is_not_taken_for_disagreement_with_a_known_answer():
    judge = Judge("judge", lambda _: '{"answer": true, "right": null}')
    with pytest.raises(Fault, match="schema"):
        judge.rule(CASE | {"known_answer": "The kettle."})


def test_a_critique_is_structured_and_read_leniently(asking):
    marks = {"why": None, "true": 1, "general": 1, "fair": 1, "overall": 9}
    review = json.dumps({"A": marks, "B": marks | {"fair": 0.5}, "note": None})
    ask, requests, _ = asking(lambda _: Reply([say(f"My review:\n{review}\nDone.")]))
    plugin = open_locked(ROOT).plugin
    assert criticise(ask, plugin, "Goal.", [], {"a": "Old."}, {"a": "New."}).score == 0.5
    assert schema_of(requests[0])["required"] == ["A", "B"]


@pytest.mark.parametrize("wrapping", ["%s", "Here it is: %s Anything else?", "```json\n%s\n```"])
def test_a_proposal_in_json_is_read_whatever_surrounds_it(wrapping):
    unfair = [{"scenario": "s1"}]
    proposal = {"edits": [EDIT], "unfair": unfair, "extra": 1}
    reply = predict(Reflect, lambda _: wrapping % json.dumps(proposal), **INPUTS)
    assert [edit.model_dump() for edit in reply.edits] == [EDIT]
    assert (reply.why, reply.aims, reply.unfair[0].scenario) == ("", [], "s1")
