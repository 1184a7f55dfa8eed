"""What a kind of surface must answer, and what it is given to answer with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from optimizer.files.tree import Tree
    from optimizer.plugin.mcp import ServerTexts
    from optimizer.plugin.plugin import Plugin
    from optimizer.plugin.surfaces.surface import Place, Surface, Wording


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


@dataclass(frozen=True)
class ShownToModel:
    """What the model is shown in a conversation on loopback."""

    listing: str
    """The entries of all skills and agents."""
    context: str
    """What comes with the user's message: the project's instructions and the hooks' notes."""
    served: Mapping[str, str] = field(default_factory=dict)
    """MCP servers' instructions and, once loaded, their tools' descriptions, by `Surface.of`."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """By event, what hooks added in the whole conversation."""


@dataclass(frozen=True)
class SeenInCell:
    """What is known of one cell. Its requests are not recorded, but its hooks' output is."""

    project: Tree
    told: Mapping[str, str]
    """By event, what hooks printed for the model."""
    complaints: Mapping[str, str] = field(default_factory=dict)
    """By event, the standard error of hooks that failed."""
    ran: frozenset[str] = frozenset()
    """The hooks, such as `PreToolUse:Read`, that ran much as they do when they are provoked."""


class SurfaceKind(ABC):
    """All that depends on a surface's kind. One instance serves every thread, so keep no state."""

    name: ClassVar[str]
    """Its `kind` in wordopt.yaml."""
    when_seen: ClassVar[str]
    """Tells the proposer when Claude has this text in view."""
    max_characters: ClassVar[int]
    rank: ClassVar[int] = 100
    """Kinds are listed, and their surfaces offered, from the lowest rank up."""
    always_loaded: ClassVar[bool] = False
    """Whether it instructs Claude in every conversation. Its promotion's threshold is stricter."""
    joins_instructions: ClassVar[bool] = False
    """Whether a project that adopts the plugin copies this text into its CLAUDE.md."""
    promotion_note: ClassVar[str | None] = None
    """What the user must still do once a change to it has been promoted."""
    needs_the_end: ClassVar[bool] = False
    """Whether Claude sees it only when it ends its turn, so that no horizon may cut a cell off."""

    def running_cost(self, text: str, surface: Surface) -> str | None:
        """If it is paid for more than once a conversation: what follows the surface's name."""
        return None

    # Finding and splicing.

    @abstractmethod
    def find(self, discovery: Discovery) -> Iterable[FoundSurface]:
        """The plugin's surfaces of this kind."""

    def gives_way(self, found: FoundSurface, others: Sequence[FoundSurface]) -> bool:
        """Whether to withdraw a find, given the other finds of every kind."""
        return False

    @abstractmethod
    def locate(self, text: str, surface: Surface) -> Place:
        """Where the surface stands in its file's text. Raises `NotFound`."""

    # The lint. Each reason completes a sentence that starts with the surface's name.

    def length_limit(self, before: str) -> int:
        """A text that is over the usual limit already may stay as long as it is."""
        return max(self.max_characters, len(before))

    def why_dropped(self, text: str) -> str | None:
        """Why Claude Code would pass on none of this text."""
        return None

    def why_altered(self, text: str, before: str) -> str | None:
        """Why Claude Code would change a part of this text that the baseline does not have."""
        return None

    def why_cut(self, data: bytes, surface: Surface) -> str | None:
        """Why Claude Code would shorten the text, given its whole file after the splice."""
        return None

    # Proof that the text arrived.

    def provocation(self, surface: Surface) -> tuple[str, ...] | None:
        """The prompts and calls of a conversation that shows it. None if a greeting does."""
        return None

    @abstractmethod
    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        """Asked in `check` and before a promotion, of a conversation on loopback."""

    def why_undelivered(self, text: str, surface: Surface, heard: SeenInCell) -> str | None:
        """Asked of every cell. A reason makes the cell an error."""
        return None
