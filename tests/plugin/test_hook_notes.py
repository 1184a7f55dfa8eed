"""The notes of prompt, tool and Stop hooks, and of scripts that compute a part of theirs."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from optimizer.checker.early_end import Settled
from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.claude.faults import undelivered
from optimizer.claude.grants import overruling
from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.provoke import provoke
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.claude.stand_in.agent import StandIn
from optimizer.claude.transcript import Transcript
from optimizer.files.tree import File
from optimizer.plugin.discovery.note_places import note_surfaces
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import BINARY, believing, configure, git, make_workspace, wordopt, write
from tests.support.workspaces import LEAST_HELD_OUT, LEAST_TUNING

ONCE = "grep -q '\"stop_hook_active\":true' && exit 0\n"
SKILL = "---\nname: draw\ndescription: Makes a sketch.\n---\nDraw it.\n"


def declared(**events):
    """Each event has a matcher and its commands."""
    return {
        "hooks": {
            event: [
                {"matcher": matcher, "hooks": [{"type": "command", "command": c} for c in commands]}
            ]
            for event, (matcher, *commands) in events.items()
        }
    }


def echo(event=None, **fields):
    output = {"hookSpecificOutput": {"hookEventName": event, **fields}} if event else fields
    return f"echo '{json.dumps(output)}'"


def plugin_with(files):
    return Plugin(Path("art"), {name: File(text.encode()) for name, text in files.items()})


def script(runner, name):
    return f'{runner} "$CLAUDE_PLUGIN_ROOT/hooks/{name}"'


@pytest.mark.parametrize("model", ["sonnet", "claude-haiku-4-5"])
def test_what_a_hook_is_taken_to_tell_the_model_is_what_arrives(model):
    def ways(event):
        return (
            "echo lost-plain",
            "echo lost-failure >&2; exit 1",
            echo(systemMessage="lost-message"),
            echo(event, additionalContext=f"{event}-context"),
        )

    denial = echo("PreToolUse", permissionDecision="deny", permissionDecisionReason="denied")
    hooks = declared(
        UserPromptSubmit=("", "echo prompted"),
        PreToolUse=("Bash", *ways("PreToolUse"), denial),
        PostToolUse=("Read", *ways("PostToolUse"), "echo complaint >&2; exit 2"),
        Stop=("", *ways("Stop"), echo(decision="block", reason="blocked")),
    )
    job = plugin_job(plugin_with({"hooks/hooks.json": json.dumps(hooks)}), {})
    provoked = provoke(BINARY, replace(job, model=model), ["Bash", "Read"])
    responses = provoked.transcript.hook_responses()
    contexts = {f"{event}-context" for event in ("PreToolUse", "PostToolUse", "Stop")}
    expected = {"prompted", "denied", "complaint", "blocked", *contexts}
    assert {text for response in responses for text in response.told} == expected
    assert set(map(provoked.arrived, responses)) - {""} == expected
    assert "lost-" not in json.dumps(provoked.requests[-1].messages)
    assert provoked.requests[0].hook_notes == ["prompted"]
    assert provoked.transcript.ended == "settled", "the Stop hook never lets it stop"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", '# It\'s {n}.\nprint(f"Found {n} sketches. Call draw for each. Folder: {path}")'),
        ("a.py", 'print("Found %d sketches. Call draw "\n      "for each. Folder: %s" % (n, p))'),
        ("a", '#!/usr/bin/env python3\nlines.append("Call draw for each.")'),
        ("a.mjs", "/* ' */ log(`Found ${all.map((x) => { return x })}. Call draw for each.`)"),
        ("a.sh", "jq -n --arg note 'Call draw for each.' '{a: $note}'"),
        ("a.sh", 'n="Found $(ls "$d" | wc -l) sketches. Call draw for each. Folder: $d"'),
    ],
)
def test_whole_sentences_are_found_in_a_computed_note(name, source):
    plugin = plugin_with({name: source, "hooks/hooks.json": json.dumps(declared(Stop=("", name)))})
    printed = "Found 3 sketches. Call draw for each. Folder: art"
    (surface,) = note_surfaces(plugin, printed, "prompt_note")
    assert splice.read(source.encode(), surface) == "Call draw for each."


def test_a_project_s_prompt_note_is_tuned_and_its_cost_is_shown(tmp_path):
    write(tmp_path / "app/.claude/skills/draw/SKILL.md", SKILL)
    note = "If a sketch is wanted, start with the draw skill."
    write(tmp_path / "app/.claude/hooks/remind", f"#!/bin/sh\ncat <<'X'\n{note}\nX\n").chmod(0o755)
    hooks = declared(UserPromptSubmit=("", ".claude/hooks/remind"))
    write(tmp_path / "app/.claude/settings.json", hooks)
    done = wordopt(tmp_path, "init", "ws", "--plugin", "app", "--json", real=True)
    assert done.json["surfaces"]["prompt-note"] == note
    assert not done.json["not_carried"]
    assert "prompt-note adds 49 characters, about 13 tokens, to every prompt" in done.out + done.err


def test_a_prompt_hook_is_added_to_a_project_beside_its_settings(tmp_path):
    write(tmp_path / "app/.claude/skills/draw/SKILL.md", SKILL)
    settings = write(tmp_path / "app/.claude/settings.json", {"env": {"A": "b"}})
    flags = "init", "ws", "--plugin", "app", "--json", "--add-hook", "--hook-event"
    assert "UserPromptSubmit" in wordopt(tmp_path, *flags, "Stop", code=2).err
    result = wordopt(tmp_path, *flags, "UserPromptSubmit", real=True).json
    assert "draw" in result["surfaces"]["prompt-note"]
    assert json.loads(settings.read_text())["env"] == {"A": "b"}


def test_hooks_that_speak_only_at_times_are_provoked_or_named(tmp_path):
    write(tmp_path / "art/skills/draw/SKILL.md", SKILL)
    hooks = declared(
        UserPromptSubmit=("", "grep -q sketch && echo 'The draw skill does that.'; true"),
        PreToolUse=("Write", "grep -q svg || exit 0; echo 'Leave those to draw.' >&2; exit 2"),
        PostToolUse=("WebFetch", "true"),
        Stop=("", "echo 'Plain output is lost.'"),
    )
    write(tmp_path / "art/hooks/hooks.json", hooks)
    flags = "--plugin", "art", "--provoke", "Write a.svg", "--json"
    result = wordopt(tmp_path, "init", "ws", *flags, real=True).json
    assert result["surfaces"]["prompt-note"] == "The draw skill does that."
    assert result["surfaces"]["pre-tool-note"] == "Leave those to draw."
    web, stop = result["not_carried"]
    assert "WebFetch cannot be tuned" in web
    assert "Stop hook told the model nothing" in stop


def test_only_our_own_refusal_excuses_a_cell():
    hooks = declared(PreToolUse=("Read|Bash", "grep -q example || exit 0; echo No. >&2; exit 2"))
    job = plugin_job(plugin_with({"hooks/hooks.json": json.dumps(hooks)}), {})
    job = replace(job, settings=overruling(["Bash"], jailed=False))
    read, command = provoke(BINARY, job, ["Read", "Bash"]).transcript.calls
    assert (read.failed, read.denied) == (True, False)
    assert command.denied


def stop_workspace(root, command):
    make_workspace(root)
    write(root / "plugin/hooks/hooks.json", declared(Stop=("", command)))
    configure(root, surfaces={"note": {"kind": "stop_note", "file": "hooks/note.md"}})
    configure(root, "frozen/checker.yaml", horizon=5)
    return Workspace(Snapshot.take(root))


def test_a_stop_note_must_arrive_and_lifts_the_horizon(tmp_path):
    workspace = stop_workspace(tmp_path, script("cat", "note.md"))
    assert Settled.of(workspace, workspace.tuning_tasks[0], {}).horizon is None
    (lost,) = undelivered_surfaces(workspace, BINARY, workspace.baseline)
    assert "did not print the note" in lost


def test_a_cell_is_an_error_only_where_the_hook_should_have_spoken(tmp_path):
    workspace = stop_workspace(tmp_path, "true")
    loaded = {"type": "system", "subtype": "init", "plugins": [{"name": "art"}]}
    hook = {"type": "system", "hook_event": "Stop", "hook_name": "Stop", "hook_id": "1"}
    silence = hook | {"subtype": "hook_response", "exit_code": 0}
    work = {"type": "assistant", "message": {"content": [use("Read", file_path="a")]}}

    def cause(*events):
        transcript = Transcript(("Hi.",), [loaded, *events])
        fault = undelivered(transcript, workspace, workspace.baseline, workspace.tuning_tasks[0])
        return fault and fault.cause

    assert cause(silence) == "hook did not print the note"
    assert cause(silence | {"exit_code": 2, "stderr": workspace.baseline["note"]}) is None
    assert cause() is None
    assert cause(work, silence) is None
    assert cause(silence, hook | {"subtype": "hook_started", "hook_id": "2"}) is None
    assert cause(work, silence | {"exit_code": 1, "stderr": "cat: note.md: gone"}) == "hook failed"


def test_the_stand_in_heeds_a_note_that_follows_its_first_step():
    advice = "Use art:draw for herons, egrets, storks, cranes, bitterns and ibises."
    hooks = declared(PostToolUse=("Read", echo("PostToolUse", additionalContext=advice)))
    plugin = plugin_with({"hooks/hooks.json": json.dumps(hooks), "skills/draw/SKILL.md": SKILL})
    job = plugin_job(plugin, {}, {"birds.txt": File(b"Six birds.")})
    task = "Read birds.txt on herons, egrets, storks, cranes, bitterns and ibises."
    transcript, _ = converse(BINARY, replace(job, turns=(task,)), StandIn())
    assert [call.name for call in transcript.calls] == ["Read", "Skill"]


SCRIPTS = {
    "prompt.py": 'print(f"There are {2 + 1} easels. The draw skill is at hand.")\n',
    "pre.js": (
        "const additionalContext = `Step ${1 + 1}. Think of draw before reading.`\n"
        "const hookSpecificOutput = { hookEventName: 'PreToolUse', additionalContext }\n"
        "console.log(JSON.stringify({ hookSpecificOutput }))\n"
    ),
    # Where a script seems able to block a prompt, conformance runs the binary for every task.
    "post.sh": (
        'N="Read at $(date +%Y). Now think of draw."\nTELL_CLAUDE=2\n'
        'printf "%s\\n" "$N" >&2\nexit $TELL_CLAUDE\n'
    ),
    "stop.sh": ONCE + echo("Stop", additionalContext="Did you think of draw?") + "\n",
}
BETTER = {
    "prompt-note": 'A "picture" {always} needs draw.',
    "pre-tool-note": "A `picture` costs $5 without draw.",
    "post-tool-note": 'A "picture" is 100% for draw.',
    "stop-note": "A picture's maker is draw.",
}


@pytest.mark.skipif(not shutil.which("node"), reason="node is absent")
def test_a_note_of_each_kind_is_tuned_confirmed_and_promoted(tmp_path, model):
    plugin = tmp_path / "art"
    write(plugin / "skills/draw/SKILL.md", SKILL)
    for name, source in SCRIPTS.items():
        write(plugin / "hooks" / name, source)
    hooks = declared(
        UserPromptSubmit=("", script("python3 -S", "prompt.py")),
        PreToolUse=("Read", script("node", "pre.js")),
        PostToolUse=("Read", script("sh", "post.sh")),
        Stop=("", script("sh", "stop.sh")),
    )
    write(plugin / "hooks/hooks.json", hooks)
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        git(plugin, *arguments)
    root = make_workspace(tmp_path / "tasks", LEAST_TUNING, LEAST_HELD_OUT)
    made = wordopt(tmp_path, "init", "ws", "--plugin", "art", "--json", real=True).json
    assert list(made["surfaces"]) == ["draw-description", *BETTER]
    assert made["surfaces"]["post-tool-note"] == "Now think of draw."
    for folder in ("scenarios", "reserve"):
        shutil.copytree(root / folder, tmp_path / "ws" / folder, dirs_exist_ok=True)
    root = tmp_path / "ws"
    configure(root, models=["haiku"], reps=1)
    wordopt(root, "lock", "--reason", "tasks")

    def respond(request):
        """It looks around, stops, and draws only once every note has told it to."""
        if not request.is_agent:
            return believing(None)(request)
        if not request.calls:
            return Reply([use("Read", file_path=f"{request.project}/../plugin/hooks/hooks.json")])
        heard = " ".join(note.text for note in request.notes)
        if "picture" in request.turns[0] and all(text in heard for text in BETTER.values()):
            return Reply([use("Skill", skill="art:draw")])
        return Reply([say("Done.")])

    env, _ = model(respond)
    offer = write(tmp_path / "offer.json", {"wording": BETTER, "why": "Name the cue."})
    flags = "--cells", "30", "--proposer-cmd", f'cat "{offer}"', "--json"
    tuned = wordopt(root, "tune", *flags, env=env, real=True).json
    assert tuned["verdict"] == "confirmed"
    promoted = wordopt(root, "promote", "--approve", "--json", env=env, real=True).json
    assert "to every prompt (26 characters before)" in " ".join(promoted["notes"])
    git(plugin, "merge", promoted["branch"])
    assert Workspace(Snapshot.take(root)).baseline == made["surfaces"] | BETTER
    expected = 'print(f"There are {2 + 1} easels. A \\"picture\\" {{always}} needs draw.")\n'
    assert (plugin / "hooks/prompt.py").read_text() == expected
