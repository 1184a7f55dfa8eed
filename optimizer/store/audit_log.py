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
from optimizer.store.gate_evidence import Evidence, GateReason
from optimizer.store.record_branch import RecordBranch
from optimizer.store.upgrade import read_record
from optimizer.store.workspace_moves import AUDIT_LOG as LOG
from optimizer.store.workspace_moves import chain_name

FORMAT = 2
SANDBOX = "wordopt-sandbox-"
"""How the name of a side branch starts, that a promotion or its revert is committed on."""
AuditEntry = dict[str, Any]


def _entries(data: bytes, name: str) -> Iterator[AuditEntry]:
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


def _hash(entry: AuditEntry) -> str:
    return digest({key: value for key, value in entry.items() if key != "hash"})


class Audit:
    def __init__(self, record: RecordBranch) -> None:
        self._record = record
        self._path = record.repo.folder / LOG

    def _own(self) -> bytes:
        return self._path.read_bytes() if self._path.exists() else b""

    def _committed_chains(self) -> dict[str, list[AuditEntry]]:
        """The longest copy of each chain, since one tip may be behind another."""
        chains: dict[str, list[AuditEntry]] = {}
        for name, data in self._record.copies("audit"):
            chain = list(_entries(data, f"wordopt/record:{name}"))
            if len(chain) >= len(chains.get(name, [])):
                chains[name] = chain
        return chains

    def entries(self) -> list[AuditEntry]:
        """Those of every clone, oldest first. Raises `CheckFailed` if any was edited."""
        chains = self._committed_chains()
        own = list(_entries(self._own(), LOG))
        if own:
            name = chain_name(own[0]["hash"])
            committed = chains.get(name, [])
            # The file is written first, so after a kill it may be one entry ahead.
            if own[: len(committed)] != committed or len(own) > len(committed) + 1:
                raise CheckFailed(
                    f"{LOG}: the audit log differs from its copy on wordopt/record; {_fix(LOG)}"
                )
            chains[name] = own
        entries = [entry for chain in chains.values() for entry in chain]
        return sorted(entries, key=lambda entry: entry["time"])

    def append(self, event: str, **facts: Any) -> AuditEntry:
        self._path.parent.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            self.entries()  # Raises, so that nothing is added to a log that was edited.
            own = list(_entries(self._own(), LOG))
            entry = {"version": FORMAT, "time": time.time(), "event": event, **facts}
            entry["previous"] = own[-1]["hash"] if own else None
            entry["hash"] = _hash(entry)
            chain = [*own, entry]
            data = "".join(json.dumps(each) + "\n" for each in chain).encode()
            write_atomically(self._path, data)
            self._record.commit({chain_name(chain[0]["hash"]): data}, f"Audit: {event}")
        return entry


def wording_of(entry: AuditEntry) -> tuple[str, str]:
    """The run and the candidate that an entry is about."""
    return entry["run"], entry["candidate"]


def reasons_of(decision: AuditEntry) -> tuple[GateReason, ...]:
    return read_record(tuple[GateReason, ...], "gate reasons", decision)


def evidence_of(decision: AuditEntry) -> Evidence[GateReason]:
    return read_record(Evidence[GateReason], "gate evidence", decision["evidence"])


def of_kind(entries: list[AuditEntry], *events: str) -> list[AuditEntry]:
    return [entry for entry in entries if entry["event"] in events]


def standing_promotions(entries: list[AuditEntry]) -> list[AuditEntry]:
    undone = {entry["promotion"] for entry in of_kind(entries, "reverted")}
    return [entry for entry in of_kind(entries, "applied") if entry["commit"] not in undone]


def promotions_of(entries: list[AuditEntry], run: str, candidate: str) -> list[AuditEntry]:
    """Those of one wording that stand."""
    standing = standing_promotions(entries)
    return [entry for entry in standing if wording_of(entry) == (run, candidate)]


def pull_request_of(entries: list[AuditEntry], commit: str) -> str | None:
    """The address of the one that was opened for a promotion."""
    opened = of_kind(entries, "pull request")
    return next((entry["url"] for entry in opened if entry["promotion"] == commit), None)


def latest_decisions(entries: list[AuditEntry]) -> list[AuditEntry]:
    """A wording that was asked about many times counts once."""
    latest = {wording_of(entry): entry for entry in of_kind(entries, "decision")}
    return list(latest.values())


def gate_state(entries: list[AuditEntry], run: str, candidate: str) -> AuditEntry | None:
    """A wording's latest decision, with whether it stands applied."""

    def last(among: list[AuditEntry]) -> AuditEntry | None:
        own = [entry for entry in among if wording_of(entry) == (run, candidate)]
        return own[-1] if own else None

    decision = last(latest_decisions(entries))
    if decision is None:
        return None
    applied = last(standing_promotions(entries))
    undone = last(of_kind(entries, "reverted", "rejected"))
    landed = applied or undone or {}
    return {
        **decision,
        "applied": applied is not None,
        "commit": applied["commit"] if applied else None,
        "branch": landed.get("branch"),
        "url": pull_request_of(entries, applied["commit"]) if applied else None,
        "undone": undone is not None,
        "rejected": undone is not None and undone["event"] == "rejected",
    }


def waiting(entries: list[AuditEntry]) -> list[AuditEntry]:
    """The decisions that a person has yet to approve or reject."""
    settled = {wording_of(entry) for entry in of_kind(entries, "applied", "rejected", "pruned")}
    return [
        entry
        for entry in latest_decisions(entries)
        if entry["decision"] != "discard" and wording_of(entry) not in settled
    ]
