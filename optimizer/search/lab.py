"""The search's side of the real world: cells, proposals, the lint, the ledger and git."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from typing import Any

import numpy as np

from optimizer.claude.faults import Fault
from optimizer.errors import CheckFailed, ProviderStop
from optimizer.files.git import Repo
from optimizer.files.words import fingerprint
from optimizer.measure.bench import Bench, Drift
from optimizer.measure.incomplete import incomplete
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.lint import Refusal, lint, tidy
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search.briefing import Briefing
from optimizer.search.likeness import TaskLikeness
from optimizer.search.loop import Assignment, Search
from optimizer.search.proposal import Brief, Proposal, Proposer, passed
from optimizer.search.proposers import choose
from optimizer.search.rejections import Rejections, refusal_of
from optimizer.search.room import Room
from optimizer.search.scoreboard import Entry, Scoreboard
from optimizer.stats.cell_request import CellRequest
from optimizer.store.candidate_commits import commit_candidate, point_refs
from optimizer.store.models import USER, Candidate, Cell, Run, wording_id
from optimizer.store.run_state import SetAside
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

MAX_ERRORS_IN_A_ROW = 12
MAX_OUTAGES = 4
MAX_REASON = 2000
SHOWN_REJECTIONS = 5
SHOWN_EDITS = 8
FROM_ALL_FAILURES = "all failures"


class BenchLab:
    def __init__(
        self,
        workspace: Workspace,
        run_store: RunStore,
        run: Run,
        *,
        bench: Bench,
        proposers: Mapping[str, Proposer],
        room: Room,
        replan: Callable[[Scoreboard], object],
        cells_left: Callable[[], float],
        progress: Progress,
    ) -> None:
        """Replays what the ledger holds, so that a new run and a resumed one start alike."""
        self._workspace = workspace
        self._ledger = run_store.ledger
        self._repo = Repo(run_store.root)
        self._run = run
        self._bench = bench
        self._proposers = proposers
        self._room = room
        self._replan = replan
        self._cells_left = cells_left
        self._progress = progress
        self._tasks = workspace.tuning_tasks
        self._task_of = {task.id: number for number, task in enumerate(self._tasks)}
        self._likeness = TaskLikeness([fingerprint(each.text) for each in self._tasks])
        self._cells: dict[CellRequest[int, int, int], Cell] = {}
        self._wasted: Counter[str] = Counter()
        self._unfair: dict[str, str] = {}
        self.rejections = Rejections(self._ledger.folder / run.id)
        self.candidates = self._ledger.candidates(run.id)
        self._rng = random.Random(len(self.candidates))
        positive = [task.positive for task in self._tasks]
        self._owners = workspace.owners(self._tasks)
        self.board = Scoreboard(
            positive,
            bench.tuning_slots,
            [self._owners.get(task.id) for task in self._tasks],
        )
        self.search = Search(
            self.board,
            self,
            self._likeness,
            workspace.config.inner_reps,
            has_weak_kinds=any(task.weak_kind for task in workspace.held_out),
        )
        self._replay()

    @property
    def width(self) -> int:
        return self._bench.width

    @property
    def cells_left(self) -> float:
        return self._cells_left()

    @property
    def _searched(self) -> list[Candidate]:
        return [each for each in self.candidates if self.board.runners[each.number].entry.races]

    def _replay(self) -> None:
        board = self.board
        board.leader = int(self._run.best.removeprefix("c"))
        for candidate in self.candidates:
            self._enter(candidate)
        searched = self._searched
        for candidate in searched:
            number = candidate.number
            # Only these can have been cut short. To judge one again costs no cell twice.
            may_be_open = candidate is searched[-1] or candidate.proposer == USER
            board.runners[number].judged = number <= board.leader or not may_be_open
        numbers = {wording_id(each.wording): each.number for each in searched}
        for cell in self._ledger.cells(self._run):
            if cell.wording in numbers and cell.model in self._run.models:
                place = (self._task_of[cell.task], self._run.models.index(cell.model), cell.rep)
                self._take(CellRequest(numbers[cell.wording], *place), cell)

    def _take(self, request: CellRequest[int, int, int], cell: Cell) -> None:
        self._cells[request] = cell
        self.board.record(request, cell.verdict.score)

    def _enter(self, candidate: Candidate) -> None:
        before = self.candidates[candidate.parent_number or 0].wording
        changed = [name for name, text in candidate.wording.items() if text != before[name]]
        callees = self._workspace.callees
        owners = [callees.owner(self._workspace.plugin.surfaces[name]) for name in changed]
        entry = Entry(
            parent=candidate.parent_number,
            length=sum(map(len, candidate.wording.values())),
            aims=tuple(self._task_of[name] for name in candidate.aims),
            broad=candidate.broad,
            rewrite=candidate.rewrite is not None,
            users_own=candidate.proposer == USER,
            touches=frozenset(callees.spelling(owner) for owner in owners if owner),
            races=candidate.standing.verdict != "edited",
        )
        self.board.enter(entry)

    def measure(self, requests: Sequence[CellRequest[int, int, int]]) -> None:
        futures = [self._bench.submit(self._for_bench(request)) for request in requests]
        wait(futures)
        errors = []
        for request, future in zip(requests, futures, strict=True):
            if error := future.exception():
                errors.append(error)
            else:
                self._take(request, future.result())
        self._bench.check()
        if errors:
            raise next((error for error in errors if isinstance(error, Drift)), errors[0])

    def _for_bench(self, request: CellRequest[int, int, int]) -> CellRequest:
        wording = self.candidates[request.wording].wording
        model = self._run.models[request.model]
        return CellRequest(wording, self._tasks[request.task], model, request.rep)

    def propose(self, assignment: Assignment) -> bool:
        names = list(self._proposers)
        name = choose(names, self.candidates, self._wasted, self._rng, rewrite=assignment.rewrite)
        try:
            proposal = self._proposers[name](self._brief(assignment))
        except Fault as fault:
            self.note_fault(name, fault)
            return False
        return self._admit(name, assignment, proposal)

    def note_fault(self, proposer: str, fault: Fault) -> None:
        """Raises if the run cannot go on."""
        self._bench.check()
        self._reject(proposer, refusal_of(fault))
        if fault.kind == "outage" and self._wasted[proposer] >= MAX_OUTAGES:
            message = f"the proposer's model keeps failing: {fault}"
            raise ProviderStop(message, stopped="provider") from None

    def _briefing(self, candidate: int) -> Briefing:
        return Briefing(self.board.lineage(candidate), self._cells, self._tasks, self._owners)

    def failures(self, candidate: int, tasks: Sequence[int]) -> list[dict[str, Any]]:
        """As a proposer is told of them."""
        briefing = self._briefing(candidate)
        return [briefing.failure(task, self._ledger.transcript) for task in tasks]

    def _brief(self, assignment: Assignment) -> Brief:
        briefing = self._briefing(assignment.parent)
        nearness = sum(map(self._likeness, assignment.failures), np.zeros(len(self._tasks)))
        read = self._ledger.transcript
        return Brief(
            parent=self.candidates[assignment.parent],
            candidates=self._searched,
            failures=[briefing.failure(task, read) for task in assignment.failures],
            passes=briefing.passes(list(nearness), self._rng),
            rejected=[each.message for each in self.rejections.refusals[-SHOWN_REJECTIONS:]],
            rewrite=assignment.rewrite,
            mended=[passed(self._tasks[task]) for task in assignment.mended],
            broke={each.id: self._broken_by(each) for each in self._searched[-SHOWN_EDITS:]},
            room=self._room.to_grow(self.candidates[assignment.parent].wording),
        )

    def _broken_by(self, candidate: Candidate) -> list[dict[str, Any]]:
        _, broke = self.board.moves(candidate.number)
        return [passed(self._tasks[task]) for task in np.flatnonzero(broke)]

    def _admit(self, proposer: str, assignment: Assignment, proposal: Proposal) -> bool:
        self._unfair |= proposal.unfair
        self.board.called_unfair[[self._task_of[name] for name in proposal.unfair]] += 1
        if proposal.unfair and not proposal.wording:
            return True
        parent = self.candidates[assignment.parent]
        wording = {**parent.wording, **{name: tidy(new) for name, new in proposal.wording.items()}}
        if refusal := self._lint(wording):
            self._reject(proposer, refusal)
            return False
        why = proposal.why.encode(errors="replace").decode()[:MAX_REASON]
        candidate = Candidate(len(self.candidates), parent.id, wording, proposer, why)
        shown = [self._tasks[task].id for task in assignment.failures]
        candidate.aims = list(proposal.aims or shown)
        candidate.broad = proposal.broad
        if assignment.rewrite and proposer == next(iter(self._proposers)):
            candidate.aims = shown
            candidate.rewrite = proposal.rewrite or FROM_ALL_FAILURES
        self.add(candidate)
        return True

    def add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        self._ledger.save_candidates(self._run.id, [candidate])
        self._enter(candidate)
        self._wasted[candidate.proposer] //= 2

    def _lint(self, wording: Wording) -> Refusal | None:
        tasks = [task.text for task in self._tasks]
        tried = [candidate.wording for candidate in self.candidates]
        refusal = lint(wording, self._workspace.plugin, tasks, tried)
        return refusal or self._room.why_crowding(wording)

    def _reject(self, proposer: str, refusal: Refusal) -> None:
        self._wasted[proposer] += 1
        self.rejections.add(refusal)

    def set_aside(self) -> dict[str, SetAside]:
        names = [self._tasks[task].id for task in self.search.set_aside()]
        return {name: SetAside(self._unfair.get(name)) for name in names}

    def record(self, *, over: bool = False) -> None:
        earlier_best = self._run.best
        best = self.candidates[self.board.leader]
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
        self._progress.standings(self._searched, best)
        if not over:
            self._replan(self.board)
            self._refuse_endless_errors()

    def _update_standings(self, over: bool) -> list[Candidate]:
        changed = []
        for candidate in self._searched:
            is_settled = candidate.standing.verdict == "dropped" and not over
            cells = self.board.runners[candidate.number].cells.sum()
            if is_settled and candidate.standing.cells == cells and candidate.id != self._run.best:
                continue
            standing = self.board.standing(candidate.number, over=over)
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
