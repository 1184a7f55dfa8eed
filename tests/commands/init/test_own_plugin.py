import json

import pytest

from optimizer.checker.grade import Checker
from optimizer.checker.selftest import acted_out
from optimizer.claude.job import cell_job
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Step
from tests.support import (
    TRIGGER_SETS,
    TUNING,
    edit,
    needs_trigger_sets,
    wordopt,
    write,
)

SKILL = "---\nname: {0}\ndescription: The {0} skill.\n---\n\nAll about how to {0}.\n"


def queries(folder):
    return write(
        folder / "queries.json",
        [{"query": text, "should_trigger": label} for text, label in TUNING.items()],
    )


def init(tmp_path, plugin, *flags, code=0, into="ws"):
    return wordopt(
        tmp_path,
        "init",
        into,
        "--plugin",
        plugin,
        "--import",
        queries(tmp_path),
        *flags,
        "--json",
        code=code,
        real=True,
    )


def session_start(*commands):
    return {
        "SessionStart": [
            {"hooks": [{"type": "command", "command": command} for command in commands]}
        ]
    }


@needs_trigger_sets
@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("math-olympiad", 20),
        ("swiftui-expert", 20),
        ("bpmn", 30),
        ("ros2", 22),
        ("pre-commit-review", 8),
        ("mnemo", 18),
    ],
)
def test_a_public_trigger_set_is_imported_whole(tmp_path, name, cases):
    folder = TRIGGER_SETS / name
    result = wordopt(
        tmp_path,
        "init",
        "ws",
        "--plugin",
        folder,
        "--import",
        *folder.glob("*.json"),
        "--json",
        real=True,
    ).json
    assert result["scenarios"] + result["reserve"] == cases
    assert len(result["surfaces"]) == (7 if name == "mnemo" else 1)
    if name == "pre-commit-review":
        assert "more tasks" in result["warnings"][0]
        assert "too small" in result["warnings"][0]
    if name == "mnemo":
        workspace = open_locked(tmp_path / "ws")
        task = next(s for s in workspace.tuning_tasks if s.positive and s.expect_skill != "setup")
        stolen = [
            Step(tool="Skill", input={"skill": skill}) for skill in ("setup", task.expect_skill)
        ]
        assert (
            Checker(workspace, None).grade(acted_out(workspace, task, stolen), task, {}).cause
            == "wrong skill"
        )


def test_redirects_inline_hooks_and_a_skill_that_a_hook_prints(tmp_path):
    output = json.dumps(
        {
            "hookSpecificOutput": {
                "hookEventName": "SessionStart",
                "additionalContext": "A note in JSON form.",
            }
        }
    )
    commands = (
        'cat "$CLAUDE_PLUGIN_ROOT/lib/draw/SKILL.md"',
        "echo 'An inline note here.'",
        'sh "$CLAUDE_PLUGIN_ROOT/a.sh"',
    )
    manifest = {
        "name": "art",
        "skills": "./lib",
        "commands": ["./go.md"],
        "hooks": session_start(*commands),
    }
    write(tmp_path / "art/.claude-plugin/plugin.json", manifest)
    write(tmp_path / "art/lib/draw/SKILL.md", SKILL.format("draw"))
    write(
        tmp_path / "art/a.sh", f"false && echo 'An inline note here.'\ncat <<'EOF'\n{output}\nEOF\n"
    )
    write(tmp_path / "art/go.md", SKILL.format("go"))
    write(
        tmp_path / "art/agents/critic.md",
        "---\nname: critic\ndescription: Use when: asked. <example>a: b</example>\n---\n",
    )
    done = init(tmp_path, "art", into="art/eval")
    texts = [
        "The draw skill.",
        "An inline note here.",
        "A note in JSON form.",
        "All about how to draw.",
    ]
    assert list(done.json["surfaces"].values()) == texts
    assert {"go-description", "agent-critic-description", "draw-when-to-use"} <= set(
        done.json["offered"]
    )
    workspace = open_locked(tmp_path / "art/eval")
    assert not [
        name
        for name in cell_job(workspace, {}, workspace.tuning_tasks[0], "haiku").files
        if "eval" in name
    ]
    edit(tmp_path / "art/a.sh", "false", "true")
    error = wordopt(tmp_path / "art/eval", "grid", "--rehearse", code=1).err
    assert "a.sh: edited" in error
    assert "wordopt lock" in error

    assert list(
        init(tmp_path, "art", "--skill", "critic", "--surface", "agent-critic-description").json[
            "surfaces"
        ]
    )
    wordopt(tmp_path / "ws", "check", real=True)


def test_a_project_s_claude_md_section_is_found_through_a_symlink_and_an_import(tmp_path):
    write(tmp_path / "app/.claude/skills/draw/SKILL.md", SKILL.format("draw"))
    write(tmp_path / "app/AGENTS.md", "# App\n\n## Build\n\nRun make.\n\n@docs/more.md\n")
    write(tmp_path / "app/docs/more.md", "## Art\n\nThere is a draw skill.\n")
    write(tmp_path / "app/tools/hello.py", "NOTE = 'It\\'s a note from Python.'\nprint(NOTE)\n")
    write(tmp_path / "app/secret.txt", "Not for a cell.")
    settings = {
        "env": {"A": "b"},
        "hooks": session_start('python3 "$CLAUDE_PROJECT_DIR"/tools/hello.py'),
    }
    write(tmp_path / "app/.claude/settings.json", settings)
    (tmp_path / "app/CLAUDE.md").symlink_to("AGENTS.md")
    result = init(tmp_path, "app/.claude", "--point", "tools/hello.py", "a note from").json
    assert list(result["surfaces"].values()) == [
        "The draw skill.",
        "It's a note from Python.",
        "There is a draw skill.",
    ]
    assert "agents-md-build" in result["offered"]
    wordopt(tmp_path / "ws", "check", real=True)
    files = cell_job(
        workspace := open_locked(tmp_path / "ws"), {}, workspace.tuning_tasks[0], "haiku"
    ).files
    assert "project/secret.txt" not in files
    assert b"env" not in files["project/.claude/settings.json"].data


def test_a_marketplace_lists_its_flags_and_a_bare_plugin_is_given_a_hook_and_a_rival(
    tmp_path, model
):
    for name in ("draw", "paint"):
        write(tmp_path / f"shop/{name}/skills/{name}/SKILL.md", SKILL.format(name))
    listing = {"plugins": [{"name": name, "source": f"./{name}"} for name in ("draw", "paint")]}
    write(tmp_path / "shop/.claude-plugin/marketplace.json", listing)
    assert "--plugin shop/paint" in init(tmp_path, "shop", code=2).err
    assert not (tmp_path / "ws").exists()
    init(tmp_path, "shop/draw", "--add-hook", "--surface", "typo", code=2)
    result = init(
        tmp_path, "shop/draw", "--add-hook", "--add-template", "--rival", "shop/paint"
    ).json
    assert list(result["surfaces"]) == ["draw-description", "hook-note", "claude-md-section"]
    env, requests = model()
    wordopt(tmp_path / "ws", "sandbox", "s001", env=env, real=True)
    assert "paint:paint" in requests[0].skills
    assert "The draw plugin is installed" in requests[0].hook_notes[0]
