"""What a search for surfaces is given, and what it finds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from optimizer.plugin.mcp import ServerTexts
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface, Wording


@dataclass(frozen=True)
class Discovery:
    """What `init` knows when it looks for a plugin's surfaces."""

    plugin: Plugin
    targets: Sequence[str]
    """The skills, commands or agents that are to be tuned."""
    run_hooks: Callable[[Plugin, Wording, str, str | None], str]
    """Starts Claude Code with a plugin and a wording, and gives what the hooks of an event told
    the model. The last argument is what to provoke them with, as in `Surface.provoked_by`."""
    warn: Callable[[str], None]
    """Tells the user of something that was seen and cannot be tuned."""
    point: tuple[str, str] | None = None
    """The user's `--point`: a file, and a few words in it."""
    ask_servers: Callable[[Plugin, Wording], ServerTexts] | None = None
    """Starts Claude Code with a plugin and a wording, and gives what its MCP servers sent."""
    provoke: Sequence[str] = ()
    """The user's `--provoke`: prompts and calls that make a hook speak."""


@dataclass(frozen=True)
class FoundSurface:
    """A surface that `init` can offer, under the name that it would have in wordopt.yaml."""

    name: str
    surface: Surface
    tuned_by_default: bool
    owner: str | None = None
    """The skill, command or agent that it belongs to, if any."""
    guessed: bool = False
    """Whether only its file's name speaks for it. No cell gets it unless the user chooses it."""


def has_any_word(text: str, words: Sequence[str]) -> bool:
    return any(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE) for word in words)
