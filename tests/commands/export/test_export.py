import re
import shlex
import subprocess

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.workspace.lock import open_locked
from tests.support import (
    BINARY,
    DESCRIPTION,
    GOOD,
    edit,
    environment,
    make_workspace,
    wordopt,
    write,
)


def test_claude_plugin_eval_runs_an_export_and_the_export_imports_back(workspace, model, tmp_path):
    write(workspace / "frozen/fixtures/one/CLAUDE.md", "A fixture's rule.")
    write(
        workspace / "scenarios/s1.yaml",
        {"polarity": "positive", "task": "A picture.", "fixture": "one"},
    )
    wordopt(workspace, "lock")
    assert wordopt(workspace, "export", "--json").json["cases"] == 4
    env, requests = model()
    flags = "--trust-plugin --no-publish --ablation none --runs 1 -j 2 --scaffold".split()
    env = environment(**env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    for code in (1, 0):
        done = subprocess.run(
            [BINARY, "plugin", "eval", workspace / "plugin", *flags],
            env=env,
            cwd=tmp_path,
            capture_output=True,
        )
        assert done.returncode == code, done
        assert requests, done
        skill = workspace / "plugin/skills/draw/SKILL.md"
        write(skill, skill.read_text().replace(DESCRIPTION, GOOD))
    open_locked(workspace)
    again = wordopt(
        tmp_path, "init", "again", "--plugin", workspace / "plugin", "--json", real=True
    ).json
    assert again["scenarios"] + again["reserve"] == 4


@pytest.mark.parametrize(
    ("plugin", "skill"),
    [
        ("draw", "draw/SKILL.md"),
        ("studio", "studio/.claude/skills/draw/SKILL.md"),
        ("no manifest", "no manifest/skills/draw/SKILL.md"),
    ],
)
def test_an_export_of_what_is_no_plugin_tests_the_live_skill(model, tmp_path, plugin, skill):
    root = tmp_path / "workspace"
    skill = write(tmp_path / skill, f"---\nname: draw\ndescription: {DESCRIPTION}\n---\nDraw.\n")
    surface = {"kind": "description", "file": str(skill.relative_to(tmp_path / plugin))}
    write(root / "wordopt.yaml", {"plugin": f"../{plugin}", "surfaces": {"description": surface}})
    write(root / "frozen/checker.yaml", {"act": {"skill": "draw"}})
    write(root / "scenarios/s1.yaml", {"polarity": "positive", "task": "A picture."})
    write(root / "scenarios/s2.yaml", {"polarity": "negative", "task": "A sum."})
    wordopt(root, "lock")
    # An export that holds a copy of the skill becomes one that links to it.
    write(root / "export/skills/draw/SKILL.md", "My own edit.")
    assert "remove it first" in wordopt(root, "export", code=2).err
    write(root / "export/skills/draw/SKILL.md", skill.read_bytes())
    wordopt(root, "export")
    _, *command = shlex.split(wordopt(root, "export", "--json").json["command"])

    edit(skill, DESCRIPTION, GOOD)
    env, requests = model()
    env = environment(**env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    flags = "--trust-plugin --no-publish --runs 1".split()
    subprocess.run([BINARY, *command, *flags], env=env, cwd=tmp_path, capture_output=True)
    assert GOOD in requests[0].skills.values()


def test_cases_that_expect_an_agent_a_tool_or_any_of_several_are_graded_by_the_call(
    model, tmp_path
):
    root = make_workspace(tmp_path / "workspace", tuning_tasks={}, held_out={})
    write(root / "plugin/agents/critic.md", "---\nname: critic\ndescription: Judges.\n---\nGo.\n")
    tool = "mcp__plugin_art_paint__mix"
    calls = {
        "agent": use("Agent", subagent_type="art:critic", description="Ask", prompt="Judge it."),
        "tool": use(tool),
        "nothing": say("No."),
    }
    tasks = {
        "agent": ("positive", ["critic"]),
        "agent-any": ("positive", ["draw", "critic"]),
        "tool-any": ("positive", ["draw", tool]),
        "nothing-any": ("positive", ["draw", "critic", tool]),
        "nothing": ("negative", []),
        "agent-forbidden": ("negative", []),
    }
    write(root / "frozen/checker.yaml", {"act": {"any": [{"skill": "draw"}, {"agent": "critic"}]}})
    for name, (polarity, expected) in tasks.items():
        task = {"polarity": polarity, "task": f"Call:{name.split('-')[0]}", "expect_call": expected}
        write(root / f"scenarios/{name}.yaml", task)
    wordopt(root, "lock")
    _, *command = shlex.split(wordopt(root, "export", "--json").json["command"])

    def respond(request):
        asked = re.search(r"Call:(\w+)", request.turns[0])
        return Reply([calls[asked[1]] if asked and not request.calls else say("Done.")])

    env = environment(**model(respond)[0], CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    flags = "--trust-plugin --no-publish --runs 1 -j 2".split()
    done = subprocess.run([BINARY, *command, *flags], env=env, capture_output=True, text=True)
    scores = dict(re.findall(r"(?m)^([\w-]+) +([01])\.00 ", done.stdout))
    failing = ("nothing-any", "agent-forbidden")
    assert scores == {name: "0" if name in failing else "1" for name in tasks}, done
