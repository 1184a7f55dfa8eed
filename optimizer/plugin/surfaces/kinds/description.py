"""The `description` of a skill, command or agent."""

from collections.abc import Iterator

from optimizer.errors import BadInput
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds.base import Discovery, FoundSurface
from optimizer.plugin.surfaces.kinds.owned import ListedField
from optimizer.plugin.surfaces.surface import Surface


class Description(ListedField):
    name = "description"
    when_seen = "listed at the start of every conversation; decides whether the skill is called"
    rank = 10
    in_agents = True

    def tuned_by_default(self, text: str) -> bool:
        return True

    def find(self, discovery: Discovery) -> Iterator[FoundSurface]:
        plugin = discovery.plugin
        for found in super().find(discovery):
            file = found.surface.file
            # Only a warning, since `check` asks Claude Code itself.
            if found.owner in discovery.targets and (fault := frontmatter.fault(plugin.text(file))):
                discovery.warn(
                    f"{file}:{fault.line}: Claude Code is likely to drop this frontmatter "
                    f"({fault.problem}); `wordopt reach --plugin {plugin.root}` will tell"
                )
            yield found

    def check_target(self, plugin: Plugin, surface: Surface) -> None:
        if not frontmatter.fields(plugin.text(surface.file)):
            raise BadInput(
                f"{plugin.root / surface.file}: Claude Code cannot read its frontmatter; "
                f"`wordopt reach --plugin {plugin.root}` gives the cause"
            )
