"""Each use of the held-out tasks, kept in git so that the count survives a relock and a new clone.

A use belongs to the tasks that it saw, and not to a workspace or a folder. It counts against any
held-out set that has one of them, so padding, splitting or moving a set resets nothing.
"""

import time
from dataclasses import asdict, dataclass, field, replace

from optimizer.errors import Interrupted
from optimizer.store.confirmation import Confirmation
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.store.record_branch import RecordBranch
from optimizer.store.task_fingerprints import KnownTasks, Marks, marks_of, task_hash
from optimizer.workspace.workspace import Workspace


class UseNotPushed(Interrupted):
    """The run stops before the first held-out task, and can be resumed after a push."""


@dataclass
class HeldOutUse:
    id: str
    """Stands for the winner, baseline, models, reps, instrument and back end."""
    number: int
    tasks: list[str]
    opened: float = field(default_factory=time.time)
    result: Confirmation | None = None
    sketches: Marks = field(default_factory=dict)
    edit: str = ""
    """The `edit_id` of the wording that was tested."""

    @property
    def marks(self) -> Marks:
        return dict.fromkeys(self.tasks, "") | self.sketches


class HeldOutUses:
    """A rehearsal's uses stay in the ledger, and count for nothing."""

    def __init__(
        self,
        workspace: Workspace,
        record: RecordBranch,
        ledger: Ledger,
        *,
        rehearsal: bool,
        edit: str = "",
        count_on: str | None = None,
        fetch: bool = True,
    ) -> None:
        """Without `fetch`, it knows only the uses that this clone has heard of."""
        self._fetches = fetch
        self._workspace = workspace
        self._record = record
        self._rehearsed = Memo(ledger, "opening", HeldOutUse)
        # The ledger has a copy, so that deleting the branch forgets none of this clone's.
        self._copies = Memo(ledger, "paid-opening", HeldOutUse)
        self._rehearsal = rehearsal
        self._edit = edit
        self._count_on = count_on
        self.tasks = sorted({task_hash(task.text) for task in workspace.held_out})

    def _all(self) -> list[HeldOutUse]:
        if self._rehearsal:
            return []
        if self._fetches:
            self._record.fetch_once()
        return paid_uses(self._record, self._copies.values())

    def _seen_by(self, use: HeldOutUse) -> list[str]:
        known = KnownTasks(use.marks)
        return [task.id for task in self._workspace.held_out if task.text in known]

    def counted(self) -> list[HeldOutUse]:
        """The uses that saw any of today's tasks, oldest first."""
        return [use for use in self._all() if self._seen_by(use)]

    def count(self) -> int:
        return len(self.counted())

    def may_have_met(self) -> bool:
        """Whether a test of this edit has begun, or some test that has no answer yet."""
        return any(use.edit == self._edit or use.result is None for use in self.counted())

    def opened_files(self) -> list[str]:
        """The files that must go, for the held-out tasks to count as new."""
        seen = {name for use in self._all() for name in self._seen_by(use)}
        return sorted(self._workspace.file_of[name] for name in seen)

    def known(self) -> KnownTasks:
        """Every task that was ever used as held out, whether or not it still is."""
        marks: Marks = {}
        for use in self._all():
            marks = use.marks | marks | use.sketches
        return KnownTasks(marks)

    def was_rehearsed(self) -> bool:
        """Whether a rehearsal used any of today's held-out tasks."""
        return any(self._seen_by(use) for use in self._rehearsed.values())

    def of_workspace(self) -> list[HeldOutUse]:
        """The uses of today's held-out tasks, and of earlier ones that are now tuning tasks."""
        tasks = {task_hash(task.text) for task in self._workspace.tasks.values()}
        return [use for use in self._all() if not tasks.isdisjoint(use.tasks) or self._seen_by(use)]

    def find(self, name: str) -> HeldOutUse | None:
        if self._rehearsal:
            return self._rehearsed.get(name)
        return next((use for use in self._all() if use.id == name), None)

    def require_pushed(self, use: HeldOutUse) -> None:
        """A machine that may be lost at any moment would take the count with it."""
        if self._rehearsal or not self._count_on:
            return
        if not self._record.is_on(self._count_on, f"openings/{use.id}.json"):
            self.save(use)  # It may be known only from a cached ledger.
            raise UseNotPushed(
                f"held-out test {use.number} begins once its use is pushed to {self._count_on}"
            )

    def save(self, use: HeldOutUse) -> None:
        if self._rehearsal:
            self._rehearsed.put(use.id, use)
            return
        sketches = marks_of(task.text for task in self._workspace.held_out)
        use = replace(use, sketches=sketches, edit=use.edit or self._edit)
        message = f"Begin held-out test {use.number}"
        if use.result:
            message = f"End held-out test {use.number}: {use.result.verdict}"
        self._record.write(f"openings/{use.id}.json", asdict(use), message)
        self._copies.put(use.id, use)


def paid_uses(record: RecordBranch, copies: list[HeldOutUse] | None = None) -> list[HeldOutUse]:
    """Those of every workspace and clone, oldest first."""
    recorded = [use for _, use in record.everywhere("openings", HeldOutUse)]
    by_id: dict[str, HeldOutUse] = {}
    for use in (*recorded, *(copies or ())):
        earlier = by_id[use.id].result if use.id in by_id else None
        if earlier is None or _was_regraded(use.result, earlier):
            by_id[use.id] = use
    return sorted(by_id.values(), key=lambda use: use.opened)


def _was_regraded(result: Confirmation | None, earlier: Confirmation) -> bool:
    return result is not None and result.checker_version > earlier.checker_version
