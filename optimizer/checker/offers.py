"""All that Claude put to the user, in which an offer may stand anywhere."""

from collections.abc import Iterator
from typing import Any

from optimizer.claude.transcript import Transcript

_TOOLS_THAT_SPEAK = ("AskUserQuestion", "SendUserMessage", "ExitPlanMode")
_OVERLAP = 2_000


def said(transcript: Transcript) -> str:
    """The text of every turn, and what was asked through a tool, though nobody could answer."""
    calls = [call for call in transcript.calls if call.name in _TOOLS_THAT_SPEAK]
    asked = ["\n".join(_texts(call.input)) for call in calls if not call.subagent]
    return "\n\n".join(filter(None, [transcript.reply, *asked]))


def passages(text: str, most: int) -> list[str]:
    """The whole text in pieces, the last first. They overlap, so that no offer is cut in two."""
    starts = range(0, max(1, len(text) - _OVERLAP), most - _OVERLAP)
    return [text[start : start + most] for start in reversed(starts)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
