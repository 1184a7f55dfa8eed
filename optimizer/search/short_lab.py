"""The shortening's side of the real world: the lab's cells and commits, and texts to a length."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from optimizer.claude.faults import Fault
from optimizer.errors import BadInput
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.lint import Refusal, canonical, lint_shorter, tidy
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search.lab import BenchLab
from optimizer.search.short_texts import ShortBrief, ShortProposer
from optimizer.search.shorten import Losses, Texts
from optimizer.stats.cell_request import CellRequest
from optimizer.store.models import Candidate
from optimizer.workspace.callees import Callee
from optimizer.workspace.workspace import Workspace

TEXTS_A_CALL = 12
MOST_ASKS = 3
"""For each text. One that is refused so often stays as it is."""


def descriptions_by_skill(workspace: Workspace) -> dict[Callee, list[str]]:
    """The tuned texts that a shortening may change."""
    by_skill: dict[Callee, list[str]] = {}
    for name, text in workspace.baseline.items():
        surface = workspace.plugin.surfaces[name]
        is_listed = text and isinstance(kind_of(surface), ListedField)
        if is_listed and (owner := workspace.callees.owner(surface)):
            by_skill.setdefault(owner, []).append(name)
    if not by_skill:
        raise BadInput(
            "--shorten works on descriptions, and wordopt.yaml tunes none; add one under `surfaces`"
        )
    return by_skill


class ShortLab:
    def __init__(
        self, lab: BenchLab, workspace: Workspace, name: str, proposer: ShortProposer
    ) -> None:
        self.board = lab.board
        self.candidates = lab.candidates
        self._lab = lab
        self._workspace = workspace
        self._name = name
        self._proposer = proposer
        self._tasks = workspace.tuning_tasks
        self._by_skill = descriptions_by_skill(workspace)

    @property
    def texts(self) -> Texts:
        of_task: list[frozenset[str] | None] = []
        for task in self._tasks:
            named = self._workspace.callees.named_in(self._workspace.act(task))
            own = self._surfaces_of(named if task.positive else ())
            of_task.append(frozenset(own) if named else None)
        return Texts(list(self._by_skill.values()), of_task)

    def _surfaces_of(self, callees: Collection[Callee]) -> set[str]:
        return {name for callee in callees for name in self._by_skill.get(callee, ())}

    def measure(self, requests: Sequence[CellRequest[int, int, int]]) -> None:
        self._lab.measure(requests)

    def record(self) -> None:
        self._lab.record()

    def called(self, candidate: int, task: int) -> set[str]:
        (failure,) = self._lab.failures(candidate, [task])
        return self._surfaces_of([self._workspace.callees.find(n) for n in failure["called"]])

    def write(self, parent: Candidate, limits: Mapping[str, int], lost: Losses) -> dict[str, str]:
        tasks = sorted({task for each in lost.values() for task in each})
        told = dict(zip(tasks, self._lab.failures(parent.number, tasks), strict=True))
        failures = {name: [told[task] for task in each] for name, each in lost.items()}
        written: dict[str, str] = {}
        rejected: dict[str, tuple[str, str]] = {}
        for _ in range(MOST_ASKS):
            wanted = [name for name in limits if name not in written]
            for start in range(0, len(wanted), TEXTS_A_CALL):
                names = wanted[start : start + TEXTS_A_CALL]
                brief = ShortBrief(
                    parent.wording | written,
                    _only(limits, names),
                    _only(failures, names),
                    _only(rejected, names),
                )
                for name, text in self._ask(brief).items():
                    if refusal := self._lint(name, text, limits[name]):
                        rejected[name] = (text, refusal.message)
                        self._lab.rejections.add(refusal)
                    else:
                        written[name] = text
        return {name: text for name, text in written.items() if text != parent.wording[name]}

    def _ask(self, brief: ShortBrief) -> dict[str, str]:
        try:
            texts = self._proposer(brief)
        except Fault as fault:
            self._lab.note_fault(self._name, fault)
            return {}
        if not texts.keys() & brief.limits.keys():
            wanted = ", ".join(brief.limits)
            self._lab.rejections.add(Refusal("malformed", f"the reply has no text for {wanted}"))
        return {name: tidy(texts[name]) for name in brief.limits if name in texts}

    def _lint(self, name: str, text: str, limit: int) -> Refusal | None:
        tasks = [task.text for task in self._tasks]
        return lint_shorter(name, text, limit, self._workspace.plugin, tasks)

    def add(
        self, parent: Candidate, texts: Wording, place: str, why: str, aims: Collection[int]
    ) -> bool:
        wording = parent.wording | dict(texts)
        if canonical(wording) in (canonical(each.wording) for each in self.candidates):
            return False
        candidate = Candidate(len(self.candidates), parent.id, wording, self._name, why)
        candidate.aims = [self._tasks[task].id for task in aims]
        candidate.rewrite = place
        self._lab.add(candidate)
        return True


def _only(by_surface: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: by_surface[name] for name in names if name in by_surface}
