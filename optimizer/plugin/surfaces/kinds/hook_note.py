"""The notes that hooks give the model, with a kind for each event."""

from pathlib import PurePosixPath
from typing import ClassVar

from optimizer.plugin.surfaces.kinds.base import SeenInCell, ShownToModel, SurfaceKind
from optimizer.plugin.surfaces.surface import KindName, Surface, arrives

HOOK_CHARACTERS = 10_000
"""Claude Code passes on no more of a hook's output than this."""
_CHARACTERS_A_TOKEN = 4


class HookNote(SurfaceKind):
    """The note of a SessionStart hook, and what those of the other events share with it."""

    name: ClassVar[KindName] = "hook_note"
    event: ClassVar[str] = "SessionStart"
    when_seen = "shown at the start of every conversation"
    max_characters = 4000
    always_loaded = True

    def length_limit(self, before: str) -> int:
        return min(super().length_limit(before), HOOK_CHARACTERS)

    def why_dropped(self, text: str) -> str | None:
        if text.startswith("{"):
            return "starts like JSON, so Claude Code would drop it"
        return None

    def provocation(self, surface: Surface) -> tuple[str, ...] | None:
        return (surface.provoked_by,) if surface.provoked_by else None

    def why_undelivered(self, text: str, surface: Surface, heard: SeenInCell) -> str | None:
        if arrives(text, heard.told.get(self.event, "")):
            return None
        if PurePosixPath(surface.file).name in heard.complaints.get(self.event, ""):
            return "hook failed"
        needed = surface.only_with
        applies = needed is None or any(path.startswith(needed) for path in heard.project)
        return "hook did not print the note" if applies and self.is_due(surface, heard) else None

    def is_due(self, surface: Surface, heard: SeenInCell) -> bool:
        """Whether all happened in a cell that is known to make the hook speak."""
        return surface.provoked_by is None


class PromptNote(HookNote):
    name = "prompt_note"
    event = "UserPromptSubmit"
    when_seen = "added to every prompt of the user's, and paid for each time, so keep it short"
    max_characters = 2000

    def running_cost(self, text: str, surface: Surface) -> str:
        prompts = "each prompt that it answers" if surface.provoked_by else "every prompt"
        tokens = -(-len(text) // _CHARACTERS_A_TOKEN)
        return f"adds {len(text):,} characters, about {tokens:,} tokens, to {prompts}"


class _LaterNote(HookNote):
    """One that comes only after Claude has answered."""

    def provocation(self, surface: Surface) -> tuple[str, ...]:
        return super().provocation(surface) or ()

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        return surface.only_with is not None or arrives(text, shown.notes.get(self.event, ""))


class PreToolNote(_LaterNote):
    name: ClassVar[KindName] = "pre_tool_note"
    event = "PreToolUse"
    when_seen = "shown when Claude calls a tool that the hook watches, or in place of its result"
    always_loaded = False

    def is_due(self, surface: Surface, heard: SeenInCell) -> bool:
        """Not if it takes a certain argument too, as with `Bash git commit`."""
        return f"{self.event}:{(surface.provoked_by or '').strip()}" in heard.ran


class PostToolNote(PreToolNote):
    name = "post_tool_note"
    event = "PostToolUse"
    when_seen = "shown with the result of a tool that the hook watches"


class StopNote(_LaterNote):
    name = "stop_note"
    event = "Stop"
    when_seen = "shown when Claude is about to end its turn, which then goes on"
    needs_the_end = True

    def is_due(self, surface: Surface, heard: SeenInCell) -> bool:
        return surface.provoked_by is None and self.event in heard.ran


NOTE_KINDS = (HookNote(), PromptNote(), PreToolNote(), PostToolNote(), StopNote())
