"""MCP servers as the model meets them: what a request shows of them, and how a tool is called."""

import re
from typing import Any

from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Block, Reply, say, use
from optimizer.plugin.mcp import is_prefix, prefix_of

SEARCH = "ToolSearch"
_INSTRUCTIONS = "# MCP Server Instructions\n"
_END_OF_INSTRUCTIONS = re.compile(
    r"\n+(?:</system-reminder>|<total_tokens>|Today's date|The following skills are available"
    r"|Available agent types|## Bash command sandbox)"
)
_DEFERRED = re.compile(r"^mcp__[\w-]+$", re.MULTILINE)
_EXAMPLES = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


def _loaded(request: ApiRequest) -> dict[str, dict[str, Any]]:
    tools = request.body.get("tools") or ()
    return {tool["name"]: tool for tool in tools if tool.get("name", "").startswith("mcp__")}


def deferred(request: ApiRequest) -> list[str]:
    """The tools of which the model has only the name."""
    named = dict.fromkeys(_DEFERRED.findall(request.context))
    return [name for name in named if name not in _loaded(request)]


def texts(request: ApiRequest) -> dict[str, str]:
    """Instructions by their server's prefix, and loaded tools' descriptions by their names."""
    found = {name: str(tool.get("description", "")) for name, tool in _loaded(request).items()}
    tools = [*found, *deferred(request)]
    section = f"{request.context}\n</system-reminder>{request.system}".partition(_INSTRUCTIONS)[2]
    prefix = None
    for line in _END_OF_INSTRUCTIONS.split(section)[0].split("\n"):
        # Instructions may have headings of their own. A server's is the first, or names one.
        title = line.removeprefix("## ")
        has_tools = any(tool.startswith(prefix_of(title)) for tool in tools)
        if title != line and (prefix is None or has_tools or title.startswith("plugin:")):
            prefix = prefix_of(title)
            found[prefix] = ""
        elif prefix:
            found[prefix] += line.replace("&lt;", "<") + "\n"
    return {name: text.strip() for name, text in found.items()}


def _search(names: list[str]) -> Block:
    return use(SEARCH, query=f"select:{','.join(names)}", max_results=len(names))


def loading(request: ApiRequest) -> Reply:
    """A responder that loads every deferred MCP tool, so that its last request shows them all."""
    waiting = deferred(request)
    return Reply([_search(waiting) if waiting and not request.calls else say("Done.")])


def choices(request: ApiRequest) -> dict[str, str]:
    """Each tool that the stand-in could pick, with all that it has been told of it so far."""
    shown = texts(request)
    instructions = {name: text for name, text in shown.items() if is_prefix(name)}
    # It searches once, and then picks among what it found.
    names = [*_loaded(request), *([] if request.calls else deferred(request))]
    told = {}
    for name in names:
        own_name = re.sub(r"[_-]+", " ", name.rpartition("__")[2])
        of_server = [text for prefix, text in instructions.items() if name.startswith(prefix)]
        told[name] = "\n\n".join([f"{own_name}.", shown.get(name, ""), *of_server])
    return told


def reach_for(request: ApiRequest, name: str) -> Block:
    """A call to the tool. If it is deferred, the search that loads its server's tools."""
    tool = _loaded(request).get(name)
    if tool is None:
        server = name.rpartition("__")[0]
        return _search([each for each in deferred(request) if each.startswith(f"{server}__")])
    schema = tool.get("input_schema") or {}
    task = " ".join(request.turns)
    properties = schema.get("properties") or {}
    arguments = {key: _example(properties.get(key), task) for key in schema.get("required", ())}
    return use(name) | {"input": arguments}


def _example(schema: Any, task: str) -> Any:
    if not isinstance(schema, dict):
        return task
    if schema.get("enum"):
        return schema["enum"][0]
    return _EXAMPLES.get(str(schema.get("type")), task)


def has_acted(request: ApiRequest) -> bool:
    """A search for a tool is not yet an act."""
    return any(call["name"] != SEARCH for call in request.calls)
