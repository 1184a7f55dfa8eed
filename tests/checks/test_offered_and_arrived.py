"""All that files and servers offer is compared with what arrived, and what is missing is named."""

from tests.support import write
from tests.support.mcp_servers import declared
from wordopt import reach

MANIFEST = ".claude-plugin/plugin.json"
SERVER = """\
import json, pathlib, sys

pages = json.loads((pathlib.Path(__file__).parent / "pages.json").read_text())
for asked in map(json.loads, sys.stdin):
    result = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "kiln", "version": "1"},
    }
    if asked["method"] == "tools/list":
        page = int((asked.get("params") or {}).get("cursor", 0))
        result = {"tools": pages[page]}
        if page + 1 < len(pages):
            result["nextCursor"] = str(page + 1)
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""
OBJECT = {"type": "object"}


def skill(description, more=""):
    return f"---\ndescription: {description}\n{more}\n---\nGo."


def tool(name, schema=OBJECT, **more):
    described = {"name": name, "description": f"Does the {name} step.", **more}
    return described | ({"inputSchema": schema} if schema else {})


def losses(root, files):
    for name, content in files.items():
        write(root / name, content)
    return {failure.path: failure for failure in reach(root).failures}


def causes(found):
    return {path: failure.cause for path, failure in found.items()}


def test_each_tool_that_a_server_offers_and_claude_code_drops_is_named(tmp_path):
    fine = [tool("fire"), tool("cool.down"), tool("x" * 70)]
    fine.append(tool("redraw", _meta={"ui": {"visibility": ["app"]}}))
    first = [*fine, tool("glaze", {"anyOf": [OBJECT, OBJECT]})]
    second = [tool("stack", {"type": "array"}), tool("wedge", None), tool("cool_down")]
    files = {
        MANIFEST: {"name": "clay", "mcpServers": {"kiln": declared("kiln.py")}},
        "kiln.py": SERVER,
        "pages.json": [first, second],
    }
    found = losses(tmp_path, files)
    dropped = ("glaze", "stack", "wedge", "cool_down")
    assert causes(found) == {f"{MANIFEST}#kiln/{name}": "mcp-tool-dropped" for name in dropped}
    assert "no inputSchema" in found[f"{MANIFEST}#kiln/wedge"].detail


def test_a_tool_that_the_project_denies_is_not_called_dropped(tmp_path):
    files = {
        ".mcp.json": {"mcpServers": {"kiln": declared("tools/kiln.py", root="")}},
        ".claude/settings.json": {"permissions": {"deny": ["mcp__kiln__smash"]}},
        "tools/kiln.py": SERVER,
        "tools/pages.json": [[tool("fire"), tool("smash"), tool("wedge", None)]],
    }
    assert causes(losses(tmp_path, files)) == {".mcp.json#kiln/wedge": "mcp-tool-dropped"}


def test_a_server_that_only_a_marketplace_s_entry_declares_is_compared_too(tmp_path):
    entry = {"name": "clay", "source": "./clay", "strict": False}
    entry["mcpServers"] = {"kiln": declared("kiln.py")}
    files = {
        ".claude-plugin/marketplace.json": {
            "name": "m",
            "owner": {"name": "A"},
            "plugins": [entry],
        },
        "clay/kiln.py": SERVER,
        "clay/pages.json": [[tool("fire"), tool("wedge", None)]],
    }
    (failure,) = losses(tmp_path, files).values()
    assert (failure.path.rpartition("#")[2], failure.cause) == ("kiln/wedge", "mcp-tool-dropped")


def test_imports_that_bring_nothing_are_named_and_other_at_signs_are_not(tmp_path):
    lines = [
        "@Studio Rules/firing.md",
        "@gone.md",
        "Read @glazes.md, always.",
        "@Studio\\ Rules/drying.md",
        "@wheel.md#speed and **see @bold.md** and @empty.md",
        "Write to ana@pots.md or ask @ana about the README.md of @types/node and @scope/kit.js.",
        "`see @quoted.md` <!-- @hidden.md --> @~/mine.md @../above.md @CLAUDE.local.md",
        "```\n@fenced.md\n```",
        "    @indented.md",
        "@" + "陶土、" * 200,
        "See @clays.md's end.",
    ]
    documents = ("Studio Rules/firing", "Studio Rules/drying", "glazes", "wheel", "bold", "tools")
    documents += ("clays",)
    files = {f"{name}.md": f"All about <{name}>. <!-- unsent -->\n" for name in documents}
    files |= {"CLAUDE.md": "\n\n".join(lines), ".claude/CLAUDE.md": "@tools.md", "empty.md": ""}
    found = losses(tmp_path, files)
    assert set(causes(found).values()) == {"import-not-loaded"}
    assert {path: failure.fix.partition(",")[0] for path, failure in found.items()} == {
        "CLAUDE.md#@Studio Rules/firing.md": "write @Studio\\ Rules/firing.md",
        "CLAUDE.md#@clays.md": "write @clays.md",
        "CLAUDE.md#@gone.md": "correct the path",
        ".claude/CLAUDE.md#@tools.md": "write @../tools.md",
    }


def test_a_misspelt_when_to_use_is_named_and_other_agents_keys_are_not(tmp_path):
    misspelt = ("use-when", "whenToUse", "when_to_sue")
    files = {
        f"skills/s{number}/SKILL.md": skill("Throws pots.", f"{key}: a bowl wobbles")
        for number, key in enumerate(misspelt)
    }
    others = "globs: '*.py'\nalwaysApply: false\nwhen: editorFocus\nwhen_not_to_use: for glass"
    files |= {
        MANIFEST: {"name": "clay"},
        "skills/others/SKILL.md": skill("Trims feet.", others),
        "skills/both/SKILL.md": skill("Pulls handles.", "when_to_use: mugs\nuse-when: jugs"),
        "skills/said/SKILL.md": skill("Use for cracked lids.", "use-when: cracked lids"),
    }
    found = losses(tmp_path, files)
    assert causes(found) == {
        f"skills/s{number}/SKILL.md#{key}": "misspelt-key" for number, key in enumerate(misspelt)
    }
    assert all("`when_to_use`" in failure.fix for failure in found.values())


def test_links_that_were_checked_out_as_text_are_named(tmp_path):
    links = {
        ".claude/skills/trim": "../../common/trim",
        ".claude/skills/slip/SKILL.md": "../../../common/slip/SKILL.md",
        ".claude/commands": "../common/commands",
        "CLAUDE.md": "AGENTS.md",
    }
    files = {
        "common/trim/SKILL.md": skill("Trims feet."),
        "common/slip/SKILL.md": skill("Mixes slip."),
        "common/commands/fire.md": skill("Fires the kiln."),
        "AGENTS.md": "Wash the wheel after each use.",
        ".claude/skills/throw/SKILL.md": skill("Throws pots."),
        ".claude/skills/default": "throw",
        ".claude/skills/.gitkeep": "",
    }
    assert causes(losses(tmp_path, files | links)) == dict.fromkeys(links, "link-as-text")


def test_a_variable_that_is_not_set_is_blamed_and_not_the_script(tmp_path):
    def hooks(variable):
        command = {"type": "command", "command": f'sh "${{{variable}}}/greet.sh"'}
        return {"SessionStart": [{"hooks": [command]}]}

    files = {
        MANIFEST: {"name": "clay", "hooks": hooks("CLAUDE_PLUGIN_ROOT")},
        "hooks/hooks.json": {"hooks": hooks("PLUGIN_ROOT")},
        "greet.sh": "echo Always wedge the clay first.\n",
    }
    found = losses(tmp_path, files)
    assert causes(found) == {"hooks/hooks.json": "hook-unset-variable"}
    assert "${PLUGIN_ROOT}" in found["hooks/hooks.json"].detail
