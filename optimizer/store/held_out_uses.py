"""Each look at the reserve, kept in git so that the count survives a relock and a new clone.

An opening belongs to the tasks that it saw, and not to a workspace or a folder. It counts against
any reserve that holds one of them, so padding, splitting or moving a reserve resets nothing.
"""

import time
from dataclasses import asdict, dataclass, field, replace

from optimizer.store.confirmation import Confirmation
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.store.record_branch import RecordBranch
from optimizer.store.task_fingerprints import KnownTasks, Marks, marks_of, task_hash
from optimizer.workspace.workspace import Workspace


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
    """A rehearsal's openings stay in the ledger, and count for nothing."""

    def __init__(
        self,
        workspace: Workspace,
        record: RecordBranch,
        ledger: Ledger,
        *,
        rehearsal: bool,
        edit: str = "",
    ) -> None:
        self._workspace = workspace
        self._record = record
        self._rehearsed = Memo(ledger, "opening", HeldOutUse)
        # The ledger has a copy, so that deleting the branch forgets none of this clone's.
        self._copies = Memo(ledger, "paid-opening", HeldOutUse)
        self._rehearsal = rehearsal
        self._edit = edit
        self.tasks = sorted({task_hash(task.text) for task in workspace.held_out})

    def _all(self) -> list[HeldOutUse]:
        if self._rehearsal:
            return []
        self._record.fetch_once()
        return paid_uses(self._record, self._copies.values())

    def _seen_by(self, opening: HeldOutUse) -> list[str]:
        known = KnownTasks(opening.marks)
        return [task.id for task in self._workspace.held_out if task.text in known]

    def counted(self) -> list[HeldOutUse]:
        """The openings that saw any of today's tasks, oldest first."""
        return [opening for opening in self._all() if self._seen_by(opening)]

    def count(self) -> int:
        return len(self.counted())

    def opened_files(self) -> list[str]:
        """The reserve's files that must go, for it to be a new reserve."""
        seen = {name for opening in self._all() for name in self._seen_by(opening)}
        return sorted(self._workspace.file_of[name] for name in seen)

    def known(self) -> KnownTasks:
        """Every task that was ever opened, whether or not it is in today's reserve."""
        marks: Marks = {}
        for opening in self._all():
            marks = opening.marks | marks | opening.sketches
        return KnownTasks(marks)

    def was_rehearsed(self) -> bool:
        """Whether a rehearsal opened any of today's reserve."""
        return any(self._seen_by(opening) for opening in self._rehearsed.values())

    def of_workspace(self) -> list[HeldOutUse]:
        """The openings of today's reserve, and of earlier ones that are now in the run-set."""
        tasks = {task_hash(task.text) for task in self._workspace.tasks.values()}
        return [
            opening
            for opening in self._all()
            if not tasks.isdisjoint(opening.tasks) or self._seen_by(opening)
        ]

    def find(self, name: str) -> HeldOutUse | None:
        if self._rehearsal:
            return self._rehearsed.get(name)
        return next((opening for opening in self._all() if opening.id == name), None)

    def save(self, opening: HeldOutUse) -> None:
        if self._rehearsal:
            self._rehearsed.put(opening.id, opening)
            return
        sketches = marks_of(task.text for task in self._workspace.held_out)
        opening = replace(opening, sketches=sketches, edit=opening.edit or self._edit)
        step = "Open the reserve"
        if opening.result:
            step = f"Close the reserve: {opening.result.verdict}"
        message = f"{step} (opening {opening.number})"
        self._record.write(f"openings/{opening.id}.json", asdict(opening), message)
        self._copies.put(opening.id, opening)


def paid_uses(record: RecordBranch, copies: list[HeldOutUse] | None = None) -> list[HeldOutUse]:
    """Those of every workspace and clone, oldest first."""
    recorded = [opening for _, opening in record.everywhere("openings", HeldOutUse)]
    by_id: dict[str, HeldOutUse] = {}
    for opening in (*recorded, *(copies or ())):
        earlier = by_id[opening.id].result if opening.id in by_id else None
        if earlier is None or _was_regraded(opening.result, earlier):
            by_id[opening.id] = opening
    return sorted(by_id.values(), key=lambda opening: opening.opened)


def _was_regraded(result: Confirmation | None, earlier: Confirmation) -> bool:
    return result is not None and result.checker_version > earlier.checker_version
