"""Apply a rule to a transcript.

A rule is true, false or still open (None). It is open while the run may go on and could change the
answer, or while it waits for the judge. So one function serves grading and ending a cell early.
"""

import fnmatch
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from optimizer.checker.reads import targets_read
from optimizer.checker.verdict import CONTRACT
from optimizer.claude.transcript import Call, Transcript, place
from optimizer.errors import BadInput
from optimizer.files.globs import fits_rule
from optimizer.files.schema import parse_yaml
from optimizer.workspace.rules import MCP_PREFIX, Rule

WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELL_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_SHELL_SEPARATORS = re.compile(r"[\s<>|;&=()]+")
_NOTE_FRONTMATTER = re.compile(r"\A\ufeff?---[ \t]*\r?\n(.*?\n)---[ \t]*(?:\r?\n|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    detail: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Reading:
    """A transcript, and what else its rules may consult."""

    transcript: Transcript
    skill_names: Mapping[str, str]
    variables: Mapping[str, str]
    """The shell variables that name a store, and the store's path."""
    judge: Callable[[str], Finding] | None = None
    python: Callable[[str], bool] | None = None
    states_fact: Callable[[str], bool] | None = None
    agent_names: Mapping[str, str] = field(default_factory=dict)
    respelt: Mapping[str, str] = field(default_factory=dict)
    """As `Callees.respelt`."""

    def seen(self, happened: bool, detail: str = "") -> Finding:
        """What has happened stays true; what has not is false only once the run is over."""
        if happened:
            return Finding(True)
        return Finding(False if self.transcript.finished else None, detail)

    @property
    def skills(self) -> list[str]:
        """The skills called, in order. The plugin's own go by their short names."""
        listed = self.transcript.init.get("skills") or ()
        qualified = any(":" in name for name in self.skill_names)
        names = []
        for call in self.transcript.calls:
            if call.name != "Skill":
                continue
            name = str(call.input.get("skill", "")).lstrip("/")
            # A bare name that Claude Code lists as such is a built-in skill, not the plugin's
            # namesake.
            built_in = qualified and name in listed and ":" not in name
            meant = self.skill_names.get(name) or self.respelt.get(name, name)
            names.append(f"/{name}" if built_in else meant)
        return names

    @property
    def agents(self) -> list[str]:
        """The agents called, in order. The plugin's own go by their short names."""
        calls = (call for call in self.transcript.calls if call.name == "Agent")
        called = (str(call.input.get("subagent_type", "general-purpose")) for call in calls)
        return [self.agent_names.get(name) or self.respelt.get(name, name) for name in called]

    @property
    def mcp_tools(self) -> list[str]:
        return [call.name for call in self.transcript.calls if call.name.startswith(MCP_PREFIX)]

    def paths(self, call: Call) -> list[str]:
        """The paths that a call names, a shell command's words included."""
        if call.name != "Bash":
            return [call.path] if call.path else []
        command = str(call.input.get("command"))
        expanded = _SHELL_VARIABLE.sub(lambda used: self.variables.get(used[1], used[0]), command)
        unquoted = re.sub("[\"']", "", expanded)
        return [place(word) for word in _SHELL_SEPARATORS.split(unquoted) if word]


def _search(pattern: str, value: Any) -> bool:
    text = value if isinstance(value, str) else json.dumps(value)
    return re.search(pattern, text, re.IGNORECASE) is not None


def apply(rule: Rule, reading: Reading) -> Finding:
    return _KINDS[rule.kind](rule, reading)


def _skill(rule: Rule, reading: Reading) -> Finding:
    return _called(rule, reading, reading.skills, reading.skill_names)


def _agent(rule: Rule, reading: Reading) -> Finding:
    return _called(rule, reading, reading.agents, reading.agent_names)


def _called(rule: Rule, reading: Reading, called: list[str], own: Mapping[str, str]) -> Finding:
    named = rule.skill or rule.agent
    wanted = meant_by(named, own)
    contenders = [name for name in called if name in wanted or name in own.values()]
    if rule.first and contenders:
        return Finding(contenders[0] in wanted, f"{contenders[0]} was called first")
    was_called = any(name in wanted for name in contenders)
    return reading.seen(was_called, f"no call to {' or '.join(named)}")


def meant_by(named: Iterable[str], own: Mapping[str, str]) -> set[str]:
    """The names as `Reading` gives them. A rival's skill also answers without its prefix."""
    meant = {own.get(name, name) for name in named}
    bare = {name.partition(":")[2] for name in meant if ":" in name and name not in own}
    return meant | (bare - own.keys())


def _mcp(rule: Rule, reading: Reading) -> Finding:
    called = any(fnmatch.fnmatchcase(tool, name) for tool in reading.mcp_tools for name in rule.mcp)
    return reading.seen(called, f"no call to {' or '.join(rule.mcp)}")


def _tool(rule: Rule, reading: Reading) -> Finding:
    calls = (call for call in reading.transcript.calls if call.name == rule.tool)
    found = any(_has_input(call, rule.input) for call in calls)
    return reading.seen(found, f"no such call to {rule.tool}")


def _has_input(call: Call, patterns: Mapping[str, str]) -> bool:
    return all(
        name in call.input and _search(pattern, call.input[name])
        for name, pattern in patterns.items()
    )


def _read(rule: Rule, reading: Reading) -> Finding:
    targets = targets_read(reading.transcript.calls, reading.variables)
    found = any(target.reaches(rule.read or "") for target in targets)
    return reading.seen(found, f"{rule.read} was not read")


def _written(pattern: str, reading: Reading) -> dict[str, str]:
    """The text of each file that fits. It is known only once the run is over."""
    if not reading.transcript.finished:
        return {}
    return {
        path: change.text
        for path, change in reading.transcript.changes.items()
        if change.kind != "removed" and fits_rule(pattern, path)
    }


def _wrote(rule: Rule, reading: Reading) -> Finding:
    pattern = rule.wrote or ""

    def counts(path: str) -> bool:
        is_excepted = any(fits_rule(each, path) for each in rule.other_than)
        return fits_rule(pattern, path) and not is_excepted

    texts = [text for path, text in _written(pattern, reading).items() if counts(path)]
    if rule.contains:
        texts = [text for text in texts if _search(rule.contains, text)]
        if not texts or not rule.states_fact:
            return reading.seen(bool(texts), f"no {pattern} holds {rule.contains}")
    if rule.states_fact:
        if reading.states_fact is None:
            return Finding(None)
        found = any(map(reading.states_fact, texts))
        return reading.seen(found, f"no {pattern} that was written states the fact")
    # A call shows the write while the run goes on, and so lets it end early.
    calls = (call for call in reading.transcript.calls if call.name in WRITERS and call.succeeded)
    found = bool(texts) or any(counts(call.path or "") for call in calls)
    return reading.seen(found, f"no {pattern} was written")


def _frontmatter(rule: Rule, reading: Reading) -> Finding:
    if not reading.transcript.finished:
        return Finding(None)
    written = _written(rule.frontmatter or "", reading)
    changes = reading.transcript.changes
    new = {path: text for path, text in written.items() if changes[path].kind == "added"}
    # Beside a new note, an edited file such as an index need not keep the contract.
    notes = new or written
    for path, text in notes.items():
        breaches = list(contract_breaches(rule, text))
        if breaches:
            return Finding(False, f"{path}: {'; '.join(breaches)}", CONTRACT)
    return Finding(bool(written), f"no {rule.frontmatter} was written")


def contract_breaches(rule: Rule, note: str) -> Iterator[str]:
    found = _NOTE_FRONTMATTER.match(note)
    try:
        fields = parse_yaml(found[1], "frontmatter") if found else None
    except BadInput:
        fields = None
    if not isinstance(fields, dict):
        yield "no valid frontmatter"
        return
    listed = fields.get("tags") or []
    if not isinstance(listed, list):
        listed = re.split("[, ]+", str(listed))
    tags = [str(tag).lstrip("#") for tag in listed]
    for name in rule.fields:
        if fields.get(name) in (None, "", []):
            yield f"no {name} field"
    for pattern in rule.tags:
        if not any(tag_fits(pattern, tag) for tag in tags):
            yield f"no {pattern} tag"
    for tag in tags:
        if any(tag_fits(pattern, tag) for pattern in rule.not_tags):
            yield f"{tag} must not be a tag"


def tag_fits(pattern: str, tag: str) -> bool:
    """`|` parts the choices, and `*` needs at least one character."""
    return any(fnmatch.fnmatchcase(tag, choice.replace("*", "?*")) for choice in pattern.split("|"))


def _reply(rule: Rule, reading: Reading) -> Finding:
    if not reading.transcript.finished:
        return Finding(None)
    found = _search(rule.reply or "", reading.transcript.reply)
    return Finding(found, f"the reply does not match {rule.reply}")


def _judge(rule: Rule, reading: Reading) -> Finding:
    if not (reading.judge and reading.transcript.finished):
        return Finding(None)
    return reading.judge(rule.judge or "")


def _python(rule: Rule, reading: Reading) -> Finding:
    if not (reading.python and reading.transcript.finished):
        return Finding(None)
    return Finding(reading.python(rule.python or ""), f"{rule.python}() says no")


def _combined(parts: tuple[Rule, ...], reading: Reading, decisive: bool) -> Finding:
    """The free rules go first, so that the judge is asked only if they leave the answer open."""
    findings = []
    for part in sorted(parts, key=_needs_judge):
        finding = apply(part, reading)
        if finding.holds is decisive:
            return finding
        findings.append(finding)
    if any(finding.holds is None for finding in findings):
        return Finding(None)
    return findings[0]


def _needs_judge(rule: Rule) -> bool:
    return any(inner.judge for inner in rule.walk())


def _not(rule: Rule, reading: Reading) -> Finding:
    assert rule.not_ is not None
    inner = apply(rule.not_, reading).holds
    holds = None if inner is None else not inner
    return Finding(holds, f"a forbidden `{rule.not_.kind}` rule holds")


_KINDS: dict[str, Callable[[Rule, Reading], Finding]] = {
    "skill": _skill,
    "agent": _agent,
    "mcp": _mcp,
    "tool": _tool,
    "read": _read,
    "wrote": _wrote,
    "frontmatter": _frontmatter,
    "reply": _reply,
    "judge": _judge,
    "python": _python,
    "any_of": lambda rule, reading: _combined(rule.any_of, reading, decisive=True),
    "all_of": lambda rule, reading: _combined(rule.all_of, reading, decisive=False),
    "not_": _not,
}
