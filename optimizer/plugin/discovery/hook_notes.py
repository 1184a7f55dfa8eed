"""Find what hooks tell the model: run each, seek its words in the files, and prove a change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from optimizer.errors import BadInput
from optimizer.files.words import words
from optimizer.plugin import frontmatter
from optimizer.plugin.discovery.base import Discovery, FoundSurface, has_any_word
from optimizer.plugin.discovery.note_places import is_part, note_surfaces, pointed_surfaces
from optimizer.plugin.hooks import TOOL_EVENTS, Hook, as_call, declared_hooks
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds.hook_note import NOTE_KINDS
from optimizer.plugin.surfaces.surface import KindName, Surface, arrives

_PROOF = 'Proof: "quotes", it\'s $(true) and `true` and {1+1} and 5% and a \\n, all as text.'
_MAX_TRIALS = 10
"""For each provocation. A trial starts Claude Code."""
_MIN_PART_WORDS = 4
_MAX_PROMPT_WORDS = 60
_POINT = 'point at it with `init --point FILE "a few words of it"`'
_PROVOKE = {
    "UserPromptSubmit": '--provoke "a prompt that it answers"',
    "Stop": '--provoke "Write src/app.py"',
    **dict.fromkeys(TOOL_EVENTS, '--provoke "Bash git commit" or "Write src/app.py"'),
}


def find_hook_notes(discovery: Discovery) -> Iterator[FoundSurface]:
    notes = _proven_notes(discovery)
    for kind in NOTE_KINDS:
        yield from _offered(discovery, [note for note in notes if note.kind == kind.name])


def _offered(discovery: Discovery, notes: Sequence[Surface]) -> Iterator[FoundSurface]:
    """`notes` are of one kind."""
    plugin = discovery.plugin
    texts = {note: _text(plugin, note) for note in notes}
    whole = [note for note in notes if not is_part(note)]
    # A script's other strings are mostly labels around its note.
    parts = sorted(filter(is_part, notes), key=lambda note: -len(texts[note]))
    main = whole or [note for note in parts[:1] if not _is_label(texts[note])]
    for number, note in enumerate([*whole, *parts], 1):
        is_usual = note in main and _steers(texts[note], note, plugin)
        is_pointed_at = bool(discovery.point and discovery.point[1] in texts[note])
        stem = note.kind.replace("_", "-")
        name = stem if number == 1 else f"{stem}-{number}"
        yield FoundSurface(name, note, tuned_by_default=is_usual or is_pointed_at)


def _is_label(text: str) -> bool:
    return text.isascii() and len(text.split()) < _MIN_PART_WORDS


def _steers(text: str, note: Surface, plugin: Plugin) -> bool:
    """Whether the note is likely there to have the plugin used."""
    if note.kind in ("hook_note", "prompt_note"):
        return True
    # A trigger-only cell ends at such a call, before the note is read.
    tool = (note.provoked_by or "").partition(" ")[0]
    if note.kind != "stop_note" and tool in ("Skill", "Agent"):
        return False
    # Most later hooks are guards and linters, whose messages are not ours to change unasked.
    names = [*plugin.skills, *plugin.agents]
    return not names or has_any_word(text, [*names, "skill", "skills"])


def _proven_notes(discovery: Discovery) -> list[Surface]:
    """The places from which a changed note, awkward characters and all, reaches the model."""
    plugin = discovery.plugin
    declared = [hook for hook in declared_hooks(plugin) if hook.command]
    notes: list[Surface] = []
    for kind in NOTE_KINDS:
        event = kind.event
        hooks = [hook for hook in declared if hook.event == event]
        if not hooks:
            continue
        spoke = False
        found = False
        for provocation in _provocations(discovery, hooks):
            printed = discovery.run_hooks(plugin, {}, event, provocation)
            spoke = spoke or bool(printed.strip())
            for candidate in islice(_candidates(discovery, printed, kind.name), _MAX_TRIALS):
                surface = candidate.model_copy(update={"provoked_by": provocation})
                # One script may serve several events, and two surfaces must not overlap.
                if any(_overlap(plugin, surface, note) for note in notes):
                    found = True
                elif _arrives_changed(discovery, surface, event):
                    notes.append(surface)
                    found = True
        if not found:
            for warning in _warnings(hooks, spoke=spoke):
                discovery.warn(warning)
    if discovery.point and not any(note.file == discovery.point[0] for note in notes):
        file, start = discovery.point
        # This raises if the file or the words are wrong, which is the better message.
        list(pointed_surfaces(plugin, file, start, "hook_note"))
        raise BadInput(
            f"{plugin.root / file}: a changed note did not come out of the hook whole; "
            "move the note to a file of its own, and have the hook print that"
        )
    return notes


def _provocations(discovery: Discovery, hooks: Sequence[Hook]) -> list[str | None]:
    """What to try for the hooks of one event, from the plainest up."""
    event = hooks[0].event
    calls = {each: call for each in discovery.provoke if (call := as_call(each))}
    tried: list[str | None] = [None]
    if event in TOOL_EVENTS:
        tried = [hook.tools[0] for hook in hooks if hook.tools]
        for each, (tool, _) in calls.items():
            if any(hook.matches(tool) for hook in hooks):
                tried.append(each)
    elif event == "UserPromptSubmit":
        tried += [each for each in discovery.provoke if each not in calls]
        tried.append(_prompt_about(discovery.plugin, discovery.targets))
    elif event == "Stop":
        tried += [*discovery.provoke, "Edit"]
    return list(dict.fromkeys(tried))


def _prompt_about(plugin: Plugin, targets: Sequence[str]) -> str | None:
    """A hook that answers only to keywords is likely to share some with the descriptions."""
    files = plugin.agents | plugin.skills
    described = [
        frontmatter.field(plugin.text(files[name]), "description")
        for name in targets
        if name in files
    ]
    keywords = list(dict.fromkeys(words(" ".join([*targets, *described]))))
    return " ".join(["About:", *keywords[:_MAX_PROMPT_WORDS]]) if keywords else None


def _candidates(discovery: Discovery, printed: str, kind: KindName) -> Iterator[Surface]:
    plugin = discovery.plugin
    found = list(note_surfaces(plugin, printed, kind)) if printed.strip() else []
    if discovery.point:
        file, start = discovery.point
        if arrives(start, printed):
            # What the user points at is this event's only note.
            found = [each for each in found if each.file == file and start in _text(plugin, each)]
            yield from pointed_surfaces(plugin, file, start, kind)
    yield from found


def _text(plugin: Plugin, surface: Surface) -> str:
    return splice.read(plugin.files[surface.file].data, surface)


def _overlap(plugin: Plugin, one: Surface, other: Surface) -> bool:
    """Whether a change to one changes the other. They may share a container, such as an `echo`."""
    if one.file != other.file:
        return False
    try:
        changed = splice.masked(plugin.files[one.file].data, one)
        return splice.read(changed, other) != _text(plugin, other)
    except BadInput:
        return True


def _arrives_changed(discovery: Discovery, surface: Surface, event: str) -> bool:
    trial = replace(discovery.plugin, surfaces={"note": surface})
    changed = f"{trial.baseline['note']} {_PROOF}"
    return _PROOF in discovery.run_hooks(trial, {"note": changed}, event, surface.provoked_by)


def _warnings(hooks: Sequence[Hook], *, spoke: bool) -> Iterator[str]:
    event = hooks[0].event
    if spoke or event == "SessionStart":
        yield f"no note of the {event} hook was found; {_POINT}"
    elif event in TOOL_EVENTS and not any(hook.tools for hook in hooks):
        matchers = ", ".join(dict.fromkeys(hook.matcher for hook in hooks))
        yield f"the {event} hook for {matchers} cannot be tuned, since no script may call that tool"
    else:
        yield (
            f"the {event} hook told the model nothing; "
            f"if it speaks only at times, say when with init's {_PROVOKE[event]}"
        )
    if event == "SessionStart":
        yield (
            "a hook that fails in a sandbox makes every run an error; "
            "`wordopt check` tells if it does"
        )
