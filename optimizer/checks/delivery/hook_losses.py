"""Why a hook gave the model nothing. Claude Code has decided that it did; this only explains."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from optimizer.checks.delivery.artifacts import Artifact, meant_event
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.claude.hook_response import OPENING_EVENTS, HookResponse
from optimizer.claude.transcript import Transcript
from optimizer.files.text import one_line
from optimizer.files.words import runs
from optimizer.plugin.hooks import PROBED_TOOLS, TOOL_EVENTS, Hook
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds.hook_note import HOOK_CHARACTERS

HOOK_CAUSE = "hook-"
"""How the code of every cause starts that depends on running a hook."""
SILENT = "hook-silent"
NOT_AT_STARTUP = "hook-not-at-startup"
NOT_PROVOKED = "hook-not-provoked"
UNFINISHED = "hook-unfinished"
UNSET_VARIABLE = "hook-unset-variable"
NO_LOSS = (SILENT, NOT_AT_STARTUP, NOT_PROVOKED, UNFINISHED)
"""Nothing arrived, and nothing shows that anything was meant to."""

_VALIDATE = "see what `claude plugin validate` says"
_NOT_FOUND = 127
_NOT_EXECUTABLE = 126
_SENTENCE_WORDS = 6
_STEERING = re.compile(
    r"\b(?:you|your|must|should|always|never|remember|reminder|please|do not|don't|make sure)\b"
    r"|\b(?:use|call|invoke|run|read|load|check|follow) (?:the |`|/)"
    r"|(?:^|[.!:] )(?:use|call|invoke|prefer|avoid|consider|ensure|before) "
    r"|\bthe \S+ (?:skill|agent|tool)\b",
    re.IGNORECASE | re.MULTILINE,
)
_CONTEXT_KEY = re.compile(r"(?:additional_?)?context", re.IGNORECASE)


def reads_as_note(text: str) -> bool:
    """Whether it steers its reader, where a log reports. Outside English, any sentence counts."""
    other_language = any(letter.isalpha() and not letter.isascii() for letter in text)
    return bool(_STEERING.search(text)) or (other_language and is_sentence(text))


def is_sentence(text: str) -> bool:
    return bool(runs(text, _SENTENCE_WORDS))


def unreadable(artifact: Artifact) -> Placement:
    try:
        json.loads(artifact.plugin.files[artifact.file].data)
    except (ValueError, RecursionError) as error:
        detail = f"it is not valid JSON ({one_line(str(error), 80)})"
        return left_out("invalid-hooks-file", detail, "correct it there")
    shape = '{"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "..."}]}]}}'
    return left_out("invalid-hooks-file", "its hooks cannot be read", f"nest them as {shape}")


def why_not_run(hook: Hook, plugin: Plugin) -> Placement:
    meant = meant_event(hook.event)
    if meant != hook.event:
        detail = f"Claude Code has no event {hook.event}"
        return left_out("hook-unknown-event", detail, f"spell it {meant} in {hook.file}")
    if hook.event == "SessionStart" and not hook.matches("startup"):
        detail = "its matcher leaves out a new conversation"
        return left_out(NOT_AT_STARTUP, detail, "add `startup` to its matcher")
    if hook.event in TOOL_EVENTS and not hook.tools:
        return _unmatched(hook)
    if hook.event in TOOL_EVENTS and re.search(r'"if"\s*:', plugin.text(hook.file)):
        detail = "not checked: no call that `reach` made fits its `if`"
        return left_out(NOT_PROVOKED, detail, "give an eval that expects it a path that fits")
    return left_out("hook-not-run", "Claude Code did not run it", _VALIDATE)


def _unmatched(hook: Hook) -> Placement:
    for tool in PROBED_TOOLS:
        if tool.lower() in re.split(r"\s*[|,]\s*", hook.matcher.lower()):
            detail = f'its matcher "{hook.matcher}" fits no tool, since case matters'
            return left_out("hook-matcher", detail, f"write {tool}")
    detail = f'not checked: `reach` calls no tool that fits "{hook.matcher}"'
    return left_out(NOT_PROVOKED, detail, "try it in a conversation")


def broken_script(artifact: Artifact, response: HookResponse) -> Placement | None:
    """Its script did not start. With exit code 2, even the shell's complaint reaches the model."""
    assert artifact.hook is not None
    stderr = response.stderr
    code = response.exit_code
    script = artifact.file
    has_script = script != artifact.hook.file
    if has_script and "\r\n" in artifact.text and _stumbles_on_line_ends(artifact, stderr, code):
        fix = "save it with LF line ends, and pin them in .gitattributes"
        return left_out("hook-crlf", "its lines end in CRLF, which the shell misreads", fix)
    if has_script and code == _NOT_EXECUTABLE and not artifact.plugin.files[script].executable:
        fix = f"run `chmod +x {script}`, and commit that"
        return left_out("hook-not-executable", "it is not executable", fix)
    if response.succeeded:
        return None
    if not re.search(r"not found|No such file|cannot open|Cannot find module", stderr):
        return None
    if unset := _unset_variable(artifact.hook, artifact.plugin, stderr):
        return unset
    from_here = rf"""(?:^|[\s"'])(?:\./)?{re.escape(script)}"""
    in_plugin = artifact.plugin.layout != "project"
    if has_script and in_plugin and re.search(from_here, artifact.hook.command):
        detail = "its command looks for it in the project, not in the plugin"
        return left_out("hook-relative-path", detail, f'write "${{CLAUDE_PLUGIN_ROOT}}/{script}"')
    named = re.search(r'CLAUDE_PLUGIN_ROOT\}?"?/([^\s"\';]+)', artifact.hook.command)
    if named and not has_script and named[1] in stderr:
        fix = f"add it, or correct the command in {script}"
        return left_out("hook-script-missing", f"the plugin has no {named[1]}", fix)
    return None


def _unset_variable(hook: Hook, plugin: Plugin, stderr: str) -> Placement | None:
    """A file of the plugin was sought at `/`, so the variable before its path was empty."""
    for variable, file in re.findall(r"""(\$\{\w+\}|\$\w+)"?/([^\s"';]+)""", hook.command):
        if file in plugin.files and re.search(rf"""(?:^|[\s"'])/{re.escape(file)}""", stderr):
            right = "CLAUDE_PROJECT_DIR" if plugin.layout == "project" else "CLAUDE_PLUGIN_ROOT"
            detail = f"Claude Code does not set {variable}, so the command looks for /{file}"
            return left_out(UNSET_VARIABLE, detail, f"write ${{{right}}} in {hook.file}")
    return None


def _stumbles_on_line_ends(script: Artifact, stderr: str, code: object) -> bool:
    first_line = script.text.partition("\n")[0]
    no_interpreter = first_line.startswith("#!") and code in (_NOT_FOUND, _NOT_EXECUTABLE)
    in_shell = script.file.endswith((".sh", ".bash")) or re.match(r"#!.*\b\w*sh\b", first_line)
    complaint = re.search(r"not found|No such|[Ss]yntax error|[Ii]llegal|invalid|numeric", stderr)
    return no_interpreter or bool(in_shell and complaint)


def why_blocked(artifacts: Sequence[Artifact], transcript: Transcript) -> str:
    """Why no request was sent. A script that the shell cannot read exits 2, as a refusal does."""
    for response in transcript.hook_responses("UserPromptSubmit"):
        stderr = response.stderr
        for suspect in artifacts:
            broken = suspect.hook and suspect.file in stderr and broken_script(suspect, response)
            if broken:
                cause = f"{broken.cause}: {broken.detail}"
                return f"{suspect.path} blocked the prompt: {cause}. Fix: {broken.fix}"
        if response.exit_code == 2 or '"block"' in response.stdout:
            return f"a hook blocked the prompt: {one_line(stderr or response.stdout, 160)}"
    return "a hook blocked the prompt"


def why_lost(hook: Hook, response: HookResponse) -> Placement:
    """For a hook that ran. One that only logs, formats or passes is silent, which is no loss."""
    stdout = response.stdout.strip()
    stderr = response.stderr.strip()
    if response.outcome == "cancelled":
        if hook.event in OPENING_EVENTS and not hook.is_async:
            fix = "make it faster, or raise its `timeout`"
            return left_out("hook-timeout", "it ran out of time", fix)
        return left_out(UNFINISHED, "not checked: it was still running", "make it faster")
    if "incorrect event name" in stderr or 'required field "hookEventName"' in stderr:
        detail = "its output names another event, or none"
        return left_out("hook-wrong-event-name", detail, f'set "hookEventName": "{hook.event}"')
    if stderr.startswith("Hook output looks like a JSON object"):
        detail = "its output starts like JSON and is not"
        return left_out("hook-invalid-json", detail, f"print valid {_wrapped(hook)}")
    if stderr.startswith("Hook JSON output validation failed"):
        detail = one_line(stderr.partition("\n")[0], 160)
        return left_out("hook-invalid-output", detail, f"print {_wrapped(hook)}")
    longest = max(map(len, response.told), default=0)
    if longest > HOOK_CHARACTERS:
        detail = f"{longest:,} characters, so the model gets a path and a 2 KB preview"
        fix = f"shorten its output to {HOOK_CHARACTERS:,} characters"
        return left_out("hook-too-long", detail, fix)
    if not response.succeeded:
        detail = f"it exits {response.exit_code}: {one_line(stderr or stdout, 120)}"
        fix = "make it exit 0, with output that Claude Code accepts"
        return left_out("hook-failed", detail, fix)
    return _misplaced(hook, stdout, stderr) or _silent(hook, stdout, stderr)


def _misplaced(hook: Hook, stdout: str, stderr: str) -> Placement | None:
    fix = f"print {_wrapped(hook)}"
    output = _as_object(stdout)
    if output is None and "hookSpecificOutput" in stdout:
        detail = "other output stands beside its JSON, so none of it is read"
        return left_out("hook-invalid-json", detail, "send all else to stderr")
    if output is None and reads_as_note(stdout):
        detail = f"plain output of a {hook.event} hook does not reach the model"
        return left_out("hook-plain-output", detail, fix)
    for key, text in _texts_in(output or {}):
        if key == "additionalContext":
            detail = "a top-level additionalContext is ignored"
            return left_out("hook-context-not-nested", detail, fix)
        if key == "systemMessage" and (reads_as_note(text) or is_sentence(text)):
            detail = "systemMessage is shown to the user, and does not reach the model"
            return left_out("hook-system-message", detail, fix)
        if _CONTEXT_KEY.fullmatch(key.rpartition(".")[2]) or reads_as_note(text):
            return left_out("hook-wrong-field", f"{key} does not reach the model here", fix)
    if reads_as_note(stderr):
        detail = "with exit code 0, standard error does not reach the model"
        return left_out("hook-stderr", detail, fix)
    return None


def _as_object(stdout: str) -> dict[str, Any] | None:
    try:
        output = json.loads(stdout)
    except (ValueError, RecursionError):
        return None
    return output if isinstance(output, dict) else None


def _texts_in(output: dict[str, Any]) -> Iterator[tuple[str, str]]:
    fields = dict(output)
    specific = output.get("hookSpecificOutput")
    if isinstance(specific, dict):
        fields |= {f"hookSpecificOutput.{key}": value for key, value in specific.items()}
    for key, value in fields.items():
        if isinstance(value, str) and value.strip():
            yield key, value


def _silent(hook: Hook, stdout: str, stderr: str) -> Placement:
    if stdout or stderr:
        detail = f"what it prints is not for the model: {one_line(stdout or stderr, 80)}"
        return left_out(SILENT, detail, f"print {_wrapped(hook)}")
    wanted = "a task" if hook.event in ("UserPromptSubmit", "Stop") else "the paths"
    fix = f"give the eval {wanted} that the hook looks for"
    return left_out(SILENT, "it prints nothing here", fix)


def _wrapped(hook: Hook) -> str:
    specific = {"hookEventName": hook.event, "additionalContext": "..."}
    return json.dumps({"hookSpecificOutput": specific})
