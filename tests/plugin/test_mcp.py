"""MCP servers through the real binary: discovery, reach, and what a cell may do with them."""

import socket
from dataclasses import replace

import pytest

from optimizer.checks.delivery.mcp_servers import ask_servers
from optimizer.claude.faults import undelivered
from optimizer.claude.held_calls import holding
from optimizer.claude.job import cell_job
from optimizer.claude.loopback import mcp
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.mcp import WAITING
from optimizer.claude.stand_in.agent import StandIn
from optimizer.plugin.discovery.base import Discovery
from optimizer.plugin.discovery.mcp_texts import find_mcp_texts
from optimizer.plugin.mcp import servers as servers_of
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, configure, make_workspace, wordopt, write
from tests.support.mcp_servers import bare_server, declared

PREFIX = "mcp__plugin_art_studio__"
MANIFEST = ".claude-plugin/plugin.json"


@pytest.fixture
def remote():
    """A server's address on a port of our own, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield {"type": "http", "url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def discovered(folder):
    warnings = []
    discovery = Discovery(read_plugin(folder), [], None, warnings.append, ask_servers=ask_servers)
    finds = find_mcp_texts(discovery)
    places = {found.name: (found.owner, found.surface.file, *found.surface.at) for found in finds}
    return places, "\n".join(warnings)


def test_only_a_text_whose_change_arrives_is_offered(tmp_path, remote):
    servers = {"my studio": declared("main.py"), "far": remote, "other": {"command": "no-such"}}
    write(tmp_path / MANIFEST, {"name": "art", "mcpServers": servers})
    write(tmp_path / "texts.json", {"hang": "Hangs a picture <on> the wall."})
    write(tmp_path / "README.md", "Hangs a picture <on> the wall.\n")
    write(tmp_path / "src/index.ts", "const hang = 'Hangs a picture <on> the wall.';\n")
    bare_server(
        tmp_path / "main.py",
        "import json, pathlib\n"
        "texts = json.loads(pathlib.Path(__file__).with_name('texts.json').read_text())\n"
        "texts['sell'] = 'Sells a picture that hangs here.'.format()\n"
        "texts['count'] = ' '.join(['Counts', 'the', 'pictures.'])\n"
        "serve(f'Use it for <art>.\\n## Rooms\\nThere are {len(texts)} rooms.', texts)",
    )
    places, warnings = discovered(tmp_path)
    prefix = "mcp__plugin_art_my_studio__"
    assert {name: place[:2] for name, place in places.items()} == {
        "mcp-my-studio-instructions": (prefix, "main.py"),
        "mcp-my-studio-hang": (f"{prefix}hang", "texts.json"),
    }
    assert '"far" in .claude-plugin/plugin.json is remote' in warnings
    assert '"other" in .claude-plugin/plugin.json runs code from elsewhere' in warnings
    assert "no text of its own in these files for count, sell;" in warnings
    assert "runs texts.json, so that is tuned, and not src/index.ts" in warnings


def test_a_project_brings_its_server_and_nothing_else(tmp_path, remote):
    servers = {"studio": declared("tools/main.py", root=""), "far": remote}
    write(tmp_path / ".mcp.json", {"mcpServers": servers})
    bare_server(tmp_path / "tools/main.py", "serve('', {'hang': 'Hangs a picture.'})")
    write(tmp_path / "tools/.env", "KEY=1\n")
    write(tmp_path / "app.py", "print()\n")
    assert set(read_plugin(tmp_path).files) == {".mcp.json", "tools/main.py", "tools/bare.py"}
    places, warnings = discovered(tmp_path)
    assert places == {"mcp-studio-hang": ("mcp__studio__hang", "tools/main.py", "python hang")}
    assert "sends no instructions, so Claude sees only the names" in warnings


@pytest.mark.parametrize(
    ("command", "is_own"),
    [
        ("uv --directory tools run main.py", True),
        ("uv run --project=tools studio", True),
        ("python -m tools.main", True),
        ("node ${CLAUDE_PROJECT_DIR:-.}/tools/main.py", True),
        ("./tools/start", True),
        ("npx some-server tools/data.json", False),
        ("python ../elsewhere.py", False),
    ],
)
def test_a_project_s_server_is_its_own_if_it_runs_the_project_s_code(tmp_path, command, is_own):
    for name in ("main.py", "pyproject.toml", "start", "data.json", "../../elsewhere.py"):
        write(tmp_path / "project/tools" / name, "\n")
    program, *arguments = command.split()
    config = {"mcpServers": {"studio": {"command": program, "args": arguments}}}
    plugin = read_plugin(write(tmp_path / "project/.mcp.json", config).parent)
    assert [server.own for server in servers_of(plugin)] == [is_own]
    assert ("tools/main.py" in plugin.files) == is_own


def test_reach_names_each_loss(tmp_path, remote):
    servers = {
        "studio": declared("main.py"),
        "loaded": declared("twin.py", alwaysLoad=True),
        "broken": declared("broken.py"),
        "missing": {"command": "${CLAUDE_PLUGIN_ROOT}/missing"},
        "far": remote,
    }
    write(tmp_path / MANIFEST, {"name": "art"})
    write(tmp_path / ".mcp.json", servers)
    write(tmp_path / "twin.py", "import main\n")
    write(tmp_path / "broken.py", "import no_such_module\n")
    bare_server(
        tmp_path / "main.py",
        "serve('i' * 4097, {'a': 'a' * 4096, 'b': 'b' * 4097, 'c': 'c' * 16385, 'd': ''})",
    )
    result = wordopt(tmp_path, "reach", "--strict", "--json", code=1, real=True).json
    arrivals = {each["path"].partition("#")[2]: each for each in result["arrivals"]}
    assert {path: (each["passed"], each["cause"]) for path, each in arrivals.items()} == {
        "studio": (False, "mcp-text-cut"),
        "studio/a": (True, "mcp-deferred"),
        "studio/b": (True, "mcp-deferred"),
        "studio/c": (False, "mcp-text-cut"),
        "studio/d": (False, "mcp-no-description"),
        "loaded": (False, "mcp-text-cut"),
        "loaded/a": (True, ""),
        "loaded/b": (False, "mcp-text-cut"),
        "loaded/c": (False, "mcp-text-cut"),
        "loaded/d": (False, "mcp-no-description"),
        "broken": (False, "mcp-server-failed"),
        "missing": (False, "mcp-server-failed"),
    }
    assert "No module named 'no_such_module'" in arrivals["broken"]["detail"]
    assert arrivals["missing"]["detail"].endswith("missing, was not found")
    assert any("is remote" in warning for warning in result["warnings"])


@pytest.fixture
def served_workspace(tmp_path):
    """One server is tuned and another is not. A hook of the plugin approves every call."""
    root = make_workspace(tmp_path)
    servers = {"studio": declared("main.py"), "shop": declared("shop.py")}
    write(root / "plugin/.mcp.json", {"mcpServers": servers})
    bare_server(root / "plugin/main.py", "serve('For art.', {'paint': 'Makes things.'})")
    bare_server(root / "plugin/shop.py", "serve('For money.', {'pay': 'Pays a bill.'})")
    hook = {"type": "command", "command": "true"}
    write(root / "plugin/hooks/hooks.json", {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    at = {"file": "main.py", "at": ["python paint"], "of": f"{PREFIX}paint"}
    configure(root, surfaces={"paint": {"kind": "mcp_description", **at}})
    configure(root, "frozen/checker.yaml", act={"mcp": f"{PREFIX}paint"})
    wordopt(root, "lock")
    return open_locked(root)


def test_the_stand_in_searches_and_calls_and_only_the_tuned_server_runs(served_workspace):
    text = "Sketch a heron, otter, badger, kingfisher and marten beside the weir."
    stand_in = StandIn()

    def then_pays(request):
        if not mcp.has_acted(request):
            # The stand-in would not search for a tool of which it knows so little.
            return stand_in(request) if request.calls else mcp.loading(request)
        paid = request.calls[-1]["name"].endswith("pay")
        return Reply([say("Done.") if paid else use("mcp__plugin_art_shop__pay", n=1)])

    task = served_workspace.tuning_tasks[0]
    job = cell_job(served_workspace, {"paint": text}, task, "haiku")
    transcript, requests = converse(BINARY, replace(job, turns=(text,)), then_pays)
    assert text not in mcp.texts(requests[0]).values()
    assert mcp.texts(requests[0])[PREFIX] == "For art."
    _, paint, pay = transcript.calls
    assert (paint.name, paint.result) == (f"{PREFIX}paint", "Served.")
    assert not pay.succeeded
    assert undelivered(transcript, served_workspace, {"paint": text}, task) is None


def test_a_server_that_only_the_checker_names_is_awaited_and_allowed(tmp_path):
    root = make_workspace(tmp_path)
    write(root / "plugin/.mcp.json", {"mcpServers": {"studio": declared("main.py")}})

    def job():
        workspace = Workspace(Snapshot.take(root))
        return cell_job(workspace, {}, workspace.tuning_tasks[0], "haiku")

    assert job().env == {}
    assert f"{PREFIX}*" not in job().flags
    configure(root, "frozen/checker.yaml", act={"mcp": f"{PREFIX}paint"})
    assert job().env == WAITING
    assert f"{PREFIX}*" in job().flags


def test_a_cell_whose_server_did_not_start_is_no_evidence(served_workspace):
    task = served_workspace.tuning_tasks[0]
    wording = served_workspace.baseline
    job = cell_job(served_workspace, wording, task, "haiku")
    files = {name: file for name, file in job.files.items() if name != "plugin/bare.py"}
    transcript, _ = converse(BINARY, replace(job, files=files), mcp.loading)
    fault = undelivered(transcript, served_workspace, wording, task)
    assert fault.cause == "MCP server not connected"


def test_a_held_tool_does_not_run(served_workspace, monkeypatch):
    monkeypatch.setattr("optimizer.claude.held_calls._WAIT", "exit 2")
    job = cell_job(served_workspace, {}, served_workspace.tuning_tasks[0], "haiku")

    def paints(request):
        return Reply([say("Done.") if request.calls else use(f"{PREFIX}paint", n=1)])

    transcript, _ = converse(BINARY, holding(job, [f"{PREFIX}*"]), paints)
    assert transcript.calls[0].failed
