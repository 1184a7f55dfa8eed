"""Confirmation: the full grid, and only if the winner holds there, the held-out test.

`stats/held_out_test.py` decides which cells to run and what they show. This module gets them from
the bench, counts the use of the held-out tasks, and puts the result in the form that is stored.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from optimizer.checker.verdict import CHECKER_VERSION, Verdict
from optimizer.commands.confirm.each_skill import EachSkill, own_names
from optimizer.errors import CheckFailed
from optimizer.files.text import digest
from optimizer.measure.bench import Bench
from optimizer.measure.budget import HeldOutTestDoesNotFit
from optimizer.measure.incomplete import MAX_ERROR_SHARE, incomplete
from optimizer.measure.plan import Sizes, sizes_of
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats import significance, slots
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import HeldOutResult, full_grid, held_out_test, holds
from optimizer.stats.own_tasks import MOST_HELD_OUT, OwnTaskCheck
from optimizer.stats.paired_table import AFTER, BEFORE, PairedTable
from optimizer.stats.power import FEEBLE_POWER, can_confirm
from optimizer.stats.skill_guard import SkillGuard
from optimizer.stats.use_counts import paired
from optimizer.stats.work_done import work_done
from optimizer.store.confirmation import Comparison, Confirmation, NotTested, SkillChange, WorkDone
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses
from optimizer.store.models import Candidate, Cell, wording_id
from optimizer.store.stop import Needs
from optimizer.store.upgrade import is_graded_as_today
from optimizer.workspace.task import Task
from optimizer.workspace.task_groups import count_groups, groups_of
from optimizer.workspace.workspace import Workspace


def run_confirmation(
    bench: Bench,
    workspace: Workspace,
    openings: HeldOutUses,
    baseline: Wording,
    winner: Candidate,
    *,
    reps: int,
    rehearsal: bool,
    progress: Progress,
) -> Confirmation:
    untested = Confirmation(
        winner.id,
        reps=reps,
        rehearsal=rehearsal,
        lock=workspace.digests,
        checker_version=CHECKER_VERSION,
    )
    if winner.wording == baseline:
        return replace(untested, not_tested=NotTested("no_edit"))
    wordings = (wording_id(baseline), wording_id(winner.wording))
    name = digest(*wordings, sorted(bench.identities), reps, workspace.digests)[:20]
    opening = openings.find(name)
    if opening and opening.result and _stands(opening.result, workspace):
        progress.say("This wording has met the held-out tasks before; the stored answer stands.")
        return replace(opening.result, candidate=winner.id)

    tuning = _Cells(bench, workspace.tuning_tasks, baseline, winner.wording)
    grid = _full_grid(tuning, reps, progress)
    own_tuning = OwnTaskCheck(grid, tuning.own)
    skills = EachSkill(workspace, baseline, winner.wording)
    tuning_guard = skills.guard(grid)
    moves = grid.moves()
    untested = replace(
        untested,
        grid={"baseline": grid.score(BEFORE), "winner": grid.score(AFTER)},
        fixed=moves.fixed,
        broken=moves.broke,
        whose={"run_set": own_tuning.result()},
        done=_done({"run_set": grid}),
        counts={"run_set": paired(grid, own_names(workspace))},
    )
    if not holds(grid):
        guarded = _settle(tuning_guard, tuning, progress)
        return replace(untested, not_tested=NotTested("no_gain"), skills=guarded)

    if opening is None:
        opening = HeldOutUse(name, openings.count() + 1, openings.tasks)
        if why := why_no_test(workspace, opening.number):
            guarded = _settle(tuning_guard, tuning, progress)
            return replace(untested, not_tested=why, spent=why.cause == "used_up", skills=guarded)
        sizes = sizes_of(workspace, len(bench.models), opening.number)
        _require_room(bench, sizes.to_open(reps), tuning.gathered)
        _warn_if_feeble(sizes, progress)
        openings.save(opening)
    openings.require_pushed(opening)
    held_out = _Cells(bench, workspace.held_out, baseline, winner.wording, draw=name)
    tested = _held_out_test(held_out, reps, opening.number, progress)
    own_held_out = OwnTaskCheck(tested.table, held_out.own, MOST_HELD_OUT)
    whose = {
        "reserve": own_held_out.settle(held_out.measure, int(name, 16)),
        "run_set": own_tuning.settle(tuning.measure),
    }
    # A second look at the user's own tasks may have shown a flip to be a fluke.
    moves = own_tuning.table.moves()
    opened = replace(
        untested,
        opening=opening.number,
        fixed=moves.fixed,
        broken=moves.broke,
        whose=whose,
        done=_done({"reserve": own_held_out.table, "run_set": own_tuning.table}),
        counts={"reserve": paired(tested.table, own_names(workspace)), **untested.counts},
    )
    result = _weigh(opened, tested, held_out, {task.kind for task in workspace.tuning_tasks})
    guarded = _settle(tuning_guard, tuning, progress)
    if result.verdict == "confirmed":
        held_out_guard = skills.guard(tested.table, int(name, 16))
        guarded = skills.together(guarded, _settle(held_out_guard, held_out, progress))
    result = replace(result, skills=guarded)
    openings.save(replace(opening, result=result))
    return result


def _stands(result: Confirmation, workspace: Workspace) -> bool:
    """If not, it is worked out again in the same opening, from the cells that are stored."""
    in_doubt = any(change.state == "unsettled" for change in result.skills.values())
    return is_graded_as_today(result, workspace) and not (
        in_doubt and result.verdict == "confirmed"
    )


def _settle(guard: SkillGuard, cells: "_Cells", progress: Progress) -> dict[str, SkillChange]:
    if guard.next_cells():
        progress.phase("checking each skill", None)
    return guard.settle(cells.measure)


def why_no_test(workspace: Workspace, opening: int) -> NotTested | None:
    """Why no wording could meet the held-out tasks for this time, counted from 1."""
    if opening > significance.MAX_OPENINGS:
        return NotTested("used_up")
    positives, negatives = count_groups(workspace.held_out)
    if can_confirm(positives, negatives, opening):
        return None
    return NotTested("too_few", len(workspace.held_out), positives + negatives)


def _require_room(bench: Bench, count: int, like: list[Cell]) -> None:
    """An opening is too precious to spend on a test that cannot finish."""
    left = bench.left
    usd = count * fmean(cell.usd for cell in like)
    seconds = count * fmean(cell.seconds for cell in like) / bench.jobs
    needs = Needs(count, usd, seconds)
    if left.cells < count:
        raise HeldOutTestDoesNotFit("cells", needs)
    if left.usd < usd:
        raise HeldOutTestDoesNotFit("usd", needs)
    if left.seconds < seconds:
        raise HeldOutTestDoesNotFit("time", needs)


def _warn_if_feeble(sizes: Sizes, progress: Progress) -> None:
    if sizes.power < FEEBLE_POWER:
        progress.say(
            f"Warning: test {sizes.opening} of {significance.MAX_OPENINGS} is about to be spent on "
            f"held-out tasks whose chance to confirm a 20-point gain is only {sizes.power:.0%}; "
            "`wordopt draft` writes more tasks."
        )


class _Cells:
    """The two wordings on one set of tasks, measured by the bench."""

    def __init__(
        self,
        bench: Bench,
        tasks: Sequence[Task],
        baseline: Wording,
        winner: Wording,
        draw: str = "",
    ) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.positive = {task.id: task.positive for task in tasks}
        self.own = [task.id for task in tasks if not task.model_written]
        self.bench = bench
        self.draw = draw
        self.sides: tuple[list[Cell], list[Cell]] = ([], [])
        """The baseline's cells so far, and the winner's."""
        self._wordings = (baseline, winner)

    @property
    def gathered(self) -> list[Cell]:
        return [*self.sides[BEFORE], *self.sides[AFTER]]

    def measure(self, requests: Sequence[CellRequest[int, str, str]]) -> list[Verdict]:
        cells = self.bench.gather([self._for_bench(request) for request in requests])
        for request, cell in zip(requests, cells, strict=True):
            # A held-out cell is stored without its task's name.
            self.sides[request.wording].append(replace(cell, task=request.task))
        return [cell.verdict for cell in cells]

    def _for_bench(self, request: CellRequest[int, str, str]) -> CellRequest:
        wording = self._wordings[request.wording]
        task = self.tasks[request.task]
        return CellRequest(wording, task, request.model, request.rep, draw=self.draw)


def _done(tables: dict[str, PairedTable]) -> dict[str, WorkDone]:
    return {name: done for name, table in tables.items() if (done := work_done(table))}


def _full_grid(cells: _Cells, reps: int, progress: Progress) -> PairedTable:
    def measure(requests: Sequence[CellRequest[int, str, str]]) -> list[Verdict]:
        side = requests[0].wording
        label = "winner" if side == AFTER else "baseline"
        progress.phase(f"full grid, {label}", len(requests))
        verdicts = cells.measure(requests)
        once_each = slots.is_large(len(cells.tasks))
        wording = "new" if side == AFTER else "current"
        _require_complete(cells.sides[side], f"the {wording} wording's grid", once_each)
        return verdicts

    return full_grid(cells.positive, cells.bench.models, reps, measure)


def _held_out_test(cells: _Cells, reps: int, opening: int, progress: Progress) -> HeldOutResult:
    models = cells.bench.models
    groups = groups_of(list(cells.tasks.values()))
    every_cell = 2 * len(cells.tasks) * len(models) * reps
    progress.phase(
        "held-out test", None if significance.is_sequential(len(set(groups))) else every_cell
    )
    tested = held_out_test(
        cells.positive,
        models,
        reps,
        cells.measure,
        opening=opening,
        width=cells.bench.jobs,
        groups=dict(zip(cells.tasks, groups, strict=True)),
        seed=int(cells.draw, 16),
    )
    for side in cells.sides:
        _require_complete(side, "the held-out test", once_each=tested.sequential)
    return tested


def _require_complete(cells: Sequence[Cell], name: str, once_each: bool) -> None:
    """Where a task is run only once, a single error leaves it unmeasured, so some may be."""
    errors = sum(cell.verdict.status == "error" and not cell.verdict.excused for cell in cells)
    if once_each and errors <= MAX_ERROR_SHARE * len(cells):
        return
    if why := incomplete(cells):
        raise CheckFailed(
            f"{name} is incomplete, so it is not scored: {why}. "
            "`wordopt confirm --resume` retries them."
        )


def _weigh(
    result: Confirmation, tested: HeldOutResult, cells: _Cells, tuning_kinds: set[str | None]
) -> Confirmation:
    table = tested.table
    guard = {"negatives": tested.guard.negatives}
    guard |= {f"model {model}": state for model, state in tested.guard.models.items()}

    def compared_by(label_of: Callable[[Task], str | None]) -> dict[str, Comparison]:
        labelled = defaultdict(list)
        for task in cells.tasks.values():
            if label := label_of(task):
                labelled[label].append(task.id)
        return _comparisons({label: table.only(ids) for label, ids in labelled.items()})

    by = {
        "polarity": compared_by(lambda task: task.polarity),
        "model": _comparisons({model: table.only(model=model) for model in table.models}),
        "level": compared_by(lambda task: task.level),
    }
    # The name of a kind that only held-out tasks have could give them away.
    if by_kind := compared_by(lambda task: task.kind if task.kind in tuning_kinds else None):
        by["kind"] = by_kind
    return replace(
        result,
        verdict=tested.test.verdict,
        confidence=1 - tested.test.p,
        gain=tested.test.gain,
        interval=tested.interval(),
        baseline_score=table.score(BEFORE),
        winner_score=table.score(AFTER),
        by=by,
        reserve_cells=len(cells.gathered),
        errors=sum(cell.verdict.status == "error" for cell in cells.gathered),
        sequential=tested.sequential,
        guard=guard,
    )


def _comparisons(parts: dict[str, PairedTable]) -> dict[str, Comparison]:
    """For each part that the test reached."""
    comparisons = {}
    for label, part in sorted(parts.items()):
        if part.verdicts:
            before, after = part.score(BEFORE), part.score(AFTER)
            comparisons[label] = Comparison(before, after, after - before)
    return comparisons
