"""The entries of the audit log, and what a list of them says of each wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from optimizer.store.gate_evidence import Decided, Evidence, GateReason


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    time: float


@dataclass(frozen=True, kw_only=True)
class RampEntry(AuditEntry):
    """The threshold was moved."""


@dataclass(frozen=True, kw_only=True)
class WordingEntry(AuditEntry):
    run: str
    candidate: str
    surfaces: list[str] = field(default_factory=list)
    rehearsal: bool = False
    unproven: bool = False
    """No held-out test has confirmed it."""
    edited: bool = False
    """A person changed it after the search."""

    @property
    def wording(self) -> tuple[str, str]:
        return self.run, self.candidate


@dataclass(frozen=True, kw_only=True)
class DecisionEntry(WordingEntry):
    decision: Decided
    causes: tuple[GateReason, ...]
    evidence: Evidence[GateReason]
    critique: list[str] = field(default_factory=list)
    results: int = 1
    """How many results its run had by then."""


@dataclass(frozen=True, kw_only=True)
class AppliedEntry(WordingEntry):
    commit: str
    base: str
    branch: str
    before: dict[str, str]
    after: dict[str, str]
    backup: str | None = None
    """If files were changed in place, the workspace's folder that has them as they were. Then
    `commit` only names the change, and `base` and `branch` are empty."""


@dataclass(frozen=True, kw_only=True)
class PullRequestEntry(WordingEntry):
    promotion: str
    """The commit that it asks to merge."""
    url: str


@dataclass(frozen=True, kw_only=True)
class UndoEntry(WordingEntry):
    """A promotion was undone. Only the first time is a `RevertedEntry`, and counts."""

    promotion: str
    """The commit that was undone."""
    commit: str | None = None
    """None if wordopt had no commit to make."""
    branch: str | None = None


class RevertedEntry(UndoEntry):
    pass


class RejectedEntry(WordingEntry):
    pass


class PrunedEntry(WordingEntry):
    """Its run was pruned while it waited for review."""


ENTRY_TYPES: dict[str, type[AuditEntry]] = {
    "ramp": RampEntry,
    "decision": DecisionEntry,
    "applied": AppliedEntry,
    "pull request": PullRequestEntry,
    "reverted": RevertedEntry,
    "reverted again": UndoEntry,
    "rejected": RejectedEntry,
    "pruned": PrunedEntry,
}
"""By the `event` that is stored."""
Entries = Sequence[AuditEntry]
E = TypeVar("E", bound=AuditEntry)


def of_kind(entries: Entries, kind: type[E]) -> list[E]:
    return [entry for entry in entries if isinstance(entry, kind)]


def about(entries: Entries, run: str, candidate: str) -> list[WordingEntry]:
    return [entry for entry in of_kind(entries, WordingEntry) if entry.wording == (run, candidate)]


def standing_promotions(entries: Entries) -> list[AppliedEntry]:
    undone = {entry.promotion for entry in of_kind(entries, RevertedEntry)}
    return [entry for entry in of_kind(entries, AppliedEntry) if entry.commit not in undone]


def promotions_of(entries: Entries, run: str, candidate: str) -> list[AppliedEntry]:
    """Those of one wording that stand."""
    return standing_promotions(about(entries, run, candidate))


def pull_request_of(entries: Entries, commit: str) -> str | None:
    """The address of the one that was opened for a promotion."""
    opened = of_kind(entries, PullRequestEntry)
    return next((entry.url for entry in opened if entry.promotion == commit), None)


def latest_decisions(entries: Entries) -> list[DecisionEntry]:
    """A wording that was asked about many times counts once."""
    return list({entry.wording: entry for entry in of_kind(entries, DecisionEntry)}.values())


def regrets(entries: Entries) -> list[RevertedEntry | RejectedEntry]:
    return [entry for entry in entries if isinstance(entry, RevertedEntry | RejectedEntry)]


def has_landed(entries: Entries, commit: str) -> bool:
    return any(
        isinstance(entry, AppliedEntry | UndoEntry) and entry.commit == commit for entry in entries
    )


def is_undone(entries: Entries, commit: str) -> bool:
    return any(entry.promotion == commit for entry in of_kind(entries, RevertedEntry))


def waiting(entries: Entries) -> list[DecisionEntry]:
    """The decisions that a person has yet to approve or reject."""
    endings = (AppliedEntry, RejectedEntry, PrunedEntry)
    settled = {entry.wording for entry in entries if isinstance(entry, endings)}
    replaced = {entry.run for entry in of_kind(entries, AppliedEntry) if entry.edited}
    # A run's latest edit waits in its source's place, until the source is applied or discarded.
    edits: dict[str, DecisionEntry] = {}
    for each in entries:
        if isinstance(each, DecisionEntry) and each.edited:
            edits[each.run] = each
        elif isinstance(each, AppliedEntry) or (
            isinstance(each, DecisionEntry) and each.decision == "discard"
        ):
            edits.pop(each.run, None)

    def is_open(entry: DecisionEntry) -> bool:
        return entry.decision != "discard" and entry.wording not in settled

    open_edits = {run: entry for run, entry in edits.items() if is_open(entry)}
    sources = [
        entry
        for entry in latest_decisions(entries)
        if is_open(entry) and not entry.edited
        if entry.run not in replaced and entry.run not in open_edits
    ]
    return [*sources, *open_edits.values()]
