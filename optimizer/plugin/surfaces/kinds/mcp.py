"""An MCP server's instructions and its tools' descriptions. They are found by running it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from optimizer.plugin import mcp
from optimizer.plugin.mcp import Server, ServerTexts
from optimizer.plugin.strings import named
from optimizer.plugin.surfaces import mcp_search
from optimizer.plugin.surfaces.kinds.base import Discovery, FoundSurface, ShownToModel, SurfaceKind
from optimizer.plugin.surfaces.mcp_search import TextSource, plain
from optimizer.plugin.surfaces.surface import NotFound, Place, Surface, arrives, slug

MCP_CHARACTERS = 4096
"""Claude Code cuts a server's instructions here, and a description that it does not defer."""
_MAX_NAMED = 5


class ServedText(SurfaceKind):
    max_characters = 2000

    def locate(self, text: str, surface: Surface) -> Place:
        if not surface.of:
            raise NotFound(
                "its surface has no `of` in wordopt.yaml; give the tool's full name, "
                "or for instructions the server's prefix, such as mcp__notes__"
            )
        return named.locate(text, surface.at)

    def gives_way(self, found: FoundSurface, others: Sequence[FoundSurface]) -> bool:
        """A document that a hook prints too, or that is a skill, is tuned as that."""
        is_document = found.surface.file.endswith((".md", ".txt"))
        elsewhere = [other.surface.file for other in others if not other.surface.of]
        return is_document and found.surface.file in elsewhere

    def length_limit(self, before: str) -> int:
        return min(super().length_limit(before), MCP_CHARACTERS)

    def reaches_model(self, text: str, surface: Surface, shown: ShownToModel) -> bool:
        # The plugin's own text may overflow, and then only its start is sought.
        sought = text if len(text) <= MCP_CHARACTERS else text[: MCP_CHARACTERS // 2]
        return arrives(plain(sought), plain(shown.served.get(surface.of or "", "")))


class McpInstructions(ServedText):
    name = "mcp_instructions"
    when_seen = (
        "an MCP server's instructions, shown at the start of every conversation; "
        "until Claude searches for the server's tools, it has only this and their names"
    )
    rank = 60
    always_loaded = True

    def find(self, discovery: Discovery) -> Iterator[FoundSurface]:
        """Descriptions too, since one run of the servers shows both."""
        if discovery.ask_servers is None:
            return
        plugin = discovery.plugin
        served = discovery.ask_servers(plugin, {})
        sources = mcp_search.sources(plugin, served) if served.texts else []
        surfaces = mcp_search.proven(plugin, served, sources, discovery.ask_servers)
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

    def why_altered(self, text: str, before: str) -> str | None:
        if text.count("<") > before.count("<"):
            return "holds <, which Claude Code would show as &lt;; use words"
        return None


class McpDescription(ServedText):
    name = "mcp_description"
    when_seen = (
        "an MCP tool's description, matched against Claude's keyword searches for tools "
        "and shown once the tool is found; decides whether the tool is called"
    )
    rank = 61

    def find(self, discovery: Discovery) -> Iterable[FoundSurface]:
        """`McpInstructions.find` gives these."""
        return ()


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
