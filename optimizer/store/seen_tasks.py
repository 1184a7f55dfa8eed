"""The tasks that paid searches have seen, in any workspace or clone. None is held out again."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from optimizer.files.english import first_few
from optimizer.files.text import digest
from optimizer.store.ledger import Ledger
from optimizer.store.record_branch import RecordBranch
from optimizer.store.run_store import StoredRun
from optimizer.store.task_fingerprints import KnownTasks, Marks, marks_of, task_hash
from optimizer.store.upgrade import committed_tasks
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class SeenBySearch:
    run: str
    tasks: Marks
    held_out: list[str] | None = None
    """The hashes of its held-out tasks. None if the note was made afterwards."""


class SeenTasks:
    def __init__(self, record: RecordBranch, ledger: Ledger) -> None:
        self._record = record
        self._ledger = ledger

    def note(self, run: str, workspace: Workspace) -> None:
        """Before the search begins, since it may be killed at any moment."""
        tasks = marks_of(task.text for task in workspace.tuning_tasks)
        held_out = sorted(task_hash(task.text) for task in workspace.held_out)
        self._save(SeenBySearch(run, tasks, held_out))

    def note_from_transcripts(self) -> None:
        """Where the record has no note of a search, its transcripts show what it saw."""
        noted = {search.run for search in self._recorded()}
        for run in self._ledger.runs():
            if run.kind != "tune" or run.rehearsal or run.id in noted:
                continue
            if texts := self._ledger.tasks_run(run.id):
                self._save(SeenBySearch(run.id, marks_of(texts)))

    def _save(self, search: SeenBySearch) -> None:
        # A resumed run may have other tasks, so the name covers them too.
        entry = asdict(search)
        name = f"searched/{search.run}-{digest(entry)[:8]}.json"
        self._record.write(name, entry, f"Note the tasks of run {search.run}")

    def _recorded(self) -> list[SeenBySearch]:
        return [search for _, search in self._record.everywhere("searched", SeenBySearch)]

    def _all(self) -> list[SeenBySearch]:
        self.note_from_transcripts()
        searches = self._recorded()
        noted = {search.run for search in searches}
        for prefix, stored in self._record.everywhere("runs", StoredRun):
            run = stored.run
            if run.id not in noted and not run.rehearsal:
                texts = committed_tasks(self._record.whole, prefix, stored.baseline.commit)
                searches.append(SeenBySearch(run.id, marks_of(texts)))
        return searches

    def known(self) -> KnownTasks:
        """Every task that a paid search has seen."""
        marks: Marks = {}
        for search in self._all():
            marks |= search.tasks
        return KnownTasks(marks)

    def in_held_out(self, workspace: Workspace) -> list[str]:
        """The files in `reserve/` whose tasks a search has seen."""
        seen = {name for search in self._all() for name in _seen_by(search, workspace)}
        return sorted(workspace.file_of[name] for name in seen)

    def problem(self, workspace: Workspace) -> str | None:
        files = self.in_held_out(workspace)
        if not files:
            return None
        return (
            f"{first_few(files)}: not held out, since a paid search has seen the same task or "
            "nearly; move each to scenarios/ or delete it, and relock"
        )


def _seen_by(search: SeenBySearch, workspace: Workspace) -> Iterator[str]:
    """A task that was held out from a search stays so, even if it resembles a searched one."""
    marks = search.tasks
    if search.held_out is None:
        # What it held out is unknown, so only a former tuning task can have been reworded.
        present = {task_hash(task.text) for task in workspace.tuning_tasks}
        marks = {name: "" if name in present else drawn for name, drawn in marks.items()}
    known = KnownTasks(marks)
    held_out = set(search.held_out or ()) - marks.keys()
    for task in workspace.held_out:
        if task_hash(task.text) not in held_out and task.text in known:
            yield task.id
