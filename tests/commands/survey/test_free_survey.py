"""The free survey, against the real binary."""

import json
import shlex

import pytest

from benchmarks.marketplace import generate
from optimizer.files.tree import read_tree
from tests.support import wordopt, write
from tests.support.layouts import MANIFEST, MARKETPLACE, document, lay_out

OLD_HAIKU = "claude-haiku-4-5"


def skill(description, more=""):
    return f"---\ndescription: {description}\n{more}---\n\nDo it.\n"


def survey(root, *arguments, **options):
    return wordopt(root, "survey", *arguments, real=True, **options)


def by_name(result):
    return {each["name"]: each for each in result["skills"]}


def causes(entry):
    return [loss["cause"] for loss in entry["losses"]]


def add_plugin(root, name, files, folder=None, **manifest):
    folder = folder or name
    lay_out(root / folder, {MANIFEST: {"name": name, **manifest}, **files})
    listing = json.loads((root / MARKETPLACE).read_text())
    listing["plugins"].append({"name": folder, "source": f"./{folder}"})
    write(root / MARKETPLACE, listing)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A marketplace with a fault of each kind, its survey, and its files from before that."""
    scratch = tmp_path_factory.mktemp("survey")
    made = generate(scratch / "my shop", 24, per_plugin=20, collisions=1, characters=300)
    root = made.root
    touch = {"type": "command", "command": f"touch {scratch}/ran"}
    files = {
        "skills/cut/SKILL.md": skill("Fixes issue #12 and others like it."),
        "skills/typed/SKILL.md": skill("Deploys the site.", "disable-model-invocation: true\n"),
        "skills/deep/er/SKILL.md": skill("Is two folders down."),
        "agents/critic.md": document("critic"),
        "hooks/hooks.json": {"hooks": {"SessionStart": [{"hooks": [touch]}]}},
        ".mcp.json": {
            "mcpServers": {"own": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/s.sh"]}}
        },
        "s.sh": touch["command"],
    }
    add_plugin(root, "odd", files)
    one = {"skills/one/SKILL.md": document("one")}
    add_plugin(root, "odd", one, folder="twin")
    add_plugin(root, "needy", one, dependencies=["absent"])
    add_plugin(root, "torn", one)
    write(root / "torn" / MANIFEST, "{")
    before = read_tree(scratch)
    result = survey(scratch, "--plugin", "my shop", "--models", f"sonnet,{OLD_HAIKU}", "--json")
    return made, result.json, before


def test_each_description_has_its_own_losses_and_the_worst_come_first(shop):
    _, result, _ = shop
    skills = by_name(result)
    assert list(skills)[:2] == ["odd:skills/deep/er/SKILL.md", "odd:cut"]
    assert causes(skills["odd:skills/deep/er/SKILL.md"]) == ["misplaced"]
    assert causes(skills["odd:cut"])[0] == "yaml-comment"
    assert (skills["odd:cut"]["description"], skills["odd:cut"]["bytes"]) == ("Fixes issue", 11)
    assert skills["odd:cut"]["path"] == "my shop/odd/skills/cut/SKILL.md"
    assert causes(skills["odd:typed"]) == ["model-invocation-disabled"]
    assert causes(skills["odd:critic"]) == []
    offered = [skills[f"odd:{name}"]["offered"] for name in ("cut", "critic", "typed")]
    assert offered == [True, True, False]
    assert (result["confusions"], result["measured"], skills["odd:cut"]["recall"]) == (
        [],
        None,
        None,
    )


def test_the_listing_overflows_only_for_the_model_with_less_room(shop):
    made, result, _ = shop
    roomy, tight = result["listings"]
    assert (roomy["overflows"], roomy["whole"], roomy["skills"]) == (False, 25, 25)
    assert tight["overflows"] and tight["whole"] + len(tight["dropped"]) == 25
    assert tight["bytes"] < roomy["bytes"]
    assert tight["overflow_alone"] == ["kit-01"]
    dropped = by_name(result)[next(name for name in tight["dropped"] if name in made.skills)]
    assert [(loss["cause"], loss["models"]) for loss in dropped["losses"]] == [
        ("listing-full", [OLD_HAIKU])
    ]
    assert dropped["bytes"] >= 300


def test_broken_plugins_are_named_and_do_not_stop_the_rest(shop):
    _, result, _ = shop
    assert result["plugins"] == ["kit-01", "kit-02", "odd"]
    reasons = dict(line.split(": skipped, since ") for line in result["skipped"])
    assert set(reasons) == {"odd", "needy", "torn"}
    assert "twin" in reasons["odd"] and "absent" in reasons["needy"]


def test_nothing_is_written_and_no_hook_or_server_is_run(shop):
    made, _, before = shop
    assert read_tree(made.root.parent) == before


def test_the_planted_pair_is_closest_and_the_first_to_tune(shop):
    made, result, _ = shop
    assert [tuple(pair["skills"]) for pair in result["overlaps"]] == made.collisions
    target = result["targets"][0]
    assert target["skill"] == made.collisions[0][0]
    short = target["skill"].partition(":")[2]
    own, rival = (f"{made.root}/plugins/{name.partition(':')[0]}" for name in made.collisions[0])
    second = made.collisions[0][1].partition(":")[2]
    alone = ["-C", own, "tune", "--skill", short, "--skill", second, "--usd", "5"]
    beside = [
        "init",
        f"{made.root.parent}/tune-{short}",
        "--plugin",
        own,
        "--skill",
        short,
        "--rival",
        rival,
    ]
    assert shlex.split(target["command"])[1:] == (alone if own == rival else [*beside, "--draft"])


def test_a_plugin_that_takes_away_the_skill_tool_is_found_and_left_out(tmp_path):
    root = generate(tmp_path, 1).root
    files = {
        "settings.json": {"agent": "boss"},
        "agents/boss.md": "---\nname: boss\ndescription: Reads.\ntools: Read\n---\nRead.\n",
    }
    add_plugin(root, "bossy", files)
    result = survey(root, "--models", "haiku", "--json").json
    assert result["plugins"] == ["kit-01"] and result["skills"][0]["losses"] == []
    assert result["skipped"][0].startswith("bossy: skipped, since Claude is left with no Skill")


def test_a_project_is_surveyed_with_its_settings_and_a_bare_skill_beside_it(tmp_path):
    files = {
        ".claude/skills/draw/SKILL.md": document("draw"),
        ".claude/skills/off/SKILL.md": document("off"),
        ".claude/settings.json": {"permissions": {"deny": ["Skill(off)"]}},
    }
    lay_out(tmp_path / "project", files)
    write(tmp_path / "paint/SKILL.md", document("paint"))
    given = ["--plugin", "../paint/SKILL.md", "--plugin", ".", "--models", "haiku"]
    out = survey(tmp_path / "project", *given).out
    assert "3 skills in 2 plugins" in out and "paint:paint" in out
    assert "off (switched-off)" in out
    assert f"--plugin {tmp_path}/project --models haiku --usd" in out
    # The workspace is not put inside the project.
    assert (
        f"wordopt init {tmp_path}/tune-draw --plugin {tmp_path}/project --skill draw --rival "
        in out
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "has no skill, command or agent"),
        (("--plugin", "absent"), "no such folder"),
        (("--html", "."), "is a folder"),
        (("--html", "/dev/null/survey.html"), "cannot be written"),
        (("--usd", "0"), "above 0"),
        (("--models", ""), "give names such as"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    assert message in survey(tmp_path, *arguments, code=2).err


def test_with_no_jail_it_warns_of_hooks_before_any_can_run(tmp_path):
    touch = {"type": "command", "command": f"touch {tmp_path}/ran"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [touch]}]}}
    files = {MANIFEST: {"name": "art"}, "skills/draw/SKILL.md": document("draw")}
    root = lay_out(tmp_path / "art", {**files, "hooks/hooks.json": hooks})
    said = survey(root, "--usd", "1", "--models", "haiku", env={"WORDOPT_JAIL": "off"}, code=3).err
    assert said.index("will now run as you") < said.index("no credential is set")
    assert not (tmp_path / "ran").exists()
