"""Run the held-out test, whole or in two parts, and put what it shows in the stored form.

`held_out_test`, `two_part_test` and `no_worse_test`, in `stats/`, decide which cells to run.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace

from optimizer.commands.confirm.each_skill import own_names
from optimizer.commands.confirm.paired_cells import PairedCells, require_complete
from optimizer.measure.bench import Bench
from optimizer.measure.progress import Progress
from optimizer.stats import significance
from optimizer.stats.harm_guard import Guard
from optimizer.stats.held_out_test import HeldOutResult, held_out_test
from optimizer.stats.no_worse_test import no_worse_test
from optimizer.stats.paired_table import AFTER, BEFORE, PairedTable
from optimizer.stats.two_part_test import TwoPartResult, has_two_parts, two_part_test
from optimizer.stats.use_counts import paired
from optimizer.store.confirmation import ORDINARY, Comparison, Confirmation, Harm, WeakKinds
from optimizer.workspace.task import Task
from optimizer.workspace.task_groups import groups_of
from optimizer.workspace.workspace import Workspace


def run_held_out_test(
    opened: Confirmation, cells: PairedCells, workspace: Workspace, progress: Progress
) -> tuple[Confirmation, PairedTable]:
    """`opened` with the test's verdict and figures, and every cell that the test ran."""
    tasks = list(cells.tasks.values())
    groups: dict[str, Hashable] = dict(zip(cells.tasks, groups_of(tasks), strict=True))
    weak = {task.id for task in tasks if task.weak_kind}
    own = own_names(workspace)
    if opened.shortening:
        result, table = _for_no_loss(opened, cells, groups, own, progress)
    elif has_two_parts(cells.positive, weak):
        result, table = _in_two_parts(opened, cells, weak, groups, own, progress)
    else:
        result, table = _as_a_whole(opened, cells, groups, own, progress)
    kinds = public_kinds(cells, workspace)
    by_kind = _compared_by(table, cells, lambda task: kinds.get(task.id))
    result = replace(
        result,
        by=result.by | ({"kind": by_kind} if by_kind else {}),
        hard_kinds=sorted(by_kind.keys() & {task.kind or "" for task in tasks if task.weak_kind}),
        reserve_cells=len(cells.gathered),
        errors=sum(cell.verdict.status == "error" for cell in cells.gathered),
    )
    return result, table


def public_kinds(cells: PairedCells, workspace: Workspace) -> dict[str, str]:
    """By task. The name of a kind that only held-out tasks have could give them away."""
    public = {task.kind for task in workspace.tuning_tasks}
    return {
        name: task.kind for name, task in cells.tasks.items() if task.kind and task.kind in public
    }


def _as_a_whole(
    opened: Confirmation,
    cells: PairedCells,
    groups: dict[str, Hashable],
    own: Collection[str],
    progress: Progress,
) -> tuple[Confirmation, PairedTable]:
    models = cells.bench.models
    every_cell = 2 * len(cells.tasks) * len(models) * opened.reps
    is_sequential = significance.is_sequential(len(set(groups.values())))
    progress.phase("held-out test", None if is_sequential else every_cell)
    tested = held_out_test(
        cells.positive,
        models,
        opened.reps,
        cells.measure,
        opening=opened.opening,
        width=cells.bench.jobs,
        groups=groups,
        seed=int(cells.draw, 16),
    )
    return _with_verdict(opened, tested, cells, own), tested.table


def _for_no_loss(
    opened: Confirmation,
    cells: PairedCells,
    groups: dict[str, Hashable],
    own: Collection[str],
    progress: Progress,
) -> tuple[Confirmation, PairedTable]:
    assert opened.shortening
    bench = cells.bench
    progress.phase("held-out test", None)
    tested = no_worse_test(
        cells.positive,
        bench.models,
        opened.shortening.margin,
        cells.measure,
        shares=bench.shares,
        opening=opened.opening,
        width=bench.jobs,
        groups=groups,
        seed=int(cells.draw, 16),
    )
    shortening = replace(
        opened.shortening, runs_by_model=_runs_by_model(tested.table), cheapest=_cheapest(bench)
    )
    result = _with_verdict(opened, tested, cells, own)
    return replace(result, shortening=shortening), tested.table


def _with_verdict(
    opened: Confirmation, tested: HeldOutResult, cells: PairedCells, own: Collection[str]
) -> Confirmation:
    for side in cells.sides:
        require_complete(side, "the held-out test", once_each=tested.sequential)
    return replace(
        _with_scores(opened, tested.table, cells, own),
        verdict=tested.test.verdict,
        confidence=1 - tested.test.p,
        gain=tested.test.gain,
        interval=tested.interval(),
        sequential=tested.sequential,
        guard=_states(tested.guard),
    )


def _in_two_parts(
    opened: Confirmation,
    cells: PairedCells,
    weak: Collection[str],
    groups: dict[str, Hashable],
    own: Collection[str],
    progress: Progress,
) -> tuple[Confirmation, PairedTable]:
    bench = cells.bench
    progress.phase("held-out test", None)
    tested = two_part_test(
        cells.positive,
        weak,
        bench.models,
        opened.reps,
        cells.measure,
        shares=bench.shares,
        opening=opened.opening,
        width=bench.jobs,
        groups=groups,
        seed=int(cells.draw, 16),
    )
    ordinary = tested.ordinary
    for part in (tested.weak, ordinary):
        for side in cells.sides:
            of_part = [cell for cell in side if cell.task in part.tasks]
            require_complete(of_part, "the held-out test", once_each=True)
    result = replace(
        opened,
        verdict=tested.test.verdict,
        confidence=1 - tested.test.p,
        weak_kinds=_weak_kinds(tested, bench, own),
        gain=None,
        sequential=True,
        guard={ORDINARY: "unsettled"},
    )
    if ordinary.graded_pairs():
        result = replace(
            _with_scores(result, ordinary, cells, own),
            gain=ordinary.score(AFTER) - ordinary.score(BEFORE),
            interval=tested.ordinary_interval(),
            guard={ORDINARY: tested.ordinary_state, **_states(tested.guard)},
        )
    return result, tested.table


def _weak_kinds(tested: TwoPartResult, bench: Bench, own: Collection[str]) -> WeakKinds:
    counts = paired(tested.weak, own)
    return WeakKinds(
        tasks=counts.after.tasks,
        runs=counts.after.runs,
        before=counts.before.passed,
        after=counts.after.passed,
        gain=tested.test.gain,
        interval=tested.weak_interval(),
        counts=counts,
        runs_by_model=_runs_by_model(tested.weak),
        cheapest=_cheapest(bench),
    )


def _runs_by_model(table: PairedTable) -> dict[str, int]:
    runs = {model: len(table.only(model=model).graded_pairs()) for model in table.models}
    return {model: count for model, count in runs.items() if count}


def _cheapest(bench: Bench) -> str | None:
    shares = bench.shares
    return bench.models[shares.index(max(shares))] if len(set(shares)) > 1 else None


def _states(guard: Guard) -> dict[str, Harm]:
    of_models = {f"model {model}": state for model, state in guard.models.items()}
    return {"negatives": guard.negatives, **of_models}


def _with_scores(
    result: Confirmation, table: PairedTable, cells: PairedCells, own: Collection[str]
) -> Confirmation:
    return replace(
        result,
        baseline_score=table.score(BEFORE),
        winner_score=table.score(AFTER),
        by={
            "polarity": _compared_by(table, cells, lambda task: task.polarity),
            "model": _comparisons({model: table.only(model=model) for model in table.models}),
            "level": _compared_by(table, cells, lambda task: task.level),
        },
        counts={"reserve": paired(table, own), **result.counts},
    )


def _compared_by(
    table: PairedTable, cells: PairedCells, label_of: Callable[[Task], str | None]
) -> dict[str, Comparison]:
    labelled = defaultdict(list)
    for task in table.tasks:
        if label := label_of(cells.tasks[task]):
            labelled[label].append(task)
    return _comparisons({label: table.only(ids) for label, ids in labelled.items()})


def _comparisons(parts: dict[str, PairedTable]) -> dict[str, Comparison]:
    """For each part that the test reached."""
    comparisons = {}
    for label, part in sorted(parts.items()):
        if part.verdicts:
            before, after = part.score(BEFORE), part.score(AFTER)
            comparisons[label] = Comparison(before, after, after - before)
    return comparisons
