"""The body of a skill or command: all that follows its frontmatter."""

from optimizer.plugin.strings.place import Place
from optimizer.plugin.surfaces import containers
from optimizer.plugin.surfaces.kinds.base import ShownToModel, SkillPart
from optimizer.plugin.surfaces.surface import Surface


class Body(SkillPart):
    name = "body"
    when_seen = "read only after the skill has been called"
    max_characters = 20_000

    def locate(self, text: str, surface: Surface) -> Place:
        return containers.within(text, ("body",))

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        """It is sent only once the skill is called, so a first request cannot show it missing."""
        return True
