"""Stdio MCP servers: one on the official SDK, and a bare one for the odd cases."""

import contextlib
import subprocess
import sys
import tempfile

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


_FORKER = """\
import gc, os, runpy, signal, socket, sys
import anyio, mcp.server.mcpserver

# Else each fork would load the event loop and the logger, and copy the heap to collect it.
anyio.run(anyio.sleep, 0)
import rich.logging
gc.freeze()

signal.signal(signal.SIGCHLD, signal.SIG_IGN)
listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
os.write(1, b"ready\\n")
while True:
    with listener.accept()[0] as launcher:
        script, streams, _, _ = socket.recv_fds(launcher, 4096, 2)
        if os.fork() == 0:
            os.dup2(streams[0], 0)
            os.dup2(streams[1], 1)
            runpy.run_path(script.decode(), run_name="__main__")
            os._exit(0)
        for stream in streams:
            os.close(stream)
"""
_LAUNCHER = """\
import socket, sys
forker = socket.socket(socket.AF_UNIX)
forker.connect(sys.argv[1])
socket.send_fds(forker, [sys.argv[2].encode()], [0, 1])
forker.recv(1)
"""


@contextlib.contextmanager
def warm_python():
    """Yields Python's arguments to run a script with the SDK imported already.

    That import takes 2 s, which every cell would pay. Here the script runs in a fork of one
    process, on the standard streams that Claude Code gave the launcher.
    """
    pipe = subprocess.PIPE
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        address = f"{folder}/socket"
        command = [sys.executable, "-c", _FORKER, address]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe) as forker:
            try:
                assert forker.stdout.readline() == b"ready\n"
                yield ["-S", "-c", _LAUNCHER, address]
            finally:
                forker.kill()


def declared(file, root="${CLAUDE_PLUGIN_ROOT}/", python=("-S",), **more):
    return {"command": sys.executable, "args": [*python, f"{root}{file}"], **more}


def sdk_plugin(folder, python=()):
    """A plugin that is nothing but a server."""
    write(folder / ".claude-plugin/plugin.json", {"name": "art", "version": "1.2.3"})
    write(
        folder / ".mcp.json", {"mcpServers": {"studio": declared("server/main.py", python=python)}}
    )
    write(folder / "server/main.py", ON_THE_SDK)
    write(folder / "server/instructions.txt", f"{INSTRUCTIONS}\n")
    return folder


def bare_server(path, code):
    """`code` calls `serve(instructions, descriptions)`."""
    write(path.parent / "bare.py", BARE)
    write(path, f"from bare import serve\n{code}\n")
