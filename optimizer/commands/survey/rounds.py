"""Draft a few tasks, run them, see what is still in doubt, and go on until a limit or none is."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait

from optimizer.checker.called import callees_called
from optimizer.checker.early_end import Settled
from optimizer.checker.verdict import NO_FILES
from optimizer.checks.stand_in_drafts import refuse_stand_in_drafts
from optimizer.claude.transcript import Transcript
from optimizer.commands.draft.needs import Need
from optimizer.commands.survey import allocation, ranking
from optimizer.commands.survey.folder import SurveyCell, callee_of
from optimizer.commands.survey.task_supply import TaskSupply, skill_of
from optimizer.errors import CheckFailed, LimitReached
from optimizer.measure.bench import Bench
from optimizer.measure.connection import Connection
from optimizer.measure.options import Options
from optimizer.report.results.survey import SurveyedSkill
from optimizer.stats.cell_request import CellRequest
from optimizer.store.ledger import Ledger
from optimizer.store.models import Cell
from optimizer.workspace.task import Task

ROUND = 60
LEAST_ROUND = 5
CALLS_A_ROUND = 4
CALLS_A_TASK = 0.25
"""A guess at how many calls drafting takes, each of which `--cells` counts as a run."""
A_TASK = {"cache_creation_input_tokens": 16_000, "output_tokens": 1000}
"""A guess at the tokens for drafting and running a task, until some have been paid for."""
MAX_UNSCORED = 8
"""A skill gets no more tasks once this many, and most of its own, could not be scored."""
CLEAR = "clear"
DRY = "no more tasks could be drafted or run"


class Rounds:
    def __init__(
        self,
        connection: Connection,
        supply: TaskSupply,
        skills: Sequence[SurveyedSkill],
        options: Options,
    ) -> None:
        """`skills` has the likeliest trouble first."""
        self.cells: list[SurveyCell] = []
        self.unscored: Counter[str] = Counter()
        """By cause."""
        self.run = connection.new_run("grid")
        self._connection = connection
        self._supply = supply
        self._options = options
        self._ledger = Ledger(supply.workspace.root)
        callees = supply.workspace.callees
        self._names = {callee_of(skill, callees): skill.name for skill in skills}
        self._tried: set[str] = set()
        self._fresh = 0

    def play(self) -> str:
        """Gives why it stopped. Tasks that are there already come first, and are mostly free."""
        try:
            self._run_waiting()
            while self._draft():
                self._run_waiting()
            self._run_waiting()
        except LimitReached as limit:
            if not self._is_clear():
                return str(limit)
        return CLEAR if self._is_clear() else DRY

    def _is_clear(self) -> bool:
        recalls = ranking.recalls(self._names.values(), self.cells)
        return all(map(allocation.is_clear, recalls.values()))

    def _bench(self) -> Bench:
        return self._connection.bench(self.run, workspace=self._supply.workspace)

    def _draft(self) -> bool:
        """Gives whether to go on. What a limit leaves ready is still run."""
        supply = self._supply
        try:
            with self._bench() as bench:
                ask = bench.asker("draft", supply.workspace.config.proposer_model)
                if not supply.lacking_projects():
                    need = self._need(self._affordable(bench))
                    if not need:
                        return False
                    supply.draft(need, ask, bench.jobs)
                supply.give_projects(ask, bench.jobs)
        except LimitReached:
            self._run_waiting()
            raise
        # Tasks that cannot be given their files cannot be run, so more would only cost.
        ready = Counter(bool(task.fixture) for task in supply.tasks())
        return ready[False] < max(LEAST_ROUND, ready[True])

    def _need(self, most: int) -> Need:
        scored = Counter(cell.skill for cell in self.cells)
        unscored = Counter(map(skill_of, self._supply.tasks())) - scored
        hopeless = {skill for skill, n in unscored.items() if n >= max(MAX_UNSCORED, scored[skill])}
        ended = hopeless | self._supply.dry
        skills = [name for name in self._names.values() if name not in ended]
        negatives = None if None in ended else scored[None]
        return allocation.next_tasks(ranking.recalls(skills, self.cells), negatives, most)

    def _affordable(self, bench: Bench) -> int:
        """How many tasks to draft, so that the limit leaves enough to run them."""
        left = bench.left
        by_cells = (left.cells - CALLS_A_ROUND) / (1 + CALLS_A_TASK)
        if by_cells < 1:
            raise LimitReached("cells")
        if self._fresh:
            usd_a_task = bench.spent.usd / self._fresh
        else:
            usd_a_task = max(self._connection.model(name).price(A_TASK) for name in bench.models)
        by_usd = max(LEAST_ROUND, left.usd / max(usd_a_task, 1e-6))
        return int(min(ROUND, by_cells, by_usd))

    def _requests(self) -> list[CellRequest]:
        """Each skill's first task, then each one's second, so that a limit cuts all alike."""
        workspace = self._supply.workspace
        models = self.run.models
        places: Counter[str | None] = Counter()
        ranked = []
        for task in self._supply.tasks():
            skill = skill_of(task)
            places[skill] += 1
            if task.fixture and task.id not in self._tried:
                # Whichever skill is called first ends the run, in whichever plugin it is.
                any_call = task.model_copy(update={"act": workspace.checker.act})
                model = models[(places[skill] - 1) % len(models)]
                ranked.append((places[skill], CellRequest(workspace.baseline, any_call, model, 1)))
        return [request for _, request in sorted(ranked, key=lambda each: each[0])]

    def _run_waiting(self) -> None:
        requests = self._requests()
        if not requests:
            return
        refuse_stand_in_drafts(self._supply.workspace, rehearsal=self._options.rehearse)
        self._options.progress.phase("survey", len(requests))
        # A few go ahead, so that a set-up that cannot work costs little.
        ahead = 0 if self.cells else LEAST_ROUND
        with self._bench() as bench:
            try:
                self._run(bench, requests[:ahead])
                if not self.cells and self.unscored.total() >= LEAST_ROUND:
                    cause = self.unscored.most_common(1)[0][0]
                    raise CheckFailed(f"no run could be scored, so the survey stopped: {cause}")
                self._run(bench, requests[ahead:])
            finally:
                self._fresh += len(bench.fresh)

    def _run(self, bench: Bench, requests: Sequence[CellRequest]) -> None:
        """Whatever ends it, each run that finished is counted."""
        identities = dict(zip(bench.models, bench.identities, strict=True))
        futures = [bench.submit(request) for request in requests]
        wait(futures)
        for request, future in zip(requests, futures, strict=True):
            if not future.exception():
                self._count(request, future.result(), identities[request.model])
        bench.check()
        for future in futures:
            future.result()

    def _count(self, request: CellRequest, cell: Cell, identity: str) -> None:
        task = request.task
        self._tried.add(task.id)
        verdict = cell.verdict
        if verdict.status == "error" or verdict.cause == NO_FILES:
            self.unscored[verdict.cause] += 1
        elif transcript := self._ledger.transcript(cell.key):
            skill = skill_of(task)
            used = self._used(task, transcript)
            self.cells.append(SurveyCell(task.id, task.text, skill, used, request.model, identity))
        else:
            self.unscored["its transcript was deleted"] += 1

    def _used(self, task: Task, transcript: Transcript) -> str | None:
        """The first of the surveyed that was called, or else one of Claude Code's own skills."""
        workspace = self._supply.workspace
        built_in = set(transcript.init.get("skills") or ()) - set(self._names.values())
        instead = None
        counted = Settled.of(workspace, task, {}).counted(transcript)
        for callee in callees_called(workspace, counted):
            if surveyed := self._names.get(callee):
                return surveyed
            if callee.kind == "skill" and (name := callee.name.lstrip("/")) in built_in:
                instead = instead or name
        return instead if task.positive else None
