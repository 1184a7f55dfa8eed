"""A cell from the ledger if it was ever run, else run, graded and stored. Private to the bench."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from optimizer.checker.grade import Checker
from optimizer.checker.revision import cell_corrections
from optimizer.checker.verdict import Verdict
from optimizer.claude.faults import TIME_CAP, Fault, fault_of, undelivered
from optimizer.claude.job import cell_job, is_jailed
from optimizer.claude.method import METHOD, key_parts
from optimizer.claude.price import Model
from optimizer.claude.transcript import Transcript
from optimizer.files.text import digest, write_atomically
from optimizer.measure.model_identity import Identities
from optimizer.measure.provider import Provider
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.ledger import Ledger
from optimizer.store.models import Cell, wording_id
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class Order:
    """A request for one cell."""

    wording: Wording
    scenario: Task
    model: str
    rep: int
    early: bool = True
    """Whether the cell may end as soon as its verdict is settled. A trigger-only one does."""
    draw: str = ""
    """Sets apart cells that must be fresh, as those of each opening of the reserve."""


def cell_key(workspace: Workspace, order: Order, identity: str, method: int = METHOD) -> str:
    runs_on = (identity, workspace.run_digest(order.scenario))
    parts = key_parts(method, jailed=is_jailed(workspace, order.scenario))
    return digest(runs_on, wording_id(order.wording), order.rep, order.draw, *parts)[:24]


class CellCache:
    def __init__(
        self,
        workspace: Workspace,
        ledger: Ledger,
        checker: Checker,
        provider: Provider,
        identities: Identities,
        model: Callable[[str], Model],
        *,
        method: int,
    ) -> None:
        self._workspace = workspace
        self._ledger = ledger
        self._checker = checker
        self._provider = provider
        self._identities = identities
        self._model = model
        self._method = method

    def key(self, order: Order, served: str | None = None) -> str:
        identity = self._identities.of(order.model, served)
        return cell_key(self._workspace, order, identity, self._method)

    def known(self, order: Order) -> Cell | None:
        """The cell, if a stored transcript settles it. It is regraded if the checker changed."""
        key = self.key(order)
        stored = self._ledger.cell(key)
        graded_by = self._graded_by(order.scenario)
        if stored and stored.verdict.status != "error" and stored.graded_by == graded_by:
            return stored
        sealed = self._workspace.is_sealed(order.scenario)
        transcript = self._ledger.transcript(key, sealed=sealed)
        if transcript is None or self._fault(order, transcript):
            return None
        usd = stored.usd if stored else self._model(order.model).cost(transcript)
        verdict = self._checker.grade(transcript, order.scenario, order.wording)
        return self._save(key, order, verdict, usd, transcript)

    def run(self, order: Order) -> Cell:
        scenario = order.scenario
        job = cell_job(self._workspace, order.wording, scenario, order.model)
        settled = self._checker.settled(scenario)
        # Whether a task was done shows only at its end.
        if scenario.done is None and (order.early or settled.trigger_only):
            job = settled.ending(job)
        attempts = self._provider.run(
            job, self.key(order), lambda transcript: self._fault(order, transcript)
        )
        transcript = attempts.transcript
        served = None if attempts.fault else transcript.served
        if served:
            self._identities.note(order.model, served)
        key = self.key(order, served)
        # The transcript is on disk before the judge, which may fail or run out of budget, is asked.
        path = self._ledger.transcript_path(key, sealed=self._workspace.is_sealed(scenario))
        write_atomically(path, transcript.dumps())
        if attempts.fault:
            verdict = Verdict("error", attempts.fault.cause, attempts.fault.detail)
        else:
            verdict = self._checker.grade(transcript, scenario, order.wording)
        return self._save(key, order, verdict, attempts.usd, transcript)

    def _graded_by(self, scenario: Task) -> str:
        rules = self._workspace.grade_digest(scenario)
        corrections = cell_corrections(self._workspace, scenario)
        return digest(rules, self._checker.judge.name, *corrections)[:20]

    def _fault(self, order: Order, transcript: Transcript) -> Fault | None:
        """Why the transcript is no evidence. One that hit a cap is, if its verdict was settled."""
        fault = fault_of(transcript)
        if fault and fault.kind != "cap" and fault.cause != TIME_CAP:
            return fault
        is_settled = self._checker.settled(order.scenario)
        if transcript.finished or is_settled(transcript):
            return undelivered(transcript, self._workspace, order.wording, order.scenario)
        return fault or Fault("broken", "ended before the present rules are settled")

    def _save(
        self, key: str, order: Order, verdict: Verdict, usd: float, transcript: Transcript
    ) -> Cell:
        scenario = order.scenario
        sealed = self._workspace.is_sealed(scenario)
        # A reserve task's id and a verdict's detail could both give the task away.
        cell = Cell(
            key=key,
            wording=wording_id(order.wording),
            scenario=key if sealed else scenario.id,
            model=order.model,
            rep=order.rep,
            polarity=scenario.polarity,
            level=scenario.level,
            sealed=sealed,
            graded_by=self._graded_by(scenario),
            verdict=replace(verdict, detail="") if sealed else verdict,
            usd=usd,
            seconds=transcript.seconds,
        )
        self._ledger.save_cells(cell)
        return cell
