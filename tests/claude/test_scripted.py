"""The scripted executor must tell wordopt what the real binary would."""

import os
import tempfile
from dataclasses import replace
from unittest import mock

import pytest

from optimizer.claude.access import Access
from optimizer.claude.executor import executor_for
from optimizer.claude.faults import fault_of, was_throttled
from optimizer.claude.job import Job, cell_job
from optimizer.claude.loopback.probe import resolve
from optimizer.claude.loopback.server import Reply, say, serve, use
from optimizer.claude.price import Tariff
from optimizer.report.transcript_text import transcript_lines
from optimizer.workspace.config import Caps
from optimizer.workspace.lock import open_locked
from tests.support import BINARY, ROOT, paying, subscribing
from tests.support.installation import Unscripted
from tests.support.scripted import scripted_claude

VAULT = open_locked(ROOT)
USUAL_CELL = cell_job(VAULT, VAULT.baseline, VAULT.tasks["cron-percent"], "haiku")
"""Its commands run freely."""
with mock.patch.dict(os.environ, WORDOPT_JAIL="off"):
    CELL = cell_job(VAULT, VAULT.baseline, VAULT.tasks["cron-percent"], "haiku")
TEXT_ONLY = ("--tools", "", "--system-prompt", "Be brief.")
TARIFF = Tariff(resolve(BINARY, "haiku", Access({})))
USAGE = {"input_tokens": 1000, "output_tokens": 200, "cache_read_input_tokens": 5000}
SPENT = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": "4000000000",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
}


def every_tool(request):
    calls = [
        use("Skill", skill="os-vault:write"),
        use("Skill", skill="no-such-skill"),
        use("Read", file_path=f"{request.added_folder}/vault-conventions.md"),
        use("Read", file_path=f"{request.project}/absent.md"),
        use("Write", file_path=f"{request.added_folder}/new.md", content="A note."),
        use("Write", file_path=f"{request.memory}/fact.md", content="A fact."),
        use("Write", file_path=f"{request.project}/../outside.md", content="Astray."),
        use("Bash", command='python3 -c "print(6 * 7)"'),
        use("Bash", command='python3 -c "exit(3)"'),
        use("Bash", command="perl -v"),
    ]
    remaining = calls[len(request.calls) :]
    return Reply(remaining[:1] or [say("Done.")], usage=USAGE)


def talking(request):
    return Reply([say(f"Turn {len(request.turns)}.")], usage=USAGE)


def failing(status, message="No.", **headers):
    return lambda _: Reply(status=status, message=message, headers={"retry-after": "0"} | headers)


def has_called(transcript):
    return any(call.succeeded for call in transcript.calls)


CASES = {
    "tools": (replace(CELL, turns=("One.", "Two.")), every_tool),
    "tools in the jail": (USUAL_CELL, every_tool),
    "settled": (replace(CELL, settled=has_called), every_tool),
    "turn cap": (replace(CELL, caps=Caps(turns=2)), every_tool),
    "cost cap": (replace(CELL, caps=Caps(usd=0.0004), tariff=TARIFF), every_tool),
    "text model": (Job(("Hello.",), "sonnet", flags=TEXT_ONLY), talking),
    "no credit": (CELL, failing(400, "Your credit balance is too low")),
    "busy": (CELL, failing(429)),
    "quota": (CELL, failing(429, **SPENT)),
}


def play(job, responder, subscription=False):
    requests = []

    def recording(request):
        requests.append(request)
        return responder(request)

    with serve(recording) as url:
        env = subscribing(paying(url)) if subscription else paying(url)
        return executor_for(BINARY, Access(env)).run(job), requests


def recorded(transcript):
    """All that wordopt reads from a transcript, but for the tools' own phrasing."""
    fault = fault_of(transcript)
    lines = transcript_lines(transcript) if not fault else []
    return {
        "ended": (transcript.ended, transcript.finished),
        "fault": fault and (fault.kind, fault.cause, fault.resets_at),
        "throttled": was_throttled(transcript),
        "served": transcript.served,
        "plugin": [p["name"] for p in transcript.init["plugins"] if p.get("path") != "builtin"],
        "hooks": [(hook.outcome, hook.stdout) for hook in transcript.hooks],
        "calls": [(call.name, call.path, call.succeeded, call.denied) for call in transcript.calls],
        "lines": [line for line in lines if line.startswith(("user", "hook", "claude"))],
        "reply": transcript.reply,
        "changes": transcript.changes,
        "input tokens": [usage["input_tokens"] for usage in transcript.usages],
        "costs": [round(result.get("total_cost_usd", 0), 9) for result in transcript.results],
        "cost": round(TARIFF.cost(replace(transcript, bill=None)), 9),
    }


def shown(request):
    """All that a responder reads from a request, but for Claude Code's own skills."""
    return {
        "model": request.model,
        "is_agent": request.is_agent,
        "turns": request.turns,
        "calls": [call["name"] for call in request.calls],
        "skills": {name: text for name, text in request.skills.items() if ":" in name},
        "skill_body": request.skill_body,
        "hook_notes": request.hook_notes,
        "instructions": request.instructions,
        "added_folder": request.added_folder,
    }


@pytest.fixture(autouse=True)
def same_sandbox_path(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("WORDOPT_SANDBOXES", folder)
        yield


@pytest.mark.parametrize("case", CASES)
def test_it_plays_a_job_as_the_binary_does(case):
    real, real_requests = play(*CASES[case], subscription=case == "quota")
    with scripted_claude():
        played, requests = play(*CASES[case], subscription=case == "quota")
    assert "capabilities" in real.init.keys() - played.init.keys(), "only one came from the binary"
    assert recorded(played) == recorded(real)
    if case == "settled":
        # The binary may get one more request out before it is ended.
        real_requests = real_requests[:1]
    assert list(map(shown, requests)) == list(map(shown, real_requests))


def test_a_cell_that_is_billed_by_size_costs_about_the_same():
    def unpriced(_):
        return Reply([say("Done.")])

    real, _ = play(CELL, unpriced)
    with scripted_claude():
        played, _ = play(CELL, unpriced)
    cost = real.results[0]["total_cost_usd"]
    assert played.results[0]["total_cost_usd"] == pytest.approx(cost, rel=0.1)


def test_it_refuses_what_it_cannot_play():
    with scripted_claude(), pytest.raises(Unscripted, match="the tool Agent"):
        play(CELL, lambda _: Reply([use("Agent", prompt="Go on.")]))


def test_it_cannot_stand_for_another_back_end(model):
    env, requests = model()
    with scripted_claude(), pytest.raises(RuntimeError, match="cannot stand for hosted"):
        executor_for(BINARY, Access(env, named="hosted")).run(CELL)
    assert not requests
