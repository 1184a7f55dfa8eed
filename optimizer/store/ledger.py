"""The SQLite ledger under `runs/`. Readers never wait for the run that is writing."""

import json
import threading
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar

from optimizer.claude.transcript import Transcript
from optimizer.errors import BadInput
from optimizer.files.text import write_atomically
from optimizer.store import database
from optimizer.store.models import Candidate, Cell, Run
from optimizer.store.receipts import Receipts
from optimizer.store.upgrade import read_record

T = TypeVar("T")
FORMAT = 3
LEDGER = "runs/ledger.sqlite"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, started REAL, record TEXT);
CREATE TABLE IF NOT EXISTS candidates (
    run TEXT, number INTEGER, record TEXT, PRIMARY KEY (run, number));
CREATE TABLE IF NOT EXISTS cells (
    key TEXT PRIMARY KEY, wording TEXT, scenario TEXT, model TEXT, rep INTEGER, polarity TEXT,
    level TEXT, sealed INTEGER, graded_by TEXT, verdict TEXT, usd REAL, seconds REAL,
    status TEXT);
CREATE TABLE IF NOT EXISTS uses (run TEXT, basis TEXT, key TEXT, UNIQUE (run, basis, key));
CREATE TABLE IF NOT EXISTS spend (
    run TEXT, kind TEXT, item TEXT, usd REAL, PRIMARY KEY (run, kind, item)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS memos (key TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
RECENT_CELLS = 300
_CELL_FIELDS = [field.name for field in fields(Cell)]
IGNORE = "*\n!README.md\n"


class Ledger:
    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / "runs"
        self.path = workspace / LEDGER
        self.writable = database.is_writable(self.path)
        self._lock = threading.RLock()
        self._receipts = Receipts(self.folder / "spend")
        if self.writable:
            self.folder.mkdir(exist_ok=True)
            if not (self.folder / ".gitignore").exists():
                write_atomically(self.folder / ".gitignore", IGNORE)
        with database.noticing_damage(self.path):
            connect = database.connect if self.writable else database.connect_read_only
            self._db = connect(self.path)
            weakref.finalize(self, self._db.close)
            self._prepare()

    def _prepare(self) -> None:
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise BadInput(
                f"{self.path}: has format {version}, and this wordopt reads {FORMAT}; "
                "upgrade wordopt"
            )
        if version == 0:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(_SCHEMA)
            self._restore_spend()
        elif version < FORMAT and self.writable:
            # Rows are upgraded as they are read. This keeps an older wordopt from the new ones.
            self._db.execute(f"PRAGMA user_version = {FORMAT}")
        self._db.execute("PRAGMA synchronous = NORMAL")
        if not self.writable:
            # A write to a copy in memory would be lost with no word.
            self._db.execute("PRAGMA query_only = ON")

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, database.noticing_damage(self.path), self._db:
            return self._db.execute(sql, values).fetchall()

    def records(self, shape: type[T], kind: str, sql: str, *values: Any) -> list[T]:
        """The JSON in each row that `sql` selects, as a `shape`."""
        rows = self.query(sql, *values)
        with database.decoding(self.path, f"a stored {kind}"):
            return [read_record(shape, kind, json.loads(text)) for (text,) in rows]

    def _cells(self, sql: str, *values: Any) -> list[Cell]:
        rows = self.query(sql, *values)
        with database.decoding(self.path, "a run of a task"):
            return [_cell(row) for row in rows]

    def _write_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._lock, database.noticing_damage(self.path), self._db:
            self._db.executemany(sql, rows)

    def save_run(self, run: Run) -> None:
        # Under the lock, so that an older state cannot overwrite a newer one.
        with self._lock:
            record = json.dumps(asdict(run))
            self.query("REPLACE INTO runs VALUES (?, ?, ?)", run.id, run.started, record)

    def update_run(self, run: Run) -> None:
        """Does nothing for work that is not kept as a run, such as drafting."""
        with self._lock:
            record = json.dumps(asdict(run))
            self.query("UPDATE runs SET record = ? WHERE id = ?", record, run.id)

    def delete_run(self, run: str) -> None:
        self._receipts.forget(run)
        for table, column in (
            ("runs", "id"),
            ("candidates", "run"),
            ("uses", "run"),
            ("spend", "run"),
        ):
            self.query(f"DELETE FROM {table} WHERE {column} = ?", run)

    def runs(self) -> list[Run]:
        """Oldest first."""
        sql = "SELECT record FROM runs ORDER BY started"
        return self.records(Run, "run", sql)

    def save_candidates(self, run: str, candidates: Iterable[Candidate]) -> None:
        rows = [(run, candidate.number, json.dumps(asdict(candidate))) for candidate in candidates]
        self._write_many("REPLACE INTO candidates VALUES (?, ?, ?)", rows)

    def candidates(self, run: str) -> list[Candidate]:
        sql = "SELECT record FROM candidates WHERE run = ? ORDER BY number"
        return self.records(Candidate, "candidate", sql, run)

    def save_cells(self, *cells: Cell) -> None:
        self._write_many(f"REPLACE INTO cells VALUES ({', '.join('?' * 13)})", map(_row, cells))

    def cell(self, key: str) -> Cell | None:
        found = self._cells("SELECT * FROM cells WHERE key = ?", key)
        return found[0] if found else None

    def delete_unused_cells(self, spared_wordings: set[str]) -> int:
        unused = self.query(
            "SELECT key, wording FROM cells WHERE NOT sealed AND key NOT IN (SELECT key FROM uses)"
        )
        keys = [key for key, wording in unused if wording not in spared_wordings]
        self._write_many("DELETE FROM cells WHERE key = ?", ((key,) for key in keys))
        for key in keys:
            self.transcript_path(key).unlink(missing_ok=True)
        return len(keys)

    def link(self, run: str, basis: str, *keys: str) -> None:
        """Runs share cells, so which run rests on which is kept apart from the cells."""
        self._write_many(
            "INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", ((run, basis, key) for key in keys)
        )

    def unlink(self, run: str) -> None:
        """For work that is not kept as a run. Its cells stay for reuse, until a prune."""
        self.query("DELETE FROM uses WHERE run = ?", run)

    def cells(self, run: Run) -> list[Cell]:
        """A run's cells on tuning tasks, in the order in which they finished."""
        sql = """SELECT cells.* FROM uses JOIN cells USING (key)
            WHERE run = ? AND basis = ? AND NOT sealed ORDER BY uses.rowid"""
        return self._cells(sql, run.id, run.basis)

    def tasks_run(self, run: str) -> list[str]:
        """The text of each tuning task of which the run has a transcript."""
        sql = """SELECT scenario, key FROM uses JOIN cells USING (key)
            WHERE run = ? AND NOT sealed ORDER BY uses.rowid"""
        texts: dict[str, str] = {}
        for task, key in self.query(sql, run):
            if task not in texts and (transcript := self.transcript(key)):
                texts[task] = "\n\n".join(transcript.turns)
        return list(texts.values())

    def recent_cells(self, backend: str) -> list[Cell]:
        """Some cells to price a new run from."""
        for run in reversed(self.runs()):
            cells = self.cells(run) if run.backend == backend else []
            if cells:
                return cells[-RECENT_CELLS:]
        return []

    def charge(self, run: str, kind: str, item: str, usd: float) -> None:
        sql = """INSERT INTO spend VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET usd = usd + excluded.usd"""
        with self._lock:
            self._receipts.add(run, kind, item, usd)
            self.query(sql, run, kind, item, usd)

    def _restore_spend(self) -> None:
        """A new ledger takes over what was charged in the one before it."""
        totals: dict[tuple[str, str, str], float] = {}
        for run, kind, item, usd in self._receipts:
            totals[run, kind, item] = totals.get((run, kind, item), 0.0) + usd
        rows = [(*piece, usd) for piece, usd in totals.items()]
        self._write_many("INSERT OR IGNORE INTO spend VALUES (?, ?, ?, ?)", rows)

    def spend(self, run: str) -> dict[str, tuple[int, float]]:
        """For each kind of work, how many pieces were started and what they cost."""
        rows = self.query(
            "SELECT kind, count(*), sum(usd) FROM spend WHERE run = ? GROUP BY kind", run
        )
        with database.decoding(self.path, "what was spent"):
            return {kind: (count, max(0.0, usd)) for kind, count, usd in rows}

    def was_charged(self, run: str, kind: str, item: str) -> bool:
        return bool(
            self.query(
                "SELECT 1 FROM spend WHERE run = ? AND kind = ? AND item = ?", run, kind, item
            )
        )

    def transcript_path(self, key: str, *, sealed: bool = False) -> Path:
        return self.folder / ("sealed" if sealed else "transcripts") / f"{key}.jsonl"

    def transcript(self, key: str, *, sealed: bool = False) -> Transcript | None:
        path = self.transcript_path(key, sealed=sealed)
        try:
            return Transcript.loads(path.read_text("utf-8", "replace"), str(path))
        except (FileNotFoundError, BadInput):
            return None


def _row(cell: Cell) -> tuple[Any, ...]:
    columns = {**vars(cell), "verdict": json.dumps(vars(cell.verdict))}
    return (*columns.values(), cell.verdict.status)


def _cell(row: Sequence[Any]) -> Cell:
    columns = dict(zip(_CELL_FIELDS, row, strict=False))
    return read_record(Cell, "cell", {**columns, "verdict": json.loads(columns["verdict"])})
