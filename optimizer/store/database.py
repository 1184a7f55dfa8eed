"""The ledger's SQLite file: opening it where nothing may be written, and telling damage."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.store.upgrade import UNREADABLE

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The last is what a lost table or column gives."""
_PRIMARY_CODE = 0xFF


class Damaged(BadInput):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path}: is damaged ({cause}); move it aside, with any -wal and -shm file beside it. "
            "Transcripts will be reused. A tuning run that git has recorded resumes with its "
            "spend; any other must be started again, and its limit then counts from zero"
        )


@contextlib.contextmanager
def noticing_damage(path: Path) -> Iterator[None]:
    """Around SQL. A full, locked or read-only disk is no damage, and its error passes through."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise Damaged(path, "it holds text that is not UTF-8") from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code is None and isinstance(error, sqlite3.OperationalError):
            # Python's message would quote the row, which may be a held-out task's.
            raise Damaged(path, "it holds text that is not UTF-8") from None
        if code is not None and code & _PRIMARY_CODE in _DAMAGE:
            raise Damaged(path, error) from None
        raise


@contextlib.contextmanager
def decoding(path: Path, what: str) -> Iterator[None]:
    """Around making records from rows. SQLite keeps no checksums, so it sees no damage in those."""
    try:
        yield
    except UNREADABLE as error:
        raise Damaged(path, f"{what} cannot be read") from error


def is_writable(path: Path) -> bool:
    """Whether the file, its folder and SQLite's files beside it can be written or made."""
    folder = path.parent if path.parent.exists() else path.parent.parent
    return all(os.access(each, os.W_OK) for each in (folder, path) if each.exists())


def connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=30, check_same_thread=False, uri=isinstance(path, str))


def connect_read_only(path: Path) -> sqlite3.Connection:
    """See https://sqlite.org/wal.html#readonly for why `mode=ro` alone is not enough."""
    if not path.exists():
        return connect(":memory:")
    path.open("rb").close()  # The system says better than SQLite why a file cannot be read.
    address = path.absolute().as_uri()
    log = Path(f"{path}-wal")
    if not log.exists():
        return connect(f"{address}?immutable=1")
    if Path(f"{path}-shm").exists():
        return connect(f"{address}?mode=ro")
    # The latest writes are in the log, and SQLite reads it only where it can build its index.
    with tempfile.TemporaryDirectory() as scratch:
        for file in (path, log):
            shutil.copyfile(file, Path(scratch, file.name))
        in_memory = connect(":memory:")
        with contextlib.closing(connect(Path(scratch, path.name))) as copy:
            copy.backup(in_memory)
        return in_memory
