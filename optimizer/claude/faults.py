"""Why a run is no evidence, and so what to do about it."""

import re
from dataclasses import dataclass
from typing import Literal

from optimizer.claude.blocked import blocked_hook
from optimizer.claude.hooks_in_cell import heard_in
from optimizer.claude.transcript import Transcript, reports_overage
from optimizer.files.text import one_line
from optimizer.plugin.mcp import why_absent
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.hook_note import HookNote
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

FaultKind = Literal["refused", "busy", "quota", "outage", "cap", "declined", "broken"]
"""`refused` stops the run. `busy` and `quota` are waited out. `broken` gets a few tries, and
`outage` a few with pauses between them, since it may be one request's fault. A `cap` would only
recur, and so would `declined`, which is the model's refusal of one task."""
TIME_CAP = "time cap"
TURN_CAP = "turn cap"
COST_CAP = "cost cap"
CAPS = (TIME_CAP, TURN_CAP, COST_CAP)
OVER_BUDGET = "error_max_budget_usd"
"""The subtype of the `result` with which a run ends at its cost cap."""
API_ERROR = "API error"
NO_ANSWER = "no answer in time"
DECLINED = "the model refused the task"
OVERAGE = "the subscription's limit is reached, and only --usd allows spending usage credits"
HOOKS_FORBIDDEN = (
    "your organisation's managed settings forbid hooks (allowManagedHooksOnly or disableAllHooks); "
    "ask its administrator to lift that, or use a machine and an account that it does not manage"
)
_PLUGINS_FORBIDDEN = (
    "your organisation's managed settings forbid --plugin-dir (disableSideloadFlags), by which "
    "wordopt loads a plugin; ask its administrator to lift that, or use a machine and an account "
    "that it does not manage"
)
_NO_WORKSPACE = (
    "the key is tied to no workspace; "
    "set ANTHROPIC_CUSTOM_HEADERS='anthropic-workspace-id: YOUR_ID', or use a workspace's key"
)
BLOCKED = "the jail broke a hook"
_CRASH = "Claude Code crashed"
_CAP_OF_RESULT = {"error_max_turns": TURN_CAP, OVER_BUDGET: COST_CAP}
_THROTTLED = (429, 529)
_PASSING = (408, 409, 425, 499)
"""Statuses that blame the request, though the same one may succeed a moment later."""
_UNREACHABLE = ("unable to connect", "connection refused", "econnrefused")
_SPEND_LIMIT = re.compile(r"spend(ing)?[ _]limit|api usage (limit|threshold)|monthly .*limit")
_DISABLED = re.compile(
    r"(organi[sz]ation|account) (has been|is|was) (disabled|suspended|on hold)"
    r"|disabled organi[sz]ation|organization_on_hold|org_disabled"
)


@dataclass
class Fault(Exception):
    kind: FaultKind
    cause: str
    detail: str = ""
    resets_at: float | None = None
    usd: float | None = None
    """What a text model's failed call cost, if that is known."""
    rejected: bool = False
    """Whether the provider is up, and turned the request down for a reason unknown to us."""

    @property
    def unexplained(self) -> bool:
        """Whether it could as well be the provider's trouble as this one call's."""
        return self.cause in (API_ERROR, NO_ANSWER, TIME_CAP, _CRASH)

    def __str__(self) -> str:
        if self.cause == BLOCKED:
            # Its line for the config must not be cut short.
            return f"{self.cause} ({one_line(self.detail, 1000)})"
        return f"{self.cause} ({one_line(self.detail)})" if self.detail else self.cause


def api_fault(status: int | None, message: str, codes: str = "") -> Fault:
    """`codes` is whatever else names the error, since the wording of a message can change."""
    lowered = f"{message}\n{codes}".lower()
    if _DISABLED.search(lowered):
        return Fault("refused", "the organisation is disabled; use another credential", message)
    # It comes as a 429, but no wait of ours would see it lifted.
    if _SPEND_LIMIT.search(lowered):
        return Fault("refused", "the account's spend limit is reached; raise it", message)
    if "anthropic-workspace-id" in lowered and "required" in lowered:
        return Fault("refused", _NO_WORKSPACE, message)
    if status in (401, 403) or "not logged in" in lowered:
        return Fault("refused", "the credential was refused; check or renew it", message)
    if status == 402 or "credit balance" in lowered or (status == 400 and "usage limit" in lowered):
        return Fault("refused", "the account has no credit; add some", message)
    if status == 404:
        return Fault("refused", "the model is unknown; check --models and the base URL", message)
    if status in (429, 503, 529) or "overloaded" in lowered:
        return Fault("busy", "the provider is busy", message)
    if status is None and any(phrase in lowered for phrase in _UNREACHABLE):
        return Fault("busy", "the provider cannot be reached", message)
    if status and status >= 500:
        return Fault("outage", API_ERROR, message)
    rejected = status is not None and status >= 400 and status not in _PASSING
    return Fault("broken", API_ERROR, message, rejected=rejected)


def model_rejected(model: str, fault: Fault) -> Fault:
    """For a model whose bare greeting was `rejected`, so that no task is to blame."""
    cure = (
        "check that this account and gateway serve it, "
        "or name another in wordopt.yaml or with --models"
    )
    if "beta" in fault.detail.lower() or "extra inputs" in fault.detail.lower():
        cure = (
            "if a gateway rejects Claude Code's beta features, "
            "put CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: '1' under `env` in wordopt.yaml"
        )
    words = one_line(fault.detail, 600)
    return Fault("refused", f'the provider rejects even a greeting to {model} ("{words}"); {cure}')


def overage(transcript: Transcript) -> Fault | None:
    """That the subscription was past its limit. A run that came to its end still counts."""
    for event in reversed(transcript.events):
        if reports_overage(event):
            return Fault("quota", OVERAGE, resets_at=event["rate_limit_info"].get("resetsAt"))
    return None


def fault_of(transcript: Transcript) -> Fault | None:
    """Why Claude Code did not run to a proper end, if it did not."""
    if refusal := _refusal(transcript):
        return refusal
    for call in transcript.calls:
        # What a shell command prints may be the task's own doing.
        if call.failed and call.name != "Bash" and "ENOSPC" in (call.result or ""):
            return Fault("broken", "the sandbox's disk is full")
    if transcript.finished or transcript.ended == "settled":
        return None
    if transcript.ended == "overage":
        return overage(transcript)
    if not transcript.init and "disableSideloadFlags" in transcript.stderr:
        return Fault("refused", _PLUGINS_FORBIDDEN)
    for event in transcript.of("rate_limit_event"):
        if reports_overage(event):
            continue
        limit = event.get("rate_limit_info") or {}
        resets_at = limit.get("resetsAt")
        if limit.get("status") == "rejected" and (resets_at or not _is_spent(transcript)):
            return Fault("quota", "the subscription's limit is reached", resets_at=resets_at)
    for result in transcript.results:
        subtype = result.get("subtype", "")
        if subtype in _CAP_OF_RESULT:
            return Fault("cap", _CAP_OF_RESULT[subtype])
        if result.get("is_error"):
            message = str(result.get("result") or result.get("errors") or "")
            return api_fault(result.get("api_error_status"), message, _error_codes(transcript))
    if transcript.ended != "timeout":
        return Fault("broken", _CRASH, transcript.stderr)
    # Time that ran out while Claude Code waited to retry is the provider's fault, not the cell's.
    if transcript.events and transcript.events[-1].get("error_status") in _THROTTLED:
        return Fault("busy", "the provider is busy")
    return Fault("broken", TIME_CAP)


def _refusal(transcript: Transcript) -> Fault | None:
    """After a refusal Claude Code tells the model of it, asks an older model, or gives up.

    What follows is not this model's response to the wording, even if the run ends well.
    """
    for event in transcript.of("system", "model_refusal_fallback"):
        return Fault("declined", DECLINED, f"{event.get('fallback_model')} answered in its place")
    for event in transcript.events:
        message = event.get("message")
        ending = message if isinstance(message, dict) else event
        if event.get("refusal_retry") or ending.get("stop_reason") == "refusal":
            return Fault("declined", DECLINED)
    return None


def _error_codes(transcript: Transcript) -> str:
    """The fields with which Claude Code describes its last API error."""
    errors = [event for event in transcript.of("assistant") if event.get("is_api_error_message")]
    if not errors:
        return ""
    return " ".join(str(value) for name, value in errors[-1].items() if "api_error" in name)


def _is_spent(transcript: Transcript) -> bool:
    said = " ".join(str(result.get("result")) for result in transcript.results)
    return bool(_SPEND_LIMIT.search(said.lower()))


def was_throttled(transcript: Transcript) -> bool:
    retries = transcript.of("system", "api_retry")
    return any(retry.get("error_status") in _THROTTLED for retry in retries)


def undelivered(
    transcript: Transcript, workspace: Workspace, wording: Wording, task: Task
) -> Fault | None:
    """A cell counts only if the plugin loaded, its hooks ran well, and no surface was lost."""
    plugin = workspace.plugin
    if not transcript.init:
        return None
    loaded = [each.get("name") for each in transcript.init.get("plugins") or ()]
    if plugin.loads_as_plugin and plugin.name not in loaded:
        # Settings that come from the organisation's server drop it with no error.
        silently = "if this is an organisation's account, see disableSideloadFlags in its settings"
        why = transcript.init.get("plugin_errors") or silently
        return Fault("broken", "plugin not loaded", str(why))
    has_skill_tool = "Skill" in transcript.init.get("tools", ["Skill"])
    taken_for_command = any(turn.startswith("/") for turn in transcript.turns[:1])
    if plugin.skills and (taken_for_command or not has_skill_tool):
        return Fault("broken", "skill listing not sent")
    if blocked := blocked_hook(transcript):
        return Fault("broken", BLOCKED, str(blocked))
    if hook := transcript.failed_hook:
        return Fault("broken", "hook failed", f"exit {hook.exit_code}: {hook.stderr[-150:]}")
    heard = heard_in(transcript, workspace.fixtures[task.id].files)
    for name, text in wording.items():
        surface = plugin.surfaces[name]
        if surface.of and (absent := why_absent(surface.of, transcript.init)):
            return Fault("broken", absent, f"{name}; `wordopt reach` gives the cause")
        cause = kind_of(surface).why_undelivered(text, surface, heard)
        if cause and isinstance(kind_of(surface), HookNote) and not transcript.hook_responses():
            silently = "no hook ran; an organisation's managed settings can forbid them"
            return Fault("broken", cause, f"{name}: {silently} (allowManagedHooksOnly)")
        if cause:
            return Fault("broken", cause, name)
    return None
