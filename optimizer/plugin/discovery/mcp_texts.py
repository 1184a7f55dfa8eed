"""The instructions and tool descriptions of MCP servers, which are found by running them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from optimizer.plugin import mcp
from optimizer.plugin.discovery import mcp_sources
from optimizer.plugin.discovery.base import Discovery, FoundSurface
from optimizer.plugin.discovery.mcp_sources import TextSource
from optimizer.plugin.mcp import Server, ServerTexts
from optimizer.plugin.surfaces.surface import Surface, slug

_MAX_NAMED = 5


def find_mcp_texts(discovery: Discovery) -> Iterator[FoundSurface]:
    if discovery.ask_servers is None:
        return
    plugin = discovery.plugin
    served = discovery.ask_servers(plugin, {})
    sources = mcp_sources.sources(plugin, served) if served.texts else []
    surfaces = mcp_sources.proven(plugin, served, sources, discovery.ask_servers)
    for file in mcp.unreadable(plugin):
        discovery.warn(f"{file} is not a JSON object, so none of its MCP servers starts")
    for warning in mcp.foreign(plugin):
        discovery.warn(warning)
    for server in mcp.servers(plugin):
        own = [each for each in surfaces if str(each.of).startswith(server.prefix)]
        if server.own:
            for warning in _warnings(server, served, own):
                discovery.warn(warning)
        yield from _offered(server, own, discovery.targets)
    for warning in _copies(sources, surfaces):
        discovery.warn(warning)


def _offered(
    server: Server, surfaces: Sequence[Surface], targets: Sequence[str]
) -> Iterator[FoundSurface]:
    """A text that is put together from several strings gives a surface for each."""
    counts: Counter[str] = Counter()
    for surface in sorted(surfaces, key=lambda surface: surface.of != server.prefix):
        owner = str(surface.of)
        tool = owner.removeprefix(server.prefix)
        name = f"mcp-{slug(server.key)}-{slug(tool or 'instructions')}".replace("_", "-")
        counts[name] += 1
        if tool:
            is_target = owner in targets or server.prefix in targets
        else:
            is_target = any(target.startswith(server.prefix) for target in targets)
        number = f"-{counts[name]}" if counts[name] > 1 else ""
        yield FoundSurface(name + number, surface, is_target or not targets, owner)


def _warnings(server: Server, served: ServerTexts, surfaces: Sequence[Surface]) -> Iterator[str]:
    about = f'the MCP server "{server.key}"'
    if server.prefix in served.failures:
        yield f"{about} does not start, so it cannot be tuned: {served.failures[server.prefix]}"
        return
    found = {surface.of for surface in surfaces}
    unfound = [
        owner.removeprefix(server.prefix) or "its instructions"
        for owner in served.texts
        if owner.startswith(server.prefix) and owner not in found
    ]
    if unfound:
        more = f" and {len(unfound) - _MAX_NAMED} more" if len(unfound) > _MAX_NAMED else ""
        yield (
            f"{about} has no text of its own in these files for {', '.join(unfound[:_MAX_NAMED])}"
            f"{more}; to tune one, write it as a plain string or in a file that the server reads"
        )
    if mcp.shows_only_names(server, served):
        yield mcp.ONLY_NAMES.format(server.key)


def _copies(sources: Sequence[TextSource], surfaces: Sequence[Surface]) -> Iterator[str]:
    """A server that runs a compiler's output gets the old text back with the next build."""
    pairs = {
        (surface.file, source.file)
        for surface in surfaces
        for source in sources
        if surface.of in source.owners and source.file.endswith((".ts", ".mts", ".cts"))
    }
    tuned = {surface.file for surface in surfaces}
    for built, original in sorted(pairs):
        if original not in tuned:
            yield (
                f"the MCP server runs {built}, so that is tuned, and not {original}; "
                "copy a promoted text there, or the next build undoes it"
            )
