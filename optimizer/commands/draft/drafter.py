"""Write tasks across the kinds of request, and have each labelled blind.

Each batch is saved as it comes.
"""

import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace

from optimizer.claude.faults import Fault
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import prompts
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.needs import HELD_OUT, TUNING, Need
from optimizer.commands.draft.prompts import STYLES, Label, Style, TaskKind, WantedTask, WrittenTask
from optimizer.errors import LimitReached, WordoptError
from optimizer.files.text import one_line
from optimizer.files.words import NearDuplicates
from optimizer.measure.progress import Progress
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks
from optimizer.workspace.workspace import Workspace

BATCH = 48
SPARE = 1.15
"""More are ordered than are needed, since some will be dropped."""
IDLE_SPARE = 4
"""Further orders for each round that brought nothing, so the last few do not hang on one task."""
MAX_ROUNDS = 12
MAX_IDLE_ROUNDS = 3
MAX_AVOIDED = 20


@dataclass
class DraftCounts:
    written: Counter[str] = field(default_factory=Counter)
    """By folder."""
    labelled: int = 0
    disputed: int = 0
    """Of those labelled, how many the blind label did not bear out."""
    repeats: int = 0
    problem: str = ""
    """Why the last call that failed did so."""
    limit: LimitReached | None = None
    """What ended the drafting, if a limit did."""


@dataclass(frozen=True)
class Draft:
    order: WantedTask
    task: WrittenTask
    label: Label


@dataclass(frozen=True)
class Miss:
    """A tuning task that the present wording got wrong."""

    kind: str
    task: str


@dataclass
class _Job:
    """Tasks for one set."""

    folder: str
    lacking: Need
    """Counted down as tasks are kept."""
    counted_under: Callable[[TaskKind], str | None]
    """The key of `lacking` that a task of this kind goes to."""
    batches: Callable[[int], list[list[WantedTask]]]
    """For what is lacking, with so many further orders."""
    weak: Container[str] = ()
    missed: Sequence[Miss] = ()


class Drafter:
    def __init__(
        self,
        workspace: Workspace,
        drafter_input: DrafterInput,
        goal: str,
        kinds: Sequence[TaskKind],
        *,
        ask: Ask,
        labelled: str,
        is_spent: Callable[[str], bool],
        progress: Progress,
        always_expect: bool = False,
        counts: DraftCounts | None = None,
        hidden: Sequence[Task] = (),
    ) -> None:
        """`is_spent` knows the tasks that were searched or opened, which cannot be held out.

        With `always_expect`, a positive names its skill even if there is no other.
        No prompt shows a `hidden` task.
        """
        has_siblings = len(drafter_input.skills) > 1 and workspace.checker.act.asks_only_for_a_call
        self._expects = always_expect or has_siblings
        self.counts = counts or DraftCounts()
        self.written: list[tuple[Task, Style]] = []
        self._workspace = workspace
        self._drafter_input = _without(drafter_input, hidden)
        self._goal = goal
        self._kinds = kinds
        self._ask = ask
        self._labelled = labelled
        self._is_spent = is_spent
        self._progress = progress
        self._seen = NearDuplicates()
        for task in workspace.tasks.values():
            self._seen.add(task.text, task.id)
        unseen = {task.id for task in hidden}
        self._tuning_tasks = [task for task in workspace.tuning_tasks if task.id not in unseen]
        self._ids = _free_ids(workspace)
        self._ordered: Counter[str | None] = Counter()
        """By kind."""
        self._rng = random.Random(len(workspace.tasks))

    def fill(self, folder: str, need: Need, jobs: int) -> None:
        """Evenly across the kinds. It counts `need` down, for as long as it can."""
        there = self._workspace.held_out if folder == HELD_OUT else self._workspace.tuning_tasks
        self._ordered = Counter(task.kind for task in there if not task.weak_kind)
        job = _Job(folder, need, lambda kind: kind.skill, lambda extra: self._batches(need, extra))
        self._work(job, jobs)

    def fill_orders(
        self,
        folder: str,
        orders: Sequence[WantedTask],
        weak: Container[str],
        missed: Sequence[Miss],
        jobs: int,
    ) -> None:
        """As many tasks as orders. Where one is dropped, another order's kind may take its place.

        Those of the `weak` kinds are marked, and each call sees the `missed` tasks of its kinds.
        """
        lacking: Need = Counter({None: len(orders)})
        turns = itertools.cycle(orders)

        def batches(extra: int) -> list[list[WantedTask]]:
            size = math.ceil(lacking[None] * SPARE) + extra if lacking[None] else 0
            taken = sorted(
                itertools.islice(turns, size),
                key=lambda each: (each.kind.skill or "", each.kind.name),
            )
            count = math.ceil(size / BATCH)
            return [_part(taken, number, count) for number in range(count)]

        self._work(_Job(folder, lacking, lambda _: None, batches, weak, missed), jobs)

    def _work(self, job: _Job, jobs: int) -> None:
        """Until nothing is lacking, the limit is reached or nothing more comes."""
        if job.lacking.total():
            self._progress.phase("drafting", job.lacking.total())
        idle_rounds = 0
        for _ in range(MAX_ROUNDS):
            batches = job.batches(idle_rounds * IDLE_SPARE)
            if not batches or idle_rounds >= MAX_IDLE_ROUNDS:
                return
            before = self.counts.written.total()
            try:
                self._run(batches, job, jobs)
            except LimitReached as limit:
                self.counts.problem = str(limit)
                self.counts.limit = limit
                return
            idle_rounds = idle_rounds + 1 if self.counts.written.total() == before else 0

    def _batches(self, need: Need, extra: int) -> list[list[WantedTask]]:
        """Each has both polarities, and few kinds, so that it can see what it has written."""
        positives = []
        for skill in self._drafter_input.skills:
            positives += self._orders(skill, need[skill], extra)
        negatives = self._orders(None, need[None], extra)
        count = math.ceil((len(positives) + len(negatives)) / BATCH)
        return [_part(positives, n, count) + _part(negatives, n, count) for n in range(count)]

    def _orders(self, skill: str | None, needed: int, extra: int) -> list[WantedTask]:
        kinds = [kind for kind in self._kinds if kind.skill == skill]
        orders = []
        for _ in range(math.ceil(needed * SPARE) + extra if kinds and needed else 0):
            kind = min(kinds, key=lambda kind: self._ordered[kind.name])
            turn = self._ordered[kind.name] + kinds.index(kind)
            orders.append(WantedTask(kind, STYLES[turn % len(STYLES)]))
            self._ordered[kind.name] += 1
        return sorted(orders, key=lambda order: kinds.index(order.kind))

    def _run(self, batches: list[list[WantedTask]], job: _Job, jobs: int) -> None:
        """Batches that were paid for are kept, even when another has stopped the work."""
        stop: WordoptError | None = None
        pool = ThreadPoolExecutor(jobs)
        try:
            futures = [
                pool.submit(self._draft, batch, self._avoid(batch), job.missed) for batch in batches
            ]
            for future in as_completed(futures):
                try:
                    self._keep(future.result(), job)
                except Fault as fault:
                    self.counts.problem = str(fault)
                except WordoptError as error:
                    stop = error if stop is None or isinstance(stop, LimitReached) else stop
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            raise stop

    def _avoid(self, batch: list[WantedTask]) -> list[str]:
        """Tuning tasks alone: once a task is held out, no later prompt sees it."""
        kinds = {order.kind.name for order in batch}
        alike = [task for task in self._tuning_tasks if task.kind in kinds]
        return [one_line(task.text, 120) for task in alike[-MAX_AVOIDED:]]

    def _draft(
        self, orders: list[WantedTask], avoid: list[str], missed: Sequence[Miss]
    ) -> list[Draft]:
        kinds = {order.kind.name for order in orders}
        seeds = [miss.task for miss in missed if miss.kind in kinds]
        drafter_input = self._drafter_input
        skills = list(dict.fromkeys(order.kind.skill for order in orders if order.kind.skill))
        skills = skills or list(drafter_input.skills)
        written = prompts.write(self._ask, self._goal, drafter_input, skills, orders, avoid, seeds)
        if not written:
            raise Fault("broken", "a reply held no task")
        # The order would tell the labeller what each was written as.
        random.Random(len(written)).shuffle(written)
        drafts = []
        # A reply that is cut off leaves some unlabelled, and asking again is cheaper than writing.
        for _ in range(2):
            tasks = [task.text for _, task in written]
            labels = (
                prompts.label(self._ask, self._goal, drafter_input, skills, tasks) if tasks else {}
            )
            drafts += [Draft(*written[number], label) for number, label in labels.items()]
            written = [each for number, each in enumerate(written) if number not in labels]
        if not drafts:
            raise Fault("broken", "a reply held no label")
        return drafts

    def _keep(self, drafts: list[Draft], job: _Job) -> None:
        kept = []
        self._rng.shuffle(drafts)
        for draft in drafts:
            self.counts.labelled += 1
            kind = draft.order.kind
            if not draft.label.is_sure or draft.label.skill != kind.skill:
                self.counts.disputed += 1
            elif draft.label.same_as is not None or self._seen.like(draft.task.text):
                self.counts.repeats += 1
            elif job.lacking[job.counted_under(kind)] > 0 and self._may_join(job.folder, draft):
                task = self._task(draft, is_weak=kind.name in job.weak)
                self._seen.add(task.text, task.id)
                job.lacking[job.counted_under(kind)] -= 1
                kept.append((task, draft.order.style))
        tasks = [task for task, _ in kept]
        add_tasks(self._workspace.root, job.folder, tasks)
        self.written += kept
        self.counts.written[job.folder] += len(tasks)
        for _ in tasks:
            self._progress.finished()
        if job.folder == TUNING:
            self._tuning_tasks += tasks

    def _may_join(self, folder: str, draft: Draft) -> bool:
        return folder == TUNING or not self._is_spent(draft.task.text)

    def _task(self, draft: Draft, *, is_weak: bool) -> Task:
        kind = draft.order.kind
        callees = self._workspace.callees
        fields = {
            "id": next(self._ids),
            "polarity": "positive" if kind.skill else "negative",
            **draft.task.fields,
            "kind": kind.name,
            "weak_kind": is_weak,
            "level": draft.order.style.level,
            **callees.expecting([kind.skill] if kind.skill and self._expects else []),
            "labelled": self._labelled,
        }
        return Task.model_validate(fields)


def _without(drafter_input: DrafterInput, hidden: Sequence[Task]) -> DrafterInput:
    """An example is a task on one line, which may have been cut."""
    examples = [
        example
        for example in drafter_input.examples
        if not any(one_line(task.text, len(example)) == example for task in hidden)
    ]
    return replace(drafter_input, examples=examples)


def _part(orders: list[WantedTask], number: int, parts: int) -> list[WantedTask]:
    return orders[number * len(orders) // parts : (number + 1) * len(orders) // parts]


def _free_ids(workspace: Workspace) -> Iterator[str]:
    names = (f"d{number:04}" for number in itertools.count(1))
    return (name for name in names if name not in workspace.tasks)
