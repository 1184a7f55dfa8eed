"""Confirmation: the full grid, and only if the winner holds there, the held-out test.

This module takes the steps in order, counts the use of the held-out tasks, and stores the result.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from optimizer.checker.verdict import CHECKER_VERSION, Verdict
from optimizer.commands.confirm.each_skill import EachSkill, own_names
from optimizer.commands.confirm.held_out import public_kinds, run_held_out_test
from optimizer.commands.confirm.paired_cells import PairedCells, require_complete
from optimizer.files.text import digest
from optimizer.measure.bench import Bench
from optimizer.measure.budget import HeldOutTestDoesNotFit
from optimizer.measure.progress import Progress
from optimizer.measure.sizes import Sizes, sizes_of, tested_tasks
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats import significance, slots
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.group_counts import groups_in
from optimizer.stats.held_out_test import full_grid, holds
from optimizer.stats.no_worse_test import has_clear_loss
from optimizer.stats.own_tasks import MOST_HELD_OUT, OwnTaskCheck
from optimizer.stats.paired_table import AFTER, BEFORE, PairedTable
from optimizer.stats.power import FEEBLE_POWER
from optimizer.stats.rates import grouped
from optimizer.stats.skill_guard import SkillGuard
from optimizer.stats.use_counts import paired
from optimizer.stats.work_done import work_done
from optimizer.store.confirmation import Confirmation, NotTested, Shortening, SkillChange, WorkDone
from optimizer.store.counts import GroupCounts
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses
from optimizer.store.models import Candidate, Cell, wording_id
from optimizer.store.stop import Needs
from optimizer.store.upgrade import is_graded_as_today
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


def run_confirmation(
    bench: Bench,
    workspace: Workspace,
    openings: HeldOutUses,
    baseline: Wording,
    winner: Candidate,
    *,
    reps: int,
    shortening: Shortening | None,
    rehearsal: bool,
    progress: Progress,
) -> Confirmation:
    """A `shortening` needs no gain. It must lose less than its margin, and harm no skill."""
    margin = shortening.margin if shortening else None
    held_out_tasks = tested_tasks(workspace, margin)
    untested = Confirmation(
        winner.id,
        reps=reps,
        rehearsal=rehearsal,
        lock=workspace.digests,
        checker_version=CHECKER_VERSION,
        weak_tasks=_weak_tasks(held_out_tasks, workspace.tuning_tasks),
        shortening=shortening,
    )
    if winner.wording == baseline:
        return replace(untested, not_tested=NotTested("no_edit"))
    wordings = (wording_id(baseline), wording_id(winner.wording))
    # An answer to one question must never stand for another's.
    question = [margin] if margin else []
    name = digest(*wordings, sorted(bench.identities), reps, workspace.digests, *question)[:20]
    opening = openings.find(name)
    if opening and opening.result and _stands(opening.result, workspace):
        progress.say("This wording has met the held-out tasks before; the stored answer stands.")
        return replace(opening.result, candidate=winner.id)

    tuning = PairedCells(bench, workspace.tuning_tasks, baseline, winner.wording)
    grid = _full_grid(tuning, reps, progress)
    own_tuning = OwnTaskCheck(grid, tuning.own)
    skills = EachSkill(workspace, baseline, winner.wording, shortening=bool(margin))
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
        groups={"run_set": _groups(grid, grid, tuning, workspace)},
        grid_tasks={
            model: sorted({each.task for each in grid.verdicts if each.model == model})
            for model in grid.models
        },
    )
    if has_clear_loss(grid, margin) if margin else not holds(grid):
        guarded = _settle(tuning_guard, tuning, progress)
        lost = NotTested("clear_loss" if margin else "no_gain")
        return replace(untested, not_tested=lost, skills=guarded)
    if margin:
        # A harmed skill refuses a shortening, so it is looked for before a use is spent.
        untested = replace(untested, skills=_settle(tuning_guard, tuning, progress))
        if untested.harms_a_skill and opening is None:
            return replace(untested, not_tested=NotTested("harms_skill"))

    if opening is None:
        opening = HeldOutUse(name, openings.count() + 1, openings.tasks)
        if why := why_no_test(workspace, opening.number, margin):
            guarded = _settle(tuning_guard, tuning, progress)
            return replace(untested, not_tested=why, spent=why.cause == "used_up", skills=guarded)
        sizes = sizes_of(workspace, len(bench.models), opening.number, margin)
        _require_room(bench, sizes.to_open(reps), tuning.gathered)
        _warn_if_feeble(sizes, progress)
        openings.save(opening)
    openings.require_pushed(opening)
    held_out = PairedCells(bench, held_out_tasks, baseline, winner.wording, draw=name)
    opened = replace(untested, opening=opening.number)
    tested, table = run_held_out_test(opened, held_out, workspace, progress)
    own_held_out = OwnTaskCheck(table, held_out.own, MOST_HELD_OUT)
    whose = {
        "reserve": own_held_out.settle(held_out.measure, int(name, 16)),
        "run_set": own_tuning.settle(tuning.measure),
    }
    # A second look at the user's own tasks may have shown a flip to be a fluke.
    moves = own_tuning.table.moves()
    hard = [task.id for task in held_out_tasks if task.weak_kind and tested.weak_kinds]
    result = replace(
        tested,
        fixed=moves.fixed,
        broken=moves.broke,
        whose=whose,
        done=_done({"reserve": own_held_out.table, "run_set": own_tuning.table}),
        groups={
            "reserve": _groups(table, own_held_out.table, held_out, workspace, hard),
            "run_set": _groups(grid, own_tuning.table, tuning, workspace),
        },
    )
    guarded = _settle(tuning_guard, tuning, progress)
    if result.verdict == "confirmed":
        held_out_guard = skills.guard(table, int(name, 16), held_out=True)
        guarded = skills.together(guarded, _settle(held_out_guard, held_out, progress))
    result = replace(result, skills=guarded)
    if margin and result.harms_a_skill and result.verdict == "confirmed":
        result = replace(result, verdict="inconclusive")
    openings.save(replace(opening, result=result))
    return result


def _weak_tasks(held_out: Sequence[Task], tuning: Sequence[Task]) -> dict[str, int]:
    sets = {"reserve": held_out, "run_set": tuning}
    counts = {name: sum(task.weak_kind for task in tasks) for name, tasks in sets.items()}
    return {name: count for name, count in counts.items() if count}


def _stands(result: Confirmation, workspace: Workspace) -> bool:
    """If not, it is worked out again in the same opening, from the cells that are stored."""
    in_doubt = any(change.state == "unsettled" for change in result.skills.values())
    return is_graded_as_today(result, workspace) and not (
        in_doubt and result.verdict == "confirmed"
    )


def _settle(guard: SkillGuard, cells: PairedCells, progress: Progress) -> dict[str, SkillChange]:
    if guard.next_cells():
        progress.phase("checking each skill", None)
    return guard.settle(cells.measure)


def why_no_test(
    workspace: Workspace, opening: int, margin: float | None = None
) -> NotTested | None:
    """Why no wording could meet the held-out tasks for this time, counted from 1."""
    if opening > significance.MAX_OPENINGS:
        return NotTested("used_up")
    sizes = sizes_of(workspace, 1, opening, margin)
    if sizes.opens:
        return None
    distinct = sizes.positives + sizes.negatives
    return NotTested("too_few", distinct + sizes.rewordings, distinct)


def _require_room(bench: Bench, count: int, like: list[Cell]) -> None:
    """An opening is too precious to spend on a test that cannot finish."""
    left = bench.left
    # The grid ran mostly on the cheap model, and ordinary held-out tasks are shared equally.
    by_model = grouped(like, lambda cell: cell.model).values()
    usd = count * fmean(fmean(cell.usd for cell in cells) for cells in by_model)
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
        aim = "a harmless shortening" if sizes.margin else "a true gain of 20 points"
        progress.say(
            f"Warning: test {sizes.opening} of {significance.MAX_OPENINGS} is about to be spent on "
            f"held-out tasks that would prove {aim} only {sizes.power:.0%} of the time; "
            "`wordopt draft` writes more tasks."
        )


def _done(tables: dict[str, PairedTable]) -> dict[str, WorkDone]:
    return {name: done for name, table in tables.items() if (done := work_done(table))}


def _groups(
    table: PairedTable,
    rechecked: PairedTable,
    cells: PairedCells,
    workspace: Workspace,
    hard: Sequence[str] = (),
) -> dict[str, GroupCounts]:
    kinds = public_kinds(cells, workspace)
    return groups_in(table, rechecked, kinds=kinds, own=cells.own, hard=dict.fromkeys(hard))


def _full_grid(cells: PairedCells, reps: int, progress: Progress) -> PairedTable:
    def measure(requests: Sequence[CellRequest[int, str, str]]) -> list[Verdict]:
        side = requests[0].wording
        label = "winner" if side == AFTER else "baseline"
        progress.phase(f"full grid, {label}", len(requests))
        verdicts = cells.measure(requests)
        once_each = slots.is_large(len(cells.tasks))
        wording = "new" if side == AFTER else "current"
        require_complete(cells.sides[side], f"the {wording} wording's grid", once_each)
        return verdicts

    return full_grid(cells.positive, cells.bench.models, reps, measure, cells.bench.tuning_slots)
