"""What in a result says that a wording may do harm, whatever its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from optimizer.store.confirmation import (
    ORDINARY,
    Confirmation,
    Harm,
    OwnTasks,
    SkillChange,
    WorkDone,
)
from optimizer.store.gate_evidence import GateCause, GateReason


def guard_doubts(guard: Mapping[str, Harm]) -> list[GateReason]:
    """Harm that was found, or else harm that was not ruled out."""
    if guard.get(ORDINARY) == "harmed":
        return [GateReason("ordinary_harmed")]
    harmed = [name for name, state in guard.items() if state == "harmed"]
    if harmed:
        return [GateReason("harm", {"guarded": name}) for name in harmed]
    unsettled = [name for name, state in guard.items() if state == "unsettled"]
    return [GateReason("harm_not_ruled_out", {"guarded": name}) for name in unsettled]


def own_task_doubts(whose: Mapping[str, OwnTasks]) -> list[GateReason]:
    doubts = []
    for key, tasks in whose.items():
        if tasks.state == "harmed":
            doubts.append(GateReason("own_tasks_worse", {"tasks": key}))
        elif tasks.state == "unsettled":
            facts = {"tasks": key, "run": tasks.own_run, "own": tasks.own}
            doubts.append(GateReason("own_tasks_not_run", facts))
    return doubts


def done_doubts(done: Mapping[str, WorkDone]) -> list[GateReason]:
    return [
        GateReason("less_work_done", {"tasks": key, "before": work.baseline, "after": work.winner})
        for key, work in done.items()
        if work.state == "harmed"
    ]


def skill_doubts(skills: Mapping[str, SkillChange]) -> list[GateReason]:
    causes: dict[Harm, GateCause] = {"harmed": "skills_harmed", "unsettled": "skills_unsettled"}
    return [
        GateReason(cause, {"skills": names})
        for state, cause in causes.items()
        if (names := [name for name, change in skills.items() if change.state == state])
    ]


def harmed_skills(result: Confirmation | None, harms: Sequence[GateReason]) -> list[str]:
    """In this result, or in the others of its wording, which `harms` is from."""
    doubts = [*skill_doubts(result.skills if result else {}), *harms]
    found = [doubt.facts["skills"] for doubt in doubts if doubt.cause == "skills_harmed"]
    return list(dict.fromkeys(name for names in found for name in names))


def harm_in(others: Sequence[Confirmation]) -> list[GateReason]:
    """What a wording's other results say against it."""
    return [
        replace(harm, other_result=tuple(result.models))
        for result in others
        for harm in (*skill_doubts(result.skills), *_gravest_harms(result))
        if harm.cause != "skills_unsettled"
    ]


def _gravest_harms(result: Confirmation) -> list[GateReason]:
    if result.verdict == "worse":
        return [GateReason("worse")]
    if result.harms_ordinary:
        return [GateReason("ordinary_harmed")]
    tolerated = result.shortening.margin if result.shortening else 0.0
    if result.grid and result.grid["winner"] < result.grid["baseline"] - tolerated:
        return [GateReason("lost_on_tuning_tasks")]
    return (
        [doubt for doubt in own_task_doubts(result.whose) if doubt.cause == "own_tasks_worse"]
        or done_doubts(result.done)
        or [doubt for doubt in guard_doubts(result.guard) if doubt.cause == "harm"]
    )
