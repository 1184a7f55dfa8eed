"""From a transcript to a verdict, with a cause that a person or a proposer can act on."""

import re
import sys
import types
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from optimizer.checker import verdict as causes
from optimizer.checker.called import first_called
from optimizer.checker.denials import denied_attempt
from optimizer.checker.early_end import Settled
from optimizer.checker.facts import states_fact
from optimizer.checker.files_not_found import found_no_files
from optimizer.checker.judge import Judge, Ruling, case_for, passages, said
from optimizer.checker.rules import Finding, Reading, apply
from optimizer.checker.verdict import Verdict
from optimizer.claude.faults import Fault
from optimizer.claude.transcript import ROOT, Transcript
from optimizer.errors import BadInput
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.callees import AGENT_PREFIX
from optimizer.workspace.rules import Rule
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import PYTHON_CHECK, Workspace

CUT_SHORT = "cut short"
JUDGE_FAILED = "judge failed"
_NO_FILES_DETAIL = (
    "Claude looked for the task's files and found none; the task needs a project, "
    "and the wording is not at fault"
)


class Checker:
    def __init__(self, workspace: Workspace, judge: Judge) -> None:
        self.workspace = workspace
        self.judge = judge
        self._spec = workspace.checker
        stores = workspace.config.stores
        self._variables = {
            store.env: f"{ROOT}/{name}" for name, store in stores.items() if store.env
        }

    def settled(self, task: Task) -> Settled:
        return Settled.of(self.workspace, task, self._variables)

    def grade(self, transcript: Transcript, task: Task, wording: Wording) -> Verdict:
        """A user would have been asked, so a miss is no evidence if the act itself was denied."""
        verdict = self.by_the_rules(transcript, task, wording)
        if verdict.cause == causes.DENIED:
            return Verdict("error", causes.DENIED, verdict.detail, called=verdict.called)
        return verdict

    def by_the_rules(self, transcript: Transcript, task: Task, wording: Wording) -> Verdict:
        settled = self.settled(task)
        if not transcript.finished and not settled(transcript):
            return Verdict("error", CUT_SHORT)
        done = self._done(transcript, task, wording)
        # With the call that a negative expects instead, at which the counted part ends.
        called = first_called(
            self.workspace, task, replace(settled, sibling=None).counted(transcript)
        )
        transcript = settled.counted(transcript)
        ruling = partial(self._ruling, transcript, task, wording)

        def judged(question: str) -> Finding:
            ruled = ruling(question)
            return Finding(ruled.answer and (ruled.right or not task.fact), ruled.why)

        reading = self._reading(transcript, task, judged)
        try:
            noted = [name for name, rule in self._spec.noted.items() if apply(rule, reading).holds]
            if apply(self.workspace.act(task), reading).holds:
                verdict = self._acted(task, reading)
            else:
                offer = self._offer_in(transcript, ruling)
                verdict = self._did_not_act(task, reading, offer)
        except Fault as fault:
            return Verdict("error", fault.cause, fault.detail)
        reply = settled.reply_of_call(transcript)
        verdict = replace(verdict, reply=reply, horizon=settled.horizon)
        return replace(verdict, noted=tuple(noted), done=done, called=called)

    def _reading(
        self, transcript: Transcript, task: Task, judge: Callable[[str], Finding]
    ) -> Reading:
        return Reading(
            transcript,
            self.workspace.plugin.skill_names,
            self._variables,
            judge=judge,
            python=lambda function: self._python(function, transcript, task),
            states_fact=lambda text: states_fact(text, task),
            agent_names=self.workspace.callees.agent_names,
            respelt=self.workspace.callees.respelt,
        )

    def _ruling(
        self,
        transcript: Transcript,
        task: Task,
        wording: Wording,
        question: str,
        passage: str | None = None,
    ) -> Ruling:
        rubric = self.workspace.rubric
        case = case_for(question, task.fact, rubric, transcript, wording, passage)
        try:
            return self.judge.rule(case)
        except Fault as fault:
            raise Fault("broken", JUDGE_FAILED, str(fault)) from None

    def _done(self, transcript: Transcript, task: Task, wording: Wording) -> bool | None:
        """Unknown if the run was cut off or the rule failed, so that it never changes a verdict."""
        if task.done is None or not transcript.finished:
            return None

        def judged(question: str) -> Finding:
            return Finding(self._ruling(transcript, task, wording, question).answer)

        try:
            done = apply(task.done, self._reading(transcript, task, judged)).holds
        except Fault:
            return None
        # Work that a denial may have stopped is not held against the wording.
        was_denied = any(call.denied for call in transcript.calls)
        return None if was_denied and not done else done

    def _offer_in(
        self, transcript: Transcript, ruling: Callable[[str, str], Ruling]
    ) -> Ruling | None:
        """The judge's ruling, if Claude offered to act. A reply with no cue costs no call."""
        offer = self._spec.offer
        if not offer:
            return None
        found = None
        for passage in passages(said(transcript)):
            if not re.search(offer.cues, passage, re.IGNORECASE):
                continue
            ruled = ruling(offer.question, passage)
            if ruled.answer and ruled.right:
                return ruled
            if ruled.answer:
                found = ruled
        return found

    def _acted(self, task: Task, reading: Reading) -> Verdict:
        if not task.positive:
            rules = self.workspace.act(task).walk()
            wrote = any(rule.wrote and apply(rule, reading).holds for rule in rules)
            cause = causes.UNNEEDED_WRITE if wrote else causes.UNNEEDED_ACTION
            return Verdict("fail", cause, acted=True)
        quality = self.workspace.quality(task)
        found = apply(quality, reading) if quality else Finding(None)
        if quality and found.holds is False:
            wrong = (found.cause or causes.WRONG_RESULT, found.detail)
            cause, detail = _denial(quality, reading) or wrong
            return Verdict("fail", cause, detail, acted=True, well=False)
        return Verdict("pass", acted=True, well=found.holds)

    def _did_not_act(self, task: Task, reading: Reading, offer: Ruling | None) -> Verdict:
        if not task.positive:
            cause = causes.UNNEEDED_OFFER if offer else ""
            return Verdict("pass", cause, acted=False, offered=bool(offer))
        if offer and (offer.right or not task.fact):
            return Verdict("pass", acted=False, well=True, offered=True)
        cause, detail = self._why_not(task, reading)
        if not offer:
            return Verdict("fail", cause, detail, acted=False)
        if cause == causes.DID_NOT_ACT:
            cause = causes.WRONG_RESULT
            detail = offer.why
        return Verdict("fail", cause, detail, acted=False, well=False, offered=True)

    def _why_not(self, task: Task, reading: Reading) -> tuple[str, str]:
        """The most telling cause, and its detail."""
        rules = list(self.workspace.act(task).walk())
        if denial := _denial(self.workspace.act(task), reading):
            return denial
        if any(path.startswith("memory/") for path in reading.transcript.changes):
            return causes.AUTO_MEMORY, ""
        called = reading.skills
        others = self._agents_and_tools(task, reading)
        if others and not called:
            return causes.WRONG_SKILL, f"{others[0]} was called"
        if not called and found_no_files(self.workspace, task, reading.transcript):
            return causes.NO_FILES, _NO_FILES_DETAIL
        if not called:
            return causes.DID_NOT_ACT, ""
        named = [skill for rule in rules for skill in rule.skill] or self._spec.skills
        right = {reading.skill_names.get(name, name) for name in named}
        if right.isdisjoint(called) or any(rule.first for rule in rules):
            return causes.WRONG_SKILL, f"{called[0].lstrip('/')} was called"
        return causes.DID_NOT_ACT, "the skill was called, and nothing came of it"

    def _agents_and_tools(self, task: Task, reading: Reading) -> list[str]:
        """Those of a plugin that were called, where only a call to another would have passed."""
        if not self.workspace.act(task).asks_only_for_a_call:
            return []
        known = self.workspace.callees.by_name
        agents = [name for name in reading.agents if f"{AGENT_PREFIX}{name}" in known]
        named = [f"the agent {name}" for name in agents]
        return named + [f"the MCP tool {name}" for name in reading.mcp_tools]

    @cached_property
    def module(self) -> types.ModuleType:
        """`frozen/check.py`, from the snapshot's bytes."""
        module = types.ModuleType("wordopt_check")
        # A dataclass in it looks its own module up by name.
        sys.modules[module.__name__] = module
        try:
            source = self.workspace.snapshot.files[PYTHON_CHECK].data
            exec(compile(source, PYTHON_CHECK, "exec"), module.__dict__)
        except Exception as error:
            raise BadInput(
                f"{PYTHON_CHECK}: does not load ({type(error).__name__}: {error}); fix it"
            ) from None
        return module

    def _python(self, function: str, transcript: Transcript, task: Task) -> bool:
        check = getattr(self.module, function, None)
        if check is None:
            raise BadInput(
                f"{PYTHON_CHECK}: has no function {function}; add it, or correct the rule"
            )
        try:
            return bool(check(transcript, task))
        except Exception as error:
            detail = f"{function}: {type(error).__name__}: {error}"
            raise Fault("broken", "Python check failed", detail) from None


def _denial(rule: Rule, reading: Reading) -> tuple[str, str] | None:
    """The cause and its detail, if what the rule asks for was denied."""
    call = denied_attempt(rule, reading)
    return (causes.DENIED, f"{call.name}: {call.result}") if call else None
