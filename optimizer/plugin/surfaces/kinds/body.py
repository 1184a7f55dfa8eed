"""The body of a skill or command: all that follows its frontmatter."""

from collections.abc import Sequence

from optimizer.plugin.surfaces import containers
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.base import FoundSurface, ShownToModel
from optimizer.plugin.surfaces.kinds.hook_note import HookNote
from optimizer.plugin.surfaces.kinds.owned import OwnedKind
from optimizer.plugin.surfaces.surface import Place, Surface


class Body(OwnedKind):
    name = "body"
    when_seen = "read only after the skill has been called"
    max_characters = 20_000
    rank = 30

    def tuned_by_default(self, text: str) -> bool:
        """It has no say in whether the skill is called."""
        return False

    def gives_way(self, found: FoundSurface, others: Sequence[FoundSurface]) -> bool:
        """A body that a hook prints is offered as that hook's note, so that no two overlap."""
        same_file = [other.surface for other in others if other.surface.file == found.surface.file]
        return any(isinstance(kind_of(surface), HookNote) for surface in same_file)

    def locate(self, text: str, surface: Surface) -> Place:
        return containers.within(text, ("body",))

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        """It is sent only once the skill is called, so a first request cannot show it missing."""
        return True
