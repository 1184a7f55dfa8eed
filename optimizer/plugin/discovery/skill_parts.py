"""The descriptions, `when_to_use` fields and bodies of skills, commands and agents."""

from collections.abc import Iterator

from optimizer.errors import BadInput
from optimizer.plugin import frontmatter
from optimizer.plugin.discovery.base import Discovery, FoundSurface
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import KindName, Surface, slug

_OF_A_SKILL: tuple[KindName, ...] = ("description", "when_to_use", "body")
_OF_AN_AGENT: tuple[KindName, ...] = ("description",)


def listed_surfaces(plugin: Plugin) -> Iterator[tuple[str, str, Surface]]:
    """The owner, name and surface of each, whether or not its file can be read."""
    groups = (("", plugin.skills, _OF_A_SKILL), ("agent-", plugin.agents, _OF_AN_AGENT))
    for prefix, owners, kinds in groups:
        for owner, file in owners.items():
            for kind in kinds:
                name = f"{prefix}{slug(owner)}-{kind.replace('_', '-')}"
                yield owner, name, Surface(kind=kind, file=plugin.real_file(file))


def find_skill_parts(discovery: Discovery) -> Iterator[FoundSurface]:
    plugin = discovery.plugin
    for owner, name, surface in listed_surfaces(plugin):
        is_target = owner in discovery.targets
        try:
            text = splice.read(plugin.files[surface.file].data, surface)
        except BadInput as error:
            if is_target:
                raise BadInput(f"{plugin.root}/{error}") from None
            continue
        if is_target and surface.kind == "description":
            _check_frontmatter(discovery, surface.file)
        # A body has no say in whether its skill is called, and not all authors use `when_to_use`.
        is_usual = surface.kind == "description" or (surface.kind == "when_to_use" and bool(text))
        yield FoundSurface(name, surface, is_target and is_usual, owner)


def _check_frontmatter(discovery: Discovery, file: str) -> None:
    plugin = discovery.plugin
    reach = f"`wordopt reach --plugin {plugin.root}`"
    if not frontmatter.fields(plugin.text(file)):
        raise BadInput(
            f"{plugin.root / file}: Claude Code cannot read its frontmatter; "
            f"{reach} gives the cause"
        )
    # Only a warning, since `check` asks Claude Code itself.
    if fault := frontmatter.fault(plugin.text(file)):
        discovery.warn(
            f"{file}:{fault.line}: Claude Code is likely to drop this frontmatter "
            f"({fault.problem}); {reach} will tell"
        )
