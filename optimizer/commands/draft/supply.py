"""A workspace that is being filled: it writes tasks and their projects, and is read anew."""

from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path

from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.claude.text_model import Ask
from optimizer.commands.draft import renew
from optimizer.commands.draft.drafter import DraftCounts, Drafter, Miss
from optimizer.commands.draft.drafter_input import DrafterInput
from optimizer.commands.draft.needs import HELD_OUT, TUNING, Need
from optimizer.commands.draft.projects import draft_projects
from optimizer.commands.draft.prompts import STYLES, KindList, Style, WantedTask
from optimizer.files.text import digest
from optimizer.measure.options import Options
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import BY_MODEL, BY_STAND_IN, Task
from optimizer.workspace.workspace import Workspace


def opened(root: Path) -> Workspace:
    return Workspace(named_snapshot(Snapshot.take(root)))


class Supply:
    """Each batch is saved as it comes. Every method that writes may raise `LimitReached`."""

    def __init__(
        self,
        workspace: Workspace,
        drafter_input: DrafterInput,
        listed: KindList,
        ask: Ask,
        options: Options,
        jobs: int,
    ) -> None:
        self.workspace = workspace
        self.drafter_input = drafter_input
        self.listed = listed
        self.ask = ask
        self.counts = DraftCounts()
        self.projects = 0
        self.without_project: set[str] = set()
        """The ids of the tasks that got no usable answer."""
        self.project_problem = ""
        self._options = options
        self._jobs = jobs
        self._asked_for_project: set[str] = set()
        self._styles = Memo(Ledger(workspace.root), "style", str)
        self._is_spent = renew.spent_tasks(workspace)

    def style_of(self, task: Task) -> Style | None:
        """What it was ordered as, if it was drafted here and has not been edited."""
        asked = self._styles.get(digest(task.text))
        return next((style for style in STYLES if style.asked == asked), None)

    def write_evenly(self, folder: str, need: Need, hidden: Sequence[Task] = ()) -> list[Task]:
        """Across all kinds and styles. No prompt shows a `hidden` task."""
        return self._write(lambda drafter: drafter.fill(folder, need.copy(), self._jobs), hidden)

    def write_tuning(
        self, orders: Sequence[WantedTask], weak: Container[str], missed: Sequence[Miss]
    ) -> list[Task]:
        """Each call is shown the `missed` tasks of its kinds."""
        return self._write(lambda each: each.fill_orders(TUNING, orders, weak, missed, self._jobs))

    def write_weak_held_out(
        self, orders: Sequence[WantedTask], hidden: Sequence[Task]
    ) -> list[Task]:
        weak = {order.kind.name for order in orders}
        return self._write(
            lambda drafter: drafter.fill_orders(HELD_OUT, orders, weak, (), self._jobs), hidden
        )

    def _write(self, fill: Callable[[Drafter], None], hidden: Sequence[Task] = ()) -> list[Task]:
        drafter = Drafter(
            self.workspace,
            self.drafter_input,
            self.listed.goal,
            self.listed.kinds,
            ask=self.ask,
            labelled=BY_STAND_IN if self._options.rehearse else BY_MODEL,
            is_spent=self._is_spent,
            progress=self._options.progress,
            counts=self.counts,
            hidden=hidden,
        )
        try:
            fill(drafter)
        finally:
            for task, style in drafter.written:
                self._styles.put(digest(task.text), style.asked)
        if drafter.written:
            self.workspace = opened(self.workspace.root)
        if self.counts.limit:
            raise self.counts.limit
        return [task for task, _ in drafter.written]

    def give_projects(self, ids: Iterable[str]) -> None:
        """To those of these tasks that lack one."""
        if not (waiting := set(ids) - self._asked_for_project):
            return
        self._asked_for_project |= waiting
        made = draft_projects(self.workspace, self.ask, self._options.progress, self._jobs, waiting)
        self.workspace = opened(self.workspace.root)
        self.projects += made.written
        self.without_project |= made.unanswered
        self.project_problem = made.problem or self.project_problem
        if made.limit:
            raise made.limit
