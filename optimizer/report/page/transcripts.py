"""Transcripts as turns with speakers, packed into as much room as the page has."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from optimizer.cells.transcript import Event, Transcript, blocks, ends_turn, text_of, told
from optimizer.files.text import one_line, visible

MAX_PACKED_BYTES = 6_000_000
"""Base64 makes 8 MB of this."""
_MOST_FOR_ONE = 16_000
_LEAST_FOR_ONE = 400
_MOST_FOR_ALL = 24_000_000
_LEAST_FOR_A_TURN = 100
_MOST_FOR_A_PROMPT = 20_000
_FAVOUR = 4
"""How much more room the runs of the original and of the best wording get."""
_WHOLE = ("user", "hook")
_ENDINGS = {
    "settled": "The run was ended here, since its result could no longer change.",
    "timeout": "The run was cut off here, at the time cap.",
}


class Turn(NamedTuple):
    role: str
    """`user`, `hook`, `claude`, `call`, `answer` or `note`."""
    speaker: str
    text: str


def turns_of(transcript: Transcript) -> list[Turn]:
    waiting = [Turn("user", "User", text) for text in transcript.turns]
    turns = waiting[:1]
    del waiting[:1]
    for event in transcript.events:
        if event.get("subtype") == "hook_response":
            turns += _hook_turns(event)
        elif ends_turn(event) and waiting:
            turns.append(waiting.pop(0))
        turns += _message_turns(event)
    if files := [f"{change.kind}: {path}" for path, change in transcript.changes.items()]:
        turns.append(Turn("answer", "Files", "\n".join(files)))
    if transcript.ended in _ENDINGS:
        turns.append(Turn("note", "", _ENDINGS[transcript.ended]))
    return [_tidied(turn) for turn in turns]


def _tidied(turn: Turn) -> Turn:
    most = _MOST_FOR_A_PROMPT if turn.role in _WHOLE else _MOST_FOR_ONE // 4
    return Turn(turn.role, turn.speaker, visible(_cut(turn.text, most).replace("\r\n", "\n")))


def _hook_turns(event: Event) -> list[Turn]:
    speaker = f"Hook {one_line(str(event.get('hook_event', '')))}"
    turns = [Turn("hook", speaker, text) for text in told(event)]
    if not turns and event.get("outcome") != "success":
        return [Turn("answer", f"{speaker} failed", str(event.get("output", "")))]
    return turns


def _message_turns(event: Event) -> Iterator[Turn]:
    who = "Subagent" if event.get("parent_tool_use_id") else "Claude"
    for block in blocks(event.get("message")):
        kind = block.get("type")
        if kind == "tool_use":
            tool = one_line(str(block.get("name")))
            yield Turn("call", f"{who} calls {tool}", _arguments(block.get("input")))
        elif kind == "tool_result":
            speaker = "The tool failed" if block.get("is_error") else "The tool answers"
            yield Turn("answer", speaker, text_of(block))
        elif kind == "text" and event.get("type") == "assistant":
            yield Turn("claude", who, str(block.get("text")))


def _arguments(given: object) -> str:
    if not isinstance(given, dict):
        return json.dumps(given, ensure_ascii=False)
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in given.items()
    )


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most * 3 // 4]} […] {text[-most // 4 :]}"


def shortened(turns: list[Turn], most: int) -> list[Turn]:
    """To about `most` characters, not counting what the user and the hooks said."""
    lengths = [len(turn.text) for turn in turns if turn.role not in _WHOLE]
    if sum(lengths) <= most:
        return turns
    each = max(_LEAST_FOR_A_TURN, most // len(lengths))
    cut = [
        turn if turn.role in _WHOLE else Turn(turn.role, turn.speaker, _cut(turn.text, each))
        for turn in turns
    ]
    # The first steps show whether the plugin was used, and the last how the run ended.
    room = max(6, most // each + len(turns) - len(lengths))
    if len(cut) <= room + 1:
        return cut
    gap = Turn("note", "", f"[…] {len(cut) - room} steps are left out here.")
    return [*cut[: room - 2], gap, *cut[-2:]]


def packed(data: Mapping[str, Any], favoured: list[list[Turn]], others: list[list[Turn]]) -> str:
    """`data` and the transcripts as JSON, in gzip and base64.

    Transcripts are shortened until that fits, and only then are the last of them left out.
    """
    count = len(favoured) + len(others)
    shares = _FAVOUR * len(favoured) + len(others)
    most = min(_MOST_FOR_ONE, max(_LEAST_FOR_ONE, _MOST_FOR_ALL // max(1, shares)))
    while True:
        fitted = [shortened(turns, _FAVOUR * most) for turns in favoured]
        fitted += [shortened(turns, most) for turns in others]
        text = json.dumps({**data, **_numbered(fitted[:count])}, separators=(",", ":"))
        compressed = gzip.compress(text.encode(), 3, mtime=0)
        if len(compressed) <= MAX_PACKED_BYTES or not count:
            return base64.b64encode(compressed).decode()
        shrink = 0.85 * MAX_PACKED_BYTES / len(compressed)
        if most > _LEAST_FOR_ONE:
            longest = max(sum(len(turn.text) for turn in turns) for turns in fitted)
            most = max(_LEAST_FOR_ONE, int(min(most, longest) * shrink))
        else:
            count = int(count * shrink)


def _numbered(transcripts: list[list[Turn]]) -> dict[str, Any]:
    """Runs repeat their tasks, notes and tools' answers, so each turn is stored once."""
    numbers: dict[Turn, int] = {}
    listed = [[numbers.setdefault(turn, len(numbers)) for turn in turns] for turns in transcripts]
    return {"turns": list(numbers), "transcripts": listed}
