"""Every hook of the plugin. It needs only Python 3.9, since wordopt may not be installed."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import held_out
from allowance import NO_SPEND, Allowance, payer
from shell import Call, wordopt_calls, words_of

_ALWAYS_PAID = ("tune", "grid", "confirm", "test", "draft")
_LIMITS = ("--usd", "--hours", "--until", "--cells")
_UNCAPPED_FLAGS = ("--on-finish", "--proposer-cmd", "--cluster")
_DECISIONS = {
    "revert": "undo the latest promotion",
    "review": "decide on the waiting promotions",
    "lock": "accept changes to the tasks or the checker",
    "prune": "delete stored runs",
    "push": "publish the workspace's runs",
    "--approve": "commit the tuned wording to your plugin's repository",
    "--pr": "push it and open a pull request",
    "--ramp": "move the threshold for promoting without you",
    "--renew": "replace the held-out tasks",
}
"""The verbs and flags that are the user's to approve, even where they cost nothing."""
_HELD_OUT = (
    "That would show wordopt's held-out tasks (reserve/ or runs/sealed/), which must stay unseen "
    "for its test to hold. Use `wordopt status` or scenarios/. To search, name a narrower folder, "
    "or add `--exclude-dir=reserve --exclude-dir=sealed` to grep, or `-g '!reserve'` to rg."
)
_NO_CREDENTIAL = (
    "There is no credential for wordopt here, and it cannot use the Claude Code login. Do not look "
    "for one, or ask for one in the chat. Tell the user to export WORDOPT_API_KEY, or on a "
    "subscription WORDOPT_OAUTH_TOKEN (from `claude setup-token`), in their terminal, and to start "
    "Claude Code again from there. `--rehearse` is free, and says nothing about Claude."
)


class Refusal(Exception):
    """Tells the model why not, and what to do."""


def main() -> None:
    event = json.loads(sys.stdin.buffer.read())
    data = Path(os.environ["CLAUDE_PLUGIN_DATA"])
    allowance = Allowance(data / "limits" / f"{event['session_id']}.json")
    name = event["hook_event_name"]
    if name == "SessionStart":
        with open(os.environ["CLAUDE_ENV_FILE"], "a") as variables:
            variables.write(f"export {NO_SPEND}=1\n")
    elif name == "UserPromptSubmit":
        # A background task's or another agent's report arrives as a prompt too, inside a tag.
        if not event["prompt"].lstrip().startswith("<"):
            allowance.hear(event["prompt"])
    elif name == "PostToolUse":
        answers = event["tool_response"].get("answers", {})
        allowance.hear("\n".join(map(str, answers.values())))
    elif decision := decide(event, allowance):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, **decision}}))


def decide(event: dict[str, Any], allowance: Allowance) -> dict[str, Any] | None:
    """None leaves the call to the user's own permission rules. Nothing is ever allowed here."""
    given = event["tool_input"]
    folder = Path(event["cwd"])
    try:
        if "command" in given:
            return _decide_command(given, folder, allowance)
        path = folder / os.path.expanduser(given.get("file_path") or given.get("path") or ".")
        shows_lines = given.get("output_mode") == "content"
        if held_out.is_held_out(path) or (shows_lines and held_out.holds_tasks(path)):
            raise Refusal(_HELD_OUT)
    except Refusal as refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": str(refusal)}
    return None


def _decide_command(
    given: dict[str, Any], folder: Path, allowance: Allowance
) -> dict[str, Any] | None:
    command = given["command"]
    if re.search(rf"(?:unset|-u|-n)\s+{NO_SPEND}|(?:^|\s){NO_SPEND}=(?!1)", command):
        raise Refusal(f"{NO_SPEND} keeps wordopt within the user's limit. Leave it as it is.")
    if re.search(r"python3?\b.*/scripts/start\.py.*\bwordopt\b", command):
        raise Refusal("Give the plain wordopt command, so that the user is asked.")
    if held_out.shown_by(command, folder):
        raise Refusal(_HELD_OUT)
    calls = [call for call in wordopt_calls(command) if not call.has("--help", "-h")]
    intents = [
        intent
        for key, intent in _DECISIONS.items()
        if any(call.verb == key or (key.startswith("--") and call.has(key)) for call in calls)
    ]
    decision: dict[str, Any] = {"permissionDecision": "ask"}
    if paid := next(filter(_spends, calls), None):
        launch, intent = _launch(paid, command, allowance)
        decision["updatedInput"] = {**given, "command": launch}
        intents.insert(0, intent)
    if not intents:
        return None
    return {**decision, "permissionDecisionReason": f"wordopt will {', and '.join(intents)}."}


def _spends(call: Call) -> bool:
    if call.has("--plan", "--rehearse"):
        return False
    return call.verb in _ALWAYS_PAID or call.has("--draft", *_LIMITS)


def _launch(call: Call, command: str, allowance: Allowance) -> tuple[str, str]:
    """The command that starts a paid call detached, and what the user is asked to approve."""
    usd = _limit(call, allowance)
    if call.has(*_UNCAPPED_FLAGS):
        raise Refusal(
            f"{', '.join(_UNCAPPED_FLAGS)} can spend beyond the limit or with another credential. "
            "The user can run them in a terminal."
        )
    if call.words != words_of(command) or "$" in command:
        raise Refusal(
            "Run a paid wordopt command on its own: no cd, pipe, variable, nohup or &. "
            "`wordopt -C WORKSPACE ...` chooses the folder, and it is detached for you."
        )
    credential = payer(os.environ)
    if credential is None:
        raise Refusal(_NO_CREDENTIAL)
    script = Path(__file__).with_name("start.py")
    words = [os.path.expanduser(word) for word in call.words]
    launch = shlex.join(["python3", "-B", str(script), str(allowance.file), credential, *words])
    intent = f"spend up to ${usd} on `{call.verb}`, paid by {credential}, even if this chat ends"
    return launch, intent


def _limit(call: Call, allowance: Allowance) -> Decimal:
    left = max(allowance.left(), default=Decimal(0))
    if not left:
        raise Refusal(
            "This spends money, and the user has stated no limit that is still unused. Ask them "
            "for one in dollars, written like $20, and wait for the answer."
        )
    limits = call.values("--usd")
    if len(limits) != 1 or not re.fullmatch(r"[0-9]*\.?[0-9]+", limits[0]):
        raise Refusal(f"This spends money, so give it one `--usd N`, of at most {left}.")
    usd = Decimal(limits[0])
    if usd > left:
        raise Refusal(f"--usd {usd} is over the ${left} left of what the user stated. Ask them.")
    return usd


if __name__ == "__main__":
    main()
