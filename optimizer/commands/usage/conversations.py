"""Claude Code's saved transcripts, streamed.

Their format is unstable, so a line that is not known is counted and skipped.
"""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json

from optimizer.claude.transcript import blocks

MAX_LINE_BYTES = 8_000_000
_MAX_PROMPT_CHARACTERS = 4000
_NOT_BY_THE_USER = ("isMeta", "isSidechain", "isCompactSummary")
_BOOKKEEPING = frozenset(
    """api-request api-request-route api-request-shape api-request-blob atis-latch call-started
    cost-state custom-title file-history-snapshot last-prompt mode permission-mode progress
    queue-operation summary system tools-used""".split()
)
_TYPED = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<\s]+)</command-name>"
)
_LISTED = re.compile(r"(?m)^- (\S+?)(?::\s|$)")
_SKILL_FILE = re.compile(r"[/\\]([^/\\]+)[/\\]SKILL\.md$")


@dataclass
class SavedConversation:
    id: str
    started: float = 0.0
    ended: float = 0.0
    offered: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    """Skills whose file was opened by hand, by the name of their folder."""
    typed: dict[str, str] = field(default_factory=dict)
    """Each typed command, and the prompt before it if Claude had not chosen the skill by then."""
    notes: set[str] = field(default_factory=set)
    _prompt: str = ""

    def take(self, row: dict[str, Any]) -> bool:
        """Whether the row was of a known kind."""
        kind = row["type"]
        if kind == "attachment":
            self._attachment(row["attachment"])
        elif kind == "assistant":
            for block in blocks(row["message"]):
                if block.get("type") == "tool_use":
                    self._call(block["name"], block.get("input") or {})
        elif kind == "user":
            if not any(map(row.get, _NOT_BY_THE_USER)):
                content = blocks(row["message"])
                texts = [block["text"] for block in content if block.get("type") == "text"]
                self._said("\n".join(texts).strip())
        else:
            return kind in _BOOKKEEPING
        if stamp := row.get("timestamp"):
            self.ended = max(self.ended, datetime.fromisoformat(stamp).timestamp())
            self.started = self.started or self.ended
        return True

    def _attachment(self, attachment: dict[str, Any]) -> None:
        if attachment["type"] == "skill_listing":
            listed = attachment.get("names") or _LISTED.findall(attachment["content"])
            self.offered.update(map(str, listed))
        elif attachment["type"] == "hook_success" and attachment.get("hookEvent") == "SessionStart":
            printed = attachment.get("stdout") or attachment.get("content")
            if printed:
                self.notes.add(str(attachment.get("command", "SessionStart")))

    def _call(self, tool: str, arguments: dict[str, Any]) -> None:
        if tool == "Skill":
            self.loaded.add(str(arguments["skill"]).lstrip("/"))
        elif tool == "Read":
            opened = _SKILL_FILE.search(str(arguments.get("file_path")))
            if opened:
                self.read.add(opened[1])

    def _said(self, text: str) -> None:
        if typed := _TYPED.match(text):
            command = typed[1]
            missed_prompt = "" if command in self.loaded else self._prompt
            self.typed.setdefault(command, missed_prompt)
            self._prompt = ""
        elif text and not text.startswith(("<", "[Request interrupted")):
            self._prompt = text[:_MAX_PROMPT_CHARACTERS]


def default_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """A line over the limit comes out cut short, and so is counted as unknown."""
    while line := file.readline(MAX_LINE_BYTES):
        rest = line
        while len(rest) == MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = file.readline(MAX_LINE_BYTES)
        if not line.isspace():
            yield line


def conversations(folder: Path, since: float, tally: Counter[str]) -> Iterator[SavedConversation]:
    """Those last active after `since`, each with its subagents' transcripts."""
    paths = sorted(folder.rglob("*.jsonl")) if folder.is_dir() else [folder]
    for path in paths:
        if "subagents" in path.relative_to(folder).parts:
            continue
        conversation = SavedConversation(path.stem)
        try:
            if path.stat().st_mtime < since or not path.is_file():
                continue
            subagents = sorted(path.with_suffix("").glob("subagents/**/*.jsonl"))
            for part in (path, *subagents):
                _read_into(conversation, part, tally)
        except OSError:
            tally["unreadable"] += 1
        if conversation.ended and conversation.ended >= since:
            yield conversation


def _read_into(conversation: SavedConversation, path: Path, tally: Counter[str]) -> None:
    with path.open("rb") as file:
        for line in _lines(file):
            tally["lines"] += 1
            if not _known(conversation, line):
                tally["skipped"] += 1


def _known(conversation: SavedConversation, line: bytes) -> bool:
    try:
        return conversation.take(from_json(line.removeprefix(codecs.BOM_UTF8)))
    except (ValueError, KeyError, TypeError, AttributeError):
        return False
