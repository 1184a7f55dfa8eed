import json
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from optimizer.workspace.neutral_tasks import TASKS
from tests.support import ROOT, edit, make_plugin, spawn, wordopt, write
from wordopt import reach as library_reach

NESTED = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "A note."}}


def skill(yaml):
    return f"---\n{yaml}\n---\n\nDraw it.\n"


def reach(root, *evals, **options):
    with tempfile.TemporaryDirectory() as folder:
        file = write(Path(folder, "evals.json"), {"version": 1, "scenarios": evals})
        return library_reach(root, [file] if evals else [], **options)


def causes(result):
    return {failure.cause for failure in result.failures}


SKILL_LOSSES = [
    ("yaml-comment", skill("description: issue #12"), skill('description: "issue #12"')),
    ("dashes-end-frontmatter", skill("description: a --- b"), skill("description: a, b")),
    ("dashes-end-frontmatter", skill('description: "a --- b"'), skill('description: "a - b"')),
    ("unindented-line", skill("description: one\nand two"), skill("description: one\n  and two")),
    ("blank-line-before-frontmatter", "\n" + skill("description: one"), skill("description: one")),
    ("unclosed-quote", skill('description: "one'), skill('description: "one"')),
    (
        "model-invocation-disabled",
        skill("description: a\ndisable-model-invocation: true"),
        skill("description: a"),
    ),
    (
        "description-too-long",
        skill("description: " + "word " * 600),
        skill("description: " + "word " * 200),
    ),
]
NOTE_LOSSES = [
    ("hook-too-long", "word " * 2100, "word " * 1900),
    ("hook-invalid-json", '{"note": oops}', "Just a plain note."),
    ("hook-context-not-nested", json.dumps(NESTED["hookSpecificOutput"]), json.dumps(NESTED)),
]


def test_each_silent_loss_has_its_own_cause_and_its_fix_works(tmp_path):
    losses = {f"skills/s{n}/SKILL.md": loss for n, loss in enumerate(SKILL_LOSSES)}
    hooks = []
    for number, loss in enumerate(NOTE_LOSSES):
        losses[f"hooks/{number}.md"] = loss
        write(tmp_path / f"hooks/{number}.sh", f'cat "$CLAUDE_PLUGIN_ROOT/hooks/{number}.md"')
        command = f'sh "${{CLAUDE_PLUGIN_ROOT}}/hooks/{number}.sh"'
        hooks.append({"type": "command", "command": command})
    write(tmp_path / "hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": hooks}]}})
    write(tmp_path / ".claude-plugin/plugin.json", {"name": "art"})
    expecting_all = {"expect": [{"path": file} for file in losses]}

    for file, (_, broken, _) in losses.items():
        write(tmp_path / file, broken)
    result = reach(tmp_path, expecting_all)
    expected = [cause for cause, _, _ in losses.values()]
    assert [check.cause for check in result.checks] == expected
    assert [arrival.cause for arrival in result.arrivals] == expected
    assert (result.recall, len(result.failures)) == (0, 2 * len(losses))

    for file, (_, _, fixed) in losses.items():
        write(tmp_path / file, fixed)
    assert reach(tmp_path, expecting_all).failures == []


def test_a_full_listing_and_bare_mode_are_named(tmp_path):
    assert causes(reach(make_plugin(tmp_path), bare=True)) == {"bare-mode"}
    for length, expected in ((80, {"listing-full"}), (2, set())):
        for number in range(150):
            write(
                tmp_path / f"skills/s{number}/SKILL.md", skill("description: " + "word " * length)
            )
        assert causes(reach(tmp_path)) == expected


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "CLAUDE.md", "Be kind. See docs/style.md.\n@docs/always.md\n")
    write(tmp_path / "docs/style.md", "Style.")
    write(tmp_path / "docs/always.md", "Always.")
    write(tmp_path / "api/CLAUDE.md", "The API's rules.")
    write(tmp_path / ".claude/rules/sql.md", "---\npaths: ['**/*.sql']\n---\nUse snake case.\n")
    write(tmp_path / ".claude/rules/v.md", "---\npaths: ['v[12]/*']\n---\nOld versions.\n")
    write(tmp_path / ".claude/skills/css/SKILL.md", skill("description: Styles.\npaths: '*.css'"))
    write(
        tmp_path / "docs/db.md",
        "---\ntriggers: [column, foreign key]\nagents: [builder]\n---\nAbout tables.\n",
    )
    return tmp_path


def test_the_real_engine_decides_paths_and_alike_evals_share_a_replay(project):
    rule, nested, css = (
        {"path": p} for p in (".claude/rules/sql.md", "api/CLAUDE.md", ".claude/skills/css")
    )
    always = [
        {"path": "docs/always.md", "in": "must_load"},
        {"path": "docs/style.md", "in": "should_load"},
    ]
    result = reach(
        project,
        *(
            {"paths": [f"db/{n}.sql"], "expect": [rule, *always], "absent": [nested]}
            for n in range(5)
        ),
        {"paths": ["api/a.py", "a.css"], "expect": [nested, css], "absent": [rule]},
        {"paths": ["v1/a.py"], "expect": [{"path": ".claude/rules/v.md"}]},
    )
    assert result.failures == [] and (result.f1, result.replays, result.uncovered) == (
        1,
        4,
        ["docs/db.md"],
    )


def test_failures_say_why_and_precision_needs_an_absent_check(project):
    doc = [{"path": "docs/db.md"}]
    result = reach(
        project,
        {"task": "Add a Foreign Key.", "agent": "builder", "expect": doc, "max_must_bytes": 10},
        {"task": "Add an index.", "agent": "builder", "expect": doc},
        {"task": "Add a column.", "agent": "writer", "expect": doc},
        {"paths": ["a.py"], "expect": [{"path": ".claude/rules/sql.md"}, {"path": "nope.md"}]},
    )
    assert causes(result) == {
        "over-budget",
        "no-trigger",
        "agent-mismatch",
        "not-read",
        "no-such-file",
    }
    assert (result.recall, result.precision, result.f1) == (0.2, None, None)
    assert (
        len(TASKS) >= 30 and len(result.warnings) == 1 and 'trigger "column"' in result.warnings[0]
    )
    (stray,) = reach(project, {"task": "A column.", "agent": "builder", "absent": doc}).failures
    assert (stray.engine, stray.detail) == ("selector", 'agent builder, trigger "column"')


def test_strict_junit_and_a_project_s_own_selector(project, tmp_path):
    evals = write(
        project / "evals/a.json",
        {"version": 1, "scenarios": [{"name": "<one>", "expect": [{"path": "docs/db.md"}]}]},
    )
    script = (
        "import json, sys\n"
        "paths = [artifact['path'] for artifact in json.load(sys.stdin)['artifacts']]\n"
        "print(json.dumps({'must_load': paths}))\n"
    )
    selector = f"{sys.executable} {write(tmp_path / 'selector.py', script)}"
    done = wordopt(
        project,
        "reach",
        evals.parent,
        "--strict",
        "--selector-cmd",
        selector,
        "--junit",
        "out.xml",
        code=1,
        real=True,
    )
    assert (
        "selector-cmd" in done.out
        and "precision not measured" in done.out
        and "FAILED" not in done.out
    )
    failed = [
        case.get("classname")
        for case in ElementTree.parse(project / "out.xml").getroot()
        if len(case)
    ]
    assert failed == ["coverage"] * 3
    edit(evals, "expect", "expct")
    assert 'did you mean "expect"' in wordopt(project, "reach", evals, code=2).err


def test_the_shipped_plugins_are_reachable_and_a_report_repeats(tmp_path):
    def report(run, name, **options):
        plugin = ROOT / "plugins" / name
        flags = "--strict", "--json", "--plugin", plugin, plugin / "evals"
        return run(tmp_path, "reach", *flags, **options)

    assert report(wordopt, "os-adr", real=True).json["f1"] == 1
    here = report(wordopt, "os-vault", real=True)
    assert here.json["f1"] == 1
    # Another process orders its sets differently.
    assert report(spawn, "os-vault").out == here.out


def test_an_author_s_own_settings_and_a_hook_that_asks_git_are_no_loss_but_a_namesake_is(tmp_path):
    edit(make_plugin(tmp_path) / "hooks/start.sh", 'note.md"', 'note.md"; git log --oneline')
    edit(tmp_path / ".claude-plugin/plugin.json", "art", "my.art")
    write(tmp_path / ".claude/settings.json", (tmp_path / "hooks/hooks.json").read_text())
    write(tmp_path / "commands/plain.md", "No frontmatter.")
    assert reach(tmp_path).failures == []
    write(tmp_path / "commands/draw.md", skill("description: The command."))
    assert causes(reach(tmp_path)) == {"shadowed-by-command"}
