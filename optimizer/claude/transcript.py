"""The record of one run: Claude Code's events and the files that changed. All else is derived."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import TypeAdapter

from optimizer.claude.hook_response import HookResponse, passed_on
from optimizer.errors import BadInput

ROOT = "/sandbox"
"""What the sandbox's real path is replaced with."""
FORMAT = 1
Event = dict[str, Any]
HowEnded = Literal["finished", "settled", "timeout", "lost", "overage"]
SKILL_DENIED = "Shell command permission check failed"
"""When a skill's own !`command` is denied, only the call's result says so."""
OVERRULED = "This tool use requires approval."
"""The reason with which a hook of ours refuses a call."""
_NO_MODEL = "<synthetic>"
_HOOK_REFUSAL = re.compile(r"PreToolUse:\S+ hook error: ")
_MEMORY = re.compile(r"^home/\.claude/projects/[^/]+/memory(?=/|$)")


@dataclass(frozen=True)
class FileChange:
    kind: Literal["added", "changed", "removed"]
    text: str = ""


@dataclass(frozen=True)
class Charge:
    """Tokens to pay for. `model` is None for the run's own."""

    model: str | None
    usage: dict[str, Any]


@dataclass(frozen=True)
class Bill:
    """Claude Code's own total in dollars, and the requests that are not in it."""

    reported: float = 0.0
    charges: tuple[Charge, ...] = ()
    unanswered: int = 0
    """Requests that broke off in a run that got no answer at all. They may never have arrived."""


_STORED_BILL: TypeAdapter[Bill | None] = TypeAdapter(Bill | None)


@dataclass(frozen=True)
class Call:
    """A tool call. `result` is None until the tool has answered."""

    name: str
    input: dict[str, Any]
    result: str | None
    failed: bool
    denied: bool
    subagent: bool
    id: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.failed

    @property
    def path(self) -> str | None:
        named = (
            self.input.get("file_path") or self.input.get("notebook_path") or self.input.get("path")
        )
        return place(named) if isinstance(named, str) else None


@dataclass(frozen=True)
class UserTurn:
    text: str


@dataclass(frozen=True)
class ReplyStart:
    """Claude begins a reply, perhaps with reasoning, which the walk leaves out."""


@dataclass(frozen=True)
class Speech:
    text: str
    subagent: bool
    by_model: bool
    """Claude Code reports an API error as if the model had said it."""


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool


@dataclass(frozen=True)
class HookStart:
    id: str
    name: str


Part = UserTurn | ReplyStart | Speech | Call | ToolResult | HookStart | HookResponse


@dataclass(frozen=True)
class Moment:
    """A part of the conversation, and where it stands."""

    part: Part
    index: int
    """That of its event."""
    reply: int
    """The reply that it is in or follows, from 1 in each user turn. A subagent's do not count."""
    in_last_turn: bool


def place(path: str) -> str:
    """A path as rules name it: `project/…`, `plugin/…`, `memory/…` or a store's."""
    whole = posixpath.normpath(posixpath.join(f"{ROOT}/project", path.replace("\\", "/")))
    return _MEMORY.sub("memory", whole.removeprefix(f"{ROOT}/"))


def blocks(message: Any) -> list[dict[str, Any]]:
    """The content of a message in the Messages API's format, always as blocks."""
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def text_of(message: Any) -> str:
    texts = [block.get("text", "") for block in blocks(message) if block.get("type") == "text"]
    return "\n".join(map(str, texts))


@dataclass(frozen=True)
class Transcript:
    turns: tuple[str, ...]
    events: list[Event]
    changes: dict[str, FileChange] = field(default_factory=dict)
    ended: HowEnded = "finished"
    stderr: str = ""
    seconds: float = 0.0
    bill: Bill | None = None
    """None for a run that was not metered."""

    def of(self, kind: str, subtype: str | None = None) -> list[Event]:
        events = [event for event in self.events if event.get("type") == kind]
        if subtype is None:
            return events
        return [event for event in events if event.get("subtype") == subtype]

    @property
    def init(self) -> Event:
        return next(iter(self.of("system", "init")), {})

    @property
    def results(self) -> list[Event]:
        return self.of("result")

    @cached_property
    def moments(self) -> list[Moment]:
        """The conversation in order. Whoever reads a transcript reads this, and not its events."""
        return list(_walk(self))

    @property
    def parts(self) -> list[Part]:
        return [moment.part for moment in self.moments]

    def hook_responses(self, *events: str) -> list[HookResponse]:
        """Those for these events, or else all."""
        responses = [part for part in self.parts if isinstance(part, HookResponse)]
        return [each for each in responses if each.event in events or not events]

    @property
    def hooks(self) -> list[HookResponse]:
        """Those that run when the conversation starts."""
        return self.hook_responses("SessionStart")

    @property
    def failed_hook(self) -> HookResponse | None:
        """The first of `hooks` that failed. Such a run is not scored."""
        return next((hook for hook in self.hooks if not hook.succeeded), None)

    @property
    def hook_context(self) -> str:
        return "\n".join(passed_on(hook.stdout) for hook in self.hooks)

    @property
    def finished(self) -> bool:
        """Every turn was answered, and none with an error."""
        answered = [result for result in self.results if ends_turn(result)]
        clean = not any(result.get("is_error") for result in self.results)
        return self.ended == "finished" and clean and len(answered) >= len(self.turns)

    def _answers(self) -> Iterator[tuple[Event, dict[str, Any]]]:
        for event in self.of("assistant"):
            message = event.get("message")
            if isinstance(message, dict) and message.get("model") != _NO_MODEL:
                yield event, message

    @cached_property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]

    @cached_property
    def reply(self) -> str:
        """All that Claude said to the user: no reasoning, and nothing from a subagent."""
        said = [part for part in self.parts if isinstance(part, Speech)]
        return "\n\n".join(each.text for each in said if each.by_model and not each.subagent)

    @property
    def served(self) -> str:
        """The model that answered and the Claude Code that asked it."""
        own = (message for event, message in self._answers() if not event.get("parent_tool_use_id"))
        first_answer = next(own, self.init)
        return f"{first_answer.get('model')} on Claude Code {self.init.get('claude_code_version')}"

    @property
    def models(self) -> list[str]:
        """All that answered, a subagent's too, in the order of their first replies."""
        names = [str(message.get("model")) for _, message in self._answers()]
        names += [charge.model for charge in (self.bill or Bill()).charges if charge.model]
        return list(dict.fromkeys(names))

    @property
    def usages(self) -> list[dict[str, Any]]:
        """Token counts for each reply. Output is final only in the `message_delta` that follows."""
        found: dict[Any, dict[str, Any]] = {}
        for _, message in self._answers():
            found.setdefault(message.get("id"), dict(message.get("usage") or {}))
        for event in self.of("usage"):
            final = {name: count for name, count in event["usage"].items() if count}
            found.setdefault(event["id"], {}).update(final)
        return list(found.values())

    def dumps(self) -> str:
        head = {"type": "wordopt", "version": FORMAT, "turns": self.turns, "ended": self.ended}
        tail = {
            "type": "wordopt_end",
            "changes": {path: asdict(change) for path, change in self.changes.items()},
            "stderr": self.stderr,
            "seconds": self.seconds,
            "bill": asdict(self.bill) if self.bill else None,
        }
        lines = (json.dumps(line, ensure_ascii=False) for line in (head, *self.events, tail))
        text = "\n".join(lines) + "\n"
        # JSON can carry half of a surrogate pair, which UTF-8 cannot store.
        return text.encode(errors="replace").decode()

    @classmethod
    def loads(cls, text: str, name: str) -> "Transcript":
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            head, *events, tail = (json.loads(line) for line in text.split("\n") if line.strip())
            if head["version"] == FORMAT and all(isinstance(event, dict) for event in events):
                changes = {path: FileChange(**change) for path, change in tail["changes"].items()}
                return cls(
                    tuple(head["turns"]),
                    events,
                    changes,
                    head["ended"],
                    tail["stderr"],
                    tail["seconds"],
                    _STORED_BILL.validate_python(tail.get("bill")),
                )
        raise BadInput(
            f"{name}: is not a whole wordopt transcript of version {FORMAT}; "
            "take one from runs/transcripts/"
        )


def _walk(transcript: Transcript) -> Iterator[Moment]:
    results = {
        block.get("tool_use_id"): block
        for event in transcript.of("user")
        for block in blocks(event.get("message"))
    }
    denied = _denied_ids(transcript)
    calling = _replies_with_calls(transcript)
    waiting = list(transcript.turns)
    if waiting:
        yield Moment(UserTurn(waiting.pop(0)), 0, 0, not waiting)
    reply = 0
    message_id = None
    # A reply that is sent again after a torn stream has a new id, and follows no tool's result.
    answered = True
    for index, event in enumerate(transcript.events):
        kind = event.get("type")
        is_own = not event.get("parent_tool_use_id")
        if is_own and kind == "assistant" and isinstance(event.get("message"), dict):
            this_id = event["message"].get("id")
            if answered and (this_id is None or this_id != message_id):
                reply += 1
                answered = False
                yield Moment(ReplyStart(), index, reply, not waiting)
            message_id = this_id
        elif is_own and kind in ("user", "result"):
            answered = True
        for part in _parts(event, results, denied, calling):
            yield Moment(part, index, reply, not waiting)
        if ends_turn(event) and waiting:
            reply = 0
            yield Moment(UserTurn(waiting.pop(0)), index, reply, not waiting)


def _parts(
    event: Event, results: dict[Any, dict[str, Any]], denied: set[Any], calling: set[Any]
) -> Iterator[Part]:
    """`results` and `denied` go by the ids of calls."""
    message = event.get("message")
    if event.get("subtype") == "hook_started":
        yield HookStart(str(event.get("hook_id")), str(event.get("hook_name")))
    elif event.get("subtype") == "hook_response":
        yield HookResponse.of(event)
    elif event.get("type") == "user":
        for block in blocks(message):
            if block.get("type") == "tool_result":
                yield ToolResult(text_of(block), bool(block.get("is_error")))
    elif event.get("type") == "assistant" and isinstance(message, dict):
        subagent = bool(event.get("parent_tool_use_id"))
        by_model = message.get("model") != _NO_MODEL
        for remark in _remarks(event) if message.get("id") in calling else ():
            yield Speech(remark, subagent, by_model)
        if text := text_of(message):
            yield Speech(text, subagent, by_model)
        for block in blocks(message):
            if block.get("type") == "tool_use" and by_model:
                result = results.get(block.get("id"))
                yield Call(
                    name=str(block.get("name")),
                    input=block["input"] if isinstance(block.get("input"), dict) else {},
                    result=None if result is None else text_of(result),
                    failed=bool(result and result.get("is_error")),
                    denied=_is_denial(text_of(result), is_listed=block.get("id") in denied),
                    subagent=subagent,
                    id=block.get("id"),
                )


def _replies_with_calls(transcript: Transcript) -> set[Any]:
    """Their ids. A reply comes as one event for each of its blocks."""
    messages = (event.get("message") for event in transcript.of("assistant"))
    return {
        message.get("id")
        for message in messages
        if isinstance(message, dict)
        and any(block.get("type") == "tool_use" for block in blocks(message))
    }


def _remarks(event: Event) -> list[str]:
    """What is said between tool calls may come as thinking blocks.

    Where they are displayed as `updates`, a block of reasoning is empty, and any with text is a
    remark to the user. Displayed in any other way, the two cannot be told apart.
    """
    if event.get("thinking_display") != "updates":
        return []
    return [str(block["thinking"]) for block in blocks(event["message"]) if block.get("thinking")]


def _denied_ids(transcript: Transcript) -> set[Any]:
    refusals = transcript.of("system", "permission_denied")
    for result in transcript.results:
        refusals += result.get("permission_denials") or ()
    return {refusal.get("tool_use_id") for refusal in refusals}


def _is_denial(result: str, *, is_listed: bool) -> bool:
    """Whether the sandbox kept a call from running.

    Claude Code lists the refusals of the plugin's own hooks too. Those are what a user's Claude
    would meet, so they do not excuse a failure.
    """
    if _HOOK_REFUSAL.match(result) and OVERRULED not in result and "No stderr output" not in result:
        return False
    return is_listed or result.startswith(SKILL_DENIED)


def reports_overage(event: Event) -> bool:
    """Whether a subscription is past its limit, and goes on with usage credits at API prices."""
    return bool((event.get("rate_limit_info") or {}).get("isUsingOverage"))


def ends_turn(event: Event) -> bool:
    """A background subagent's report gets a `result` of its own, which answers no user turn."""
    return (
        event.get("type") == "result"
        and (event.get("origin") or {}).get("kind") != "task-notification"
    )
