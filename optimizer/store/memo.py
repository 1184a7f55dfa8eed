"""Answers that were dear to get, kept in the ledger under a key."""

from typing import Generic, TypeVar

from optimizer.store.ledger import Ledger
from optimizer.store.upgrade import adapter

T = TypeVar("T")


class Memo(Generic[T]):
    """One kind of answer, all of one type. The key must cover all that the answer rests on."""

    def __init__(self, ledger: Ledger, kind: str, shape: type[T]) -> None:
        self._ledger = ledger
        self._kind = kind
        self._shape = shape

    def get(self, key: str) -> T | None:
        sql = "SELECT value FROM memos WHERE key = ? AND value != 'null'"
        found = self._ledger.records(self._shape, self._kind, sql, f"{self._kind} {key}")
        return found[0] if found else None

    def values(self) -> list[T]:
        sql = "SELECT value FROM memos WHERE key GLOB ? AND value != 'null'"
        return self._ledger.records(self._shape, self._kind, sql, f"{self._kind} *")

    def put(self, key: str, value: T) -> None:
        stored = adapter(self._shape).dump_json(value).decode()
        self._ledger.query("REPLACE INTO memos VALUES (?, ?)", f"{self._kind} {key}", stored)

    def copy_to(self, other: Ledger) -> None:
        for row in self._ledger.query("SELECT * FROM memos WHERE key GLOB ?", f"{self._kind} *"):
            other.query("REPLACE INTO memos VALUES (?, ?)", *row)

    def forget(self, key: str) -> None:
        self._ledger.query("DELETE FROM memos WHERE key = ?", f"{self._kind} {key}")
