"""When a cell may end before Claude does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from optimizer.checker.rules import Reading, apply, meant_by
from optimizer.claude.held_calls import holding
from optimizer.claude.job import Job
from optimizer.claude.transcript import Call, Moment, Transcript
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.workspace.callees import calling
from optimizer.workspace.rules import Rule
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


class _Complete(Transcript):
    """All of a run that counts. What has not happened in it is taken never to happen."""

    @property
    def finished(self) -> bool:
        return True


@dataclass(frozen=True)
class Settled:
    """Whether a verdict can no longer change. Plain data, so that it can travel with a job."""

    act: Rule
    quality: Rule | None
    skill_names: Mapping[str, str]
    variables: Mapping[str, str]
    trigger_only: bool = False
    """Whether all that is asked is if a skill, an agent or an MCP tool is called."""
    last_calls: frozenset[str] = frozenset()
    """The skills, by every name, whose call ends the cell before the skill is loaded."""
    horizon: int | None = None
    """How many replies to the last user turn count."""
    agent_names: Mapping[str, str] = field(default_factory=dict)
    sibling: Rule | None = None
    """The call that a negative expects instead. Nothing from there on counts."""
    may_offer: bool = True
    respelt: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, task: Task, variables: Mapping[str, str]) -> "Settled":
        act = workspace.act(task)
        quality = workspace.quality(task)
        names = workspace.plugin.skill_names
        agents = workspace.callees.agent_names
        respelt = workspace.callees.respelt
        if quality or not act.asks_only_for_a_call:
            return cls(act, quality, names, variables, agent_names=agents, respelt=respelt)
        spec = workspace.checker
        # An offer comes at the end. And if positives run to the end, so must negatives.
        needs_the_end = bool(spec.offer or spec.quality)
        tuned = [workspace.plugin.surfaces[name] for name in workspace.baseline]
        needs_the_end |= any(kind_of(surface).needs_the_end for surface in tuned)
        last_calls = _last_calls(act, names, may_offer=bool(spec.offer))
        sibling = None
        if not needs_the_end and (siblings := workspace.siblings(task)):
            sibling = calling(siblings)
            last_calls |= _last_calls(sibling, names, may_offer=False)
        last_calls |= {listed for listed, meant in respelt.items() if meant in last_calls}
        return cls(
            act,
            quality,
            names,
            variables,
            trigger_only=True,
            last_calls=last_calls,
            horizon=None if needs_the_end else spec.horizon,
            agent_names=agents,
            sibling=sibling,
            respelt=respelt,
            may_offer=bool(spec.offer),
        )

    def __call__(self, transcript: Transcript) -> bool:
        if self.counted(transcript) is not transcript:
            return True
        reading = self._reading(transcript)
        acted = apply(self.act, reading).holds
        if not acted:
            # Another agent came first, and what it goes on to do would only cost.
            return acted is False and not transcript.finished and not self.may_offer
        return self.quality is None or apply(self.quality, reading).holds is not None

    def _reading(self, transcript: Transcript) -> Reading:
        return Reading(
            transcript,
            self.skill_names,
            self.variables,
            agent_names=self.agent_names,
            respelt=self.respelt,
        )

    def ending(self, job: Job) -> Job:
        """The job, made to end as soon as its verdict is settled."""
        rules = [self.act, self.sibling] if self.trigger_only else []
        tools = {name for rule in rules if rule for part in rule.walk() for name in part.mcp}
        return replace(holding(job, self.last_calls | tools), settled=self)

    def counted(self, transcript: Transcript) -> Transcript:
        """The part to grade, if the horizon or a call has closed it. Else the transcript itself."""
        within = events_within(transcript, self.horizon) if self.horizon else None
        deferred = self.sibling and self._call_that_meets(self.sibling, transcript)
        if deferred:
            within = min(deferred.index, within or deferred.index)
        if within is None and (transcript.finished or not self._has_last_call(transcript)):
            return transcript
        return _Complete(transcript.turns, transcript.events[:within], transcript.changes)

    def _has_last_call(self, transcript: Transcript) -> bool:
        return any(
            call.name == "Skill" and str(call.input.get("skill")).lstrip("/") in self.last_calls
            for call in transcript.calls
        )

    def reply_of_call(self, transcript: Transcript) -> int | None:
        """In which reply of its turn the call came that a trigger-only check asks about."""
        moment = self._call_that_meets(self.act, transcript) if self.trigger_only else None
        return moment.reply if moment else None

    def _call_that_meets(self, rule: Rule, transcript: Transcript) -> Moment | None:
        if not apply(rule, self._reading(transcript)).holds:
            return None
        for moment in transcript.moments:
            if not isinstance(moment.part, Call):
                continue
            so_far = Transcript(transcript.turns, transcript.events[: moment.index + 1])
            if apply(rule, self._reading(so_far)).holds:
                return moment
        return None


def events_within(transcript: Transcript, horizon: int) -> int | None:
    """How many events lie within the horizon, or None unless Claude works on past it."""
    works_on = False
    for moment in transcript.moments:
        if not moment.in_last_turn or moment.reply < horizon:
            continue
        if moment.reply > horizon:
            return moment.index
        works_on = works_on or isinstance(moment.part, Call)
    return len(transcript.events) if works_on else None


def _last_calls(act: Rule, names: Mapping[str, str], *, may_offer: bool) -> frozenset[str]:
    named = {name for rule in act.walk() for name in rule.skill}
    skills = meant_by(named, names)
    named |= skills - names.keys()
    if act.skill and act.first and not may_offer:
        # Whichever of the plugin's skills comes first decides.
        skills |= set(names.values())
    return frozenset(named | {name for name, skill in names.items() if skill in skills})
