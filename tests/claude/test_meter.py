"""What a run of the real binary is charged, against the tally of the server that answered it."""

import time
from dataclasses import replace

import pytest

from optimizer.claude.access import Access
from optimizer.claude.executor import LocalExecutor
from optimizer.claude.faults import fault_of
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import resolve
from optimizer.claude.loopback.server import Reply, say, serve, use
from optimizer.claude.price import Tariff
from optimizer.claude.transcript import Transcript
from optimizer.workspace.config import Caps
from tests.support import BINARY

USAGE = {"input_tokens": 10_000, "output_tokens": 40}
WORDY = {"input_tokens": 10_000, "output_tokens": 900}


@pytest.fixture(scope="module")
def sonnet():
    return resolve(BINARY, "sonnet", Access({}))


class Till:
    """Charges every request that reaches it, in full but for the output of a reply that hangs."""

    def __init__(self, model, responder):
        self.model = model
        self.responder = responder
        self.requests = []
        self.usd = 0.0

    def __call__(self, request):
        self.requests.append(request)
        reply = self.responder(request, len(self.requests))
        reply = replace(reply, usage=reply.usage or USAGE)
        if reply.status == 200 and not reply.dropped:
            self.usd += self.model.price(
                reply.usage | ({"output_tokens": 0} if reply.hangs else {})
            )
        return reply

    def run(self, **fields):
        job = Job(("Main",), "sonnet", tariff=Tariff(self.model), **fields)
        with serve(self) as url:
            transcript = LocalExecutor(BINARY, Access.loopback(url)).run(job)
        return Transcript.loads(transcript.dumps(), "stored")


def look(request):
    return use("Read", file_path=f"{request.project}/absent-{len(request.calls)}")


def delegate(background=False):
    task = {"description": "Look", "prompt": "Sub", "subagent_type": "general-purpose"}
    return use("Agent", **task, run_in_background=background)


def test_the_cap_ends_a_run_and_is_never_shown_to_the_model(sonnet):
    till = Till(sonnet, lambda request, _: Reply([look(request)]))
    transcript = till.run(caps=Caps(usd=2.5 * sonnet.price(USAGE)))
    assert fault_of(transcript).cause == "cost cap"
    assert len(transcript.usages) == 3
    assert till.usd <= sonnet.cost(transcript) + 1e-9 <= 4.01 * sonnet.price(USAGE)
    assert not any("USD budget" in str(request.body) for request in till.requests)


def test_eight_subagents_pass_the_cap_only_by_their_requests_in_flight(sonnet):
    def respond(request, number):
        if number == 1:
            return Reply([delegate() for _ in range(8)])
        time.sleep(0.5)
        return Reply([look(request)])

    till = Till(sonnet, respond)
    one = sonnet.price(USAGE)
    transcript = till.run(caps=Caps(usd=9.5 * one))
    time.sleep(0.6)
    assert fault_of(transcript).cause == "cost cap"
    assert till.usd <= (9.5 + 1 + 8) * one
    assert 0.98 * till.usd <= sonnet.cost(transcript) <= (9.5 + 1 + 8) * one


def test_a_stream_that_hangs_is_charged_for_its_input(sonnet):
    till = Till(sonnet, lambda *_: Reply([say("Done.")], hangs=10))
    told = []
    transcript = till.run(caps=Caps(seconds=4), on_spend=told.append)
    assert transcript.ended == "timeout"
    assert len(till.requests) == 1
    assert sonnet.cost(transcript) == pytest.approx(till.usd) == told[-1]


@pytest.mark.parametrize("background", [False, True])
def test_a_run_that_is_ended_early_is_charged_for_what_its_subagent_wrote(sonnet, background):
    def respond(request, number):
        if request.turns[0] == "Sub":
            steps = [look(request)] if len(request.calls) < 2 else [say("Seen.")]
            return Reply(steps, usage=WORDY)
        if number == 1:
            return Reply([delegate(background)])
        if background and "Seen." not in str(request.messages):
            return Reply([say("Waiting.")])
        return Reply([use("Bash", command="sleep 1")])

    till = Till(sonnet, respond)
    transcript = till.run(settled=lambda so_far: any(c.name == "Bash" for c in so_far.calls))
    assert transcript.ended == "settled"
    assert sonnet.cost(transcript) == pytest.approx(till.usd, rel=0.02)


@pytest.mark.parametrize(("torn", "sent"), [({1, 4}, 6), ({1, 2, 3}, 7)])
def test_torn_streams_are_charged_once_each(sonnet, torn, sent):
    def respond(request, number):
        first_step = delegate() if request.turns[0] == "Main" else look(request)
        return Reply([say("Done.") if request.calls else first_step], torn=number in torn)

    till = Till(sonnet, respond)
    transcript = till.run()
    assert len(till.requests) == sent
    assert sonnet.cost(transcript) == pytest.approx(till.usd, rel=0.02)


def test_a_run_in_which_every_reply_breaks_off_is_charged_for_all(sonnet):
    till = Till(sonnet, lambda *_: Reply([say("Done.")], hangs=0.3))
    assert sonnet.cost(till.run()) == pytest.approx(till.usd, rel=0.02)
    assert len(till.requests) == 4


def test_requests_that_are_turned_away_cost_nothing(sonnet):
    answers = [Reply(dropped=True), Reply(status=529, headers={"retry-after": "0"})]
    till = Till(sonnet, lambda _, number: answers[number > 1])
    assert sonnet.cost(till.run()) == 0
    assert len(till.requests) > 1
