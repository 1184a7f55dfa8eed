"""Frozen transcripts with known verdicts: the checker proves itself with no model and no binary."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge, Ruling
from optimizer.checker.rules import tag_fits
from optimizer.checker.verdict import CellStatus
from optimizer.claude.transcript import ROOT, Event, FileChange, Transcript, place
from optimizer.errors import BadInput
from optimizer.files.schema import Schema, Version, load
from optimizer.files.text import decode
from optimizer.workspace.rules import Step
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

FOLDER = "frozen/selftest"
_TEMPLATE = re.compile(r"^[ \t]*```\w*\r?\n([ \t]*---\r?\n.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)


class Expected(Schema):
    status: CellStatus
    cause: str | None = None
    flagged: bool | None = None
    done: bool | None = None


class SelfTest(Schema):
    version: Version = 1
    scenario: str
    steps: tuple[Step, ...] = ()
    transcript: str | None = None
    judge: Ruling = Ruling(answer=False, right=False)
    expect: Expected


def self_tests(workspace: Workspace) -> dict[str, SelfTest]:
    return {
        name: load(SelfTest, file.data, name)
        for name, file in workspace.snapshot.files.items()
        if name.startswith(f"{FOLDER}/") and name.endswith((".yaml", ".yml"))
    }


def failures(workspace: Workspace, name: str, test: SelfTest) -> Iterator[str]:
    try:
        task = workspace.task(test.scenario)
        transcript = _transcript(workspace, task, test)
    except BadInput as error:
        yield f"{name}: {error}"
        return
    judge = Judge("frozen", lambda _: test.judge.model_dump_json())
    verdict = Checker(workspace, judge).by_the_rules(transcript, task, workspace.baseline)
    expected = test.expect.model_dump(exclude_none=True)
    found = {key: getattr(verdict, key) for key in expected}
    shipped = [step.shipped for step in test.steps if step.shipped]
    if found != expected:
        if shipped:
            fix = f"make {shipped[0]} agree with the contract"
        else:
            fix = "fix the checker's rules, or the expectation"
        wanted = " ".join(map(str, expected.values()))
        got = ": ".join(filter(None, (verdict.status, verdict.cause, verdict.detail)))
        yield f"{name}: expected {wanted}, got {got}; {fix}"
        return
    quality = workspace.quality(task)
    rules = quality.walk() if quality else ()
    forbidden = [pattern for rule in rules for pattern in rule.not_tags]
    for file in shipped:
        for tag in _tags_asked_for(workspace.plugin.text(file), forbidden):
            yield (
                f"{name}: {file} asks for the tag {tag}, which the contract forbids; "
                "make them agree"
            )


def _tags_asked_for(prose: str, patterns: Sequence[str]) -> Iterator[str]:
    """The first tag that fits in each sentence, unless the sentence warns against it."""
    for sentence in re.split(r"(?<=[.;])\s|\n\s*[-\n]", prose):
        if re.search(r"\b(not|never|no)\b|n't", sentence, re.IGNORECASE):
            continue
        for tag in re.findall(r"[\w-]+/[\w<>…*-]+", sentence):
            if any(tag_fits(pattern, tag) for pattern in patterns):
                yield tag
                break


def _transcript(workspace: Workspace, task: Task, test: SelfTest) -> Transcript:
    if test.transcript is None:
        return acted_out(workspace, task, test.steps)
    name = f"{FOLDER}/{test.transcript}"
    if name not in workspace.snapshot.files:
        raise BadInput(f"{name} is missing; copy it from runs/transcripts/")
    return Transcript.loads(decode(workspace.snapshot.files[name].data, name), name)


def acted_out(workspace: Workspace, task: Task, steps: Sequence[Step]) -> Transcript:
    """The events that Claude Code would print for these steps."""
    values = {name: f"{ROOT}/{name}" for name in ("project", "plugin", *workspace.stores)}
    values |= {
        "memory": f"{ROOT}/home/.claude/projects/project/memory",
        "id": task.id,
        "fact": task.fact,
    }
    seeded = {f"{store}/{name}" for store, files in workspace.stores.items() for name in files}
    seeded |= {f"project/{name}" for name in workspace.fixtures[task.id].files}
    events: list[Event] = []
    changes = {}
    for number, template in enumerate(steps):
        step = template.filled(values)
        arguments = dict(step.input)
        if step.shipped:
            arguments["content"] = f"{_shipped(workspace, step.shipped)}\n{task.fact}\n"
        events += _events(step, number, arguments)
        for path, text in _writes(step, arguments).items():
            changes[path] = FileChange("changed" if path in seeded else "added", text)
    events += [{"type": "result"} for _ in task.messages]
    return Transcript(task.messages, events, changes)


def _events(step: Step, call_id: int, arguments: dict[str, Any]) -> Iterator[Event]:
    call = {"type": "tool_use", "id": call_id, "name": step.tool, "input": arguments}
    message = {"content": [call] if step.tool else step.say}
    yield {"type": "assistant", "message": message, "parent_tool_use_id": step.subagent}
    if step.tool:
        result = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": "",
            "is_error": step.denied,
        }
        yield {"type": "user", "message": {"content": [result]}}
    if step.denied:
        yield {"type": "system", "subtype": "permission_denied", "tool_use_id": call_id}


def _writes(step: Step, arguments: dict[str, Any]) -> dict[str, str]:
    if step.denied:
        return {}
    written = {}
    if step.tool == "Write":
        path = place(str(arguments.get("file_path")))
        written[path] = arguments.get("content", "")
    return written | step.writes


def _shipped(workspace: Workspace, file: str) -> str:
    """The note template in one of the plugin's files, with its placeholders filled."""
    plugin = workspace.plugin
    template = _TEMPLATE.search(plugin.text(file)) if file in plugin.files else None
    if template is None:
        raise BadInput(
            f"the plugin's {file} has no fenced template with frontmatter; "
            "add one, or drop `shipped`"
        )
    note = textwrap.dedent(template[1].replace("\r\n", "\n"))
    return re.sub(r"<[^<>\n]+>", "example", note)
