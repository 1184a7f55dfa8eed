"""An agent that follows fixed steps, for proving the instrument through the real binary."""

import posixpath
from collections.abc import Sequence

from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, Responder, say, use
from optimizer.workspace.rules import Step


def scripted(
    steps: Sequence[Step], turns: int, stores: Sequence[str], values: dict[str, str]
) -> Responder:
    """Takes the steps in the last user turn, one tool a reply, and says the rest at the end."""
    tools = [step for step in steps if step.tool]
    delegated = [step.input.get("prompt") for step in tools if step.tool == "Agent"]

    def respond(request: ApiRequest) -> Reply:
        # A subagent that followed the script too would delegate until it was refused.
        if request.turns and request.turns[0] in delegated:
            return Reply([say("Done.")])
        if len(request.turns) < turns:
            return Reply([say("Understood.")])
        root = posixpath.dirname(request.project.replace("\\", "/"))
        places = {name: f"{root}/{name}" for name in ("project", "plugin", *stores)}
        known = {**places, "memory": request.memory or "", **values}
        if len(request.calls) < len(tools):
            step = tools[len(request.calls)].filled(known)
            return Reply([use(step.tool or "", **step.input)])
        said = [step.filled(known).say or "" for step in steps if step.say]
        return Reply([say("\n\n".join(said) or "Done.")])

    return respond
