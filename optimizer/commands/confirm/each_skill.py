"""The guard of each skill, agent and tool, over both sets of tasks of a confirmation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.skill_guard import SkillGuard
from optimizer.store.confirmation import Harm, SkillChange
from optimizer.workspace.callees import Callee
from optimizer.workspace.workspace import Workspace

UNNAMED = "what only held-out tasks expect"
MOST_SINGLED_OUT = 3
"""A shortening that edits more skills than this gives no reason to suspect one before another."""
_GRAVEST_FIRST: tuple[Harm, ...] = ("harmed", "unsettled", "clear")


def own_names(workspace: Workspace) -> set[str]:
    """Of the plugin's skills and agents, and of the tools that its tuning tasks expect."""
    tools = [each for each in _expected(workspace) if each.kind == "mcp"]
    return set(map(workspace.callees.spelling, [*workspace.callees.own, *tools]))


def _expected(workspace: Workspace) -> set[Callee]:
    rules = map(workspace.act, workspace.tuning_tasks)
    return {each for rule in rules for each in workspace.callees.named_in(rule)}


class EachSkill:
    def __init__(
        self, workspace: Workspace, baseline: Wording, winner: Wording, *, shortening: bool = False
    ) -> None:
        callees = workspace.callees
        tuning = workspace.tuning_tasks
        # A name that only held-out tasks hold, or that Claude made up from one, could give it away.
        self._public = set(
            map(callees.spelling, {*callees.by_name.values(), *_expected(workspace)})
        )
        self._owners = workspace.owners([*tuning, *workspace.held_out])
        edited = [
            callees.owner(surface)
            for name, surface in workspace.plugin.surfaces.items()
            if winner.get(name) != baseline.get(name)
        ]
        self._edited = [callees.spelling(each) for each in edited if each]
        self._is_broad = shortening and len(set(self._edited)) > MOST_SINGLED_OUT
        if self._is_broad:
            self._edited = []

    def guard(self, table: PairedTable, seed: int = 0, *, held_out: bool = False) -> SkillGuard:
        """On a copy, so that the cells which it adds bias neither the test nor the counts."""
        owners = {task: name for task, name in self._owners.items() if task in table.tasks}
        # Every skill on the dearest model is most of a broad shortening's cost, so it is paid once.
        on_each_model = not (held_out and self._is_broad)
        return SkillGuard(
            table.ungrouped(), owners, first=self._edited, seed=seed, on_each_model=on_each_model
        )

    def together(
        self, tuning: Mapping[str, SkillChange], held_out: Mapping[str, SkillChange]
    ) -> dict[str, SkillChange]:
        """The counts add up, and the graver state stands."""
        found = dict(tuning)
        for name, change in held_out.items():
            takers = {taker: n for taker, n in change.taken_by.items() if taker in self._public}
            shown = replace(change, taken_by=takers)
            key = name if name in self._public else UNNAMED
            found[key] = _added(found[key], shown) if key in found else shown
        return dict(sorted(found.items()))


def _added(one: SkillChange, other: SkillChange) -> SkillChange:
    unsettled = [each for each in (one, other) if each.state == "unsettled"]
    return SkillChange(
        tasks=one.tasks + other.tasks,
        runs=one.runs + other.runs,
        before=one.before + other.before,
        after=one.after + other.after,
        state=min(one.state, other.state, key=_GRAVEST_FIRST.index),
        taken_by=dict((Counter(one.taken_by) + Counter(other.taken_by)).most_common()),
        given_up=bool(unsettled) and all(each.given_up for each in unsettled),
    )
