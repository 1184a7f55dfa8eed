"""A workspace with no `layout_version` keeps the lock and the cells that it was made with."""

from optimizer.files.tree import hashes
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from tests.support.layouts import MANIFEST, document, lay_out

SKILL = ".claude/skills/draw/SKILL.md"
SERVERS = {".mcp.json": {"mcpServers": {"easel": {"command": "python3", "args": ["easel.py"]}}}}


def test_a_second_name_for_a_tuned_file_stays_a_copy(tmp_path):
    command = ".claude/commands/sketch.md"
    lay_out(tmp_path, {SKILL: document("draw")}, {command: "../skills/draw/SKILL.md"})
    surfaces = {"draw": Surface(kind="description", file=SKILL)}
    earlier = Plugin.read(tmp_path, surfaces, layout_version=1)
    assert earlier.fixed_part[command].data == document("draw").encode()
    (warning,) = earlier.warnings
    assert warning.startswith(f"{command}: links to {SKILL}, but")

    locked = hashes(Plugin.read(tmp_path, surfaces).fixed_part)
    assert locked[command] == locked[SKILL]


def test_a_linked_command_stays_in_the_cells(tmp_path):
    files = {MANIFEST: {"name": "art"}, "shared/go.md": document("go")}
    lay_out(tmp_path, files, {"commands/go.md": "../shared/go.md"})
    earlier = Plugin.read(tmp_path, layout_version=1)
    assert "plugin/commands/go.md" in earlier.installed({})
    (warning,) = earlier.warnings
    assert "set `layout_version: 2`" in warning
    assert "plugin/commands/go.md" not in Plugin.read(tmp_path).installed({})


def test_a_rival_project_gains_no_mcp_server(tmp_path):
    lay_out(tmp_path, {SKILL: document("draw"), "easel.py": "", **SERVERS})
    assert list(Plugin.read(tmp_path, layout_version=1).files) == [SKILL]
    assert "easel.py" in Plugin.read(tmp_path).files


def test_a_rival_with_only_mcp_servers_stays_a_plugin(tmp_path):
    lay_out(tmp_path, SERVERS)
    assert Plugin.read(tmp_path, layout_version=1).layout == "plugin"
    assert Plugin.read(tmp_path).layout == "project"
