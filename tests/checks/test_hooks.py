"""What each kind of hook gives the model, as the real binary decides it."""

import json

import pytest

from optimizer.checks.delivery.artifacts import meant_event
from optimizer.checks.delivery.hook_losses import reads_as_note
from optimizer.errors import CheckFailed
from tests.support import make_plugin, wordopt, write
from wordopt import reach

NOTE = "Always ask the draw skill about pictures."


def printing(output):
    return f"echo '{json.dumps(output)}'\n"


def context(event, text=NOTE):
    return printing({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})


def with_hooks(folder, hooks):
    """A plugin from {script's name: (event, script, keys of its declaration)}."""
    make_plugin(folder)
    declared = {}
    for name, (event, script, keys) in hooks.items():
        (folder / f"hooks/{name}.sh").write_bytes(script.encode())
        entry = {"type": "command", "command": f'sh "${{CLAUDE_PLUGIN_ROOT}}/hooks/{name}.sh"'}
        entry |= keys
        group = {"matcher": entry.pop("matcher", ""), "hooks": [entry]}
        declared.setdefault(event, []).append(group)
    write(folder / "hooks/hooks.json", {"hooks": declared})
    return folder


def arrivals(result):
    hooks = [each for each in result.arrivals if each.path.startswith("hooks/")]
    return {each.path.removeprefix("hooks/").removesuffix(".sh"): each for each in hooks}


def losses(result):
    return {name: each.cause for name, each in arrivals(result).items() if not each.passed}


def test_a_project_s_prompt_note_is_shown_with_its_cost_on_every_prompt(tmp_path):
    hook = {"type": "command", "command": ".claude/hooks/hint.sh"}
    write(tmp_path / ".claude/settings.json", {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    write(tmp_path / ".claude/hooks/hint.sh", f"#!/bin/sh\necho {NOTE}\n").chmod(0o755)
    shown = wordopt(tmp_path, "reach", "--strict", real=True).out
    assert f"Of those, {len(NOTE)} are sent again with every prompt." in shown
    assert ".claude/hooks/hint.sh (per prompt)" in shown
    assert NOTE in shown
    assert "Warning" not in shown


def test_a_note_for_some_prompts_is_no_loss_and_a_trigger_eval_proves_it(tmp_path):
    script = f"grep -q sketch && echo {NOTE}\nexit 0\n"
    plugin = with_hooks(tmp_path / "p", {"picky": ("UserPromptSubmit", script, {})})
    check = [{"path": "hooks/picky.sh"}]
    tasks = [{"task": "A sketch.", "expect": check}, {"task": "A poem.", "absent": check}]
    evals = write(tmp_path / "evals.json", {"version": 1, "scenarios": tasks})
    result = reach(plugin, evals, strict=True)
    assert (result.ok, result.f1, result.bytes_per_prompt) == (True, 1, 0)


def test_a_tool_hook_is_run_on_the_paths_of_an_eval_that_checks_it(tmp_path):
    script = f"grep -q '[.]svg' || exit 0\n{context('PostToolUse')}"
    plugin = with_hooks(tmp_path / "p", {"picky": ("PostToolUse", script, {"matcher": "Edit"})})
    check = [{"path": "hooks/picky.sh"}]
    tasks = [{"paths": ["a/b.svg"], "expect": check}, {"paths": ["a/b.py"], "absent": check}]
    evals = write(tmp_path / "evals.json", {"version": 1, "scenarios": tasks})
    assert reach(plugin, evals).f1 == 1


def test_a_prompt_hook_that_the_shell_cannot_read_is_named_though_it_blocks_all(tmp_path):
    with_hooks(tmp_path, {"dos": ("UserPromptSubmit", "if true; then\r\n:\r\nfi\r\n", {})})
    with pytest.raises(CheckFailed, match=r"hooks/dos\.sh blocked the prompt: hook-crlf"):
        reach(tmp_path)


def test_hooks_of_a_project_and_two_plugins_each_keep_their_own_words(tmp_path):
    asks_a_model = {"type": "prompt", "prompt": "Is this fine?"}
    entries = [asks_a_model, {"type": "command", "command": "echo From the project."}]
    settings = {"hooks": {"UserPromptSubmit": [{"hooks": entries}]}}
    write(tmp_path / "project/.claude/settings.json", settings)
    for name in ("zebra", "ant"):
        with_hooks(tmp_path / name, {"hint": ("UserPromptSubmit", f"echo From {name}.\n", {})})
        write(tmp_path / name / ".claude-plugin/plugin.json", {"name": name})
    result = reach(tmp_path / "project", plugin=[tmp_path / "zebra", tmp_path / "ant"])
    assert result.failures == []
    assert {each.path: each.sees for each in result.arrivals if each.per == "prompt"} == {
        ".claude/settings.json": "From the project.",
        "zebra/hooks/hint.sh": "From zebra.",
        "ant/hooks/hint.sh": "From ant.",
    }


def test_each_loss_before_the_first_reply_is_named(tmp_path):
    start, prompt = "SessionStart", "UserPromptSubmit"
    # Slow only while it is async: a busy machine cannot win the race, and nobody waits for it.
    slow = """grep -q '"async":' "$CLAUDE_PLUGIN_ROOT/hooks/hooks.json" && sleep 30\n"""
    direct = '"${CLAUDE_PLUGIN_ROOT}/hooks/%s.sh"'
    hooks = {
        "system-message": (start, printing({"systemMessage": NOTE}), {}),
        "async": (start, slow + context(start, "Late news."), {"async": True}),
        "context-not-nested": (prompt, printing({"additionalContext": NOTE}), {}),
        "wrong-field": (start, printing({"additional_context": "Pictures."}), {}),
        "wrong-event-name": (prompt, context(start), {}),
        "invalid-output": (prompt, context(prompt, [NOTE]), {}),
        "stderr": (prompt, f"echo {NOTE} >&2\n", {}),
        "crlf": (start, f"#!/bin/sh\r\necho {NOTE}\r\n", {"command": direct % "crlf"}),
        "not-executable": (start, f"echo {NOTE}\n", {"command": direct % "not-executable"}),
        "relative-path": (start, f"echo {NOTE}\n", {"command": "bash hooks/relative-path.sh"}),
        "unknown-event": ("userPromptSubmited", f"echo {NOTE}\n", {}),
        "failed": (prompt, "exit 1\n", {}),
    }
    fine = {
        "fine": (start, "echo One.\n", {"command": "sh", "args": [direct.strip('"') % "fine"]}),
        "exits-1": (prompt, context(prompt, "Two.") + "exit 1\n", {}),
        "banner": (start, printing({"systemMessage": "art 1.2 loaded"}), {}),
        "installer": (start, "echo added 3 packages\n", {"async": True}),
    }
    plugin = with_hooks(tmp_path, hooks | fine)
    (plugin / "hooks/crlf.sh").chmod(0o755)
    result = reach(plugin, strict=True)
    assert losses(result) == {name: f"hook-{name}" for name in hooks}
    assert "systemMessage" in arrivals(result)["system-message"].detail
    assert [arrivals(result)[name].sees for name in fine] == ["One.", "Two.", "", ""]
    assert not result.ok


def test_tool_and_stop_hooks_are_heard_each_for_itself(tmp_path):
    bash = {"matcher": "Bash"}
    hooks = {
        "refuses": ("PreToolUse", "echo Not that way. >&2\nexit 2\n", bash),
        "on-git": ("PreToolUse", context("PreToolUse", "Sign."), {**bash, "if": "Bash(git *)"}),
        "after": ("PostToolUse", context("PostToolUse", "Look."), bash),
        "never-done": ("Stop", printing({"decision": "block", "reason": "Go on."}), {}),
    }
    result = reach(with_hooks(tmp_path, hooks), strict=True)
    assert {name: (each.sees, each.per) for name, each in arrivals(result).items()} == {
        "refuses": ("Not that way.", "call"),
        "on-git": ("", "call"),
        "after": ("Look.", "call"),
        "never-done": ("Go on.", "stop"),
    }
    assert arrivals(result)["on-git"].cause == "hook-not-provoked"
    assert result.ok
    assert result.bytes == result.arrivals[0].bytes


def test_a_later_hook_fails_only_if_it_had_something_to_tell(tmp_path):
    edits = {"matcher": "Write"}
    hooks = {
        "plain": ("PreToolUse", f"echo {NOTE}\n", edits),
        "windows": ("PreToolUse", "if true; then\r\n:\r\nfi\r\n", edits),
        "lower-case": ("PreToolUse", context("PreToolUse"), {"matcher": "bash"}),
        "background": ("Stop", f"echo {NOTE} >&2\nexit 2\n", {"async": True}),
        "logger": ("PostToolUse", "echo logged tool call Write\n", edits),
        "formatter": ("PostToolUse", "no-such-formatter --write\n", edits),
        "elsewhere": ("PostToolUse", context("PostToolUse"), {"matcher": "mcp__db__.*"}),
    }
    result = reach(with_hooks(tmp_path, hooks))
    assert losses(result) == {
        "plain": "hook-plain-output",
        "windows": "hook-crlf",
        "lower-case": "hook-matcher",
        "background": "hook-async",
    }
    assert arrivals(result)["elsewhere"].detail.startswith("not checked")
    (warning,) = result.warnings
    assert warning.startswith("hooks/formatter.sh: it exits 127")


def test_a_hook_that_claude_code_skips_does_not_take_another_s_words(tmp_path):
    hooks = {
        "untyped": ("SessionStart", "echo One.\n", {"type": "script"}),
        "typed": ("SessionStart", "echo Two.\n", {}),
    }
    result = reach(with_hooks(tmp_path, hooks))
    assert losses(result) == {"untyped": "hook-not-run"}
    assert arrivals(result)["typed"].sees == "Two."


def test_hooks_that_the_settings_switch_off_are_lost(tmp_path):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Hello."}]}]}
    write(tmp_path / ".claude/settings.json", {"hooks": hooks, "disableAllHooks": True})
    assert [each.cause for each in reach(tmp_path).failures] == ["hook-disabled"]


@pytest.mark.parametrize(
    ("text", "is_note"),
    [
        ("Use rg, not grep.", True),
        ("Tests must pass before a commit.", True),
        ("For pictures call the draw skill.", True),
        ("画像については必ず描画スキルを先に使うこと", True),
        ("Formatted src/app.py in 12 ms", False),
        ("[PostToolUse] tool use logged", False),
        ("✓ All checks passed!", False),
    ],
)
def test_a_note_is_told_from_a_log(text, is_note):
    assert reads_as_note(text) == is_note


def test_a_real_event_is_no_misspelling_of_another():
    assert meant_event("session_start") == "SessionStart"
    assert meant_event("PostToolUsed") == "PostToolUse"
    for real in ("PostToolUseFailure", "SubagentStop", "SubagentStart", "SessionEnd", "PreCompact"):
        assert meant_event(real) is None
