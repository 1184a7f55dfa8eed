"""The skills, agents and tools that a change is likeliest to harm."""

import numpy as np

from optimizer.files.stems import stem
from optimizer.files.words import words
from optimizer.plugin import frontmatter
from optimizer.search.likeness import TaskLikeness
from optimizer.workspace.workspace import Workspace

NEIGHBOURS = 3
"""Of each edited skill."""


def edited_without_tasks(old: Workspace, new: Workspace) -> list[str]:
    """Of several skills, the plugin's own that were edited and that no run can speak for."""
    owners = set(new.owners(new.tuning_tasks).values())
    if not owners:
        return []
    before, after = _texts(old), _texts(new)
    own = map(new.callees.spelling, new.callees.own)
    return [name for name in own if name not in owners and before.get(name) != after[name]]


def edited_and_neighbours(old: Workspace, new: Workspace) -> list[str]:
    """Those whose text was edited, added or removed, then those described most like them."""
    before, after = _texts(old), _texts(new)
    names = sorted(before | after)
    edited = [name for name in names if before.get(name) != after.get(name)]
    # Both wordings count: a skill may move in on one neighbour, or away from another.
    descriptions = [
        " ".join(side[name][0] for side in (before, after) if name in side) for name in names
    ]
    likeness = TaskLikeness([set(map(stem, words(text))) for text in descriptions])
    neighbours = []
    for place in map(names.index, edited):
        alike = likeness(place)
        alike[place] = 0
        nearest = np.argsort(-alike, kind="stable")[:NEIGHBOURS]
        neighbours += [names[other] for other in nearest if alike[other]]
    return list(dict.fromkeys([*edited, *neighbours]))


def _texts(workspace: Workspace) -> dict[str, tuple[str, str]]:
    """By the name that a task would use: its description, and all of its text."""
    callees, plugin = workspace.callees, workspace.plugin
    files = {callees.spelling(each): plugin.text(callees.file(each)) for each in callees.own}
    for rival in workspace.snapshot.rivals:
        for name, file in (rival.agents | rival.skills).items():
            files[rival.call_name(name)] = rival.text(file)
    texts = {name: (frontmatter.field(text, "description"), text) for name, text in files.items()}
    for name, surface in plugin.surfaces.items():
        if surface.of:
            text = f"{texts.get(surface.of, ('', ''))[0]} {workspace.baseline.get(name, '')}"
            texts[surface.of] = (text, text)
    return texts
