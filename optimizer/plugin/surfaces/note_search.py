"""Find what hooks tell the model: run each, seek its words in the files, and prove a change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from optimizer.errors import BadInput
from optimizer.files.words import words
from optimizer.plugin import frontmatter
from optimizer.plugin.hooks import TOOL_EVENTS, Hook, as_call, declared_hooks
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds.base import Discovery
from optimizer.plugin.surfaces.note_places import note_surfaces, pointed_surfaces
from optimizer.plugin.surfaces.surface import Surface, arrives

_PROOF = 'Proof: "quotes", it\'s $(true) and `true` and {1+1} and 5% and a \\n, all as text.'
_MAX_TRIALS = 10
"""For each provocation. A trial starts Claude Code."""
_MAX_PROMPT_WORDS = 60
_POINT = 'point at it with --point FILE "a few words of it"'
_PROVOKE = {
    "UserPromptSubmit": '--provoke "a prompt that it answers"',
    "Stop": '--provoke "Write src/app.py"',
    **dict.fromkeys(TOOL_EVENTS, '--provoke "Bash git commit" or "Write src/app.py"'),
}


def proven_notes(discovery: Discovery, kinds: Mapping[str, str]) -> list[Surface]:
    """The places from which a changed note, awkward characters and all, reaches the model.

    `kinds` names the kind of surface for each event.
    """
    plugin = discovery.plugin
    declared = [hook for hook in declared_hooks(plugin) if hook.command]
    notes: list[Surface] = []
    for event, kind in kinds.items():
        hooks = [hook for hook in declared if hook.event == event]
        if not hooks:
            continue
        spoke = False
        found = False
        for provocation in _provocations(discovery, hooks):
            printed = discovery.run_hooks(plugin, {}, event, provocation)
            spoke = spoke or bool(printed.strip())
            for candidate in islice(_candidates(discovery, printed, kind), _MAX_TRIALS):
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
        list(pointed_surfaces(plugin, file, start, kinds["SessionStart"]))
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


def _candidates(discovery: Discovery, printed: str, kind: str) -> Iterator[Surface]:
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
            f"if it speaks only at times, say when with {_PROVOKE[event]}"
        )
    if event == "SessionStart":
        yield (
            "a hook that fails in a sandbox makes every cell an error; "
            "`wordopt check` tells if it does"
        )
