"""The MCP servers that a plugin or a project declares, and their names in Claude Code."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from optimizer.files.schema import as_list
from optimizer.files.tree import File, Tree
from optimizer.plugin.layout import ENTRY, MANIFEST, MCP_CONFIG
from optimizer.plugin.mcp_project import programs
from optimizer.plugin.plugin import Plugin

CUT_MARK = "… [truncated]"
"""Claude Code ends a text with this where it has cut it."""
ONLY_NAMES = (
    'the MCP server "{}" sends no instructions, so Claude sees only the names of its tools '
    'until it searches for one; give it instructions, or set "alwaysLoad": true for it'
)

_KEY = "mcpServers"


@dataclass(frozen=True)
class Server:
    key: str
    """Its name in the file that declares it."""
    file: str
    name: str
    """As Claude Code lists it, such as `plugin:garden:notes`."""
    config: Mapping[str, Any]
    own: bool
    """Whether it is a local program that runs the plugin's files. Only such a one is tuned."""

    @property
    def prefix(self) -> str:
        return prefix_of(self.name)

    @property
    def remote(self) -> bool:
        return "command" not in self.config


@dataclass(frozen=True)
class ServerTexts:
    """What Claude Code got from the servers that it started."""

    texts: Mapping[str, str] = field(default_factory=dict)
    """Instructions by their server's prefix, and descriptions by their tool's full call name."""
    deferred: frozenset[str] = frozenset()
    """The tools whose descriptions the model sees only once it has searched for them."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why a server did not connect, by its prefix."""

    @property
    def tools(self) -> list[str]:
        return [name for name in self.texts if not is_prefix(name)]


def prefix_of(server_name: str) -> str:
    """What the full call names of a server's tools start with."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server_name)}__"


def is_prefix(name: str) -> bool:
    return name.endswith("__")


def servers(plugin: Plugin) -> list[Server]:
    """Of two with one name, the later wins."""
    found = {}
    for file in declaring_files(plugin):
        for table in _tables(file, _document(plugin, file)):
            for key, config in table.items():
                if isinstance(config, dict):
                    name = key if plugin.layout == "project" else f"plugin:{plugin.name}:{key}"
                    found[key] = Server(key, file, name, config, _is_own(config, plugin))
    return list(found.values())


def declaring_files(plugin: Plugin) -> list[str]:
    if plugin.layout == "skill":
        return []
    named = dict.fromkeys([MCP_CONFIG, *map(posixpath.normpath, _references(plugin))])
    files = [file for file in named if file in plugin.files and not _is_bundle(file)]
    return [*files, MANIFEST] if _KEY in plugin.manifest else files


def _document(plugin: Plugin, file: str) -> Any:
    """A marketplace's entry may stand in for the manifest's file."""
    return plugin.manifest if file == MANIFEST else _parsed(plugin.files[file])


def bundles(plugin: Plugin) -> list[str]:
    """The packed servers that the manifest names, by path or address."""
    return [name for name in _references(plugin) if _is_bundle(name)]


def unreadable(plugin: Plugin) -> list[str]:
    """The files that should declare servers, and are no JSON objects."""
    files = declaring_files(plugin)
    return [file for file in files if not isinstance(_document(plugin, file), dict)]


def foreign(plugin: Plugin) -> list[str]:
    """A line for each server whose text is not in the plugin's files."""
    lines = []
    for server in servers(plugin):
        if not server.own:
            where = "is remote" if server.remote else "runs code from elsewhere"
            lines.append(f'the MCP server "{server.key}" in {server.file} {where}')
    lines += [f"the MCP server {name} is a packed bundle" for name in bundles(plugin)]
    return [f"{line}, so its text is neither checked nor tuned" for line in lines]


def shows_only_names(server: Server, served: ServerTexts) -> bool:
    owners = {owner for owner in served.texts if owner.startswith(server.prefix)}
    return bool(owners) and owners <= served.deferred


def _is_bundle(reference: object) -> bool:
    return isinstance(reference, str) and reference.endswith((".mcpb", ".dxt"))


def _references(plugin: Plugin) -> list[str]:
    return [entry for entry in as_list(plugin.manifest.get(_KEY)) if isinstance(entry, str)]


def _parsed(file: File) -> Any:
    try:
        return json.loads(file.data)
    except (ValueError, RecursionError):
        return None


def _tables(file: str, document: Any) -> list[dict[str, Any]]:
    """The objects that map names to servers. A file of their own may leave out the outer key."""
    if not isinstance(document, dict):
        return []
    declared = document.get(_KEY, None if file == MANIFEST else document)
    return [table for table in as_list(declared) if isinstance(table, dict)]


def _is_own(config: Mapping[str, Any], plugin: Plugin) -> bool:
    if "command" not in config:
        return False
    names_the_plugin = "CLAUDE_PLUGIN_ROOT" in json.dumps(config)
    return names_the_plugin or any(path in plugin.files for path in programs(config))


def own_servers_only(plugin: Plugin, installed: Tree, folder: str) -> dict[str, File]:
    """The installed files, less the servers that would be downloaded or reached over a network."""
    others = {server.key for server in servers(plugin) if not server.own}
    files = dict(installed)
    if not others and not bundles(plugin):
        return files
    for name in declaring_files(plugin):
        path = f"{folder}/{name}"
        document = _parsed(files[path])
        if not isinstance(document, dict):
            continue
        for table in _tables(name, document):
            for key in others & table.keys():
                del table[key]
        entries = as_list(document.get(_KEY))
        if any(map(_is_bundle, entries)):
            document[_KEY] = [entry for entry in entries if not _is_bundle(entry)]
        files[path] = replace(files[path], data=json.dumps(document).encode())
    return files


def with_configs(plugin: Plugin, configs: Mapping[str, Mapping[str, Any]]) -> Plugin:
    """The plugin with these servers, by their keys, declared otherwise."""
    files = dict(plugin.files)
    for name in filter(files.__contains__, [*declaring_files(plugin), ENTRY]):
        document = _parsed(files[name])
        for table in _tables(MANIFEST if name == ENTRY else name, document):
            table.update({key: configs[key] for key in configs.keys() & table.keys()})
            files[name] = File(json.dumps(document).encode())
    return replace(plugin, files=files)


def why_absent(name: str, init: Mapping[str, Any]) -> str | None:
    """Why a run lacked this tool, or this prefix's server, given its `system/init` event."""
    for server in init.get("mcp_servers") or ():
        if name.startswith(prefix_of(server["name"])) and server.get("status") == "connected":
            is_there = is_prefix(name) or name in init.get("tools", ())
            return None if is_there else "MCP tool not offered"
    return "MCP server not connected"
