"""Whether each MCP server starts, and its instructions and descriptions arrive whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.results import Arrival, CheckOutcome
from optimizer.claude.loopback.mcp_probe import ask_servers
from optimizer.plugin import mcp
from optimizer.plugin.mcp import Server, ServerTexts
from optimizer.plugin.plugin import Plugin

_START_FIX = (
    "make its command work from any folder and with a new HOME, "
    "naming its files from ${CLAUDE_PLUGIN_ROOT}"
)
_PROJECT_START_FIX = "keep all that it needs in its own folder, or install that on PATH"
_DEFERRED = "Claude sees only its name until it loads the tool with ToolSearch"


@dataclass
class ServerReach:
    arrivals: list[Arrival] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def server_reach(plugins: Sequence[Plugin], binary: Path) -> ServerReach:
    """One more run of Claude Code for each plugin that has a server of its own."""
    found = ServerReach()
    for plugin in plugins:
        folder = f"{plugin.name}/" if len(plugins) > 1 and plugin.layout != "project" else ""
        for file in mcp.unreadable(plugin):
            detail = "it is not a JSON object, so none of its servers starts"
            found.arrivals.append(_lost(folder + file, "mcp-invalid-config", detail, "correct it"))
        found.warnings += mcp.foreign(plugin)
        served = ask_servers(replace(plugin, surfaces={}), {}, binary)
        for server in mcp.servers(plugin):
            if not server.own:
                continue
            path = f"{folder}{server.file}#{server.key}"
            if server.prefix in served.failures:
                fix = _PROJECT_START_FIX if plugin.layout == "project" else _START_FIX
                detail = f"it does not start: {served.failures[server.prefix]}"
                found.arrivals.append(_lost(path, "mcp-server-failed", detail, fix))
            found.arrivals += _arrivals(path, server, served)
            if mcp.shows_only_names(server, served):
                found.warnings.append(mcp.ONLY_NAMES.format(server.key))
    return found


def _arrivals(server_path: str, server: Server, served: ServerTexts) -> Iterator[Arrival]:
    for owner, text in sorted(served.texts.items()):
        if not owner.startswith(server.prefix):
            continue
        path = f"{server_path}/{owner.removeprefix(server.prefix)}".rstrip("/")
        is_deferred = owner in served.deferred
        # What is deferred costs a conversation only its name.
        size = len((owner if is_deferred else text).encode())
        if text.endswith(mcp.CUT_MARK):
            kept = len(text.removesuffix(mcp.CUT_MARK))
            detail = f"Claude Code cuts it after about {kept:,} characters"
            lost = _lost(path, "mcp-text-cut", detail, "shorten it, and put what matters first")
            yield replace(lost, sees=text, bytes=size)
        elif not text:
            lost = _lost(path, "mcp-no-description", "the tool has no description", "write one")
            yield replace(lost, bytes=size)
        elif is_deferred:
            sees = f"(once searched for) {text}"
            yield _arrival(path, "mcp-deferred", _DEFERRED, sees, size)
        else:
            yield _arrival(path, "", "it is in every conversation", text, size)


def _arrival(path: str, cause: str, detail: str, sees: str, size: int) -> Arrival:
    outcome = CheckOutcome("arrival", "arrival", path, True, "claude-code", cause, detail, fix="")
    return Arrival(**vars(outcome), sees=sees, bytes=size, per="conversation")


def _lost(path: str, cause: str, detail: str, fix: str) -> Arrival:
    return replace(_arrival(path, cause, detail, "", 0), passed=False, fix=fix)
