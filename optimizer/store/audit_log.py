"""Every decision, promotion, revert and ramp step, in a hash-chained JSONL log.

A clone appends to `runs/audit.jsonl`, and commits it on `wordopt/record` under the name of its
first hash. So each clone has a chain of its own, and they never conflict. The chain shows an edit;
it does not stop someone who rewrites the file and the branch together.
"""

import json
import time
from collections.abc import Iterator
from typing import Any

from filelock import FileLock

from optimizer.errors import CheckFailed
from optimizer.files.text import digest, write_atomically
from optimizer.store.audit_entries import ENTRY_TYPES, AuditEntry
from optimizer.store.record_branch import RecordBranch
from optimizer.store.upgrade import UNREADABLE, Json, read_record
from optimizer.store.workspace_moves import AUDIT_LOG as LOG
from optimizer.store.workspace_moves import chain_name

FORMAT = 2
SANDBOX = "wordopt-sandbox-"
"""How the name of a side branch starts, that a promotion or its revert is committed on."""


def _verified(data: bytes, name: str) -> Iterator[Json]:
    """The lines as they are stored, since that is what the hashes cover."""
    previous = None
    for number, line in enumerate(data.splitlines(), 1):
        try:
            entry = json.loads(line)
            sound = entry["previous"] == previous and entry["hash"] == _hash(entry)
        except (ValueError, KeyError, TypeError):
            sound = False
        if not sound:
            raise CheckFailed(
                f"{name}:{number}: the audit log was edited, and its hash chain breaks here; "
                f"{_fix(name)}"
            )
        if entry["version"] not in range(1, FORMAT + 1):
            raise CheckFailed(
                f"{name}:{number}: has format {entry['version']}, and this wordopt reads "
                f"{FORMAT}; upgrade wordopt"
            )
        previous = entry["hash"]
        yield entry


def _fix(name: str) -> str:
    if name == LOG:
        return "delete it, and the copy in git stands"
    return "revert the commit that edited it"


def _hash(entry: Json) -> str:
    return digest({key: value for key, value in entry.items() if key != "hash"})


def _entry(line: Json) -> AuditEntry:
    try:
        event = line["event"]
        # A later wordopt may log events of its own.
        return read_record(ENTRY_TYPES.get(event, AuditEntry), event, line)
    except UNREADABLE as error:
        raise CheckFailed(
            f"the audit log's entry of {line.get('time')} cannot be read; upgrade wordopt"
        ) from error


class Audit:
    def __init__(self, record: RecordBranch) -> None:
        self._record = record
        self._path = record.repo.folder / LOG

    def _own(self) -> bytes:
        return self._path.read_bytes() if self._path.exists() else b""

    def _committed_chains(self) -> dict[str, list[Json]]:
        """The longest copy of each chain, since one tip may be behind another."""
        chains: dict[str, list[Json]] = {}
        for name, data in self._record.copies("audit"):
            chain = list(_verified(data, f"wordopt/record:{name}"))
            if len(chain) >= len(chains.get(name, [])):
                chains[name] = chain
        return chains

    def entries(self) -> list[AuditEntry]:
        """Those of every clone, oldest first. Raises `CheckFailed` if any was edited."""
        chains = self._committed_chains()
        own = list(_verified(self._own(), LOG))
        if own:
            name = chain_name(own[0]["hash"])
            committed = chains.get(name, [])
            # The file is written first, so after a kill it may be one entry ahead.
            if own[: len(committed)] != committed or len(own) > len(committed) + 1:
                raise CheckFailed(
                    f"{LOG}: the audit log differs from its copy on wordopt/record; {_fix(LOG)}"
                )
            chains[name] = own
        entries = [_entry(line) for chain in chains.values() for line in chain]
        return sorted(entries, key=lambda entry: entry.time)

    def append(self, event: str, **facts: Any) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            self.entries()  # Raises, so that nothing is added to a log that was edited.
            own = list(_verified(self._own(), LOG))
            entry = {"version": FORMAT, "time": time.time(), "event": event, **facts}
            _entry(entry)  # The log is never edited, so it must take nothing that is unreadable.
            entry["previous"] = own[-1]["hash"] if own else None
            entry["hash"] = _hash(entry)
            chain = [*own, entry]
            data = "".join(json.dumps(each) + "\n" for each in chain).encode()
            write_atomically(self._path, data)
            self._record.commit({chain_name(chain[0]["hash"]): data}, f"Audit: {event}")
