import subprocess

import pytest
import yaml

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.usage.command import usage
from optimizer.commands.usage.counter import masked
from tests.support import BINARY, DESCRIPTION, GOOD, edit, environment, wordopt, write


def test_usage_reads_what_the_real_binary_saved(confirmed, model, tmp_path):
    env = environment(
        **model()[0],
        CLAUDE_CONFIG_DIR=str(tmp_path / "config"),
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )

    def converse(text, *flags):
        command = [BINARY, "-p", "--plugin-dir", confirmed / "plugin", *flags]
        subprocess.run(
            command, input=text.encode(), env=env, cwd=tmp_path, check=True, capture_output=True
        )

    converse("A picture, please. My token: hunter2hunter2")
    converse("/art:draw", "--continue")
    converse("Sort this.")
    wordopt(confirmed, "promote", "--approve")
    edit(confirmed / "plugin/skills/draw/SKILL.md", DESCRIPTION, GOOD)
    converse("Another picture.")
    write(confirmed / "plugin/skills/idle/SKILL.md", "---\ndescription: Idle.\n---\n")
    saved = sorted((tmp_path / "config/projects").rglob("*.jsonl"))
    write(saved[0], saved[0].read_bytes() + b'{"type": "brand-new"}\n[1]\n\xff{torn')
    before = [path.read_bytes() for path in saved]

    flags = "--transcripts", tmp_path / "config/projects", "--mandatory", "draw"
    result = wordopt(confirmed, "usage", *flags, "--harvest", "--json").json
    assert (result["conversations"], result["skipped"]) == (3, 3)
    assert list(result["hook_notes"].values()) == [3]
    assert result["artifacts"]["art:draw"] == {"offered": 3, "loaded": 1, "typed": 1}
    assert result["unused"] == ["art:idle"]
    assert [gap["gap"] for gap in result["gaps"]] == ["used by hand, though not chosen"]
    assert result["missed_mandatory"]["art:draw"]["conversations"] == 1
    periods = result["promotion"]["art:draw"]
    assert [(periods[p]["loaded"], periods[p]["offered"]) for p in ("before", "after")] == [
        (0, 2),
        (1, 1),
    ]
    (draft,) = (yaml.safe_load((confirmed / name).read_text()) for name in result["harvested"])
    assert (draft["task"], draft["expect_skill"]) == (
        "A picture, please. My token: [masked]",
        "art:draw",
    )
    assert "Routing gap" in wordopt(tmp_path, "usage", *flags).out
    assert before == [path.read_bytes() for path in saved]


def test_a_skill_that_is_listed_under_another_name_is_counted(model, tmp_path):
    def call_all(request):
        odd = [name for name, text in request.skills.items() if text == "Bakes."]
        return Reply([say("Done.")] if request.calls else [use("Skill", skill=n) for n in odd])

    kit, shop = tmp_path / "kit", tmp_path / "shop"
    write(kit / ".claude-plugin/plugin.json", {"name": "kit", "skills": ["./oven/tins"]})
    folders = {
        kit / "skills/brötchen": "brötchen",
        kit / "oven/tins": "bake",
        shop / ".claude/skills/süßen": "süßen",
        shop / ".claude/skills/pots": "boil",
    }
    for folder, name in folders.items():
        write(folder / "SKILL.md", f"---\nname: {name}\ndescription: Bakes.\n---\nBake.\n")
    env = environment(
        **model(call_all)[0],
        CLAUDE_CONFIG_DIR=str(tmp_path / "config"),
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )
    command = [BINARY, "-p", "--plugin-dir", kit, "--allowedTools", "Skill"]
    subprocess.run(command, input=b"Bake.", env=env, cwd=shop, check=True, capture_output=True)

    counted = usage(tmp_path, plugin=[kit, shop], transcripts=tmp_path / "config/projects")
    counts = counted.as_json()["artifacts"]
    names = ["kit:brötchen", "kit:bake", "süßen", "pots"]
    assert counts == {name: {"offered": 1, "loaded": 1, "typed": 0} for name in names}


@pytest.mark.parametrize(
    "text",
    [
        "sk-ant-api03-SECRETSECRET",
        "AKIASECRETSECRET1234",
        "postgres://me:SECRET@db/x",
        'DB_PASSWORD="a SECRET"',
        "SECRET@x.org",
    ],
)
def test_secrets_are_masked(text):
    shown = masked(f"Use {text} now.")
    assert "SECRET" not in shown and shown.endswith(" now.")
