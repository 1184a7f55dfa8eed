"""Stdio MCP servers: one on the official SDK, and a bare one for the odd cases."""

import sys

from tests.support.workspaces import DESCRIPTION, write

INSTRUCTIONS = "The studio server holds the user's art."
ON_THE_SDK = f'''\
from pathlib import Path

from mcp.server.mcpserver import MCPServer

notes = (Path(__file__).parent / "instructions.txt").read_text()
server = MCPServer("studio", instructions=notes)


@server.tool()
def draw(subject: str) -> str:
    """{DESCRIPTION}"""
    return f"Drew {{subject}}"


@server.tool(description="Lists all that hangs in the gallery.")
def gallery() -> str:
    return "A heron."


server.run()
'''
WITHOUT_THE_SDK = f'''\
from pathlib import Path

from bare import serve


def draw():
    """{DESCRIPTION}"""


serve((Path(__file__).parent / "instructions.txt").read_text(), {{"draw": draw.__doc__}})
'''
"""For whole runs, since importing the SDK takes 2 s in every cell."""
BARE = """\
import json, sys

def serve(instructions, descriptions):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    tools = [
        {"name": name, "description": text, "inputSchema": schema}
        for name, text in descriptions.items()
    ]
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "bare", "version": "1"},
            "instructions": instructions,
        },
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "Served."}]},
    }
    for line in sys.stdin:
        asked = json.loads(line)
        if "id" in asked:
            known = asked["method"] in results
            unknown = {"error": {"code": -32601, "message": "No such method"}}
            answer = {"result": results[asked["method"]]} if known else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def declared(file, root="${CLAUDE_PLUGIN_ROOT}/", python=("-S",), **more):
    return {"command": sys.executable, "args": [*python, f"{root}{file}"], **more}


def server_plugin(folder, code, python=("-S",)):
    """A plugin that is nothing but a server."""
    write(folder / ".claude-plugin/plugin.json", {"name": "art", "version": "1.2.3"})
    write(
        folder / ".mcp.json", {"mcpServers": {"studio": declared("server/main.py", python=python)}}
    )
    write(folder / "server/main.py", code)
    write(folder / "server/bare.py", BARE)
    write(folder / "server/instructions.txt", f"{INSTRUCTIONS}\n")
    return folder


def bare_server(path, code):
    """`code` calls `serve(instructions, descriptions)`."""
    write(path.parent / "bare.py", BARE)
    write(path, f"from bare import serve\n{code}\n")
