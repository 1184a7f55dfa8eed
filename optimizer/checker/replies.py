"""Claude's replies, counted from the start of each user turn. A subagent's do not count."""

from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.claude.transcript import Transcript, blocks, ends_turn


@dataclass(frozen=True)
class Position:
    """Where one of a transcript's events stands."""

    index: int
    reply: int
    """The reply that it is part of or follows, from 1."""
    in_last_turn: bool
    calls_tool: bool


def positions(transcript: Transcript) -> Iterator[Position]:
    turn = 1
    reply = 0
    message_id = None
    # A reply that is sent again after a torn stream has a new id, and follows no tool's result.
    answered = True
    for index, event in enumerate(transcript.events):
        message = event.get("message")
        is_own = not event.get("parent_tool_use_id")
        from_model = event.get("type") == "assistant" and isinstance(message, dict)
        if from_model and is_own:
            this_id = event["message"].get("id")
            if answered and (this_id is None or this_id != message_id):
                reply += 1
                answered = False
            message_id = this_id
        elif is_own and event.get("type") in ("user", "result"):
            answered = True
        calls_tool = from_model and any(part.get("type") == "tool_use" for part in blocks(message))
        yield Position(index, reply, turn >= len(transcript.turns), calls_tool)
        if ends_turn(event) and turn < len(transcript.turns):
            turn += 1
            reply = 0


def events_within(transcript: Transcript, horizon: int) -> int | None:
    """How many events lie within the horizon, or None unless Claude works on past it."""
    works_on = False
    for position in positions(transcript):
        if not position.in_last_turn or position.reply < horizon:
            continue
        if position.reply > horizon:
            return position.index
        works_on = works_on or position.calls_tool
    return len(transcript.events) if works_on else None
