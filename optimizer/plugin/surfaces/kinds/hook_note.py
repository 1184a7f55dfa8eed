"""The notes that hooks give the model, with a kind for each event."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import ClassVar

from optimizer.plugin.hooks import as_call
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import containers, splice
from optimizer.plugin.surfaces.kinds import all_kinds
from optimizer.plugin.surfaces.kinds.base import (
    Discovery,
    FoundSurface,
    SeenInCell,
    ShownToModel,
    SurfaceKind,
)
from optimizer.plugin.surfaces.note_places import is_part
from optimizer.plugin.surfaces.note_search import proven_notes
from optimizer.plugin.surfaces.surface import Place, Surface, arrives

HOOK_CHARACTERS = 10_000
"""Claude Code passes on no more of a hook's output than this."""
_CHARACTERS_A_TOKEN = 4
_MIN_PART_WORDS = 4


class HookNote(SurfaceKind):
    """The note of a SessionStart hook, and what those of the other events share with it."""

    name = "hook_note"
    event: ClassVar[str] = "SessionStart"
    when_seen = "shown at the start of every conversation"
    max_characters = 4000
    rank = 40
    always_loaded = True

    def find(self, discovery: Discovery) -> Iterator[FoundSurface]:
        """Those of every event, since one script may serve several."""
        if self.name != HookNote.name:
            return
        kinds = [kind for kind in all_kinds().values() if isinstance(kind, HookNote)]
        notes = proven_notes(discovery, {kind.event: kind.name for kind in kinds})
        for kind in kinds:
            yield from kind.offer(discovery, [note for note in notes if note.kind == kind.name])

    def offer(self, discovery: Discovery, notes: list[Surface]) -> Iterator[FoundSurface]:
        plugin = discovery.plugin
        texts = {note: splice.read(plugin.files[note.file].data, note) for note in notes}
        whole = [note for note in notes if not is_part(note)]
        # A script's other strings are mostly labels around its note.
        parts = sorted(filter(is_part, notes), key=lambda note: -len(texts[note]))
        main = whole or [note for note in parts[:1] if not _is_label(texts[note])]
        stem = self.name.replace("_", "-")
        for number, note in enumerate([*whole, *parts], 1):
            is_usual = note in main and self.steers(texts[note], note, plugin)
            is_pointed_at = bool(discovery.point and discovery.point[1] in texts[note])
            name = stem if number == 1 else f"{stem}-{number}"
            yield FoundSurface(name, note, tuned_by_default=is_usual or is_pointed_at)

    def steers(self, text: str, surface: Surface, plugin: Plugin) -> bool:
        """Whether the note is likely there to have the plugin used."""
        return True

    def locate(self, text: str, surface: Surface) -> Place:
        return containers.within(text, surface.at)

    def length_limit(self, before: str) -> int:
        return min(super().length_limit(before), HOOK_CHARACTERS)

    def why_dropped(self, text: str) -> str | None:
        if text.startswith("{"):
            return "starts like JSON, so Claude Code would drop it"
        return None

    def provocation(self, surface: Surface) -> tuple[str, ...] | None:
        return (surface.provoked_by,) if surface.provoked_by else None

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        return surface.only_with is not None or arrives(text, shown.context)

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
    rank = 41

    def running_cost(self, text: str, surface: Surface) -> str:
        prompts = "each prompt that it answers" if surface.provoked_by else "every prompt"
        tokens = -(-len(text) // _CHARACTERS_A_TOKEN)
        return f"adds {len(text):,} characters, about {tokens:,} tokens, to {prompts}"


class _LaterNote(HookNote):
    """One that comes only after Claude has answered."""

    def steers(self, text: str, surface: Surface, plugin: Plugin) -> bool:
        """Most are guards and linters, whose messages are not ours to change unasked."""
        names = [*plugin.skills, *plugin.agents]
        mention = "|".join(rf"\b{re.escape(name)}\b" for name in [*names, "skill", "skills"])
        return not names or re.search(mention, text, re.IGNORECASE) is not None

    def provocation(self, surface: Surface) -> tuple[str, ...]:
        return super().provocation(surface) or ()

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        return surface.only_with is not None or arrives(text, shown.notes.get(self.event, ""))


class PreToolNote(_LaterNote):
    name = "pre_tool_note"
    event = "PreToolUse"
    when_seen = "shown when Claude calls a tool that the hook watches, or in place of its result"
    rank = 42
    always_loaded = False

    def steers(self, text: str, surface: Surface, plugin: Plugin) -> bool:
        # A trigger-only cell ends at such a call, before the note is read.
        tool = (surface.provoked_by or "").partition(" ")[0]
        return tool not in ("Skill", "Agent") and super().steers(text, surface, plugin)

    def is_due(self, surface: Surface, heard: SeenInCell) -> bool:
        tool, argument = as_call(surface.provoked_by or "") or ("", "")
        return not argument and f"{self.event}:{tool}" in heard.ran


class PostToolNote(PreToolNote):
    name = "post_tool_note"
    event = "PostToolUse"
    when_seen = "shown with the result of a tool that the hook watches"
    rank = 43


class StopNote(_LaterNote):
    name = "stop_note"
    event = "Stop"
    when_seen = "shown when Claude is about to end its turn, which then goes on"
    rank = 44
    needs_the_end = True

    def is_due(self, surface: Surface, heard: SeenInCell) -> bool:
        return surface.provoked_by is None and self.event in heard.ran


def _is_label(text: str) -> bool:
    return text.isascii() and len(text.split()) < _MIN_PART_WORDS
