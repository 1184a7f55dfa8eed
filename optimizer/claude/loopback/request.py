"""A request from Claude Code, taken apart into what the model was shown."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from optimizer.claude.hook_response import OPENING_EVENTS
from optimizer.claude.transcript import ROOT, blocks, text_of

_SKILL_BODY = "Base directory for this skill: "
_TOOL_LOADED = "Tool loaded."
_LISTING = "The following skills are available"
_HOOK = (
    r"(SessionStart|UserPromptSubmit|PreToolUse|PostToolUse|Stop)(?::\S+)? hook "
    r"(?:success: |additional context: |error: |blocking error from command: |feedback:\n)"
)
_AGENTS = "Available agent types"
_SERVERS = "# MCP Server Instructions|The following MCP servers"
_END_OF_LISTING = re.compile(
    r"\n+(?:</system-reminder>|<total_tokens>|Today's date"
    rf"|{_LISTING}|{_AGENTS}|When you launch|UserPromptSubmit hook |{_SERVERS})"
)
_NOTE = re.compile(
    rf"^{_HOOK}(.*?)(?=\n+(?:{_HOOK}|# Environment|</?system-reminder>"
    rf"|{_SERVERS}|{_LISTING}|<total_tokens>|Today's date is \d|This hook comes from the )|\Z)",
    re.DOTALL | re.MULTILINE,
)
_ENTRY = re.compile(r"- (?P<name>[^\s:]+(?::[^\s:]+)*)(?: \([^)]*\))?(?:: (?P<text>.*))?$")


@dataclass(frozen=True)
class Note:
    """What a hook added to the conversation."""

    event: str
    text: str
    """In a refusal, Claude Code may put the hook's command before the reason."""
    after_replies: int
    """How often the model had answered before it."""


@dataclass(frozen=True)
class ApiRequest:
    body: dict[str, Any]

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body.get("messages", ()))

    @property
    def is_agent(self) -> bool:
        """Whether it offers tools; the proposer's, judge's and critic's requests offer none."""
        return bool(self.body.get("tools"))

    @cached_property
    def system(self) -> str:
        return text_of({"content": self.body.get("system")})

    def _blocks(self, kind: str, role: str | None = None) -> Iterator[dict[str, Any]]:
        for message in self.messages:
            if role is None or message["role"] == role:
                yield from (block for block in blocks(message) if block["type"] == kind)

    def _texts(self, role: str) -> list[str]:
        return [block["text"] for block in self._blocks("text", role)]

    @cached_property
    def turns(self) -> list[str]:
        """What the user typed."""
        ours = ("<system-reminder>", "<task-notification>", "<total_tokens>", _SKILL_BODY)
        typed = [text.strip() for text in self._texts("user") if not text.startswith(ours)]
        return [text for text in typed if text != _TOOL_LOADED]

    @cached_property
    def context(self) -> str:
        """All that Claude Code added to the conversation. Where it goes depends on the model."""
        added = [text for text in self._texts("user") if text.startswith("<system-reminder>")]
        return "\n\n".join([*added, *self._texts("system")])

    @cached_property
    def results(self) -> list[str]:
        return [text_of(block) for block in self._blocks("tool_result")]

    @cached_property
    def calls(self) -> list[dict[str, Any]]:
        return list(self._blocks("tool_use"))

    @property
    def replies(self) -> int:
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def skill_body(self) -> str | None:
        """That of the skill which was loaded last."""
        bodies = [text for text in self._texts("user") if text.startswith(_SKILL_BODY)]
        return bodies[-1] if bodies else None

    def _listed(self, heading: str) -> dict[str, str]:
        entries: dict[str, str] = {}
        # A skill with `paths` is listed later, beside the result of reading such a file.
        shown = "\n".join([self.context, *self.results])
        for section in shown.split(heading)[1:]:
            listing = _END_OF_LISTING.split(section)[0]
            name = None
            for line in listing.split("\n")[1:]:
                entry = _ENTRY.match(line)
                # An agent's description may hold bullets of its own. Its tools end it.
                goes_on = heading == _AGENTS and name and "(Tools: " not in entries[name]
                if entry and not goes_on:
                    name = entry["name"]
                    entries[name] = entry["text"] or ""
                elif name:
                    entries[name] += f"\n{line}"
        return {
            name: text.replace("&lt;", "<").replace("&gt;", ">").strip()
            for name, text in entries.items()
        }

    @cached_property
    def skills(self) -> dict[str, str]:
        """Each listed skill or command, and as much of its description as arrived."""
        return self._listed(_LISTING)

    @property
    def skill_listing(self) -> str:
        """The entries that came with the task, as they were sent."""
        section = self.context.partition(_LISTING)[2].partition("\n")[2]
        return _END_OF_LISTING.split(section)[0].strip().replace("&lt;", "<").replace("&gt;", ">")

    @cached_property
    def agents(self) -> dict[str, str]:
        return self._listed(_AGENTS)

    @cached_property
    def notes(self) -> list[Note]:
        """Depending on the model and the event, one is a message or a part of a tool's result."""
        notes = []
        replies = 0
        for message in self.messages:
            if message["role"] == "assistant":
                replies += 1
                continue
            for block in blocks(message):
                text = block["text"] if block["type"] == "text" else text_of(block)
                if text.strip() not in self.turns:
                    for event, said, *_ in _NOTE.findall(text):
                        notes.append(Note(event, said, replies))
        return notes

    @property
    def rooted_notes(self) -> list[Note]:
        """With `/sandbox` for the sandbox's real path, as a transcript has them."""
        root = posixpath.dirname(self.project)
        return [replace(note, text=note.text.replace(root, ROOT)) for note in self.notes]

    @property
    def hook_notes(self) -> list[str]:
        """Those that came at the start or with a prompt."""
        return [note.text for note in self.notes if note.event in OPENING_EVENTS]

    @property
    def instructions(self) -> dict[str, str]:
        """Each CLAUDE.md or rule that arrived, by path."""
        ending = (
            r"\n+Contents of /|\n*</system-reminder>|\n+<total_tokens>|\n+The following skills|\Z"
        )
        pattern = rf"Contents of (.+?)(?: \([^()\n]*\))?:\n\n((?s:.*?))(?={ending})"
        return dict(re.findall(pattern, "\n\n".join([self.context, *self.results])))

    def _find(self, pattern: str) -> str | None:
        found = re.search(pattern, f"{self.context}\n{self.system}")
        return found[1].rstrip("/") if found else None

    @property
    def project(self) -> str:
        return self._find(r"[Ww]orking directory: (.+)") or "."

    @property
    def added_folder(self) -> str | None:
        return self._find(r"Additional working directories:\s*(?:- )?(.+)")

    @property
    def memory(self) -> str | None:
        return self._find(r"`([^`\n]+[/\\]memory)[/\\]?`")
