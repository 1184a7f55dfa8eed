"""What ends a run, what is waited out, and what is only one cell's error."""

import pytest

from optimizer.claude.access import Access
from optimizer.claude.executor import LocalExecutor
from optimizer.claude.faults import DECLINED, api_fault, fault_of
from optimizer.claude.job import Job
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.scheduler import Patience
from tests.support import BINARY, GOOD, obedient, wordopt

ODD = Reply(status=400, message="Something that no one has seen before")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("optimizer.claude.scheduler.Patience", lambda: Patience(first_pause=0.001))


@pytest.mark.parametrize("jobs", [1, 4])
def test_an_unknown_failure_of_all_cells_costs_none_of_them(workspace, model, jobs):
    env, requests = model(lambda request: ODD if 3 <= len(requests) <= 12 else obedient(request))
    done = wordopt(workspace, "grid", "-j", jobs, "--json", env=env)
    assert (done.json["cells"], done.json["errors"]) == (4, 0)
    assert "the provider is down" in done.err


def test_a_task_that_always_fails_is_only_its_own_error(workspace, model):
    env, requests = model(
        lambda request: ODD if "kettle" in request.turns[0] else obedient(request)
    )
    done = wordopt(workspace, "grid", "-j", "1", "--reps", "3", "--json", env=env, code=1)
    assert (done.json["cells"], done.json["errors"]) == (12, 3)
    assert sum("kettle" in request.turns[0] for request in requests) == 9
    assert "the provider is down" not in done.err


def test_the_proposer_waits_out_dropped_connections(workspace, model):
    dropped = []

    def respond(request):
        if not request.is_agent and len(dropped) < 6:
            dropped.append(request)
            return Reply(dropped=True)
        return obedient(request)

    env, _ = model(respond)
    done = wordopt(workspace, "tune", "--cells", "30", "--no-confirm", "-j", "1", "--json", env=env)
    assert done.json["wording"]["description"] == GOOD
    assert "the provider is down" in done.err
    assert "API error" not in done.err


def test_a_refused_task_is_one_error_and_no_change_of_model(workspace, model):
    def respond(request):
        if "kettle" in request.turns[0]:
            return Reply([say("No.")], model="older", stop_reason="refusal")
        return obedient(request)

    env, requests = model(respond)
    done = wordopt(workspace, "grid", "-j", "1", "--json", env=env, code=1)
    assert (done.json["cells"], done.json["errors"]) == (4, 1)
    assert sum("kettle" in request.turns[0] for request in requests) == 1
    assert "is now" not in done.err


@pytest.mark.parametrize(("replies_before", "refusals"), [(0, 2), (1, 2), (0, 1), (0, 9)])
def test_the_binary_s_every_way_on_from_a_refusal_is_an_error(model, replies_before, refusals):
    def respond(_):
        if len(requests) <= replies_before:
            return Reply([use("Read", file_path="missing")])
        if len(requests) <= replies_before + refusals:
            return Reply(stop_reason="refusal")
        return Reply([say("Done.")])

    env, requests = model(respond)
    fault = fault_of(LocalExecutor(BINARY, Access(env)).run(Job(("Hello.",), "sonnet")))
    assert (fault.kind, fault.cause) == ("declined", DECLINED)
    fell_back = requests[-1].model != requests[0].model
    assert fell_back == (refusals > 1)


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (429, "Your organization has crossed its monthly API usage threshold", "refused"),
        (429, "You've hit your org's monthly spend limit", "refused"),
        (429, "{'message': 'No.', 'error_code': 'enforced_spend_limit_reached'}", "refused"),
        (400, "{'message': 'No.', 'error_code': 'organization_on_hold'}", "refused"),
        (429, "This request would exceed your organization's rate limit", "busy"),
        (429, "{'error_code': 'ramp_limit_exceeded'}", "busy"),
    ],
)
def test_only_a_limit_that_passes_is_waited_for(status, message, kind):
    assert api_fault(status, message).kind == kind
