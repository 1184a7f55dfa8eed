"""Free questions that only the binary can answer, asked on loopback."""

from dataclasses import replace
from pathlib import Path

from optimizer.claude.access import Access
from optimizer.claude.executor import executor_for
from optimizer.claude.faults import fault_of
from optimizer.claude.job import Job
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, Responder, say, serve
from optimizer.claude.price import COUNTS, Model
from optimizer.claude.transcript import Transcript
from optimizer.errors import BadInput
from optimizer.workspace.config import Caps

_TOKENS = 1000


def converse(
    binary: Path, job: Job, responder: Responder, like: Access | None = None
) -> tuple[Transcript, list[ApiRequest]]:
    """Run a job against a responder of its own, and give all that was sent to it.

    Models are resolved as on the back end `like`, and by default as on Anthropic's.
    """
    requests: list[ApiRequest] = []

    def recording(request: ApiRequest) -> Reply:
        requests.append(request)
        return responder(request)

    # The user's caps are for a model; a script must not be stopped by them.
    uncapped = replace(job, caps=Caps(turns=200, usd=1000))
    with serve(recording) as url:
        access = (like or Access({})).on_loopback(url)
        transcript = executor_for(binary, access).run(uncapped)
    return transcript, requests


def silent(_: ApiRequest) -> Reply:
    return Reply([say("Done.")])


def resolve(binary: Path, alias: str, access: Access) -> Model:
    """Each turn is billed for one kind of token, so the running total gives the rates."""

    def bill(request: ApiRequest) -> Reply:
        usage = dict.fromkeys(COUNTS, 0)
        billed = COUNTS[request.replies % len(COUNTS)]
        usage[billed] = _TOKENS
        return Reply([say("ok")], usage=usage)

    flags = ("--tools", "", "--system-prompt", "Say ok.")
    job = Job(turns=COUNTS, model=alias, flags=flags)
    transcript, _ = converse(binary, job, bill, access)
    if fault := fault_of(transcript):
        raise BadInput(
            f"{binary}: does not run as Claude Code: {fault}; set WORDOPT_CLAUDE to a recent one"
        )
    totals = [0.0, *(result["total_cost_usd"] for result in transcript.results)]
    rates = {count: (totals[i + 1] - totals[i]) / _TOKENS for i, count in enumerate(COUNTS)}
    return Model(alias, transcript.init["model"], transcript.init["claude_code_version"], rates)
