"""What a hook printed, and which part of that Claude Code gives the model."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

OPENING_EVENTS = ("SessionStart", "UserPromptSubmit")
"""Their hooks speak before the model answers, and only their plain output reaches it."""


@dataclass(frozen=True)
class HookResponse:
    id: str
    name: str
    """Its event and what it matched, such as `PreToolUse:Read`."""
    event: str
    outcome: str
    exit_code: int | None
    stdout: str
    stderr: str
    output: str
    """Claude Code's own account of it."""

    @classmethod
    def of(cls, event: dict[str, Any]) -> "HookResponse":
        return cls(
            id=str(event.get("hook_id")),
            name=str(event.get("hook_name")),
            event=str(event.get("hook_event", "")),
            outcome=str(event.get("outcome")),
            exit_code=event.get("exit_code"),
            stdout=str(event.get("stdout", "")),
            stderr=str(event.get("stderr", "")),
            output=str(event.get("output", "")),
        )

    @property
    def succeeded(self) -> bool:
        return self.outcome == "success"

    @property
    def told(self) -> list[str]:
        """The texts that Claude Code gives the model.

        Plain output counts only at the start and with a prompt. Tool and Stop hooks speak through
        `additionalContext`, the reason for a refusal, or standard error with exit code 2.
        """
        if self.event in OPENING_EVENTS:
            is_json = self.stdout.lstrip().startswith("{")
            texts = [passed_on(self.stdout)] if is_json or self.succeeded else []
        else:
            texts = _context_and_reasons(self.stdout)
            if self.exit_code == 2:
                texts.append(self.stderr)
        return [text.strip() for text in texts if text.strip()]


def passed_on(stdout: str) -> str:
    """What Claude Code gives the model of a SessionStart hook's output."""
    if not stdout.lstrip().startswith("{"):
        return stdout
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return str(json.loads(stdout)["hookSpecificOutput"]["additionalContext"])
    return ""


def _context_and_reasons(stdout: str) -> list[str]:
    texts = []
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        output = json.loads(stdout)
        specific = output.get("hookSpecificOutput") or {}
        texts.append(specific.get("additionalContext"))
        # The reason for an `ask` is the user's to read, and reaches a model only under `-p`.
        if specific.get("permissionDecision") == "deny":
            texts.append(specific.get("permissionDecisionReason"))
        if output.get("decision") == "block":
            texts.append(output.get("reason"))
    return [text for text in texts if isinstance(text, str)]
