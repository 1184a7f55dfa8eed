"""The one way to ask the binary something for free: run a job against a server on loopback."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from optimizer.claude.access import Access
from optimizer.claude.executor import executor_for
from optimizer.claude.faults import HOOKS_FORBIDDEN, Fault, fault_of
from optimizer.claude.hook_response import OPENING_EVENTS, HookResponse
from optimizer.claude.job import Job
from optimizer.claude.loopback.request import ApiRequest, Note
from optimizer.claude.loopback.server import Reply, Responder, say, serve
from optimizer.claude.price import COUNTS, Model
from optimizer.claude.transcript import HookStart, Transcript
from optimizer.errors import BadInput, CheckFailed
from optimizer.plugin.surfaces.surface import arrives
from optimizer.workspace.config import Caps

NO_HOOKS = {"disableAllHooks": True}
_TOKENS = 1000


class Probed(NamedTuple):
    """What Claude Code did, and what it sent to the model."""

    transcript: Transcript
    requests: list[ApiRequest]

    @property
    def fault(self) -> Fault | None:
        return fault_of(self.transcript)

    @property
    def agent_requests(self) -> list[ApiRequest]:
        """Those of the conversation. A hook of type `prompt` asks a model too."""
        return [request for request in self.requests if request.is_agent]

    @property
    def opening_hooks(self) -> list[HookResponse]:
        """Those that ran before the first reply, in the order of their declaring."""
        started = [part.id for part in self.transcript.parts if isinstance(part, HookStart)]
        responses = self.transcript.hook_responses(*OPENING_EVENTS)
        return sorted(responses, key=lambda hook: started.index(hook.id))

    @property
    def notes(self) -> list[Note]:
        """All that hooks added to the conversation, as the model got it."""
        return self.agent_requests[-1].rooted_notes if self.agent_requests else []

    def by_event(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for note in self.notes:
            texts[note.event] = f"{texts.get(note.event, '')}{note.text}\n"
        return texts

    def arrived(self, response: HookResponse) -> str:
        """What the model got of it."""
        shown = self.by_event().get(response.event, "")
        return "\n".join(text for text in response.told if arrives(text, shown))


def silent(_: ApiRequest) -> Reply:
    return Reply([say("Done.")])


def converse(
    binary: Path, job: Job, responder: Responder = silent, like: Access | None = None
) -> Probed:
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
    return Probed(transcript, requests)


def require_hooks(binary: Path) -> None:
    """Claude Code skips forbidden hooks without a word, so one that cannot go wrong is tried."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "exit 0"}]}]}
    probed = converse(binary, Job(("Hello.",), "haiku", settings={"hooks": hooks}))
    if probed.requests and not probed.transcript.hook_responses():
        raise CheckFailed(HOOKS_FORBIDDEN)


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
