"""Whether a hook's text reached the model, and how often it would."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from optimizer.checks.delivery import hook_losses as causes
from optimizer.checks.delivery.artifacts import Artifact, meant_event
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.claude.blocked import blocked_in
from optimizer.claude.hook_response import OPENING_EVENTS, HookResponse
from optimizer.files.text import one_line
from optimizer.plugin.hooks import NOTE_EVENTS, TOOL_EVENTS, Hook
from optimizer.plugin.surfaces.surface import arrives

_ASYNC_FIX = 'remove "async": true'


@dataclass(frozen=True)
class HookDelivery:
    placement: Placement
    text: str = ""
    """What the model got."""
    doubt: str = ""
    """Why the result may not hold in a real conversation. It makes a loss a warning."""

    @property
    def passed(self) -> bool:
        return bool(self.text or self.doubt) or self.placement.cause in causes.NO_LOSS


def sent_per(hook: Hook | None) -> str:
    """What brings a hook's text again each time."""
    event = meant_event(hook.event) if hook else None
    if event in TOOL_EVENTS:
        return "call"
    return {"UserPromptSubmit": "prompt", "Stop": "stop"}.get(event or "", "conversation")


def to_run_alone(artifacts: Sequence[Artifact], seen: Replayed) -> list[Artifact]:
    """The hooks of which this replay does not show enough."""
    if seen.bare:
        return []
    return [
        each
        for each in artifacts
        if each.hook and _runs(each.hook)
        if each.hook.is_async or not _response(each, seen, artifacts)
    ]


def _runs(hook: Hook) -> bool:
    """Whether it should, in a new conversation that calls the tools that can be called."""
    if hook.event in TOOL_EVENTS:
        return bool(hook.tools)
    if hook.event == "SessionStart":
        return hook.matches("startup")
    return hook.event in NOTE_EVENTS


def _response(
    artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]
) -> HookResponse | None:
    """An event names no command, so they are matched by order, if their numbers agree."""
    assert artifact.hook is not None
    event = artifact.hook.event
    running = [
        each for each in artifacts if each.hook and each.hook.event == event and _runs(each.hook)
    ]
    responses = [each for each in seen.hooks if each.event == event]
    if artifact not in running or len(running) != len(responses):
        return None
    return responses[running.index(artifact)]


def hook_delivery(
    artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]
) -> HookDelivery:
    result = _delivery(artifact, seen, artifacts)
    hook = artifact.hook
    if hook is None or artifact.file != hook.file:
        return result
    # With no script of its own, it shares its path with the other hooks of its file.
    which = f"({hook.event}: `{one_line(hook.command, 40)}`)"
    placement = replace(result.placement, detail=f"{result.placement.detail} {which}")
    return HookDelivery(placement, result.text, result.doubt and f"{result.doubt} {which}")


def _delivery(artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]) -> HookDelivery:
    hook = artifact.hook
    if hook is None:
        return HookDelivery(causes.unreadable(artifact))
    if switch := _switched_off_in(artifacts):
        detail = f"{switch} sets disableAllHooks"
        return HookDelivery(left_out("hook-disabled", detail, "remove that setting"))

    own = _response(artifact, seen, artifacts)
    replayed = _judged(artifact, own, seen.notes) if own else None
    alone = seen.alone.get(artifact)
    if alone is None or (replayed and not hook.is_async):
        return replayed or HookDelivery(causes.why_not_run(hook, artifact.plugin))

    responses = alone.transcript.hook_responses(hook.event)
    if not responses:
        return HookDelivery(causes.why_not_run(hook, artifact.plugin))
    notes = [note.text for note in alone.notes if note.event == hook.event]
    # Of its calls, one on which it spoke tells most, and next one on which it failed.
    response = min(responses, key=lambda each: _rank(_judged(artifact, each, notes)))
    waited = _judged(artifact, response, notes)
    if hook.is_async and waited.text:
        return _not_waited_for(hook, response, waited, seen)
    return waited


def _rank(result: HookDelivery) -> tuple[bool, bool, bool]:
    return not result.text, result.passed, not result.doubt


def _switched_off_in(artifacts: Sequence[Artifact]) -> str | None:
    """A replay takes nothing but hooks from a project's settings, so it cannot show this."""
    for each in artifacts:
        if each.plugin.layout == "project" and each.file == ".claude/settings.json":
            with suppress(ValueError, AttributeError, RecursionError):
                if json.loads(each.plugin.files[each.file].data).get("disableAllHooks") is True:
                    return each.path
    return None


def _judged(artifact: Artifact, response: HookResponse, notes: Sequence[str]) -> HookDelivery:
    hook = artifact.hook
    assert hook is not None
    if broken := causes.broken_script(artifact, response):
        return HookDelivery(broken)
    text = _arrived(response, notes)
    blocked = blocked_in(response.stderr)
    if blocked and not (text and response.succeeded):
        # It is no loss, since a user's session has no jail.
        placement = left_out("hook-blocked", f"not checked: {blocked.detail}", blocked.fix)
        return HookDelivery(placement, doubt=f"{blocked}, and run `wordopt check`")
    if text:
        detail = f"it speaks on {hook.event}"
        if hook.event == "SessionStart":
            detail = "it runs in every conversation"
        return HookDelivery(Placement(frozenset({"must_load"}), detail), text)
    loss = causes.why_lost(hook, response)
    printed = f"{response.stdout}\n{response.stderr}"
    speaks_by_default = hook.event in OPENING_EVENTS and not hook.is_async
    if loss.cause == "hook-failed" and not speaks_by_default:
        if not causes.reads_as_note(printed):
            # A formatter may lack its program here, or its input. It had nothing to tell anyway.
            return HookDelivery(loss, doubt=f"{loss.detail}, in a sample project")
        if hook.event not in OPENING_EVENTS:
            fix = "print it to standard error and exit 2, the only failure that the model is told"
            return HookDelivery(left_out(loss.cause, loss.detail, fix))
    return HookDelivery(loss)


def _arrived(response: HookResponse, notes: Sequence[str]) -> str:
    """Whichever part of its output is in the request."""
    shown = "\n".join(notes)
    parts = response.told
    if not parts and response.event in OPENING_EVENTS:
        parts = [response.stdout.strip()]
    return "\n".join(part for part in parts if part and arrives(part, shown))


def _not_waited_for(
    hook: Hook, response: HookResponse, waited: HookDelivery, seen: Replayed
) -> HookDelivery:
    """An async hook that speaks if it is waited for. Only its additionalContext comes later."""
    in_context = "additionalContext" in response.stdout
    if not in_context:
        if hook.event in OPENING_EVENTS and not causes.reads_as_note(waited.text):
            detail = "it is async, so its plain output is dropped"
            return HookDelivery(left_out(causes.SILENT, detail, _ASYNC_FIX))
        detail = "it is async, so its plain output is dropped and it can refuse nothing"
        return HookDelivery(left_out("hook-async", detail, _ASYNC_FIX))
    if hook.event in OPENING_EVENTS and not arrives(waited.text, "\n".join(seen.notes)):
        detail = "it is async, so the model answers before its text is there"
        return HookDelivery(left_out("hook-async", detail, _ASYNC_FIX))
    doubt = "it is async, so its text may come too late"
    return HookDelivery(waited.placement, waited.text, doubt)


def later_notes(seen: Replayed) -> list[str]:
    """What tool and Stop hooks told the model."""
    notes = [note for run in seen.alone.values() for note in run.notes]
    return [note.text for note in notes if note.event not in OPENING_EVENTS]


def hook_warnings(artifacts: Sequence[Artifact], seen: Replayed) -> Iterator[str]:
    for artifact in artifacts:
        if artifact.kind == "hook" and not seen.bare:
            doubt = hook_delivery(artifact, seen, artifacts).doubt
            if doubt:
                yield f"{artifact.path}: {doubt}"
