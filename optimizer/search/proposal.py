"""What a proposer is told, and what it gives back. None of it is from held-out tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from optimizer.claude.faults import Fault
from optimizer.claude.transcript import Call, Transcript
from optimizer.files.text import one_line
from optimizer.store.models import Candidate, Cell
from optimizer.workspace.task import Task


@dataclass(frozen=True)
class Brief:
    parent: Candidate
    candidates: Sequence[Candidate]
    failures: list[dict[str, Any]]
    """What the edit is to be written for, as `failed` gives them."""
    passes: list[dict[str, Any]]
    rejected: list[str]
    """Why the lint turned down recent proposals."""
    rewrite: bool = False
    """Whether a whole rewrite is asked for, and not a focused repair."""
    mended: Sequence[dict[str, Any]] = ()
    """For a rewrite, the tasks that only earlier wordings failed, as `passed` gives them."""
    broke: Mapping[str, Sequence[dict[str, Any]]] = field(default_factory=dict)
    """The same for the tasks that each of the latest candidates broke, by its id."""
    room: int | None = None
    """By how many characters the parent's descriptions may grow in all, if any is listed."""


@dataclass(frozen=True)
class Proposal:
    wording: dict[str, str]
    """The surfaces that change. Empty if the proposer only has something to say about a task."""
    why: str
    aims: tuple[str, ...] = ()
    """The ids of the failures that it was written for. Empty means all that it was shown."""
    broad: bool = False
    """A rewrite or a change of form, which may move any task."""
    unfair: dict[str, str] = field(default_factory=dict)
    """By id, the tasks that no true wording could pass, each with the reason."""
    rewrite: str | None = None
    """The angle from which it was written anew, if it was."""


class MalformedReply(Fault):
    """A proposer answered, but not in the form that was asked for."""

    def __init__(self, detail: str, advice: str = "") -> None:
        problem = "the reply was malformed"
        super().__init__("broken", f"{problem}; {advice}" if advice else problem, detail)


class Proposer(Protocol):
    """Raises a `Fault` if it has nothing usable. The lab owns the lint."""

    def __call__(self, brief: Brief, /) -> Proposal: ...


def passed(task: Task) -> dict[str, Any]:
    return {
        "polarity": task.polarity,
        "level": task.level,
        "task": one_line(task.text, 900),
    }


def failed(
    cell: Cell,
    task: Task,
    transcript: Transcript | None,
    counts: Mapping[str, tuple[int, int]] | None = None,
    inherited_from: str | None = None,
    owner: str | None = None,
) -> dict[str, Any]:
    """`counts` are the passes and cells by model. They and `cell` may be an ancestor's.

    `owner` is the skill, agent or tool that the task is for, where there are several.
    """
    calls = transcript.calls if transcript else []
    trace = [
        one_line(f"{c.name} {c.path or next(iter(c.input.values()), '')}", 90) for c in calls[-8:]
    ]
    trace += (
        [f"reply: {one_line(transcript.reply[-300:], 300)}"]
        if transcript and transcript.reply
        else []
    )
    facts = {
        "scenario": task.id,
        "kind": task.kind,
        "expected": [owner] if owner else list(task.expected),
        "called": list(dict.fromkeys(filter(None, map(_callee, calls)))),
        "model": cell.model,
        "cause": cell.verdict.cause,
        "detail": cell.verdict.detail,
    }
    by_model = {model: {"passed": p, "cells": n} for model, (p, n) in (counts or {}).items()}
    more = {"fact": task.fact, "counts": by_model, "inherited_from": inherited_from}
    return {**passed(task), **facts, **more, "trace": trace}


def _callee(call: Call) -> str:
    """The skill, agent or MCP tool that it calls, if any."""
    if call.name.startswith("mcp__"):
        return call.name
    named = call.input.get("skill" if call.name == "Skill" else "subagent_type")
    return one_line(named, 100) if isinstance(named, str) else ""
