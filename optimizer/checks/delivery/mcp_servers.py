"""Whether each MCP server starts, and its instructions and descriptions arrive whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimizer.checks.delivery.artifacts import path_prefix
from optimizer.checks.delivery.offered_tools import compare_tools
from optimizer.checks.delivery.results import Arrival, CheckOutcome
from optimizer.claude.binary import find_binary
from optimizer.claude.blocked import blocked_in
from optimizer.claude.job import job_alone
from optimizer.claude.loopback import mcp as on_loopback
from optimizer.claude.loopback.probe import NO_HOOKS, converse
from optimizer.claude.mcp import WAIT_SECONDS, WAITING
from optimizer.claude.transcript import ROOT, Transcript
from optimizer.files.text import one_line
from optimizer.plugin import mcp
from optimizer.plugin.mcp import Server, ServerTexts
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Wording

_LOG = "project/.claude-debug.log"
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


def ask_servers(plugin: Plugin, wording: Wording, binary: Path | None = None) -> ServerTexts:
    """No server is started but those that run the plugin's own files."""
    own = [server for server in mcp.servers(plugin) if server.own]
    if not own:
        return ServerTexts()
    job = job_alone(plugin, wording)
    # Only the debug log says why a server failed.
    flags = (*job.flags, "--debug-file", f"{ROOT}/{_LOG}")
    job = replace(job, flags=flags, env=WAITING, settings=NO_HOOKS)
    transcript, requests = converse(
        binary or find_binary(prefer_bundled=False), job, on_loopback.loading
    )
    statuses = {each["name"]: each["status"] for each in transcript.init.get("mcp_servers", ())}
    failures = {
        server.prefix: _why_failed(server, statuses.get(server.name), transcript)
        for server in own
        if statuses.get(server.name) != "connected"
    }
    if not requests:
        return ServerTexts(failures=failures)
    return ServerTexts(
        on_loopback.texts(requests[-1]), frozenset(on_loopback.deferred(requests[0])), failures
    )


def _why_failed(server: Server, status: str | None, transcript: Transcript) -> str:
    if status == "pending":
        return f"it did not answer in {WAIT_SECONDS} s"
    if status is None:
        errors = transcript.init.get("plugin_errors") or transcript.stderr
        return f"Claude Code did not load it {one_line(str(errors), 200)}".strip()
    log = transcript.changes[_LOG].text if _LOG in transcript.changes else ""
    about_it = rf'MCP server \\?"{re.escape(server.name)}\\?":? '
    if re.search(rf"{about_it}Connection failed.*ENOENT", log):
        return f"its command, {one_line(str(server.config['command']))}, was not found"
    for start in ("Server stderr: ", "Connection failed"):
        said = re.findall(rf"{about_it}{start}(.*)", log)
        if said:
            # The log spells line ends as `\n`.
            lines = [line for line in said[-1].rstrip('"').split("\\n") if line.strip()]
            if blocked := blocked_in("\n".join(lines)):
                return str(blocked)
            errors = [line for line in lines if re.match(r"[\w.]*Error\b", line)]
            return one_line((errors or lines or [status])[-1].rpartition("ms: ")[2], 200)
    return f"its status is {status}"


def server_reach(plugins: Sequence[Plugin], binary: Path) -> ServerReach:
    """Two more runs of Claude Code for each plugin that has a server of its own."""
    found = ServerReach()
    for plugin in plugins:
        folder = path_prefix(plugin, plugins)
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
        own = [server for server in mcp.servers(plugin) if server.own]
        started = [server for server in own if server.prefix not in served.failures]
        for compared in compare_tools(replace(plugin, surfaces={}), started, binary):
            path = f"{folder}{compared.server.file}#{compared.server.key}"
            for tool, loss in compared.dropped:
                found.arrivals.append(_lost(f"{path}/{tool}", loss.cause, loss.detail, loss.fix))
            if not compared.is_whole:
                found.warnings.append(f"{path}: its list is too long to check for dropped tools")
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
