"""Ask the binary, on loopback, what a plugin's own MCP servers send."""

import re
from dataclasses import replace
from pathlib import Path

from optimizer.claude.access import find_binary
from optimizer.claude.job import plugin_job
from optimizer.claude.loopback import mcp
from optimizer.claude.loopback.probe import converse
from optimizer.claude.mcp import WAIT_SECONDS, WAITING
from optimizer.claude.transcript import ROOT, Transcript
from optimizer.files.text import one_line
from optimizer.plugin.mcp import Server, ServerTexts, servers
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Wording

_LOG = "project/.claude-debug.log"
_NO_HOOKS = {"disableAllHooks": True}


def ask_servers(plugin: Plugin, wording: Wording, binary: Path | None = None) -> ServerTexts:
    """No server is started but those that run the plugin's own files."""
    own = [server for server in servers(plugin) if server.own]
    if not own:
        return ServerTexts()
    job = plugin_job(plugin, wording)
    # Only the debug log says why a server failed.
    flags = (*job.flags, "--debug-file", f"{ROOT}/{_LOG}")
    job = replace(job, flags=flags, env=WAITING, settings=_NO_HOOKS)
    transcript, requests = converse(binary or find_binary(prefer_bundled=False), job, mcp.loading)
    statuses = {each["name"]: each["status"] for each in transcript.init.get("mcp_servers", ())}
    failures = {
        server.prefix: _cause(server, statuses.get(server.name), transcript)
        for server in own
        if statuses.get(server.name) != "connected"
    }
    if not requests:
        return ServerTexts(failures=failures)
    return ServerTexts(mcp.texts(requests[-1]), frozenset(mcp.deferred(requests[0])), failures)


def _cause(server: Server, status: str | None, transcript: Transcript) -> str:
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
            errors = [line for line in lines if re.match(r"[\w.]*Error\b", line)]
            return one_line((errors or lines or [status])[-1].rpartition("ms: ")[2], 200)
    return f"its status is {status}"
