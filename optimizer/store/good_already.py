"""That `draft` found little to mend, kept for as long as the wording and the tasks are the same."""

from dataclasses import dataclass

from optimizer.files.text import digest
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class Screened:
    """How the present wording did on the tuning tasks, while they were drafted."""

    model: str
    tasks: int
    """How many were scored."""
    passed: int
    """At the first try."""
    weak_kinds: list[str]


def note_good_already(workspace: Workspace, screened: Screened) -> None:
    _memo(workspace).put(_key(workspace), screened)


def good_already(workspace: Workspace) -> Screened | None:
    return _memo(workspace).get(_key(workspace))


def _memo(workspace: Workspace) -> Memo[Screened]:
    return Memo(Ledger(workspace.root), "good already", Screened)


def _key(workspace: Workspace) -> str:
    return digest(workspace.baseline, workspace.digests)
