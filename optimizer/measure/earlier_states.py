"""The states of the plugin on which cells were run, kept so that cells can outlive an edit."""

import time
from dataclasses import dataclass, replace

from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.lock import edited_documents
from optimizer.workspace.plugin_state import PluginState
from optimizer.workspace.workspace import Workspace

MOST_STATES = 20
"""How many are searched for a cell."""


@dataclass(frozen=True)
class NotedState:
    state: PluginState
    when: float


@dataclass(frozen=True)
class Basis:
    """What the cells of one basis ran on."""

    state: str
    tasks: dict[str, str]
    """The `run_digest` of each tuning task."""


class EarlierStates:
    def __init__(self, workspace: Workspace, ledger: Ledger) -> None:
        self._workspace = workspace
        self._ledger = ledger
        self._states = Memo(ledger, "plugin state", NotedState)
        self._bases = Memo(ledger, "basis", Basis)

    def note(self) -> None:
        state = self._workspace.plugin_state
        if self._ledger.writable:
            self._states.put(state.digest, NotedState(state, time.time()))

    def note_basis(self, basis: str) -> None:
        workspace = self._workspace
        tasks = {task.id: workspace.run_digest(task) for task in workspace.tuning_tasks}
        self._bases.put(basis, Basis(workspace.plugin_state.digest, tasks))

    def of_basis(self, basis: str) -> tuple[PluginState, dict[str, str]] | None:
        found = self._bases.get(basis)
        noted = found and self._states.get(found.state)
        return (noted.state, found.tasks) if found and noted else None

    def alike(self) -> list[PluginState]:
        """Those that differ from today's only in what is seen on demand, the latest first."""
        now = self._workspace.plugin_state
        noted = sorted(self._states.values(), key=lambda each: -each.when)
        states = {each.state.digest: each.state for each in noted}
        if documents := edited_documents(self._workspace.snapshot):
            digest = self._workspace.digest_of_plugins(documents)
            locked = replace(now, digest=digest, on_demand=now.on_demand | documents)
            states.setdefault(digest, locked)
        states.pop(now.digest, None)
        return [state for state in states.values() if state.always == now.always][:MOST_STATES]

    def under_lock(self, digests: dict[str, str]) -> PluginState | None:
        """The state that had these digests, if all else about the instrument is as it was."""
        workspace = self._workspace
        if digests == workspace.digests:
            return workspace.plugin_state
        return next((s for s in self.alike() if workspace.digests_on(s.digest) == digests), None)
