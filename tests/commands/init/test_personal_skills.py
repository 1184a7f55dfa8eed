"""A user's own skills are tuned beside the rest of that user's listing."""

import shutil
from dataclasses import replace

import pytest

import wordopt
from optimizer.claude.binary import find_binary
from optimizer.claude.held_calls import holding
from optimizer.claude.job import plugin_job, runs_code
from optimizer.claude.loopback.probe import converse
from optimizer.commands.test.old_plugin import at_ref
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin.neighbours import installed_beside
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.lock import differences
from optimizer.workspace.snapshot import Snapshot
from tests.support.homes import make_home, session, write_json, write_skill


def living_in(home, monkeypatch):
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    return home


def cache(home, version):
    """Installs a plugin as Claude Code does one from GitHub."""
    home.publish("far", 1, version=version)
    folder = home.config / "plugins/cache/shop/far" / version
    shutil.rmtree(folder.parent, ignore_errors=True)
    shutil.copytree(home.marketplace / "far", folder)
    records = {"far@shop": [{"scope": "user", "installPath": str(folder)}]}
    write_json(home.config / "plugins/installed_plugins.json", {"version": 2, "plugins": records})
    known = {"shop": {"source": {"source": "github", "repo": "someone/shop"}}}
    write_json(home.config / "plugins/known_marketplaces.json", known)
    home.change_settings(enabledPlugins={"far@shop": True})
    return folder


def test_a_cell_lists_what_the_user_s_session_lists_and_has_no_more(tmp_path, monkeypatch):
    home = make_home(tmp_path, 12, {"zeta": 4, "alpha": 4, "off": 1}, characters=400)
    living_in(home, monkeypatch).claude("disable", "off@shop")
    home.change_settings(
        skillOverrides={"own-01": "name-only"},
        env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "12000", "TOKEN": "PRIVATE"},
    )
    for name in (".credentials.json", "CLAUDE.md", "history.jsonl"):
        (home.config / name).write_text('"PRIVATE"')

    wordopt.init(tmp_path / "workspace", plugin=home.root)

    snapshot = Snapshot.take(tmp_path / "workspace")
    job = holding(plugin_job(snapshot.plugin, {}, rivals=snapshot.rivals), ["own-00"])
    assert not any(b"PRIVATE" in file.data for file in job.files.values())
    assert not runs_code(replace(job, settings={"disableAllHooks": True}))
    in_cell = converse(find_binary(prefer_bundled=True), job).requests[0].skills
    assert not home.witness.exists()
    assert list(in_cell.items()) == list(session(home, tmp_path).skills.items())
    assert in_cell["own-00"] and not in_cell["own-01"] and not in_cell["alpha:alpha-03"]


@pytest.mark.parametrize(
    ("place", "tuned"), [(".claude", 2), (".claude/skills", 2), (".claude/skills/own-01", 1)]
)
def test_every_way_to_name_them_works(tmp_path, monkeypatch, place, tuned):
    home = living_in(make_home(tmp_path, 2), monkeypatch)
    wordopt.init(tmp_path / "workspace", plugin=home.root / place)
    plugin = Snapshot.take(tmp_path / "workspace").plugin
    assert list(plugin.skills) == ["own-00", "own-01"]
    assert len(plugin.baseline) == tuned


def test_a_config_folder_of_another_name_is_found(tmp_path, monkeypatch):
    write_skill(tmp_path / "work/skills/notes")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    wordopt.init(tmp_path / "workspace", plugin=tmp_path / "work/skills")
    assert Snapshot.take(tmp_path / "workspace").plugin.call_name("notes") == "notes"


def test_a_cached_plugin_is_a_rival_through_updates_and_is_not_tuned(tmp_path, monkeypatch):
    home = living_in(make_home(tmp_path, 1), monkeypatch)
    cache(home, "1.0")
    wordopt.init(tmp_path / "workspace", plugin=home.config)

    folder = cache(home, "2.0")
    assert not differences(Snapshot.take(tmp_path / "workspace"))
    write_skill(folder / "skills/new")
    assert "rivals/far/skills/new/SKILL.md" in str(
        differences(Snapshot.take(tmp_path / "workspace"))
    )
    with pytest.raises(BadInput, match="tune a clone of its source, someone/shop"):
        wordopt.init(tmp_path / "other", plugin=folder / "skills/new")


def test_an_installed_skill_starts_no_program_when_it_is_called(tmp_path, monkeypatch):
    home = living_in(make_home(tmp_path, 1), monkeypatch)
    head = "---\nhooks:\n  Stop:\n    - hooks:\n        - command: ls\ndescription: Tidies!\n---\n"
    (cache(home, "1.0") / "skills/far-00/SKILL.md").write_text(f"{head}Now: !`ls`\n```!\nls\n```\n")
    [rival] = installed_beside(read_plugin(home.config), ())
    expected = "---\ndescription: Tidies!\n---\nNow: `ls`\n```\nls\n```\n"
    assert rival.text("skills/far-00/SKILL.md") == expected


def test_a_ref_of_the_config_folder_has_personal_skills_too(tmp_path, monkeypatch):
    config = tmp_path / "work"
    write_skill(config / "skills/notes")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    repo = Repo(config)
    repo.run("init", "--quiet")
    repo.run("add", ".")
    repo.run("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Add notes")
    wordopt.init(tmp_path / "workspace", plugin=config)
    with at_ref(Snapshot.take(tmp_path / "workspace"), "HEAD") as old:
        assert old.snapshot.plugin.call_name("notes") == "notes"
