"""Transcripts as turns with speakers, packed into as much room as the page has."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from optimizer.claude.hook_response import HookResponse
from optimizer.claude.transcript import Call, Part, Speech, ToolResult, Transcript, UserTurn
from optimizer.files.text import one_line
from optimizer.report.page.changes import shown

_MOST_FOR_ONE = 16_000
_LEAST_FOR_ONE = 400
_MOST_FOR_ALL = 24_000_000
_LEAST_FOR_A_TURN = 100
_MOST_FOR_A_TURN = 4000
_MOST_FOR_A_PROMPT = 20_000
_FEWEST_TURNS = 8
_SAMPLE = 500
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


class ShownConversation(NamedTuple):
    turns: list[Turn]
    share: int
    """How much of the room it gets, beside the others."""


def turns_of(transcript: Transcript, model: str) -> list[Turn]:
    """`model` is what to call the model."""
    turns = [turn for part in transcript.parts for turn in _turns(part, model)]
    if files := [f"{change.kind}: {path}" for path, change in transcript.changes.items()]:
        turns.append(Turn("answer", "Files", "\n".join(files)))
    if transcript.ended in _ENDINGS:
        turns.append(Turn("note", "", _ENDINGS[transcript.ended]))
    return [_capped(turn) for turn in turns]


def _capped(turn: Turn) -> Turn:
    return _cut(turn, _MOST_FOR_A_PROMPT if turn.role in _WHOLE else _MOST_FOR_A_TURN)


def _turns(part: Part, model: str) -> Iterator[Turn]:
    who = "Subagent" if isinstance(part, Call | Speech) and part.subagent else model
    match part:
        case UserTurn():
            yield Turn("user", "User", part.text)
        case HookResponse():
            speaker = f"Hook {one_line(part.event)}"
            yield from (Turn("hook", speaker, text) for text in part.told)
            if not part.told and not part.succeeded:
                yield Turn("answer", f"{speaker} failed", part.output)
        case Speech():
            yield Turn("claude", who, part.text)
        case Call():
            yield Turn("call", f"{who} calls {one_line(part.name)}", _arguments(part.input))
        case ToolResult():
            speaker = "The tool failed" if part.failed else "The tool answers"
            yield Turn("answer", speaker, part.text)


def _arguments(given: Mapping[str, Any]) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in given.items()
    )


def _cut(turn: Turn, most: int) -> Turn:
    role, speaker, text = turn
    if len(text) <= most:
        return turn
    return Turn(role, speaker, f"{text[: most * 3 // 4]} […] {text[-most // 4 :]}")


def _shortened(turns: list[Turn], most: int) -> list[Turn]:
    """To about `most` characters, not counting what the user and the hooks said."""
    lengths = [len(turn.text) for turn in turns if turn.role not in _WHOLE]
    if sum(lengths) <= most:
        return turns
    each = max(_LEAST_FOR_A_TURN, _fair_length(lengths, most))
    cut = [turn if turn.role in _WHOLE else _cut(turn, each) for turn in turns]
    # The first steps show whether the plugin was used, and the last how the run ended.
    room = max(_FEWEST_TURNS, most // _LEAST_FOR_A_TURN + len(turns) - len(lengths))
    if len(cut) <= room + 1:
        return cut
    gap = Turn("note", "", f"[…] {len(cut) - room} steps are left out here.")
    return [*cut[: room - 2], gap, *cut[-2:]]


def _fair_length(lengths: list[int], total: int) -> int:
    """The longest that a turn may be. What short turns do not need goes to the long ones."""
    for place, length in enumerate(sorted(lengths)):
        even = total // (len(lengths) - place)
        if length > even:
            break
        total -= length
    return even


def packed(data: Mapping[str, Any], runs: Sequence[ShownConversation], room: int) -> str:
    """`data` and the transcripts as JSON, in gzip and base64, in at most `room` characters.

    Transcripts are shortened until that fits, and only then are the last of them left out.
    """
    shares = sum(each.share for each in runs)
    most = min(_MOST_FOR_ONE, max(_LEAST_FOR_ONE, _MOST_FOR_ALL // max(1, shares)))
    # A sample finds about the right length, at a fraction of the cost of trying them all.
    step = len(runs) // _SAMPLE
    if step > 1:
        left = room - len(_encoded(data, [], most))
        _, most = _fitted({}, runs[::step], left // step, most)
    return _fitted(data, runs, room, most)[0]


def _fitted(
    data: Mapping[str, Any], runs: Sequence[ShownConversation], room: int, most: int
) -> tuple[str, int]:
    while len(text := _encoded(data, runs, most)) > room and runs:
        shrink = 0.9 * max(0, room) / len(text)
        if most > _LEAST_FOR_ONE:
            most = max(_LEAST_FOR_ONE, int(most * shrink))
        else:
            runs = runs[: int(len(runs) * shrink)]
    return text, most


def _encoded(data: Mapping[str, Any], runs: Sequence[ShownConversation], most: int) -> str:
    """Runs repeat their tasks, notes and tools' answers, so each turn is stored once."""
    numbers: dict[Turn, int] = {}
    transcripts = [
        [numbers.setdefault(turn, len(numbers)) for turn in _shortened(turns, share * most)]
        for turns, share in runs
    ]
    turns = [(role, speaker, shown(text)) for role, speaker, text in numbers]
    text = json.dumps({**data, "turns": turns, "transcripts": transcripts}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()
