"""A survey's tasks: drafted when they are wanted, from the skills' bodies, and kept."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import kinds
from optimizer.commands.draft.drafter import Drafter
from optimizer.commands.draft.drafter_input import DrafterInput, without_listed_texts
from optimizer.commands.draft.needs import TUNING, Need
from optimizer.commands.draft.projects import draft_projects
from optimizer.commands.draft.prompts import TaskKind
from optimizer.commands.survey.folder import GOAL, callee_of, with_new_tasks
from optimizer.files.text import digest
from optimizer.measure.progress import Progress
from optimizer.report.results.survey import SurveyedSkill
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.callees import Callees
from optimizer.workspace.task import BY_MODEL, BY_STAND_IN, EMPTY_FIXTURE, Task
from optimizer.workspace.task_edits import change_tasks, remove_tasks
from optimizer.workspace.workspace import Workspace


def skill_of(task: Task) -> str | None:
    return next(iter(task.expected), None)


class TaskSupply:
    def __init__(
        self,
        workspace: Workspace,
        skills: Sequence[SurveyedSkill],
        progress: Progress,
        *,
        rehearsal: bool,
    ) -> None:
        """The caller has the folder to itself."""
        self.workspace = workspace
        self.drafter_input = _drafter_input(workspace, skills)
        self.dry: set[str | None] = set()
        """The skills for which no more tasks can be had, and None if no negative can."""
        self.problem = ""
        self._progress = progress
        self._rehearsal = rehearsal
        ledger = Ledger(workspace.root)
        self._kinds = Memo(ledger, "kinds", list[TaskKind])
        self._asked_for_project: set[str] = set()
        self._remove_stale(Memo(ledger, "drafted from", str))

    def tasks(self) -> list[Task]:
        """Those of the skills that are measured now, and those of none."""
        wanted = {None, *self.drafter_input.skills}
        return [task for task in self.workspace.tuning_tasks if skill_of(task) in wanted]

    def _remove_stale(self, sources: Memo[str]) -> None:
        """A skill's tasks hold while it does the same thing, whatever its description says.

        A task for no skill may well be one for a skill that is new or has changed.
        """
        now = {name: digest(text) for name, text in self.drafter_input.skills.items()}
        changed = {name for name in now if sources.get(name) != now[name]}
        if not changed:
            return
        stale = [
            task.id for task in self.workspace.tuning_tasks if skill_of(task) in (None, *changed)
        ]
        if stale:
            remove_tasks(self.workspace, stale)
            self.workspace = with_new_tasks(self.workspace)
            self._progress.say(f"Some skills have changed, so {len(stale)} tasks are replaced.")
        for name in changed:
            self._kinds.forget(name)
            sources.put(name, now[name])

    def draft(self, need: Need, ask: Ask, jobs: int) -> None:
        """Each batch is saved as it comes. Raises `LimitReached`."""
        self._learn_kinds([skill for skill in need if skill], ask, jobs)
        known = (kind for name in self.drafter_input.skills for kind in self._kinds.get(name) or ())
        drafter = Drafter(
            self.workspace,
            self.drafter_input,
            GOAL,
            kinds.distinct(known),
            ask=ask,
            labelled=BY_STAND_IN if self._rehearsal else BY_MODEL,
            is_spent=lambda _: False,
            progress=self._progress,
            always_expect=True,
        )
        lacking = need.copy()
        try:
            drafter.fill(TUNING, lacking, jobs)
        finally:
            self.workspace = with_new_tasks(self.workspace)
        if drafter.counts.limit:
            raise drafter.counts.limit
        self.problem = drafter.counts.problem or self.problem
        self.dry |= {skill for skill in need if lacking[skill] == need[skill]}

    def _learn_kinds(self, skills: list[str], ask: Ask, jobs: int) -> None:
        def learn(part: list[str]) -> None:
            # With no word of the others, whose requests would be listed as negatives.
            alone = DrafterInput({name: self.drafter_input.skills[name] for name in part}, {}, [])
            try:
                found = kinds.list_all(ask, GOAL, alone).kinds
            except Fault as fault:
                self.problem = str(fault)
                return
            for name in part:
                self._kinds.put(name, [kind for kind in found if kind.skill in (name, None)])

        new = [name for name in skills if not self._kinds.get(name)]
        size = kinds.SKILLS_A_CALL
        pool = ThreadPoolExecutor(jobs)
        try:
            list(pool.map(learn, (new[start : start + size] for start in range(0, len(new), size))))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def lacking_projects(self) -> set[str]:
        """The ids of the tasks that have none, and were not asked about in this survey."""
        return {task.id for task in self.tasks() if not task.fixture} - self._asked_for_project

    def give_projects(self, ask: Ask, jobs: int) -> None:
        """A task is not run before it has its files, or is known to need none.

        Raises `LimitReached` if that left some without.
        """
        waiting = self.lacking_projects()
        if not waiting:
            return
        self._asked_for_project |= waiting
        made = draft_projects(self.workspace, ask, self._progress, jobs, waiting)
        self.workspace = with_new_tasks(self.workspace)
        bare = [task for task in self.tasks() if task.id in waiting and not task.fixture]
        if bare and not made.missing:
            # The stand-in's "needs none" is not written down, and here no real model follows it.
            change_tasks(self.workspace, {task.id: {"fixture": EMPTY_FIXTURE} for task in bare})
            self.workspace = with_new_tasks(self.workspace)
        self.problem = made.problem or self.problem
        if made.limit:
            raise made.limit


def _drafter_input(workspace: Workspace, skills: Sequence[SurveyedSkill]) -> DrafterInput:
    texts: dict[str, str] = {}
    for plugin in (workspace.plugin, *workspace.snapshot.rivals):
        callees = Callees(plugin)
        own = [skill for skill in skills if skill.plugin == plugin.name]
        files = [callees.file(callee_of(skill, callees)) for skill in own]
        names = [skill.name for skill in own]
        texts |= dict(zip(names, without_listed_texts(plugin, files), strict=True))
    return DrafterInput({skill.name: texts[skill.name] for skill in skills}, {}, [])
