"""Explains a stored run, with what the workspace and the audit log say of it today."""

import contextlib
import time
from dataclasses import replace
from functools import cached_property
from typing import Literal, TypeVar

from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.errors import WordoptError
from optimizer.files.git import Repo
from optimizer.measure.earlier_states import EarlierStates
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.repository import plugin_repo
from optimizer.report.command_prefix import (
    from_a_clone,
    from_anywhere,
    from_here,
    tune_from_here,
    wordopt_from_here,
)
from optimizer.report.endings import BranchState, GateState, PendingEdit, RunContext, WorkspaceNow
from optimizer.report.next_step import first_step
from optimizer.report.sentences.edited import of_its_run
from optimizer.report.sentences.next_step import NextStep, workspace_step
from optimizer.report.sentences.verdict import Explanation, explain
from optimizer.report.workspace_now import workspace_now
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.audit_entries import (
    AppliedEntry,
    AuditEntry,
    DecisionEntry,
    RejectedEntry,
    RevertedEntry,
    about,
    of_kind,
    pull_request_of,
    regrets,
    standing_promotions,
)
from optimizer.store.audit_log import SANDBOX, Audit
from optimizer.store.gate_evidence import GateReason
from optimizer.store.models import Run
from optimizer.store.other_results import other_results
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.workspace.config import read_config
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.snapshot import LOCK, Snapshot
from optimizer.workspace.workspace import Workspace

T = TypeVar("T")
PROMOTED = ("on_branch", "applied", "reverted")
Audience = Literal["terminal", "file", "repository"]
"""Where a command is read: where the user stands, in a file that may be copied from in any folder,
or in a pull request or a job's summary, by anyone with a clone."""


def gate_of(run_store: RunStore, run: Run) -> GateState | None:
    return _gate_in(Audit(run_store.record).entries(), run)


def _gate_in(entries: list[AuditEntry], run: Run) -> GateState | None:
    promoted = _last([each for each in of_kind(entries, AppliedEntry) if each.run == run.id])
    edit = promoted.candidate if promoted and promoted.edited else None
    candidate = run.confirmation.candidate if run.confirmation else run.best
    own = about(entries, run.id, edit or candidate)
    decision = _last(of_kind(own, DecisionEntry))
    applied = _last(standing_promotions(own))
    undone = _last(regrets(own))
    if decision is None:
        return None
    if decision.results < len(run.state.confirmations) and not (applied or undone):
        return None
    landed = applied or undone
    branch = landed.branch if isinstance(landed, AppliedEntry | RevertedEntry) else None
    return GateState(
        decision=decision.decision,
        reasons=decision.causes,
        critique=decision.critique,
        applied=applied is not None,
        commit=applied.commit if applied and not applied.backup else None,
        undone=undone is not None,
        rejected=isinstance(undone, RejectedEntry),
        branch=branch if branch and branch.startswith(SANDBOX) else None,
        url=pull_request_of(own, applied.commit) if applied else None,
        edit=edit,
        critic=decision.evidence.critic,
    )


def _last(entries: list[T]) -> T | None:
    return entries[-1] if entries else None


class Explainer:
    """What it reads is kept, so make a new one after a change.

    A run can be told of whatever state its plugin and audit log are in. The verbs that need those
    say what is wrong with them.
    """

    def __init__(self, run_store: RunStore, *, brief: bool = False) -> None:
        """`brief` is for a list of runs, and spares each a search through all the others."""
        self._brief = brief
        self._run_store = run_store

    def of(
        self,
        stored_run: StoredRun,
        audience: Audience = "terminal",
        *,
        pending_edit: PendingEdit | None = None,
        lacks_pull_request: bool = False,
    ) -> Explanation:
        run = stored_run.run
        gate = _gate_in(self._entries, run) if run.kind == "tune" else None
        may_be_in_use = run.winner or (gate and (gate.applied or gate.undone))
        plugin = self._plugin if may_be_in_use else None
        repo = self._repo if gate and gate.branch else None
        context = replace(
            self._context(run, audience, repo),
            gate=gate,
            running=self._is_running(run),
            in_use=bool(plugin and _has(plugin, stored_run, gate.edit if gate else None)),
            branch=_branch_state(repo, gate) if repo and gate else "absent",
            harms=self._harms(stored_run),
            now=time.time(),
            latest=audience == "terminal" and run.id == self._latest.get(run.kind),
            has_changed=self._has_changed_since(run),
            was_reworded=self._was_reworded_since(stored_run),
            pending_edit=pending_edit,
        )
        if audience == "repository":
            context = replace(context, pull_request="this")
        elif lacks_pull_request:
            context = replace(context, pull_request="failed")
        explanation = explain(stored_run, context)
        if not (gate and gate.edit) or explanation.ending not in PROMOTED:
            return explanation
        unedited = explain(stored_run, replace(context, gate=None, in_use=False))
        merged = replace(unedited, ending=explanation.ending, next=explanation.next)
        return of_its_run(merged, gate.edit, stored_run.best.id)

    def next_step(self, *, was_drafted: bool = False) -> NextStep:
        """After a verb that changed the workspace, and is about no run."""
        context = self._context(None, "terminal", None)
        if not self._runs:
            return workspace_step(first_step(context.workspace, was_drafted=was_drafted), context)
        if context.workspace.needs_lock:
            return workspace_step("lock", context)
        return self.of(self._run_store.load(self._run_store.latest())).next

    def _context(self, run: Run | None, audience: Audience, repo: Repo | None) -> RunContext:
        """How commands start, and how the workspace stands."""
        root = self._run_store.root
        if audience == "terminal":
            wordopt, tune = wordopt_from_here(root), tune_from_here(root)
            git = from_here("git", repo.folder) if repo else "git"
        elif audience == "repository" and self._repo:
            wordopt = from_a_clone("wordopt", root, self._repo.folder)
            tune, git = f"{wordopt} tune", "git"
        else:
            wordopt = from_anywhere("wordopt", root)
            tune, git = f"{wordopt} tune", from_anywhere("git", repo.folder) if repo else "git"
        now = WorkspaceNow(is_kept=is_kept(root))
        if self.workspace:
            with contextlib.suppress(WordoptError):
                now = workspace_now(self.workspace, self._run_store, run)
        return RunContext(
            wordopt=wordopt, kept_tune=tune if now.is_kept else None, git=git, workspace=now
        )

    def _has_changed_since(self, run: Run) -> bool:
        workspace = self.workspace
        if workspace is None:
            return False
        return not EarlierStates(workspace, self._run_store.ledger).under_lock(run.lock)

    def _was_reworded_since(self, stored_run: StoredRun) -> bool:
        known = stored_run.baseline.wording, stored_run.best.wording
        return self.workspace is not None and self.workspace.baseline not in known

    @cached_property
    def workspace(self) -> Workspace | None:
        """As it is today. None if it is in disorder."""
        root = self._run_store.root
        if not self._brief and (root / LOCK).exists():
            with contextlib.suppress(WordoptError, OSError):
                return Workspace(named_snapshot(Snapshot.take(root)))
        return None

    @cached_property
    def _entries(self) -> list[AuditEntry]:
        with contextlib.suppress(WordoptError):
            return Audit(self._run_store.record).entries()
        return []

    @cached_property
    def _plugin(self) -> Plugin | None:
        root = self._run_store.root
        with contextlib.suppress(WordoptError, OSError):
            config = read_config(root)
            plugin = read_plugin(root / config.plugin, config.surfaces, root)
            # Both are parsed on first use, and may fail.
            _ = plugin.name, plugin.baseline
            return plugin
        return None

    @cached_property
    def _repo(self) -> Repo | None:
        with contextlib.suppress(WordoptError):
            return plugin_repo(self._plugin) if self._plugin else None
        return None

    @cached_property
    def _runs(self) -> list[Run]:
        return self._run_store.ledger.runs() or self._run_store.runs()

    @cached_property
    def _latest(self) -> dict[str, str]:
        """The id of the latest run of each kind."""
        return {run.kind: run.id for run in self._runs}

    def _harms(self, stored_run: StoredRun) -> tuple[GateReason, ...]:
        if stored_run.run.winner and not self._brief:
            with contextlib.suppress(WordoptError):
                return tuple(harm_in(other_results(self._run_store, stored_run)))
        return ()

    def _is_running(self, run: Run) -> bool:
        """A run that was killed looks the same as one that runs, so the latest of them is meant."""
        open_runs = [each.id for each in self._runs if each.stopped is None and not each.done]
        return open_runs[-1:] == [run.id] and self._run_store.is_running()


def _branch_state(repo: Repo, gate: GateState) -> BranchState:
    if gate.commit and repo.contains("HEAD", gate.commit):
        return "merged"
    return "waiting" if repo.resolve(f"refs/heads/{gate.branch}") else "absent"


def _has(plugin: Plugin, stored_run: StoredRun, edit: str | None) -> bool:
    new = stored_run.candidate(edit) if edit else stored_run.best
    old = stored_run.baseline.wording
    changed = {name: text for name, text in new.wording.items() if text != old.get(name)}
    return bool(changed) and all(plugin.baseline.get(name) == changed[name] for name in changed)
