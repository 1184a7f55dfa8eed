"""A survey of what a user has installed, and its advice where the listing overflows."""

import json
import shlex
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from optimizer.commands.survey.making_room import making_room, recent_uses
from optimizer.commands.survey.tuning_targets import guessed_targets
from optimizer.files.tree import read_tree
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.report.results.survey import Listing, Overlap, SurveyedSkill
from optimizer.report.survey import sentences
from tests.support import wordopt
from tests.support.homes import make_home, session, write_json, write_skill

PERSONAL = Plugin(Path("/home/someone/.claude"), {}, layout="personal")


def skill(name, characters=400):
    plugin = name.partition(":")[0] if ":" in name else "personal"
    text = name.ljust(characters, "x")
    return SurveyedSkill(name, plugin, "skill", name, text, characters, True, [])


def cached(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    return Plugin(tmp_path / "plugins/cache/shop" / name, {})


def overflow(excess):
    return Listing("haiku", "haiku", 0, 0, [], 0, True, excess=excess)


def test_it_takes_what_the_session_loads_only_reads_and_its_advice_makes_room(tmp_path):
    home = make_home(tmp_path, 6, {"kit": 8}, characters=600)
    project = tmp_path / "project"
    write_skill(project / ".claude/skills/deploy", 90)
    (project / "src").mkdir()
    home.change_settings(env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "9500"})
    used = {"kit:kit-07": {"usageCount": 9, "lastUsedAt": int(time.time() * 1000)}}
    write_json(home.config / ".claude.json", {"skillUsage": used})
    before = read_tree(home.root)

    flags = ["--installed", "--models", "haiku", "--json"]
    result = wordopt(project / "src", "survey", *flags, env=home.env, real=True).json

    assert read_tree(home.root) == before and not home.witness.exists()
    listed = session(home, project).skills
    assert listed["kit:kit-07"] and not listed["kit:kit-06"]
    names = {each["name"] for each in result["skills"]}
    assert len(names) == 15 and names <= listed.keys()
    assert set(result["listings"][0]["dropped"]) == {name for name in names if not listed[name]}
    assert not any("kit" in each["skill"] for each in result["targets"])
    room = result["room"]
    [shorten], [switch_off] = room["shorten"], room["switch_off"]
    command = ["wordopt", "-C", "~", "tune", "--shorten", "--usd", "5"]
    assert shlex.split(shorten["command"]) == command

    home.claude("disable", switch_off["name"])
    for folder in (home.config / "skills").iterdir():
        write_skill(folder, 100)
    assert all(session(home, project).skills.values())


def test_nothing_is_switched_off_where_shortening_is_enough_and_use_is_unknown():
    room = making_room(overflow(500), [skill("a"), skill("b")], [PERSONAL], {})
    assert (room.shorten[0].characters, room.lacking, room.switch_off) == (600, 0, [])


def test_what_is_not_used_goes_first(tmp_path, monkeypatch):
    plugins = [PERSONAL, cached("kit", tmp_path, monkeypatch)]
    skills = [skill("daily", 100), skill("never", 100), skill("kit:big", 900)]
    room = making_room(overflow(90), skills, plugins, {"daily": 9, "never": 0, "kit:big": 2})
    assert [each.name for each in room.switch_off] == ["never"]
    text, typed = sentences.room_steps(room)[-1]
    assert "not used in 30 days" in text
    assert json.loads(f"{{{typed}}}") == {"skillOverrides": {"never": "user-invocable-only"}}
    assert making_room(overflow(90), skills, plugins, {}).switch_off[0].name == "kit"


def test_a_skill_counts_as_unused_only_after_many_offers(tmp_path, monkeypatch):
    home = make_home(tmp_path, 3)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.config))
    folder = home.config / "projects/work"
    folder.mkdir(parents=True)
    now = datetime.now(UTC).isoformat()
    for number in range(30):
        names = ["own-00", "own-01", *(["own-02"] if number == 0 else [])]
        content = "\n".join(f"- {name}: Does it." for name in names)
        listing = {"type": "skill_listing", "names": names, "content": content}
        call = {"type": "tool_use", "id": "1", "name": "Skill", "input": {"skill": "own-00"}}
        lines = [
            {"type": "user", "message": {"role": "user", "content": "Hello."}, "timestamp": now},
            {"type": "attachment", "attachment": listing},
            {"type": "assistant", "message": {"role": "assistant", "content": [call]}},
        ]
        (folder / f"{number}.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines))
    assert recent_uses([read_plugin(home.config)]) == {"own-00": 30, "own-01": 0}


def test_neither_a_cached_skill_nor_one_beside_its_copy_is_advised(tmp_path, monkeypatch):
    plugins = [PERSONAL, cached("kit", tmp_path, monkeypatch)]
    words = "draws charts plots graphs diagrams figures"
    names = ("draw", "kit:draw", "kit:paint", "sketch")
    skills = [replace(skill(name), description=f"{name} {words}") for name in names]
    pairs = [("draw", "kit:draw"), ("kit:draw", "kit:paint"), ("kit:paint", "sketch")]
    targets = guessed_targets(skills, [Overlap(pair, 0.9, []) for pair in pairs], plugins)
    assert [target.skill for target in targets] == ["sketch"]
