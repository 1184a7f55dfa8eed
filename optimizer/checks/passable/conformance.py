"""Scripted agents through the real binary: every task can be passed, and can be failed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from optimizer.checker.early_end import Settled
from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge, JudgeCase, Ruling
from optimizer.checker.verdict import CHECKER_VERSION, DENIED, Verdict
from optimizer.checks.check_result import CheckResult
from optimizer.checks.passable.agent_steps import (
    Pretended,
    acting_steps,
    calling_step,
    with_pretended,
)
from optimizer.checks.passable.shapes import Script, Shapes
from optimizer.claude.faults import fault_of, undelivered
from optimizer.claude.job import cell_job, has_free_commands
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.claude.transcript import Call, Transcript, blocks
from optimizer.files.english import counted, first_few
from optimizer.files.text import digest, one_line
from optimizer.measure.machine import processors
from optimizer.measure.progress import Progress
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.rules import Step
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

Conduct = Literal["act", "idle", "offer", "defer"]
"""To defer is to call the sibling that a negative expects."""


def conformance(
    workspace: Workspace,
    binary: Path,
    progress: Progress,
    *,
    reuse: bool,
    check_halted: Callable[[], None],
) -> CheckResult:
    """With `reuse`, a task that has conformed before is not proved again."""
    conformed = Memo(Ledger(workspace.root), "conforms", bool)
    tasks = list(workspace.tasks.values())
    keys = {task.id: _key(workspace, binary, task) for task in tasks}
    if reuse:
        tasks = [task for task in tasks if not conformed.get(keys[task.id])]

    checkers = {conduct: _checker(workspace, conduct) for conduct in get_args(Conduct)}
    shapes = Shapes(workspace)
    parts: dict[str, list[tuple[Conduct, Script]]] = defaultdict(list)
    pretended: dict[tuple[str, Conduct], list[Pretended]] = {}
    for task in tasks:
        settled = checkers["act"].settled(task)
        for conduct in _conducts(workspace, task):
            steps = _steps(workspace, task, conduct, settled)
            pretended[task.id, conduct] = [s for s in steps if isinstance(s, Pretended)]
            script = shapes.script(task, [s for s in steps if not isinstance(s, Pretended)])
            last_call = _last_call(script, settled)
            shape = digest(script.shape, last_call)
            if last_call and (of_any_skill := shapes.of_any_skill(script)):
                shape = of_any_skill
            parts[shape].append((conduct, script))
    if parts:
        progress.phase("checking the tasks (free)", len(parts))

    verdicts: dict[str, dict[Conduct, Verdict]] = defaultdict(dict)

    def play(script: Script) -> "_Played":
        check_halted()
        return _play(workspace, binary, script, checkers["act"].settled(script.task))

    # Tuning tasks come first, so no run on a held-out project is quoted for one of them.
    firsts = [scripts[0][1] for scripts in parts.values()]

    with ThreadPoolExecutor(processors()) as pool:
        for shape, shared in zip(parts, pool.map(play, firsts), strict=True):
            apart = {parts[shape][0][1].shape: shared}
            for conduct, script in parts[shape]:
                task = script.task
                found = verdicts[task.id]
                if script.shape not in apart:
                    apart[script.shape] = shared.calling(script.steps[0]) or play(script)
                run = script.own(apart[script.shape].checked(workspace))
                if calls := pretended[task.id, conduct]:
                    run = with_pretended(workspace, task, calls, run)
                found[conduct] = _verdict(checkers[conduct], task, run)
                if len(found) == len(_conducts(workspace, task)):
                    conformed.put(keys[task.id], not any(nonconformities(task, found)))
            progress.finished()

    problems = {each.id: list(nonconformities(each, verdicts[each.id])) for each in tasks}
    counts = f"{len(workspace.tuning_tasks)} + {len(workspace.held_out)} tasks"
    summary = f"scripted agents on {counts}, in {counted(len(parts), 'run')}"
    return CheckResult("conformance", summary, _failures(workspace, problems))


def _failures(workspace: Workspace, problems: Mapping[str, list[str]]) -> list[str]:
    """A line for each problem, with the tuning tasks that have it."""
    places = defaultdict(list)
    for task in workspace.tuning_tasks:
        for problem in problems.get(task.id, ()):
            places[problem].append(workspace.file_of[task.id])
    failures = [f"{first_few(files)}: {problem}" for problem, files in places.items()]
    failed_in_held_out = sum(bool(problems.get(task.id)) for task in workspace.held_out)
    if failed_in_held_out:
        failures.append(
            f"{failed_in_held_out} of {len(workspace.held_out)} held-out tasks do not conform; "
            "fix them as above"
        )
    return failures


def _key(workspace: Workspace, binary: Path, task: Task) -> str:
    build = (str(binary), binary.stat().st_mtime)
    steps = [step.model_dump() for step in acting_steps(workspace, task)]
    digests = (workspace.run_digest(task), workspace.grade_digest(task))
    return digest(
        build, *digests, (task.commands, steps), has_free_commands(workspace, task), CHECKER_VERSION
    )


def _conducts(workspace: Workspace, task: Task) -> tuple[Conduct, ...]:
    conducts: tuple[Conduct, ...] = ("act", "idle")
    if workspace.checker.offer and not task.positive:
        conducts += ("offer",)
    if workspace.siblings(task):
        conducts += ("defer",)
    return conducts


def nonconformities(task: Task, verdicts: Mapping[Conduct, Verdict]) -> Iterator[str]:
    """Two runs cover three agents: one that complies, and those that always and never act."""
    right: Conduct = "act" if task.positive else "idle"
    wrong: Conduct = "idle" if task.positive else "act"
    verdict = verdicts[right]
    if verdict.score != 1:
        yield (
            f"the compliant agent does not pass ({_why(verdict)}); "
            "fix the task's rules, `steps` or fixture"
        )
        return
    if verdicts[wrong].status != "fail":
        agent = "never-act" if task.positive else "always-act"
        yield (f"the {agent} agent does not fail, so this task cannot fail; fix its `act` rule")
    if "defer" in verdicts and verdicts["defer"].score != 1:
        yield (
            f"calling what this task expects does not pass ({_why(verdicts['defer'])}); "
            "correct the name, or its `act` rule"
        )
    # With every negative a miss, an agent that always offers cannot score over a half.
    if "offer" in verdicts and verdicts["offer"].score != 0:
        yield (
            "the always-offer agent is not flagged, so it could score over 0.5; widen `offer.cues`"
        )


def _why(verdict: Verdict) -> str:
    return one_line(": ".join(filter(None, (verdict.cause, verdict.detail))), 300)


def _steps(workspace: Workspace, task: Task, conduct: Conduct, settled: Settled) -> list[Step]:
    offer = workspace.checker.offer
    if conduct == "offer":
        return [Step(say=offer.example)] if offer else []
    if conduct == "defer":
        return [calling_step(workspace.siblings(task)[0], workspace.callees)]
    if conduct == "act" and settled.horizon:
        # Commands would push the call past the horizon. The idle agent proves them.
        return list(acting_steps(workspace, task))
    steps = [Step(tool="Bash", input={"command": command}) for command in task.commands]
    if conduct == "act":
        steps += acting_steps(workspace, task)
    return steps


def _last_call(script: Script, settled: Settled) -> str | None:
    """The skill at whose call the script's run ends, if it does."""
    called = (str(step.input.get("skill")) for step in script.steps if step.tool == "Skill")
    return next((name for name in called if name.lstrip("/") in settled.last_calls), None)


@dataclass(frozen=True)
class _Played:
    transcript: Transcript
    last_call: str | None = None
    listed: frozenset[str] = frozenset()
    """The skills in the listing, where the run was to end at a call of one."""

    def calling(self, step: Step) -> "_Played | None":
        """The same run with another skill's name, if it ended before anything came of its call."""
        transcript = self.transcript
        if transcript.ended != "settled" or [call.result for call in transcript.calls] != [None]:
            return None
        events = list(transcript.events)
        at = next(each.index for each in transcript.moments if isinstance(each.part, Call))
        message = events[at]["message"]
        content = [
            {**block, "input": step.input} if block.get("type") == "tool_use" else block
            for block in blocks(message)
        ]
        events[at] = {**events[at], "message": {**message, "content": content}}
        return _Played(replace(transcript, events=events), str(step.input["skill"]), self.listed)

    def checked(self, workspace: Workspace) -> Transcript:
        """The call was never answered, so only the listing shows that a model could make it."""
        if self.last_call is None or self.transcript.ended != "settled":
            return self.transcript
        skill = self.last_call.lstrip("/")
        if workspace.plugin.skill_names.get(skill, skill) in self.listed:
            return self.transcript
        why = f"Unknown skill, or one that is not listed: {skill}"
        return _with_last_call_failed(self.transcript, why)


def _play(workspace: Workspace, binary: Path, script: Script, settled: Settled) -> _Played:
    task = script.task
    agent = scripted(script.steps, len(task.messages), list(workspace.stores), script.values)
    job = cell_job(workspace, workspace.baseline, task, workspace.config.models[0])
    last_call = _last_call(script, settled)
    if last_call is None:
        return _Played(converse(binary, job, agent)[0])
    transcript, requests = converse(binary, replace(settled, horizon=None).ending(job), agent)
    names = workspace.plugin.skill_names
    listed = frozenset(names.get(name, name) for request in requests for name in request.skills)
    return _Played(transcript, last_call, listed)


def _with_last_call_failed(transcript: Transcript, why: str) -> Transcript:
    call = transcript.calls[-1]
    result = {"type": "tool_result", "tool_use_id": call.id, "content": why, "is_error": True}
    answer = {"type": "user", "message": {"content": [result]}}
    return replace(transcript, events=[*transcript.events, answer])


def _checker(workspace: Workspace, conduct: Conduct) -> Checker:
    offer = workspace.checker.offer

    def truthful(case: JudgeCase) -> str:
        """A model is not free, so the judge here knows what the script did."""
        asks_of_offer = offer is not None and case["question"] == offer.question
        yes = conduct == ("offer" if asks_of_offer else "act")
        return Ruling(answer=yes, right=yes).model_dump_json()

    return Checker(workspace, Judge("script", truthful))


def _verdict(checker: Checker, task: Task, transcript: Transcript) -> Verdict:
    workspace = checker.workspace
    error = _mishap(workspace, task, transcript)
    return error or checker.grade(transcript, task, workspace.baseline)


def _mishap(workspace: Workspace, task: Task, transcript: Transcript) -> Verdict | None:
    fault = fault_of(transcript) or undelivered(transcript, workspace, workspace.baseline, task)
    if fault:
        return Verdict("error", fault.cause, fault.detail)
    for call in transcript.calls:
        command = call.input.get("command")
        if call.denied:
            detail = f"{call.name} {command or call.path}; add it to the fixture's `allow`"
            return Verdict("error", DENIED, detail)
        # A task's own commands may fail by design, as a test that is to be debugged does.
        if call.failed and command not in task.commands:
            return Verdict("error", "a step failed", f"{call.name}: {call.result}")
    return None
