"""A cell and its transcript as plain lines."""

import json

from optimizer.claude.hook_response import HookResponse
from optimizer.claude.transcript import Call, Part, Speech, ToolResult, Transcript, UserTurn
from optimizer.files.text import one_line, visible
from optimizer.store.models import Cell

_ENDINGS = {
    "settled": "(ended early: the verdict could no longer change)",
    "timeout": "(cut off at the time cap)",
}


def cell_title(cell: Cell) -> str:
    verdict = ": ".join(
        filter(None, (cell.verdict.status, cell.verdict.cause, cell.verdict.detail))
    )
    return one_line(f"{cell.task}, {cell.model}, rep {cell.rep}: {verdict}", 300)


def transcript_lines(transcript: Transcript, width: int = 300) -> list[str]:
    lines = [line for part in transcript.parts if (line := _line(part, width))]
    lines += [f"{change.kind}: {one_line(path)}" for path, change in transcript.changes.items()]
    if transcript.ended in _ENDINGS:
        lines.append(_ENDINGS[transcript.ended])
    return [visible(line) for line in lines]


def _line(part: Part, width: int) -> str | None:
    speaker = "  subagent " if isinstance(part, Call | Speech) and part.subagent else ""
    match part:
        case UserTurn():
            return f"user: {one_line(part.text, 3 * width)}"
        case HookResponse():
            return f"hook ({part.outcome}): {one_line(part.output, width)}"
        case Speech():
            return f"{speaker}claude: {one_line(part.text, 3 * width)}"
        case Call():
            given = json.dumps(part.input, ensure_ascii=False)
            return f"{speaker}{part.name}: {one_line(given, width)}"
        case ToolResult():
            return f"  {'failed' if part.failed else '->'} {one_line(part.text, width // 2)}"
    return None
