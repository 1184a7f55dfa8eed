import json
import subprocess

import pytest

from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.errors import BadInput
from optimizer.files.tree import hashes
from optimizer.plugin.marketplace import plugin_folder, plugins_at
from optimizer.plugin.reading import read_plugin
from tests.support import BINARY, edit, environment, write
from tests.support.layouts import MANIFEST, MARKETPLACE, document, echoing, lay_out, listing

FILES = {
    "skills/draw/SKILL.md": document("draw"),
    "skills/erase/SKILL.md": document("erase"),
    "paint/SKILL.md": document("paint"),
    "commands/frame.md": document("frame"),
    "agents/judge.md": document("judge"),
    "more/hang.md": document("hang"),
    "more/sell.md": document("sell"),
    "hooks/hooks.json": {"hooks": echoing("From the folder.")},
}
EVERYTHING = {
    "skills": ["./paint"],
    "commands": ["./more/hang.md"],
    "agents": ["./more/sell.md"],
    "hooks": echoing("From the entry."),
    "mcpServers": {"easel": {"command": "true"}},
}


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def claude(folder, *arguments, **variables):
    """The binary as a user runs it, with a home of its own."""
    home = folder / "home"
    home.mkdir(exist_ok=True)
    env = environment(HOME=str(home), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **variables)
    return subprocess.run(
        [BINARY, *arguments], cwd=home, env=env, input="Hello.", capture_output=True, text=True
    )


def loaded(request, init):
    listed = {**request.skills, **request.agents}
    ours = {name: text for name, text in listed.items() if text.startswith("Knows how")}
    servers = {server["name"] for server in init["mcp_servers"]}
    return ours, sorted(request.hook_notes), servers


@pytest.mark.parametrize(
    "files",
    [
        FILES | listing({"strict": False, **EVERYTHING}, {"name": "b", "skills": "./skills/draw"}),
        inside("p", FILES | {MANIFEST: {"name": "own", "commands": "./more/sell.md"}})
        | listing(EVERYTHING | {"source": "./p", "commands": {"up": {"source": "./more/hang.md"}}}),
    ],
    ids=["at the top with no manifest", "in a folder with a manifest"],
)
def test_a_cell_loads_what_installing_the_entry_does(tmp_path, model, files):
    shop = lay_out(tmp_path / "shop", files)
    env, requests = model(silent)
    claude(tmp_path, "plugin", "marketplace", "add", shop)
    claude(tmp_path, "plugin", "install", "art@shop")
    session = claude(tmp_path, "-p", "--output-format", "stream-json", "--verbose", **env)
    events = map(json.loads, session.stdout.splitlines())
    installed = loaded(requests[0], next(each for each in events if "mcp_servers" in each))

    plugin = read_plugin(shop / "@art")
    transcript, sent = converse(BINARY, plugin_job(plugin, {}, all_servers=True), silent)
    assert loaded(sent[0], transcript.init) == installed
    assert installed[1] == ["From the entry."]
    assert set(installed[0]) <= set(map(plugin.call_name, [*plugin.skills, *plugin.agents]))


REFUSED = {
    "other than paths": {"skills": [{"name": "draw", "path": "draw"}]},
    '"paint" in `skills` does not start': {"skills": ["paint"]},
    "is no .md file": {"agents": "./more"},
    "`source` does not start": {"source": "more"},
    "is no folder": {"source": "./gone"},
}


def test_entries_that_claude_code_does_not_install_are_refused(tmp_path):
    entries = [{"name": f"e{number}", **entry} for number, entry in enumerate(REFUSED.values())]
    shop = lay_out(tmp_path / "shop", FILES | listing(*entries))
    assert claude(tmp_path, "plugin", "marketplace", "add", shop).returncode == 0
    for number, cause in enumerate(REFUSED):
        assert claude(tmp_path, "plugin", "install", f"e{number}@shop").returncode == 1
        with pytest.raises(BadInput, match=cause):
            read_plugin(shop / f"@e{number}")


def test_an_entry_that_conflicts_with_its_manifest_is_refused_but_the_manifest_is_not(tmp_path):
    entry = {"strict": False, "skills": ["./paint"]}
    lay_out(tmp_path, FILES | listing(entry) | {MANIFEST: {"name": "art"}})
    with pytest.raises(BadInput, match="remove `strict`"):
        plugin_folder(tmp_path)
    assert "draw" in read_plugin(plugin_folder(tmp_path / MANIFEST)).skills


def test_entries_that_share_a_source_are_named_and_locked_apart(tmp_path):
    entries = [{"name": name, "skills": [f"./skills/{name}"]} for name in ("draw", "erase")]
    lay_out(tmp_path, FILES | listing(*entries))
    with pytest.raises(BadInput, match=f"--plugin {tmp_path}/@erase"):
        plugin_folder(tmp_path)
    with pytest.raises(BadInput, match=r'has no entry "erse".*erase'):
        read_plugin(tmp_path / "@erse")

    def locked():
        return hashes(read_plugin(plugin_folder(tmp_path, lambda places: places[0])).fixed_part)

    before = locked()
    edit(tmp_path / "skills/erase/SKILL.md", "Knows", "Shows")
    edit(tmp_path / MARKETPLACE, "Kim", "Lee")
    assert locked() == before
    edit(tmp_path / MARKETPLACE, '"./skills/draw"', '"./skills/draw", "./paint"')
    assert locked() != before


def test_every_local_plugin_is_given_and_every_other_named(tmp_path):
    entries = [
        {"skills": ["./paint"]},
        {"name": "far", "source": {"source": "github", "repo": "a/b"}},
        {"name": "plain", "source": "plain"},
        {"name": "renamed", "source": "./kept/plain"},
        {"name": "bad", "skills": [7]},
        {"name": "torn", "source": "./torn"},
    ]
    lay_out(tmp_path, FILES | listing(*entries, metadata={"pluginRoot": "./kept"}))
    write(tmp_path / "kept/plain/skills/fold/SKILL.md", document("fold"))
    write(tmp_path / "torn" / MANIFEST, "{")
    found = plugins_at(tmp_path)
    assert [(plugin.name, plugin.address, list(plugin.skills)) for plugin in found.plugins] == [
        ("art", tmp_path / "@art", ["frame", "paint"]),
        ("plain", tmp_path / "kept/plain", ["fold"]),
        ("renamed", tmp_path / "@renamed", ["fold"]),
    ]
    assert [line.partition(":")[0] for line in found.remote] == ["far"]
    assert [line.partition(":")[0] for line in found.broken] == ["bad", "torn"]


@pytest.mark.parametrize("plugins", [None, {}, [7], [{}], [{"name": [], "source": 3}]])
def test_a_listing_of_any_other_shape_is_a_clear_error(tmp_path, plugins):
    write(tmp_path / MARKETPLACE, {"plugins": plugins, "metadata": []})
    with pytest.raises(BadInput, match=r"marketplace\.json"):
        plugin_folder(tmp_path)
