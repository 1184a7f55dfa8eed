"""Files that Claude Code never loads: out of place, misnamed, unlinked or switched off."""

import json
from dataclasses import replace

from optimizer.checks.delivery.switches import Switches
from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.plugin.reading import read_plugin
from tests.support import BINARY, wordopt, write
from wordopt import reach

MANIFEST = ".claude-plugin/plugin.json"


def describe(root, *files):
    for file in files:
        name = file.removesuffix("/SKILL.md").removesuffix(".md").rpartition("/")[2]
        write(
            root / file, f"---\nname: {name}\ndescription: This one is {file}, no other.\n---\nGo."
        )


def losses(root):
    result = reach(root)
    return {failure.path: failure.cause for failure in result.failures}


def test_a_skill_two_folders_deep_fails_strict_until_the_manifest_names_it(tmp_path):
    write(tmp_path / MANIFEST, {"name": "art"})
    describe(tmp_path, "skills/draw/SKILL.md", "skills/colour/paint/SKILL.md")
    done = wordopt(tmp_path, "reach", "--strict", "--json", code=1, real=True)
    (failure,) = done.json["failures"]
    assert (failure["path"], failure["cause"]) == ("skills/colour/paint/SKILL.md", "misplaced")
    assert 'add "./skills/colour/paint"' in failure["fix"]
    write(tmp_path / MANIFEST, {"name": "art", "skills": ["./skills/colour/paint"]})
    assert losses(tmp_path) == {}


def test_a_plugin_s_strays_are_named_and_its_samples_are_not(tmp_path):
    strays = {
        "skills/loose.md": "misplaced",
        "skills/a/SKILLS.md": "misnamed",
        "skills/b/SKILL.md.txt": "misnamed",
        "skills/c/c.md": "misnamed",
        "skills/run-tests/SKILL.markdown": "misnamed",
        ".claude-plugin/skills/d/SKILL.md": "misplaced",
        ".claude-plugin/commands/e.md": "misplaced",
        ".agents/skills/f/SKILL.md": "not-linked",
        "extras/g/SKILL.md": "not-in-manifest",
        "agent/h.md": "misplaced",
        "commands/i.txt": "misnamed",
    }
    fine = [
        "skills/draw/SKILL.md",
        "skills/with space/SKILL.md",
        "skills/draw/inner/SKILL.md",
        "skills/draw/reference.md",
        "skills/shared/colours.md",
        "skills/README.md",
        "skills/_attic/old/SKILL.md",
        "tests/fixtures/skills/j/SKILL.md",
        "examples/k/SKILL.md",
        "template/SKILL.md",
        "docs/l/SKILL.md",
        ".codex/skills/m/SKILL.md",
        ".agents/skills/draw/SKILL.md",
        "inner/skills/n/SKILL.md",
        "commands/o/SKILL.md",
        "commands/LOUD.MD",
    ]
    write(tmp_path / MANIFEST, {"name": "art"})
    write(tmp_path / "inner" / MANIFEST, {"name": "inner"})
    describe(tmp_path, *strays, *fine)
    assert losses(tmp_path) == strays


def test_a_project_s_strays_are_named_and_a_link_mends_one(tmp_path):
    strays = {
        ".agents/skills/paint/SKILL.md": "not-linked",
        ".claude/skills/art/ink/SKILL.md": "misplaced",
        ".claude/skill/etch/SKILL.md": "misplaced",
        ".claude/commands/LOUD.MD": "misnamed",
        ".claude/rules/style.mdc": "misnamed",
    }
    describe(tmp_path, ".claude/skills/draw/SKILL.md", *strays)
    write(tmp_path / ".claude/agents/critic.md", "---\ndescription: Judges.\n---\nGo.")
    strays[".claude/agents/critic.md"] = "no-name"
    by_case = {".claude/skills/a/skill.md", ".claude/skills/b/SKILL.MD", "claude.md"}
    describe(tmp_path, *by_case)
    if not (tmp_path / "CLAUDE.md").exists():  # Where case does not count, they load.
        strays |= dict.fromkeys(by_case, "misnamed")
    assert losses(tmp_path) == strays
    (tmp_path / ".claude/skills/paint").symlink_to("../../.agents/skills/paint")
    del strays[".agents/skills/paint/SKILL.md"]
    assert losses(tmp_path) == strays


def test_settings_that_switch_text_off_are_replayed_and_no_others(tmp_path):
    off = [f".claude/skills/{name}/SKILL.md" for name in "abcd"]
    off += [".claude/agents/critic.md", ".claude/rules/style.md"]
    describe(tmp_path, *off, ".claude/skills/on/SKILL.md", ".claude/commands/mine.md")
    overrides = {"a": "off", "b": "name-only", "on": "off", "mine": "user-invocable-only"}
    shared = {"skillOverrides": overrides, "claudeMdExcludes": ["**/style.md"], "model": "none"}
    own = {
        "skillOverrides": {"c": "user-invocable-only", "on": "on"},
        "permissions": {"deny": ["Skill(d)", "Agent(critic)"], "allow": ["Bash"]},
    }
    write(tmp_path / ".claude/settings.json", shared)
    write(tmp_path / ".claude/settings.local.json", own)
    assert losses(tmp_path) == dict.fromkeys(off, "switched-off")
    replayed = json.dumps(Switches.of([read_plugin(tmp_path)]).by_file)
    assert "model" not in replayed and "allow" not in replayed

    # Claude Code drops a file with a wrong value, so nothing in it is off.
    write(tmp_path / ".claude/settings.json", {"skillOverrides": {"a": "off", "b": False}})
    write(tmp_path / ".claude/settings.local.json", "{ not JSON")
    assert losses(tmp_path) == {}
    write(tmp_path / ".claude/settings.json", {"permissions": {"deny": ["Skill"]}})
    assert set(losses(tmp_path).values()) == {"switched-off"}


def test_a_skill_is_called_denied_just_where_the_binary_refuses_the_call(tmp_path):
    names = ["a", "aa", "b", "bb", "c", "cc", "d", "e", "ee", "f"]
    rules = ["Skill(a)", "Skill(b *)", "Skill(c:*)", "Skill(skill:d)", "Skill(e*)", "Skill(/f)"]
    describe(tmp_path, *(f".claude/skills/{name}/SKILL.md" for name in names))
    write(tmp_path / ".claude/settings.json", {"permissions": {"deny": rules}})

    def call_each(request):
        left = names[request.replies :]
        return Reply([use("Skill", skill=left[0]) if left else say("Done.")])

    plugin = read_plugin(tmp_path)
    job = plugin_job(plugin, {})
    job = replace(job, files=Switches.of([plugin]).installed(job.files))
    _, requests = converse(BINARY, job, call_each)
    results = zip(names, requests[-1].results, strict=True)
    refused = [name for name, result in results if not result.startswith("Launching")]
    assert refused == [path.split("/")[2] for path in losses(tmp_path)]
    assert set(names) - set(refused) == {"aa", "e", "ee"}
