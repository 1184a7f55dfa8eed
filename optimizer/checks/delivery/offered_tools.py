"""The tools in a server's own answer to `tools/list`, against those that reach the model."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from optimizer.checks.delivery.results import Placement, left_out
from optimizer.claude.job import plugin_job
from optimizer.claude.loopback import mcp as on_loopback
from optimizer.claude.loopback.probe import NO_HOOKS, converse
from optimizer.claude.mcp import WAITING
from optimizer.claude.sandbox import MAX_CHANGE_BYTES
from optimizer.claude.transcript import ROOT
from optimizer.plugin import mcp
from optimizer.plugin.mcp import Server
from optimizer.plugin.plugin import Plugin

_COPY = "project/.mcp-answers-"
_COPY_VARIABLE = "WORDOPT_MCP_ANSWERS"
_COPYING = 'copy=$1; shift; "$@" | command -p tee -a "$copy"'


@dataclass(frozen=True)
class ToolComparison:
    server: Server
    dropped: list[tuple[str, Placement]]
    """Each tool that did not arrive, by the name that its server gives it."""
    is_whole: bool
    """False if the server said more than is kept of a file."""


def compare_tools(plugin: Plugin, servers: Sequence[Server], binary: Path) -> list[ToolComparison]:
    """One run, in which Claude Code starts each server with its output copied to a file."""
    if not servers:
        return []
    launchers = {server.key: _copying(server, number) for number, server in enumerate(servers)}
    job = plugin_job(mcp.with_configs(plugin, launchers), {})
    job = replace(job, env=WAITING | {_COPY_VARIABLE: f"{ROOT}/{_COPY}"}, settings=NO_HOOKS)
    transcript, requests = converse(binary, job)
    if not requests:
        return []
    arrived = {*on_loopback.texts(requests[0]), *on_loopback.deferred(requests[0])}
    denied = plugin.settings.get("permissions", {}).get("deny", ())
    found = []
    for number, server in enumerate(servers):
        copy = transcript.changes.get(f"{_COPY}{number}")
        answers = copy.text if copy else ""
        dropped = list(_dropped(server, _tools_in(answers), arrived, denied))
        found.append(ToolComparison(server, dropped, len(answers.encode()) < MAX_CHANGE_BYTES))
    return found


def _copying(server: Server, number: int) -> dict[str, Any]:
    started = [server.config["command"], *(server.config.get("args") or ())]
    copy = f"${{{_COPY_VARIABLE}}}{number}"
    return {**server.config, "command": "/bin/sh", "args": ["-c", _COPYING, "sh", copy, *started]}


def _tools_in(answers: str) -> list[dict[str, Any]]:
    """All pages of the last list, since a server may change its tools once it has started."""
    tools: list[Any] = []
    goes_on = False
    for line in answers.split("\n"):
        try:
            result = json.loads(line)["result"]
            tools = [*(tools if goes_on else ()), *result["tools"]]
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        goes_on = bool(result.get("nextCursor"))
    return [tool for tool in tools if isinstance(tool, dict)]


def _dropped(
    server: Server, tools: Sequence[dict[str, Any]], arrived: set[str], denied: Sequence[str]
) -> Iterator[tuple[str, Placement]]:
    taken: set[str] = set()
    for tool in filter(_is_for_the_model, tools):
        name = str(tool.get("name") or "(no name)")
        call_name = server.prefix + re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if any(fnmatchcase(call_name, rule) or f"{rule}__" == server.prefix for rule in denied):
            continue
        if call_name in taken:
            yield name, _loss(f"another tool is called {call_name} too", "rename one of the two")
        elif call_name in arrived:
            taken.add(call_name)
        else:
            yield name, _why_dropped(tool)


def _is_for_the_model(tool: dict[str, Any]) -> bool:
    """A server may keep a tool for its own user interface."""
    match tool:
        case {"_meta": {"ui": {"visibility": list(audience)}}}:
            return "model" in audience
    return True


def _why_dropped(tool: dict[str, Any]) -> Placement:
    schema = tool.get("inputSchema")
    fix = 'give it an inputSchema with "type": "object" and `properties` at its top'
    if not isinstance(schema, dict):
        return _loss("it has no inputSchema", fix)
    if schema.get("type") != "object":
        return _loss('its inputSchema is not of the type "object"', fix)
    fix = "see what `claude --debug` logs about the server; another tool may spoil its whole list"
    return _loss("it is in no request", fix)


def _loss(why: str, fix: str) -> Placement:
    return left_out(
        "mcp-tool-dropped", f"the server offers it and Claude Code drops it: {why}", fix
    )
