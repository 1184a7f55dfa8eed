"""The search's side of the real world: cells, proposals, the lint, the ledger and git."""

import random
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from optimizer.claude.faults import Fault
from optimizer.errors import CheckFailed, ProviderStop
from optimizer.files.git import Repo
from optimizer.files.text import one_line
from optimizer.files.words import fingerprint
from optimizer.measure.bench import Bench
from optimizer.measure.incomplete import incomplete
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.lint import Refusal, lint, tidy
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search import additions
from optimizer.search.additions import Clause
from optimizer.search.briefing import Briefing
from optimizer.search.likeness import TaskLikeness
from optimizer.search.proposal import Brief, Proposal, Proposer
from optimizer.search.proposers import choose
from optimizer.search.race import FIRST_CELLS, Race
from optimizer.search.rejections import Rejections, refusal_of
from optimizer.search.scoreboard import RaceEntry
from optimizer.stats.cell_request import CellRequest
from optimizer.store.candidate_commits import commit_candidate, point_refs
from optimizer.store.models import USER, Candidate, Cell, Run, wording_id
from optimizer.store.run_state import SetAside
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

TRIM = "trim"
MAX_ERRORS_IN_A_ROW = 12
MAX_OUTAGES = 4
MAX_REASON = 2000
SHOWN_REJECTIONS = 5


@dataclass(frozen=True)
class PendingProposal:
    proposer: str
    parent: int
    shown: list[str]
    """The ids of the failures in its brief."""
    proposal: Proposal | Fault


class BenchLab:
    def __init__(
        self,
        workspace: Workspace,
        run_store: RunStore,
        run: Run,
        *,
        bench: Bench,
        proposers: Mapping[str, Proposer],
        replan: Callable[["BenchLab"], object],
        progress: Progress,
    ) -> None:
        """Replays what the ledger holds, so that a new run and a resumed one start alike."""
        self._workspace = workspace
        self._ledger = run_store.ledger
        self._repo = Repo(run_store.root)
        self._run = run
        self._bench = bench
        self._proposers = proposers
        self._replan = replan
        self._progress = progress
        self._tasks = workspace.tuning_tasks
        self._task_of = {task.id: number for number, task in enumerate(self._tasks)}
        self._likeness = TaskLikeness([fingerprint(each.text) for each in self._tasks])
        self._cells: dict[CellRequest[int, int, int], Cell] = {}
        self._wasted: Counter[str] = Counter()
        self._unfair: dict[str, str] = {}
        self._thinking = ThreadPoolExecutor(max(1, bench.jobs // 4))
        self.rejections = Rejections(self._ledger.folder / run.id)
        self.candidates = self._ledger.candidates(run.id)
        self._rng = random.Random(len(self.candidates))
        self.race = Race(
            [task.positive for task in self._tasks],
            len(run.models),
            _length(self.candidates[0].wording),
            (workspace.config.inner_reps, run.reps),
            self._likeness,
        )
        self._replay()

    @property
    def width(self) -> int:
        return self._bench.width

    def _replay(self) -> None:
        numbers = {wording_id(each.wording): each.number for each in self.candidates}
        for cell in self._ledger.cells(self._run):
            if cell.wording not in numbers or cell.model not in self._run.models:
                continue
            model = self._run.models.index(cell.model)
            request = CellRequest(numbers[cell.wording], self._task_of[cell.task], model, cell.rep)
            self._enter_up_to(request.wording)
            self._cells[request] = cell
            self.race.begin(request)
            self.race.finish(request, cell.verdict.score)
        self._enter_up_to(len(self.candidates) - 1)
        # The stored best stands, unless the last cells have just crowned a child of it.
        best = int(self._run.best.removeprefix("c"))
        if best not in self.race.board.lineage(self.race.leader):
            self.race.crown(best)

    def _enter_up_to(self, number: int) -> None:
        for candidate in self.candidates[len(self.race.board.runners) : number + 1]:
            # Its parent led when it was asked for, whatever order the cells are replayed in.
            self.race.crown(candidate.parent_number or 0)
            self._enter(candidate)

    def _enter(self, candidate: Candidate) -> None:
        is_users = candidate.proposer == USER
        entry = RaceEntry(
            parent=candidate.parent_number,
            length=_length(candidate.wording),
            aims=tuple(self._task_of[name] for name in candidate.aims),
            broad=candidate.broad or is_users,
            owed=min(FIRST_CELLS, len(self._tasks)) if is_users else 0,
        )
        self.race.enter(entry)

    def measure(self, request: CellRequest[int, int, int]) -> Future[int | None]:
        score: Future[int | None] = Future()

        def relay(done: Future[Cell]) -> None:
            if error := done.exception():
                score.set_exception(error)
                return
            self._cells[request] = done.result()
            score.set_result(done.result().verdict.score)

        wording = self.candidates[request.wording].wording
        model = self._run.models[request.model]
        for_bench = CellRequest(wording, self._tasks[request.task], model, request.rep)
        self._bench.submit(for_bench).add_done_callback(relay)
        return score

    def propose(self, parent: int, failures: list[int]) -> Future[PendingProposal]:
        name = choose(list(self._proposers), self.candidates, self._wasted, self._rng)
        brief = self._brief(parent, failures)
        shown = [self._tasks[task].id for task in failures]

        def think() -> PendingProposal:
            try:
                return PendingProposal(name, parent, shown, self._proposers[name](brief))
            except Fault as fault:
                self._bench.check()
                return PendingProposal(name, parent, shown, fault)

        return self._thinking.submit(think)

    def _brief(self, parent: int, failures: list[int]) -> Brief:
        # Copies, since cells land and standings change while the proposer thinks.
        briefing = Briefing(self.race.board.lineage(parent), self._cells.copy(), self._tasks)
        nearness = sum(map(self._likeness, failures), np.zeros(len(self._tasks)))
        return Brief(
            parent=self.candidates[parent],
            candidates=[replace(candidate) for candidate in self.candidates],
            failures=[briefing.failure(task, self._ledger.transcript) for task in failures],
            passes=briefing.passes(list(nearness), self._rng),
            rejected=[each.message for each in self.rejections.refusals[-SHOWN_REJECTIONS:]],
        )

    def admit(self, offer: PendingProposal) -> bool:
        proposal = offer.proposal
        if isinstance(proposal, Fault):
            self._reject(offer.proposer, refusal_of(proposal))
            if proposal.kind == "outage" and self._wasted[offer.proposer] >= MAX_OUTAGES:
                message = f"the proposer's model keeps failing: {proposal}"
                raise ProviderStop(message, stopped="provider")
            return False
        self._unfair |= proposal.unfair
        self.race.called_unfair([self._task_of[name] for name in proposal.unfair])
        if proposal.unfair and not proposal.wording:
            return True
        changes = {name: tidy(text) for name, text in proposal.wording.items()}
        wording = {**self.candidates[offer.parent].wording, **changes}
        if refusal := self._lint(wording):
            self._reject(offer.proposer, refusal)
            return False
        why = proposal.why.encode(errors="replace").decode()[:MAX_REASON]
        candidate = Candidate(
            len(self.candidates), f"c{offer.parent}", wording, offer.proposer, why
        )
        candidate.aims = list(proposal.aims or offer.shown)
        candidate.broad = proposal.broad
        candidate.rewrite = proposal.rewrite
        self._add(candidate)
        self._wasted[offer.proposer] //= 2
        return True

    def _lint(self, wording: Wording) -> Refusal | None:
        tasks = [task.text for task in self._tasks]
        tried = [candidate.wording for candidate in self.candidates]
        return lint(wording, self._workspace.plugin, tasks, tried)

    def _reject(self, proposer: str, refusal: Refusal) -> None:
        self._wasted[proposer] += 1
        self.rejections.add(refusal)

    def _add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        self._ledger.save_candidates(self._run.id, [candidate])
        self._enter(candidate)

    def clauses(self, candidate: int) -> list[tuple[int, Clause]]:
        """A wording of the user's own is theirs, and is left whole."""
        lineage = [self.candidates[number] for number in self.race.board.lineage(candidate)]
        added = additions.added_clauses(lineage)
        return [each for each in added if self.candidates[each[0]].proposer != USER]

    def without(self, candidate: int, clause: Clause) -> int | None:
        wording = additions.without(self.candidates[candidate].wording, clause)
        if self._lint(wording):
            return None
        why = f"Drop from {clause.surface}: {one_line(clause.text)}"
        self._add(Candidate(len(self.candidates), f"c{candidate}", wording, TRIM, why))
        return len(self.candidates) - 1

    def set_aside(self) -> dict[str, SetAside]:
        names = [self._tasks[task].id for task in self.race.set_aside()]
        return {name: SetAside(self._unfair.get(name)) for name in names}

    def record(self, *, over: bool = False) -> None:
        earlier_best = self._run.best
        best = self.candidates[self.race.best() if over else self.race.leader]
        self._run.best = best.id
        changed = self._update_standings(over)
        committed = []
        for candidate in self.candidates:
            # The baseline waits for its first child, so that its commit can give a score.
            is_decided = candidate.standing.verdict != "racing" and len(self.candidates) > 1
            if not candidate.commit and (over or is_decided):
                number = candidate.number
                committed += commit_candidate(self._repo, self._run, self.candidates, number)
        self._ledger.save_candidates(self._run.id, [*changed, *committed])
        if committed or over or earlier_best != best.id:
            self._ledger.save_run(self._run)
            point_refs(self._repo, self._run, self.candidates if over else [*committed, best])
        self._progress.standings(self.candidates, best)
        if not over:
            self._replan(self)
            self._refuse_endless_errors()

    def _update_standings(self, over: bool) -> list[Candidate]:
        changed = []
        for candidate in self.candidates:
            cells = self.race.board.runners[candidate.number].cells.sum()
            is_settled = (
                candidate.standing.verdict == "dropped" and candidate.standing.cells == cells
            )
            if is_settled and not over and candidate.number != self.race.leader:
                continue
            standing = self.race.standing(candidate.number, over=over)
            if standing != candidate.standing:
                candidate.standing = standing
                changed.append(candidate)
        return changed

    def _refuse_endless_errors(self) -> None:
        recent = self._bench.fresh[-MAX_ERRORS_IN_A_ROW:]
        errors = [cell for cell in recent if cell.verdict.status == "error"]
        errors = [cell for cell in errors if not cell.verdict.excused]
        if len(errors) == MAX_ERRORS_IN_A_ROW:
            raise CheckFailed(f"the last {incomplete(errors)}. {errors[-1].verdict.detail}")

    def close(self) -> None:
        self._thinking.shutdown(cancel_futures=True)


def _length(wording: Wording) -> int:
    return sum(map(len, wording.values()))
