"""What a cell costs before any has run, and how the models share the tasks by their prices."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from optimizer.checker.early_end import Settled
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import CHARACTERS_A_TOKEN
from optimizer.claude.price import Model
from optimizer.stats.slots import Slot, shares, slots
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

OUTPUT_TOKENS = 150
RESULT_TOKENS = 300
"""Of one reply, and of what its tool gives back. Both are assumed."""
REPLIES = 4
"""To a user's turn, if nothing ends the cell sooner. Assumed too."""


@dataclass(frozen=True)
class FirstRequest:
    """In tokens. The defaults are those of a plugin with one skill."""

    shared: int = 10_500
    """The tools and the system prompt, which cells read from the provider's cache."""
    own: int = 2_800
    """The task and all that follows it, such as the skill listing, which each cell writes there."""

    @classmethod
    def of(cls, request: ApiRequest) -> "FirstRequest":
        shared = [request.body.get("tools"), request.body.get("system")]
        parts = shared, request.messages
        return cls(*(len(json.dumps(part)) // CHARACTERS_A_TOKEN for part in parts))

    def usage(self, replies: int) -> dict[str, int]:
        """Of a whole cell. Each later request reads the one before it from the cache."""
        step = OUTPUT_TOKENS + RESULT_TOKENS
        earlier = [self.shared + self.own + step * reply for reply in range(replies - 1)]
        return {
            "cache_read_input_tokens": self.shared + sum(earlier),
            "cache_creation_input_tokens": self.own + step * len(earlier),
            "output_tokens": OUTPUT_TOKENS * replies,
        }


def likely_replies(workspace: Workspace, task: Task) -> int:
    """A positive that only has to call a skill is taken to do so at once."""
    settled = Settled.of(workspace, task, {})
    last = REPLIES
    if settled.trigger_only and task.done is None:
        last = 1 if task.positive else min(REPLIES, settled.horizon or REPLIES)
    return REPLIES * (len(task.messages) - 1) + last


def shares_of(models: Iterable[Model]) -> list[float]:
    """By list prices alone, so that no measurement moves a task to another model in mid-run."""
    return shares([model.price(FirstRequest().usage(replies=1)) for model in models])


def tuning_slots(workspace: Workspace, shares: Sequence[float]) -> list[Slot]:
    """The cells of the plan, the search and the full grid."""
    tasks = workspace.tuning_tasks
    owners = workspace.owners(tasks)
    sorts = [(owners.get(task.id) or "", task.kind or "") for task in tasks]
    return slots([task.positive for task in tasks], len(shares), shares, sorts)
