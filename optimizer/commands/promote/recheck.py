"""A person's edit of a run's wording, as a candidate that meets the tuning tasks and no others."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import product

from optimizer.commands.promote.in_place import reworded
from optimizer.commands.shared.edited_skills import edited_and_neighbours
from optimizer.errors import LimitReached
from optimizer.files.git import Repo
from optimizer.files.text import digest
from optimizer.measure.bench import Bench
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.results.run import EditCheck
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.change_test import ChangeTest
from optimizer.stats.paired_table import SIDES
from optimizer.store.candidate_commits import commit_candidate, point_refs
from optimizer.store.models import USER, Candidate, Cell, Standing
from optimizer.store.run_store import RunStore, StoredRun
from optimizer.workspace.workspace import Workspace

_Request = CellRequest[int, str, str]


def recheck(bench: Bench, workspace: Workspace, new: Wording, *, spends: bool) -> EditCheck:
    """As `test` compares two versions, each skill guarded. A limit only cuts it short."""
    wordings = (workspace.baseline, new)
    tasks = {task.id: task for task in workspace.tuning_tasks}
    owners = workspace.owners(workspace.tuning_tasks)
    edited = Workspace(replace(workspace.snapshot, plugin=reworded(workspace.plugin, new)))
    rule = ChangeTest(
        {name: task.positive for name, task in tasks.items()},
        bench.models,
        seed=int(digest(workspace.baseline), 16),
        owners=owners,
        first=edited_and_neighbours(workspace, edited) if owners else (),
    )

    def for_bench(request: _Request) -> CellRequest:
        return CellRequest(
            wordings[request.wording], tasks[request.task], request.model, request.rep
        )

    for side, task, model in product(SIDES, tasks, bench.models):
        request = CellRequest(side, task, model, 1)
        while (cell := bench.known(for_bench(request))) and cell.verdict.status != "error":
            rule.record(request, cell.verdict)
            request = request._replace(rep=request.rep + 1)

    running: dict[Future[Cell], _Request] = {}
    cut_short = not spends and bool(rule.next_cells(1, []))
    while True:
        free = 0 if cut_short or not spends else max(0, bench.width - len(running))
        for request in rule.next_cells(free, list(running.values())) if free else ():
            running[bench.submit(for_bench(request))] = request
        if not running:
            break
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            request = running.pop(future)
            try:
                rule.record(request, future.result().verdict)
            except LimitReached:
                cut_short = True

    verdict = rule.verdict(cut_short=cut_short)
    pairs = rule.table.graded_pairs()
    return EditCheck(
        verdict=verdict.outcome,
        runs=len(pairs),
        passed_before=sum(bool(pair.before.score) for pair in pairs),
        passed_now=sum(bool(pair.after.score) for pair in pairs),
        skills=verdict.skills,
        cut_short=cut_short and verdict.outcome == "unclear",
    )


def keep_as_candidate(
    run_store: RunStore, stored_run: StoredRun, new: Wording, found: EditCheck
) -> Candidate:
    """The same edit is the same candidate, however often it is given."""
    run, candidates, source = stored_run.run, stored_run.candidates, stored_run.best
    if known := next((each for each in candidates if each.wording == new), None):
        return known
    standing = Standing("edited", cells=found.runs, passes=found.passed_now)
    why = f"{source.id}, edited by a person for promotion."
    candidate = Candidate(len(candidates), source.id, dict(new), USER, why, standing)
    repo = Repo(run_store.root)
    committed = commit_candidate(repo, run, [*candidates, candidate], candidate.number)
    point_refs(repo, run, committed)
    run_store.ledger.save_candidates(run.id, committed)
    run_store.record.save_run(run_store.ledger, run)
    return candidate
