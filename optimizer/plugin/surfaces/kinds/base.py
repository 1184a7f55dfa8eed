"""What a kind of surface must answer, and what it is given to answer with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from optimizer.files.tree import Tree
from optimizer.plugin.strings.place import Place
from optimizer.plugin.surfaces import containers
from optimizer.plugin.surfaces.surface import KindName, Surface, arrives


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


class SurfaceKind:
    """All that depends on a surface's kind. One instance serves every thread, so keep no state."""

    name: ClassVar[KindName]
    """Its `kind` in wordopt.yaml."""
    when_seen: ClassVar[str]
    """Tells the proposer when Claude has this text in view."""
    max_characters: ClassVar[int]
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

    def locate(self, text: str, surface: Surface) -> Place:
        """Where the surface stands in its file's text. Raises `NotFound`."""
        return containers.within(text, surface.at)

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

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        """Asked in `check` and before a promotion, of a conversation on loopback."""
        return surface.only_with is not None or arrives(text, shown.context)

    def why_undelivered(self, text: str, surface: Surface, heard: SeenInCell) -> str | None:
        """Asked of every cell. A reason makes the cell an error."""
        return None


class SkillPart(SurfaceKind):
    """A kind that is a part of the file of a skill, command or agent."""
