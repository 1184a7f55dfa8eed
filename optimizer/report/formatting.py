"""Facts as plain lines, shared by every view."""

import difflib
import json
import re
from typing import TYPE_CHECKING

from optimizer.claude.hook_response import HookResponse
from optimizer.claude.transcript import Call, Part, Speech, ToolResult, Transcript, UserTurn
from optimizer.files.english import counted
from optimizer.files.text import one_line, visible
from optimizer.store.confirmation import Comparison, Confirmation
from optimizer.store.models import Cell, Standing
from optimizer.store.run_store import StoredRun

if TYPE_CHECKING:
    from optimizer.measure.plan import Plan

REHEARSAL = "REHEARSAL: a stand-in model answered, so this is no evidence about Claude."
GROUP_NAMES = {"positive": "should use it", "negative": "should not use it"}
_KIND_WIDTH = 44
_ENDINGS = {
    "settled": "(ended early: the verdict could no longer change)",
    "timeout": "(cut off at the time cap)",
}


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def points(fraction: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{round(100 * fraction, 1) + 0.0:+.1f}"


def passed_text(standing: Standing) -> str:
    """A run of format 1 did not count the passes."""
    return f"{'?' if standing.passes is None else standing.passes}/{standing.cells}"


def confidence_text(confidence: float) -> str:
    """Rounded down, so that it never reads as certainty."""
    return f"{min(int(confidence * 1000 + 1e-9), 999) / 1000:.3f}"


def plan_lines(plan: "Plan", *, rehearsal: bool = False) -> list[str]:
    search = f"{plan.search_cells} runs to search"
    if plan.search_cells is None:
        search = "no limit on the search"
    confirm = "no confirmation"
    if plan.reps and plan.sequential:
        confirm = f"{plan.confirm_cells} held back to confirm, by a test that may end sooner"
    elif plan.reps:
        confirm = f"{plan.confirm_cells} to confirm at {counted(plan.reps, 'repeat')}"
    dollars = "free, and about" if rehearsal else f"about ${plan.cost_usd:.2f} and"
    source = "a guess until some have run"
    if plan.priced_from:
        source = f"priced from {counted(plan.priced_from, 'run')}"
    lines = [f"Plan: {search}, {confirm}; {dollars} {duration(3600 * plan.hours)} ({source})."]
    if plan.proposer_calls:
        calls = f"The search includes about {counted(plan.proposer_calls, 'call')} to the proposer"
        paid = plan.proposer_usd and not rehearsal
        lines.append(f"{calls}, for ${plan.proposer_usd:.2f}." if paid else f"{calls}.")
    lines.append(_room_line(plan))
    power = f"The held-out tasks' chance to confirm a 20-point gain is {plan.power:.0%}"
    if plan.smallest_gain is None:
        lines.append(f"{power}, and they cannot reliably confirm any gain.")
    else:
        lines.append(f"{power}, and 80% for {100 * plan.smallest_gain:.0f} points.")
    if plan.note:
        lines.append(f"Note: {plan.note}.")
    return lines


def _room_line(plan: "Plan") -> str:
    if plan.room is None:
        return "The current wording has not been measured, so the room to improve is unknown."
    line = (
        f"The current wording scores {plan.baseline_score:.0%} on {plan.baseline_tasks} tuning "
        f"tasks, which leaves {100 * plan.room:.0f} points to gain"
    )
    if plan.smallest_gain is not None and plan.room < plan.smallest_gain:
        return f"{line}: less than the held-out tasks can reliably confirm."
    return f"{line}."


def reserve_rows(result: Confirmation) -> list[tuple[str, str, str, str]]:
    """By model and by level. A grouping of one would only repeat the total."""
    groupings = [result.by.get(grouping, {}) for grouping in ("model", "level")]
    return [
        _compared_row(name, group)
        for groups in groupings
        if len(groups) > 1
        for name, group in groups.items()
    ]


def reserve_kind_rows(result: Confirmation) -> list[tuple[str, str, str, str]]:
    """The least gain first."""
    kinds = sorted(result.by.get("kind", {}).items(), key=lambda kind: kind[1].gain)
    return [_compared_row(kind_label(name), group) for name, group in kinds]


def kind_label(kind: str) -> str:
    return one_line(kind, _KIND_WIDTH)


def _compared_row(name: str, group: Comparison) -> tuple[str, str, str, str]:
    return name, f"{group.baseline:.0%}", f"{group.winner:.0%}", points(group.gain)


def cost(story: StoredRun) -> str:
    dollars = "free" if story.run.rehearsal else f"${story.usd:.2f}"
    return f"{dollars}, {counted(story.cells, 'run')}, {duration(story.run.seconds)}"


def cell_title(cell: Cell) -> str:
    verdict = ": ".join(
        filter(None, (cell.verdict.status, cell.verdict.cause, cell.verdict.detail))
    )
    return one_line(f"{cell.scenario}, {cell.model}, rep {cell.rep}: {verdict}", 300)


def word_diff(before: str, after: str) -> list[tuple[str, str]]:
    """Pieces of text, each marked `=`, `-` or `+`."""
    old, new = (re.findall(r"\s*\S+", text) for text in (before, after))
    pieces = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        marked = [("=", old[i:j])] if kind == "equal" else [("-", old[i:j]), ("+", new[k:m])]
        pieces += [(mark, visible("".join(part))) for mark, part in marked if part]
    return pieces


def byte_change(before: str, after: str) -> str:
    return f"{len(after.encode()) - len(before.encode()):+,} bytes"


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
