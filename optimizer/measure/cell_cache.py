"""A cell from the ledger if it was ever run, else run, graded and stored. Private to the bench."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from optimizer.checker.grade import Checker
from optimizer.checker.verdict import CHECKER_VERSION, Verdict
from optimizer.claude.faults import TIME_CAP, Fault, fault_of, undelivered
from optimizer.claude.job import cell_job, has_free_commands
from optimizer.claude.price import Model
from optimizer.claude.transcript import Transcript
from optimizer.files.text import digest, write_atomically
from optimizer.measure.could_have_seen import could_have_seen
from optimizer.measure.earlier_states import EarlierStates
from optimizer.measure.model_identity import Identities
from optimizer.measure.provider import Provider
from optimizer.stats.cell_request import CellRequest
from optimizer.store.ledger import Ledger
from optimizer.store.models import CELL_VERSION, COMMANDS_CELL_VERSION, Cell, wording_id
from optimizer.workspace.plugin_state import differing
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

MOST_DRAWS = 8
"""Of a cell that replaces one that saw an edited file."""


def cell_version(workspace: Workspace, *tasks: Task) -> int:
    """How the cells of these tasks are run, or else those of the tuning tasks."""
    free = any(has_free_commands(workspace, task) for task in tasks or workspace.tuning_tasks)
    return COMMANDS_CELL_VERSION if free else CELL_VERSION


def cell_key(
    workspace: Workspace, request: CellRequest, identity: str, state: str | None = None
) -> str:
    runs_on = (identity, workspace.run_digest(request.task, state))
    version = cell_version(workspace, request.task)
    return digest(runs_on, wording_id(request.wording), request.rep, request.draw, version)[:24]


class CellCache:
    def __init__(
        self,
        workspace: Workspace,
        ledger: Ledger,
        checker: Checker,
        provider: Provider,
        identities: Identities,
        model: Callable[[str], Model],
    ) -> None:
        self._workspace = workspace
        self._ledger = ledger
        self._checker = checker
        self._provider = provider
        self._identities = identities
        self._model = model
        self._states = EarlierStates(workspace, ledger)
        self._states.note()

    @cached_property
    def _edits_since(self) -> dict[str, list[str]]:
        """For each earlier state whose cells may hold, the files that differ from today's."""
        now = self._workspace.plugin_state.on_demand
        return {state.digest: differing(state.on_demand, now) for state in self._states.alike()}

    def earlier_keys(self, request: CellRequest) -> dict[str, list[str]]:
        """The cell's key in each such state, and those files."""
        identity = self._identities.of(request.model)
        return {
            cell_key(self._workspace, request, identity, state): edited
            for state, edited in self._edits_since.items()
        }

    def _before_edits(self, request: CellRequest) -> tuple[Transcript, list[str]] | None:
        """The same cell as it was last run, and the files that were edited since."""
        sealed = self._workspace.is_sealed(request.task)
        for key, edited in self.earlier_keys(request).items():
            transcript = self._ledger.transcript(key, sealed=sealed)
            if transcript and not self._fault(request, transcript):
                return transcript, edited
        return None

    def _saw(self, request: CellRequest, transcript: Transcript, files: list[str]) -> bool:
        return bool(could_have_seen(self._workspace, request.task, transcript, files))

    def _carried_over(self, request: CellRequest, key: str) -> Transcript | None:
        earlier = self._before_edits(request)
        if earlier is None or self._saw(request, *earlier):
            return None
        path = self._ledger.transcript_path(key, sealed=self._workspace.is_sealed(request.task))
        write_atomically(path, earlier[0].dumps())
        return earlier[0]

    def key(self, request: CellRequest, served: str | None = None) -> str:
        identity = self._identities.of(request.model, served)
        return cell_key(self._workspace, request, identity)

    def known(self, request: CellRequest) -> Cell | None:
        """The cell, if a stored transcript settles it. It is regraded if the checker changed."""
        key = self.key(request)
        stored = self._ledger.cell(key)
        graded_by = self._graded_by(request.task)
        if stored and stored.verdict.status != "error" and stored.graded_by == graded_by:
            return stored
        sealed = self._workspace.is_sealed(request.task)
        transcript = self._ledger.transcript(key, sealed=sealed) or self._carried_over(request, key)
        if transcript is None or self._fault(request, transcript):
            return None
        usd = stored.usd if stored else self._model(request.model).cost(transcript)
        verdict = self._checker.grade(transcript, request.task, request.wording)
        return self._save(key, request, verdict, usd, transcript)

    def run(self, request: CellRequest) -> Cell:
        task = request.task
        job = cell_job(self._workspace, request.wording, task, request.model)
        settled = self._checker.settled(task)
        # Whether a task was done shows only at its end.
        if task.done is None and (request.early or settled.trigger_only):
            job = settled.ending(job)
        earlier = self._before_edits(request)
        edited = earlier[1] if earlier and self._saw(request, *earlier) else []
        # Cells that never came to an edited file are kept. So one that did is replaced by one that
        # does: any other would count the first kind twice, and a skill would seem to fire less.
        for draw in range(MOST_DRAWS):
            item = self.key(request) + (f" {draw}" if draw else "")
            attempts = self._provider.run(job, item, lambda each: self._fault(request, each))
            if not edited or attempts.fault or self._saw(request, attempts.transcript, edited):
                break
        transcript = attempts.transcript
        served = None if attempts.fault else transcript.served
        if served:
            self._identities.note(request.model, served)
        key = self.key(request, served)
        # The transcript is on disk before the judge, which may fail or run out of budget, is asked.
        path = self._ledger.transcript_path(key, sealed=self._workspace.is_sealed(task))
        write_atomically(path, transcript.dumps())
        if attempts.fault:
            verdict = Verdict("error", attempts.fault.cause, attempts.fault.detail)
        else:
            verdict = self._checker.grade(transcript, task, request.wording)
        return self._save(key, request, verdict, attempts.usd, transcript)

    def _graded_by(self, task: Task) -> str:
        rules = self._workspace.grade_digest(task)
        return digest(rules, self._checker.judge.name, CHECKER_VERSION)[:20]

    def _fault(self, request: CellRequest, transcript: Transcript) -> Fault | None:
        """Why the transcript is no evidence. One that hit a cap is, if its verdict was settled."""
        fault = fault_of(transcript)
        if fault and fault.kind != "cap" and fault.cause != TIME_CAP:
            return fault
        is_settled = self._checker.settled(request.task)
        if transcript.finished or is_settled(transcript):
            return undelivered(transcript, self._workspace, request.wording, request.task)
        return fault or Fault("broken", "ended before the present rules are settled")

    def _save(
        self, key: str, request: CellRequest, verdict: Verdict, usd: float, transcript: Transcript
    ) -> Cell:
        task = request.task
        sealed = self._workspace.is_sealed(task)
        # A held-out task's id and a verdict's detail could both give the task away.
        cell = Cell(
            key=key,
            wording=wording_id(request.wording),
            task=key if sealed else task.id,
            model=request.model,
            rep=request.rep,
            polarity=task.polarity,
            level=task.level,
            sealed=sealed,
            graded_by=self._graded_by(task),
            verdict=replace(verdict, detail="") if sealed else verdict,
            usd=usd,
            seconds=transcript.seconds,
        )
        self._ledger.save_cells(cell)
        return cell
