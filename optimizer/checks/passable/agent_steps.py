"""What a scripted agent does to act, worked out from the rule where no `steps` say."""

import fnmatch
import random
import re
from collections.abc import Sequence
from dataclasses import replace

from rstr.xeger import Xeger

from optimizer.checker.selftest import acted_out
from optimizer.claude.transcript import Transcript
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.waiting_skills import file_to_read
from optimizer.workspace.callees import Callee, Callees
from optimizer.workspace.rules import MCP_PREFIX, Rule, Step
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

_TRIES = 20


class Pretended(Step):
    """A call that is recorded and not made.

    Its input is made up to fit a pattern, so making it would fail, or do who knows what.
    """


def acting_steps(workspace: Workspace, task: Task) -> tuple[Step, ...]:
    """The task's own steps, else the checker's, else the least that meets its rule."""
    if task.steps:
        return task.steps
    rule = workspace.act(task)
    named = workspace.callees.named_in(rule)
    is_its_own = bool(named) and rule is not workspace.checker.act
    if workspace.checker.steps and not is_its_own:
        return workspace.checker.steps
    steps = _meeting(rule, workspace.callees)
    return (*(first for step in steps for first in _to_list(step, workspace.plugin)), *steps)


def _to_list(step: Step, plugin: Plugin) -> list[Step]:
    """A skill that waits for a file cannot be called before Claude has worked on one."""
    skill = plugin.skill_names.get(str(step.input.get("skill"))) if step.tool == "Skill" else None
    path = file_to_read(plugin, plugin.skills[skill]) if skill else None
    if path is None:
        return []
    return [Step(tool="Write", input={"file_path": f"{{project}}/{path}", "content": "\n"})]


def calling_step(callee: Callee, callees: Callees) -> Step:
    step = callees.step(callee)
    return Pretended(tool=step.tool) if callee.kind == "mcp" else step


def _meeting(rule: Rule, callees: Callees) -> list[Step]:
    """Nothing, for the rules that only their author can meet: `python`, `frontmatter` and `not`."""
    if rule.all_of:
        return [step for part in rule.all_of for step in _meeting(part, callees)]
    if rule.not_:
        return []
    if rule.any_of:
        # A skill or an agent is really called, which proves more.
        parts = sorted(rule.any_of, key=lambda part: not (part.skill or part.agent))
        return next(filter(None, (_meeting(part, callees) for part in parts)), [])
    if named := callees.named_in(rule):
        return [calling_step(named[0], callees)]
    if rule.tool:
        arguments = {key: _matching(pattern) for key, pattern in rule.input.items()}
        return [Pretended(tool=rule.tool, input=arguments)]
    if rule.read:
        return [Pretended(tool="Read", input={"file_path": _path(rule.read)})]
    if rule.wrote:
        content = f"{_matching(rule.contains or 'Written.')}\n{{fact}}\n"
        # A cell may write anywhere but in the plugin. Trying it there shows the refusal.
        step = Step if rule.wrote.startswith("plugin/") else Pretended
        return [step(tool="Write", input={"file_path": _path(rule.wrote), "content": content})]
    return [Step(say=_matching(rule.reply))] if rule.reply else []


def _matching(pattern: str) -> str:
    """A text that the pattern finds, if one comes up. Otherwise the check asks for `steps`."""
    generator = Xeger(random.Random(0), star_plus_limit=2)
    for _ in range(_TRIES):
        try:
            text: str = generator.xeger(pattern)
        except (KeyError, IndexError, ValueError):  # Syntax that it does not know.
            break
        if re.search(pattern, text, re.IGNORECASE):
            return text
    return ""


def _path(glob: str) -> str:
    place, _, rest = glob.partition("/")
    if "*" in place:
        place, rest = "project", glob
    rest = re.sub(r"\[!?(.)[^\]]*\]", r"\1", rest.replace("**/", ""))
    return f"{{{place}}}/{re.sub(r'[*?]+', 'x', rest)}"


def with_pretended(
    workspace: Workspace, task: Task, steps: list[Pretended], run: Transcript
) -> Transcript:
    """The real run, with these calls before its last reply. One to a tool it lacks has failed."""
    offered = run.init.get("tools") or ()
    made = [_concrete(step, offered) for step in steps]
    acted = acted_out(workspace, task, made)
    events = [event for event in acted.events if event["type"] != "result"]
    for step, answer in zip(made, events[1::2], strict=True):
        # Claude Code lists its Agent tool by an older name.
        if step.tool not in (*offered, "Agent"):
            why = "there is no such tool"
            if str(step.tool).startswith(MCP_PREFIX):
                why += ", or its server did not start"
            answer["message"]["content"][0] |= {"content": why, "is_error": True}
    replies = [n for n, event in enumerate(run.events) if event.get("type") == "assistant"]
    last = replies[-1] if replies else len(run.events)
    spliced = [*run.events[:last], *events, *run.events[last:]]
    return replace(run, events=spliced, changes=run.changes | acted.changes)


def _concrete(step: Step, offered: Sequence[str]) -> Step:
    """A name with a `*` becomes the first tool that fits it."""
    fitting = (name for name in offered if fnmatch.fnmatchcase(name, str(step.tool)))
    return Step(tool=next(fitting, step.tool), input=step.input)
