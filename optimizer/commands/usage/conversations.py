"""Claude Code's saved transcripts, streamed.

Their format is unstable, so a line that is not known is counted and skipped.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json

from optimizer.checks.delivery.results import MAX_HARVESTED_TURNS, NotHarvested
from optimizer.claude.transcript import blocks
from optimizer.plugin.layout import config_folder

MAX_LINE_BYTES = 8_000_000
_MAX_PROMPT_CHARACTERS = 4000
_NOT_BY_THE_USER = ("isMeta", "isSidechain", "isCompactSummary")
_BOOKKEEPING = frozenset(
    """api-request api-request-route api-request-shape api-request-blob atis-latch call-started
    cost-state custom-title file-history-snapshot last-prompt mode permission-mode progress
    queue-operation summary system tools-used""".split()
)
BUILT_IN_COMMANDS = frozenset(
    """add-dir agents bug clear color compact config context cost doctor effort exit export fast
    help hooks ide login logout mcp memory model permissions plan plugin quit reload-plugins rename
    resume rewind status theme usage vim""".split()
)
_TYPED = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<\s]+)</command-name>"
)
_NOT_SAID = ("<local-command-", "<system-reminder>", "[Request interrupted")
_FROM_CLAUDE_CODE = re.compile(r"<(?:bash-|ide_|task-notification|user-memory|command-)")
_LISTED = re.compile(r"(?m)^- (\S+?)(?::\s|$)")
_SKILL_FILE = re.compile(r"[/\\]([^/\\]+)[/\\]SKILL\.md$")


@dataclass(frozen=True)
class SavedRequest:
    """All that the user has said up to a prompt, or why a task cannot carry it."""

    turns: tuple[str, ...]
    unfit: NotHarvested | None


@dataclass
class SavedConversation:
    id: str
    started: float = 0.0
    ended: float = 0.0
    offered: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    """Skills whose file was opened by hand, by the name of their folder."""
    typed: dict[str, SavedRequest | None] = field(default_factory=dict)
    """Each typed command, and the request before it if Claude had not chosen the skill by then."""
    notes: set[str] = field(default_factory=set)
    _request: SavedRequest | None = None
    _turns: tuple[str, ...] = ()
    _unfit: NotHarvested | None = None
    """Why no later prompt can be a task."""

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
            if row.get("isCompactSummary"):
                self._unfit = "many_turns"
            elif not any(map(row.get, _NOT_BY_THE_USER)):
                self._said(blocks(row["message"]))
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
        self._unfit = self._unfit or "earlier_work"
        if tool == "Skill":
            self.loaded.add(str(arguments["skill"]).lstrip("/"))
        elif tool == "Read":
            opened = _SKILL_FILE.search(str(arguments.get("file_path")))
            if opened:
                self.read.add(opened[1])

    def _said(self, content: list[dict[str, Any]]) -> None:
        texts = [block["text"].strip() for block in content if block.get("type") == "text"]
        texts = [text for text in texts if text and not text.startswith(_NOT_SAID)]
        if texts and (typed := _TYPED.match(texts[0])):
            self._typed(typed[1])
            return
        if any(block.get("type") in ("image", "document") for block in content):
            self._unfit = self._unfit or "not_text"
        own = [text for text in texts if not _FROM_CLAUDE_CODE.match(text)]
        # The name of the file that an editor has open comes with every prompt.
        if any(text not in own and not text.startswith("<ide_opened_file>") for text in texts):
            self._unfit = self._unfit or "earlier_work"
        if own:
            self._prompted("\n".join(own))

    def _typed(self, command: str) -> None:
        self.typed.setdefault(command, None if command in self.loaded else self._request)
        self._request = None
        if command == "clear":
            self._turns, self._unfit = (), None
        elif command not in BUILT_IN_COMMANDS:
            self._unfit = self._unfit or "earlier_work"

    def _prompted(self, text: str) -> None:
        if len(self._turns) == MAX_HARVESTED_TURNS:
            self._unfit = "many_turns"
        elif len(text) > _MAX_PROMPT_CHARACTERS:
            self._unfit = self._unfit or "long_prompt"
        self._turns = (*self._turns, text[:_MAX_PROMPT_CHARACTERS])[:MAX_HARVESTED_TURNS]
        self._request = SavedRequest(self._turns, self._unfit)


def default_folder() -> Path:
    return config_folder() / "projects"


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
