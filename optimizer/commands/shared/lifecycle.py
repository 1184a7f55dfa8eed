"""What every kind of run shares: starting, resuming, and being recorded however it ends."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from optimizer.checks.copies import check_copies
from optimizer.checks.run_all import require_checks
from optimizer.checks.stand_in_drafts import refuse_stand_in_drafts
from optimizer.errors import (
    BadInput,
    CheckFailed,
    Interrupted,
    LimitReached,
    ProviderStop,
    WordoptError,
)
from optimizer.files.git import GitFailed
from optimizer.measure.bench import Bench, Drift
from optimizer.measure.budget import HeldOutTestDoesNotFit
from optimizer.measure.cell_cache import cell_version
from optimizer.measure.connection import Connection, connect
from optimizer.measure.earlier_states import EarlierStates
from optimizer.measure.held_out_warnings import good_already_warning
from optimizer.measure.options import Options
from optimizer.measure.staleness import last_measured, staleness
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.command_prefix import command
from optimizer.report.sentences.staleness import staleness_lines
from optimizer.report.transcript_text import cell_title, transcript_lines
from optimizer.stats.cell_request import CellRequest
from optimizer.store.blocking_refs import require_room
from optimizer.store.database import Damaged
from optimizer.store.limits import Limits
from optimizer.store.memo import Memo
from optimizer.store.models import Candidate, Run
from optimizer.store.run_state import RunState
from optimizer.store.run_store import RunStore
from optimizer.store.seen_tasks import SeenTasks
from optimizer.store.stop import Stop
from optimizer.store.task_kinds import note_kinds
from optimizer.workspace.workspace import Workspace

T = TypeVar("T")
MAX_DRIFTS = 2
CANARY_CELLS = 2


class Lifecycle:
    def __init__(
        self, workspace: Workspace, run_store: RunStore, connection: Connection, options: Options
    ) -> None:
        self.workspace = workspace
        self.run_store = run_store
        self.progress = options.progress
        self.count_use_on = options.count_use_on
        self._ledger = run_store.ledger
        self._record = run_store.record
        self._searched = SeenTasks(run_store.record, run_store.ledger)
        self.connection = connection
        self._access = connection.access
        self._options = options
        self._say = options.progress.say
        self.may_overflow = False
        """Whether the checks accept a description that a full listing drops."""

    def require_checks(self, wording: Wording) -> None:
        connection = self.connection
        models = self._options.models or self.workspace.config.models
        connection.resolve_meanwhile(models)
        try:
            require_checks(
                self.workspace,
                connection.binary,
                wording,
                self.progress,
                connection.check,
                self._access,
                models,
                connection.note_request,
                may_overflow=self.may_overflow,
            )
        except CheckFailed:
            # This refuses a Claude Code that is too old, which would be the cause.
            connection.models(models)
            raise
        connection.models(models)

    def start(self, run: Run, candidates: list[Candidate]) -> None:
        """The run is stored first, so that it can be resumed from any moment."""
        self.may_overflow = run.request.margin is not None
        note_kinds(self._ledger, run.lock, self.workspace.tuning_tasks)
        self._ledger.save_candidates(run.id, candidates)
        self._ledger.save_run(run)
        try:
            self.require_checks(candidates[0].wording)
            last = last_measured(self._ledger, run.backend)
            models = self.connection.models(run.models)
            for line in staleness_lines(staleness(self.workspace, self._ledger, last, models)):
                self._say(line)
            if run.kind == "tune":
                for note in check_copies(self.workspace.plugin).notes:
                    self._say(f"Warning: {note}.")
                if warning := good_already_warning(self.workspace):
                    self._say(f"Warning: {warning}.")
            self._begin_search(run)
        except (CheckFailed, BadInput):
            self._ledger.delete_run(run.id)
            raise

    def continue_here(self, run: Run) -> None:
        """Cells are keyed by back end, so on another one the run's earlier cells are set aside."""
        if run.rehearsal != self._access.rehearsal:
            raise BadInput(
                f"run {run.id} is no rehearsal, and never mixes with one; leave out --rehearse"
            )
        backend = self._access.backend
        if run.backend != backend:
            self._say(f"Warning: the results from {run.backend} do not count at {backend}.")
            run.backend = backend
        if run.cell_version != cell_version(self.workspace):
            self._say(
                f"Run {run.id} began under a wordopt that ran tasks differently. Where more runs "
                "are needed, its earlier ones are set aside; what it spent still counts."
            )

    def resume(self, run: Run, wording: Wording) -> None:
        """A limit given again replaces the old one, and still covers the whole run."""
        self.continue_here(run)
        if not EarlierStates(self.workspace, self._ledger).under_lock(run.lock):
            raise CheckFailed(
                f"run {run.id} began under another lock, and results under different locks are "
                "never compared; start a new run, which reuses every result that is still valid"
            )
        other_reps = self._options.reps not in (None, run.reps)
        other_models = list(self._options.models or run.models) != run.models
        if other_reps or other_models:
            raise BadInput(
                f"run {run.id} keeps its own models and reps; leave out --models and --reps"
            )
        run.limits = run.limits.replaced_by(self._options.limits).unexpired()
        self.require_checks(wording)
        self._begin_search(run)

    def _begin_search(self, run: Run) -> None:
        if run.kind != "tune":
            return
        require_room(self._record.repo)
        if not run.rehearsal:
            self.require_held_out()
            self._searched.note(run.id, self.workspace)

    def require_held_out(self) -> None:
        """Refuse to go on if any paid search has seen a held-out task."""
        if doubt := self._record.fetch_once():
            self._say(f"Warning: {doubt}. Until then no decision is `auto`.")
        if problem := self._searched.problem(self.workspace):
            raise CheckFailed(f"check held-out failed:\n  {problem}", gate="held-out")

    def limit_by_caps(self, cells: int, spent_usd: float = 0.0) -> Limits:
        """For work of a known size that was given no limit: the sum of its cells' caps."""
        if self._access.rehearsal:
            return Limits()
        most = (cells + CANARY_CELLS) * self.workspace.config.caps.usd
        self._say(f"At most {cells} runs and ${most:.2f}, by `caps`; --usd sets a lower limit.")
        return Limits(usd=spent_usd + most)

    def begin(self, run: Run, bench: Bench, state: RunState) -> None:
        """Tie the run to the models and the Claude Code that answer now."""
        models = self.connection.models(run.models)
        run.resolved = {alias: model.id for alias, model in models.items()}
        run.claude_code = models[run.models[0]].claude_code
        run.cell_version = bench.cell_version
        run.basis = bench.basis
        run.state = state
        self._ledger.save_run(run)

    def try_text_models(self, bench: Bench, aliases: Iterable[str]) -> None:
        """Those that are first needed later, when no one may be watching."""
        if self._access.rehearsal:
            return
        for alias in dict.fromkeys(aliases):
            if alias not in bench.models:
                bench.try_text_model(alias)

    def run_canary(self, bench: Bench, wording: Wording) -> None:
        """One paid cell for each model, before many are. They count, and the last is shown."""
        passed = Memo(self._ledger, "canary", bool)
        if self._access.rehearsal or passed.get(bench.basis):
            return
        positives_first = sorted(self.workspace.tuning_tasks, key=lambda task: not task.positive)
        # One task's bad luck is no reason to stop; two say that the set-up is wrong.
        for task in (positives_first[0], positives_first[-1]):
            requests = [CellRequest(wording, task, model, 1, early=False) for model in bench.models]
            cell = bench.gather(requests)[-1]
            lines = [f"Canary run, to check the set-up: {cell_title(cell)}"]
            if transcript := self._ledger.transcript(cell.key):
                lines += transcript_lines(transcript)
            self._say("\n".join(lines))
            if cell.verdict.status != "error" or cell.verdict.excused:
                passed.put(bench.basis, True)
                return
        problem = f"check canary failed: {cell.verdict.cause} {cell.verdict.detail}".strip()
        if cell.verdict.capped:
            problem += "; the caps are too tight: raise `caps` in wordopt.yaml"
        raise CheckFailed(problem, gate="canary")

    def despite_drift(self, work: Callable[[], T]) -> T:
        """Work is keyed by what answers, so doing it again sets the earlier cells aside."""
        for _ in range(MAX_DRIFTS):
            try:
                return work()
            except Drift:
                self._say("Runs from before the change are set aside, and measured again.")
        return work()

    @contextlib.contextmanager
    def recorded(self, run: Run, verb: str) -> Iterator[None]:
        """However the run ends, the ledger and git say so, and an error says how to go on."""
        try:
            yield
        except LimitReached as limit:
            run.state = run.state.stopped(stop_for(limit))
        except BaseException as error:
            run.state = run.state.stopped(stop_for(error))
            if isinstance(error, WordoptError):
                error.data["run"] = run.id
            resume = command(self.workspace.root, f"{verb} --resume --run {run.id}")
            error.add_note(f"Finished runs are saved. To go on: {resume}")
            # A full disk must not hide the first error.
            with contextlib.suppress(OSError, sqlite3.Error, Damaged, GitFailed, BadInput):
                self._save(run)
            raise
        self._save(run)

    def _save(self, run: Run) -> None:
        self._ledger.save_run(run)
        if run.kind == "tune":
            self._record.save_run(self._ledger, run)


@contextlib.contextmanager
def connected(
    workspace: Workspace, run_store: RunStore, options: Options, earlier: Run | None = None
) -> Iterator[Lifecycle]:
    """Ready to run cells, for a new run or an `earlier` one. A rehearsal goes on as a rehearsal."""
    if earlier and earlier.rehearsal:
        options = replace(options, rehearse=True)
    refuse_stand_in_drafts(workspace, rehearsal=options.rehearse)
    with connect(workspace, options) as connection:
        lifecycle = Lifecycle(workspace, run_store, connection, options)
        lifecycle.may_overflow = earlier is not None and earlier.request.margin is not None
        yield lifecycle


def stop_for(error: BaseException) -> Stop:
    match error:
        case HeldOutTestDoesNotFit():
            return Stop("test_does_not_fit", error.limit, error.needs)
        case LimitReached():
            return Stop("limit", error.limit)
        case ProviderStop():
            return Stop("provider", message=str(error))
        case Interrupted() | KeyboardInterrupt():
            return Stop("interrupted", message=str(error))
    return Stop("error", message=str(error) or type(error).__name__)
