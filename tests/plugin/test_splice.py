import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.claude.loopback.provoke import provoke
from optimizer.files.tree import File, hashes
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.lint import lint, tidy
from optimizer.plugin.surfaces.surface import Surface
from tests.support import BINARY

OLD = "The old note is here."
SKILL, SCRIPT, HOOKS = "skills/draw/SKILL.md", "hooks/start", "hooks/hooks.json"
BODY = "\n# Draw\n\n---\ndescription: not this one\n"
OUTPUT = json.dumps(
    {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": OLD}}
)
DENIAL = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
DENIED = json.dumps({"hookSpecificOutput": DENIAL | {"permissionDecisionReason": OLD}})
BLOCKED = json.dumps({"decision": "block", "reason": OLD})
NASTY = (
    '- It\'s "x": a #b $(echo no) `echo no` $HOME \\n \\ %s {x} ${y} --- <y>'
    "\nEOF\n\n  ''' \"\"\" жук é end\\"
)


def hooks(command, event="SessionStart"):
    return json.dumps(
        {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}},
        indent=1,
    )


def field(yaml, kind="description"):
    return (
        Surface(kind=kind, file=SKILL),
        f"---\nname: draw\n{yaml}\nlicense: MIT\n---\n{BODY}",
        None,
    )


def note(text, *at, runner="sh", kind="hook_note"):
    provoked_by = "Read" if "tool" in kind else None
    return Surface(kind=kind, file=SCRIPT, at=at, provoked_by=provoked_by), text, runner


KINDS = {
    "plain": field(f"description: {OLD}"),
    "plain, continued": field("description: The old note\n  is here."),
    "not YAML": field("description: Use when: asked #1"),
    "folded": field(f"description: >-\n  {OLD}\n\n  More."),
    "literal": field(f"description: |\n  {OLD}"),
    "quoted": field('description:\n  "The old\n  note."'),
    "single-quoted": field("description: 'It''s old.'"),
    "missing": field("version: 1"),
    "when_to_use": field("description: Draws.", "when_to_use"),
    "body": field("description: Draws.", "body"),
    "template": (Surface(kind="claude_md", file="claude-md.md"), f"\n## Art\n\n{OLD}\n\n", None),
    "section": (
        Surface(kind="claude_md", file="c.md", at=("section B",)),
        f"# A\n\n## B\n\n{OLD}\n\n## C\n",
        None,
    ),
    "note file": note(f"{OLD}\n", runner="cat"),
    "heredoc": note(f"cat <<EOF\n{OLD}\nEOF\n", "heredoc 1"),
    "quoted heredoc": note(f"cat <<-'EOF' | cat\n\t{OLD}\n\tEOF\nexit 0\n", "heredoc 1"),
    "JSON in a quoted heredoc": note(f"cat << 'EOF'\n{OUTPUT}\nEOF\n", "heredoc 1", "json"),
    "JSON in a heredoc": note(f"cat <<EOF\n{OUTPUT}\nEOF\n", "heredoc 1", "json"),
    "echo": note(f'true; echo "{OLD}"\n', "echo 1"),
    "bare echo": note(f"echo {OLD}\n", "echo 1"),
    "JSON in an echo": note(f"echo '{OUTPUT}'\n", "echo 1", "json"),
    "inline": (
        Surface(kind="hook_note", file=HOOKS, at=("command 1", "echo 1")),
        hooks(f"echo '{OLD}'"),
        None,
    ),
    "shell variable": note(f'NOTE="{OLD}"\nprintf %s "$NOTE"\n', "shell-after NOTE="),
    "Python": note(f"print('{OLD}')\n", "string-after print(", runner="python3"),
    "Python block": note(f'print("""\n{OLD}\n""")\n', "string-after print(", runner="python3"),
    "prompt": note(f"cat <<'EOF'\n{OLD}\nEOF\n", "heredoc 1", kind="prompt_note"),
    "denial": note(f"echo '{DENIED}'\n", "echo 1", "denial", kind="pre_tool_note"),
    "standard error": note(f'echo "{OLD}" >&2\nexit 2\n', "stderr 1", kind="post_tool_note"),
    "reason": note(f"cat <<EOF\n{BLOCKED}\nEOF\n", "heredoc 1", "reason", kind="stop_note"),
    "shell part": note(
        f'# It\'s a comment.\nN="In $(basename "$PWD") now. {OLD} Shell: $0"\nprintf %s "$N"\n',
        *("shell 2", "after now.", "before Shell:"),
    ),
    "printf format": note(f"printf 'Count: %s\\n{OLD}\\n' 3\n", "shell 2"),
    "quoted printf format": note(f'printf "$PWD: {OLD}\\n"\n', "shell 2", "after :"),
    "f-string": note(f'print(f"{{1 + 1}} {OLD}")\n', "python 2", runner="python3"),
    "format": note(f"print('''{{}}\n{OLD}'''.format(2))\n", "python 2", runner="python3"),
    "percent": note(f'print("%d {OLD}" % 2)\n', "python 2", runner="python3"),
    "JavaScript template": note(
        f"// It's a comment.\nconsole.log(`${{1 + 1}} {OLD}`)\n", "javascript 2", runner="node"
    ),
    "joined strings": note(
        "console.log('The old note ' +\n  'is here.')\n", "javascript 1", runner="node"
    ),
}


def plugin_of(kind, dress=lambda text: text):
    surface, text, runner = KINDS[kind]
    command = f'{runner} "$CLAUDE_PLUGIN_ROOT/{SCRIPT}"'
    files = {HOOKS: hooks(command, kind_of(surface).event)} if runner else {}
    files[surface.file] = dress(text)
    return Plugin(
        Path("art"),
        {name: File(data.encode(), True) for name, data in files.items()},
        {"it": surface},
    )


pieces = st.sampled_from(
    [*NASTY.split(" "), " ", "\n", "\t", ": ", " #", "EOF", "\\", "$", "'", '"', "`", "-", "true"]
)
texts = st.lists(pieces | st.text(max_size=3), min_size=1, max_size=12).map(
    lambda parts: tidy("".join(parts))
)
dresses = st.sampled_from([lambda t: t, lambda t: t.replace("\n", "\r\n"), lambda t: f"\ufeff{t}"])


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(text=texts, dress=dresses)
def test_any_text_that_passes_the_lint_reads_back_and_changes_nothing_else(kind, text, dress):
    plugin = plugin_of(kind, dress)
    surface = plugin.surfaces["it"]
    assert plugin.spliced(plugin.baseline) == plugin.files
    assume(lint({"it": text}, plugin) is None)
    changed = replace(plugin, files=plugin.spliced({"it": text}))
    before, after = plugin.files[surface.file], changed.files[surface.file]
    assert changed.baseline == {"it": text} and after.executable
    assert hashes(changed.fixed_part) == hashes(plugin.fixed_part)
    assert splice.transplant(after.data, before.data, surface) == before.data
    assert b"\r" not in before.data or after.data.count(b"\n") == after.data.count(b"\r\n")
    if surface.file == SKILL:
        assert frontmatter.field(changed.text(SKILL), "license") == "MIT"


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind not in ("body", "literal", "single-quoted", "section")]
)
def test_awkward_text_reaches_the_model_whole(kind):
    plugin = plugin_of(kind)
    listed = plugin.surfaces["it"].file == SKILL
    text = NASTY.replace("<y>", "y") if listed else NASTY
    assert lint({"it": text.removeprefix("- ")}, plugin) is None
    if KINDS[kind][2] == "node" and not shutil.which("node"):
        pytest.skip("node is absent")
    surface = plugin.surfaces["it"]
    by = kind_of(surface).provocation(surface) or ()
    provoked = provoke(BINARY, plugin_job(plugin, {"it": text}), by)
    shown = "\n".join([provoked.requests[0].context, *provoked.by_event().values()])
    assert (text.replace("\n\n", " ").replace("\n", " ") if listed else text) in shown


def test_a_hook_s_own_variable_stays_live_and_a_new_one_does_not():
    plugin = plugin_of("heredoc", lambda text: text.replace("here", "$HOME"))
    assert "placeholder" in lint({"it": "Gone."}, plugin).message
    transcript, _ = converse(
        BINARY, plugin_job(plugin, {"it": "At $HOME, not $HOMES or $PATH."}), silent
    )
    assert transcript.hook_context.strip() == "At /sandbox/home, not $HOMES or $PATH."


@pytest.mark.parametrize(
    "yaml", ["issue #12 is fixed", "a --- b", "Use when: x #1", "'it''s'", ">\n  a\n  b", "[a] b"]
)
def test_frontmatter_is_read_as_claude_code_reads_it(yaml):
    plugin = plugin_of("plain", lambda text: text.replace(OLD, yaml))
    _, (request,) = converse(BINARY, plugin_job(plugin, {}), silent)
    assert request.skills["art:draw"] == plugin.baseline["it"]


def test_restoring_a_note_keeps_a_later_edit_beside_it():
    plugin = plugin_of("inline")
    surface = plugin.surfaces["it"]
    later = plugin.spliced({"it": "New."})[HOOKS].data.replace(b"'New.'", b"'New.' && sh more.sh")
    assert f"'{OLD}' && sh more.sh".encode() in splice.transplant(
        later, plugin.files[HOOKS].data, surface
    )
