"""A scripted conversation on loopback that makes hooks run, to see what they tell the model."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from optimizer.claude import grants, jail
from optimizer.claude.access import Access
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import Probed, converse
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Block, Reply, say, use
from optimizer.claude.transcript import Transcript
from optimizer.errors import BadInput
from optimizer.files.tree import File
from optimizer.plugin.hooks import as_call

_FILE = "example.txt"
_CONTENT = "An example.\n"
_DELEGATED = "Say that you are done."
_MOST_STOPS = 2
"""A Stop hook may never let Claude stop."""


def provoke(binary: Path, job: Job, by: Sequence[str] = (), like: Access | None = None) -> Probed:
    """Sends the job's turns, calls one tool a reply, and stops.

    Each of `by` is a tool ("Read"), a tool with its file, command, skill or agent ("Bash git
    commit"), or else a prompt to send in place of the job's turns. A subagent's requests are
    left out of the result.
    """
    calls = [call for call in map(as_call, by) if call]
    prompts = tuple(each for each in by if not as_call(each))
    job = _prepared(replace(job, turns=prompts or job.turns), calls)

    def is_delegated(request: ApiRequest) -> bool:
        return request.turns[:1] == [_DELEGATED]

    def respond(request: ApiRequest) -> Reply:
        if is_delegated(request) or not request.is_agent:
            return Reply([say("Done.")])
        steps = [step for call in calls for step in _steps(*call, request)]
        made = len(request.calls)
        return Reply([steps[made] if made < len(steps) else say("Done.")])

    def goes_on_for_ever(so_far: Transcript) -> bool:
        most = 2 * len(calls) + _MOST_STOPS * len(job.turns)
        return len(so_far.of("usage")) > most

    transcript, requests = converse(binary, replace(job, settled=goes_on_for_ever), respond, like)
    own = [request for request in requests if request.is_agent and not is_delegated(request)]
    return Probed(transcript, own)


def _prepared(job: Job, calls: Sequence[tuple[str, str]]) -> Job:
    """With the files that the calls read. A user's command is confined as it is in a cell."""
    read = [_path(argument) for tool, argument in calls if tool in ("Read", "Edit")]
    files = {f"project/{path}": File(_CONTENT.encode()) for path in read}
    job = replace(job, files={**job.files, **files})
    if job.free_commands or not any(tool == "Bash" and argument for tool, argument in calls):
        return job
    jailed = not jail.is_off()
    flags = (*job.flags, "--allowedTools", "Bash") if jailed else job.flags
    settings = grants.overruling(grants.deciding_matchers(job.files), jailed=jailed)
    return replace(job, free_commands=jailed, flags=flags, settings=settings)


def _path(argument: str) -> str:
    path = posixpath.normpath(argument or _FILE)
    if path.startswith(("/", "..")) or path == ".":
        raise BadInput(f"{argument}: is no file in the project; give a path such as src/app.py")
    return path


def _steps(tool: str, argument: str, request: ApiRequest) -> Iterator[Block]:
    if tool == "Bash":
        yield use(tool, command=argument or "echo ok")
    elif tool == "Skill":
        yield use(tool, skill=argument or next(iter(request.skills), "none"))
    elif tool == "Agent":
        task: dict[str, Any] = {"description": "Delegate", "prompt": _DELEGATED}
        yield use(tool, subagent_type=argument or "general-purpose", **task)
    elif tool == "Write":
        path = _path(argument or f"new-{_FILE}")
        yield use(tool, file_path=f"{request.project}/{path}", content=_CONTENT)
    else:
        path = f"{request.project}/{_path(argument)}"
        yield use("Read", file_path=path)
        if tool == "Edit":
            yield use(tool, file_path=path, old_string="An", new_string="Another")
