"""What in a result says that a wording may do harm, whatever its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from optimizer.stats.group_counts import loss_could_be_chance
from optimizer.store.confirmation import (
    ORDINARY,
    Confirmation,
    Harm,
    OwnTasks,
    SkillChange,
    WorkDone,
)
from optimizer.store.counts import GroupCounts, PassCounts
from optimizer.store.gate_evidence import GateCause, GateReason

_SIDES = {"positives": "should", "negatives": "should_not"}
_GROUP_OF: dict[GateCause, str] = {
    "ordinary_harmed": "all",
    "lost_on_tuning_tasks": "all",
    "own_tasks_worse": "own",
    "less_work_done": "done",
}
_TESTED: tuple[GateCause, ...] = ("worse", "less_work_done", "skills_harmed")
"""Each is found by a test of its own, which has ruled out chance."""


def doubts_about(result: Confirmation) -> list[GateReason]:
    """Where it may do harm, but for harmed skills. One refused for no gain needs nothing said."""
    if not result.is_promising:
        lost = result.verdict == "worse" or result.harms_ordinary
        return [_with_counts(drop, result) for drop in _drops(result)] if lost else []
    # A shortening may lose a little, and the guard says where it has lost more.
    drops = [] if result.shortening else _drops(result)
    found = [*drops]
    if result.verdict == "confirmed":
        found += [each for each in skill_doubts(result.skills) if each.cause == "skills_unsettled"]
        dropped = {drop.facts["guarded"] for drop in drops}
        found += guard_doubts(
            {name: result.guard[name] for name in result.guard if name not in dropped}
        )
    found += [*own_task_doubts(result.whose), *done_doubts(result.done)]
    return [_with_counts(doubt, result) for doubt in found]


def _drops(result: Confirmation) -> list[GateReason]:
    """Each side of the held-out tasks that lost ground."""
    dropped = []
    for name in (*(f"hard {side}" for side in _SIDES), *_SIDES):
        seen = _group(result, "reserve", name)
        rates = result.by.get("polarity", {}).get(name.removesuffix("s"))
        if seen.loss > 0 if seen else rates and rates.gain < -1e-9:
            dropped.append(GateReason("got_worse", {"guarded": name}))
    return dropped


def _with_counts(doubt: GateReason, result: Confirmation) -> GateReason:
    if skills := doubt.facts.get("skills"):
        changes = (result.skills[name] for name in skills)
        counts = (PassCounts(each.tasks, each.runs, each.before, each.after) for each in changes)
        total = sum(counts, PassCounts())
        return replace(doubt, seen=GroupCounts(**vars(total))) if total.runs else doubt
    name = doubt.facts.get("guarded") or _GROUP_OF.get(doubt.cause, "")
    if doubt.cause == "worse":
        name = "hard all" if result.weak_kinds else "all"
    elif name == ORDINARY:
        name = "all"
    return replace(doubt, seen=_group(result, doubt.facts.get("tasks", "reserve"), name))


def _group(result: Confirmation, tasks: str, name: str) -> GroupCounts | None:
    """A record with no `groups` may still have the totals of each side."""
    if tasks in result.groups:
        return result.groups[tasks].get(name)
    pair = result.counts.get(tasks)
    if name.startswith("hard "):
        pair = result.weak_kinds.counts if result.weak_kinds else None
    side = _SIDES.get(name.removeprefix("hard "))
    if pair is None or side is None:
        return None
    before, after = getattr(pair.before, side), getattr(pair.after, side)
    return GroupCounts(after.tasks, after.runs, before.passed, after.passed)


def could_be_chance(doubt: GateReason) -> bool | None:
    """None if the record holds too little to say."""
    if doubt.cause in _TESTED:
        return False
    if doubt.cause == "skills_unsettled":
        return True
    return loss_could_be_chance(doubt.seen) if doubt.seen else None


def ordinary_loss_could_be_chance(result: Confirmation) -> bool | None:
    return could_be_chance(_with_counts(GateReason("ordinary_harmed"), result))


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
        replace(_with_counts(harm, result), other_result=tuple(result.models))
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
        return [GateReason("lost_on_tuning_tasks", {"tasks": "run_set"})]
    return (
        [doubt for doubt in own_task_doubts(result.whose) if doubt.cause == "own_tasks_worse"]
        or done_doubts(result.done)
        or [doubt for doubt in guard_doubts(result.guard) if doubt.cause == "harm"]
    )
