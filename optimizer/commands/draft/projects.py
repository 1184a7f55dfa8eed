"""A small project for each task that speaks of files, so that Claude does not find none.

The model is asked about every task that has no fixture, since patterns miss many that need one.
"""

import itertools
import shutil
import threading
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from optimizer.checks.stand_in_drafts import stand_in_projects
from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask
from optimizer.commands.draft.project_prompt import BATCH, Project, prompt_for, read_projects
from optimizer.errors import LimitReached
from optimizer.files.schema import dump_yaml
from optimizer.files.text import digest, write_atomically
from optimizer.files.tree import write_tree
from optimizer.files.words import sentences
from optimizer.measure.progress import Progress
from optimizer.workspace.task import BY_MODEL, EMPTY_FIXTURE, Task
from optimizer.workspace.task_edits import change_tasks
from optimizer.workspace.workspace import Workspace

# What a reply leaves out is asked again in smaller batches, so a task that draws a refusal ends
# up alone.
BATCH_SIZES = (BATCH, 3, 1)
MAX_FRUITLESS_CALLS = 12
"""In a row. After that many, more calls would only cost money."""


@dataclass(frozen=True)
class ProjectsDrafted:
    written: int
    """How many tasks got a project."""
    unanswered: frozenset[str]
    """The ids of the tasks that got no usable answer. Another call asks about just these."""
    problem: str
    """Why some are missing. It never quotes a task or a reply."""
    limit: LimitReached | None = None
    """What ended the drafting, if a limit did."""

    @property
    def missing(self) -> int:
        return len(self.unanswered)


def draft_projects(
    workspace: Workspace,
    ask: Ask,
    progress: Progress,
    jobs: int,
    only: Container[str] | None = None,
) -> ProjectsDrafted:
    """Saves each batch as it comes. The workspace must be opened again to see the projects.

    `only` has the ids of the tasks to ask about, if not all that lack one.
    """
    waiting = [task for task in _without_project(workspace) if only is None or task.id in only]
    if not waiting:
        return ProjectsDrafted(0, frozenset(), "")
    progress.phase("projects", len(waiting))
    drafter = _Drafter(workspace, ask, progress)
    for size in BATCH_SIZES:
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(drafter.draft, _batches(workspace, waiting, size)))
        waiting = [task for task in waiting if task.id not in drafter.answered]
    problem = drafter.problem if waiting else ""
    unanswered = frozenset(task.id for task in waiting)
    return ProjectsDrafted(drafter.written, unanswered, problem, drafter.limit)


def _without_project(workspace: Workspace) -> list[Task]:
    """In an order that says nothing of their labels."""
    replaceable = set(stand_in_projects(workspace))
    tasks = [
        task
        for task in workspace.tasks.values()
        if task.id in replaceable or not (task.fixture or workspace.config.fixture)
    ]
    return sorted(tasks, key=lambda task: digest(task.text))


def _batches(workspace: Workspace, tasks: Sequence[Task], size: int) -> Iterator[list[Task]]:
    """Never across the split, or a held-out task could colour a tuning task's project."""
    for sealed in (False, True):
        side = [task for task in tasks if workspace.is_sealed(task) == sealed]
        for start in range(0, len(side), size):
            yield side[start : start + size]


def _field(workspace: Workspace) -> str:
    """The goal, less any sentence that it shares with the wording being tuned."""
    wording = " ".join(" ".join(workspace.baseline.values()).split())
    goal = sentences(" ".join(workspace.config.goal.split()))
    return " ".join(sentence for sentence in goal if sentence not in wording)


class _Drafter:
    def __init__(self, workspace: Workspace, ask: Ask, progress: Progress) -> None:
        self.answered: set[str] = set()
        self.written = 0
        self.problem = ""
        self.limit: LimitReached | None = None
        self._workspace = workspace
        self._ask = ask
        self._progress = progress
        self._field = _field(workspace)
        self._shelf = _Shelf(workspace)
        self._lock = threading.Lock()
        self._fruitless_calls = 0

    def draft(self, batch: Sequence[Task]) -> None:
        if self.limit or self._fruitless_calls >= MAX_FRUITLESS_CALLS:
            return
        problem = "the model's replies held no usable project"
        reply = ""
        try:
            reply = self._ask(prompt_for([task.text for task in batch], self._field))
        except LimitReached as error:
            with self._lock:
                self.limit = error
                self.problem = str(error)
            return
        except Fault as fault:
            # Its detail may quote the request.
            problem = fault.cause
        by_number = read_projects(reply)
        projects = {task.id: by_number[n] for n, task in enumerate(batch, 1) if n in by_number}
        with self._lock:
            self._keep(projects)
            self._fruitless_calls = 0 if projects else self._fruitless_calls + 1
            if len(projects) < len(batch) and not self.limit:
                self.problem = problem

    def _keep(self, projects: dict[str, Project]) -> None:
        changes = {}
        for name, project in projects.items():
            task = self._workspace.tasks[name]
            # The stand-in's "needs none" is not kept, so that a real model is still asked.
            if project.files or project.drafted_by == BY_MODEL:
                changes[name] = {"fixture": self._shelf.put(task, project)}
        if changes:
            change_tasks(self._workspace, changes)
        for name, project in projects.items():
            self.answered.add(name)
            self.written += bool(project.files)
            self._progress.finished()


class _Shelf:
    """Writes fixtures, and never over one that a person made or another task uses."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._taken = {EMPTY_FIXTURE}
        for path in workspace.snapshot.files:
            parts = path.split("/")
            if len(parts) > 2 and parts[1] == "fixtures":
                self._taken.add(parts[2].removesuffix(".yaml").casefold())
        self._users = Counter(task.fixture for task in workspace.tasks.values())

    def put(self, task: Task, project: Project) -> str:
        """Gives the fixture's name."""
        if not project.files:
            return EMPTY_FIXTURE
        home = "reserve" if self._workspace.is_sealed(task) else "frozen"
        name = self._name_for(task)
        folder = self._workspace.root / home / "fixtures" / name
        spec: dict[str, Any] = {"version": 1, "drafted": project.drafted_by}
        if project.git:
            spec["git"] = True
        if project.staged:
            spec["staged"] = list(project.staged)
        if folder.is_dir():
            shutil.rmtree(folder)
        write_tree(folder, project.files)
        # Last, so that a stand-in's project keeps its mark until all of it is replaced.
        write_atomically(folder.with_name(f"{name}.yaml"), dump_yaml(spec))
        return name

    def _name_for(self, task: Task) -> str:
        if task.fixture and self._users[task.fixture] == 1:
            return task.fixture
        numbered = (f"{task.id[:90]}-{number}" for number in itertools.count(2))
        names = itertools.chain([task.id], numbered)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name
