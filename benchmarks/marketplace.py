"""A generated marketplace, in which each skill has a subject of its own but for planted pairs."""

import json
import random
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from optimizer.files.tree import File, write_tree

_WORDS_IN_A_SUBJECT = 8
_DESCRIPTION = (
    "Work on {0} {1} and {2} {3}. Use when the user asks about {4} {5}, or mentions {6} or {7}."
)
_MORE = " Use it also for any other work of this same kind that the user may want done."


@dataclass(frozen=True)
class Marketplace:
    root: Path
    skills: list[str]
    """By the names that Claude Code lists."""
    collisions: list[tuple[str, str]]
    """Pairs in different plugins, where there are several, that share all their words but one."""


def generate(
    root: Path,
    skills: int,
    *,
    per_plugin: int = 5,
    collisions: int = 0,
    characters: int = 0,
    seed: int = 0,
) -> Marketplace:
    """`characters` pads each description to about that length, with words that say nothing."""
    chance = random.Random(seed)
    words = _invented_words(chance)
    subjects = [[words.pop() for _ in range(_WORDS_IN_A_SUBJECT)] for _ in range(skills)]
    plugins = [f"kit-{number // per_plugin + 1:02}" for number in range(skills)]
    folders = [subject[0] for subject in subjects]
    names = [f"{plugin}:{folder}" for plugin, folder in zip(plugins, folders, strict=True)]

    half = skills // 2
    pairs = [(first, first + half) for first in sorted(chance.sample(range(half), collisions))]
    for first, second in pairs:
        subjects[second][1:] = subjects[first][1:]

    texts = {}
    for plugin, folder, subject in zip(plugins, folders, subjects, strict=True):
        description = _DESCRIPTION.format(*subject)
        while len(description) < characters:
            description += _MORE
        manifest = {"name": plugin, "version": "1.0.0"}
        texts[f"plugins/{plugin}/.claude-plugin/plugin.json"] = json.dumps(manifest)
        texts[f"plugins/{plugin}/skills/{folder}/SKILL.md"] = (
            f"---\nname: {folder}\ndescription: {description}\n---\n\nAnswer in a few lines.\n"
        )
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in dict.fromkeys(plugins)]
    listing = {"name": "generated", "owner": {"name": "wordopt"}, "plugins": entries}
    texts[".claude-plugin/marketplace.json"] = json.dumps(listing)
    write_tree(root, {name: File(text.encode()) for name, text in texts.items()})
    return Marketplace(root, names, [(names[first], names[second]) for first, second in pairs])


def _invented_words(chance: random.Random) -> list[str]:
    """They differ within five letters, so that no stemmer takes two for one."""
    consonants = "bdfgklmnprtvz"
    vowels = "aeiou"
    stems = product(consonants, vowels, consonants, vowels, consonants)
    words = ["".join(stem) + "o" for stem in stems]
    chance.shuffle(words)
    return words
