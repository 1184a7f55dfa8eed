"""When a run is over, although work in the background keeps Claude Code alive."""

import math
import time

from optimizer.claude.transcript import Event, ends_turn

GRACE_SECONDS = 2.0
"""For Claude Code to exit by itself, or to take up the report of a subagent that has just ended."""
_ASKING_A_MODEL = ("agent", "workflow", "teammate")
"""Words in the `task_type` of work whose replies are part of the run."""


class Background:
    """A run is over once its turns are answered and its subagents' reports are dealt with.

    A server, a watcher or a wake-up that the model left behind is not waited for.
    """

    def __init__(self, turns: int) -> None:
        self.over_at = math.inf
        """On the monotonic clock."""
        self._unanswered = turns
        self._is_idle = False
        self._has_commands = False
        self._has_subagents = False
        self._had_subagents = False

    def see(self, event: Event) -> None:
        if event.get("subtype") == "background_tasks_changed":
            types = [str(task.get("task_type")) for task in event.get("tasks") or ()]
            asking = [any(word in each for word in _ASKING_A_MODEL) for each in types]
            self._has_subagents = any(asking)
            self._has_commands = not all(asking)
            self._had_subagents |= self._has_subagents
        elif event["type"] == "result":
            self._unanswered -= ends_turn(event)
            self._is_idle = True
        elif event.get("subtype") == "init" or event.get("status") == "requesting":
            self._is_idle = False
        else:
            return
        self.over_at = time.monotonic() + self._seconds_left()

    def _seconds_left(self) -> float:
        if self._unanswered > 0 or self._has_subagents or not self._is_idle:
            return math.inf
        # With no grace, a command that goes on printing cannot start one turn after another.
        return 0.0 if self._has_commands and not self._had_subagents else GRACE_SECONDS
