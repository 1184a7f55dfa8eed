"""Confirmation: the full grid, and only if the winner holds there, the reserve.

`protocol.py` decides which cells to run and what they show. This module gets them from the bench,
counts the opening, and puts the result in the form that is stored.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from optimizer.checker.revision import corrections
from optimizer.errors import CheckFailed
from optimizer.files.text import digest
from optimizer.measure.bench import Bench, Order
from optimizer.measure.budget import Amount, HeldOutTestDoesNotFit
from optimizer.measure.grid import require_rows
from optimizer.measure.plan import Sizes, sizes_of
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats import held_out_test, rates, significance, slots
from optimizer.stats.betting import Flags
from optimizer.stats.own_tasks import MOST_IN_RESERVE, OwnTaskCheck
from optimizer.stats.paired_table import BASELINE_SIDE, WINNER_SIDE, PairedTable, Request
from optimizer.stats.use_counts import paired
from optimizer.stats.work_done import completion
from optimizer.store.confirmation import Comparison, Confirmation, WorkDone
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses
from optimizer.store.models import Candidate, Cell, wording_id
from optimizer.workspace.task import Task
from optimizer.workspace.task_groups import count_groups, groups_of
from optimizer.workspace.workspace import Workspace

_REASONS = {
    "confirmed": "the new wording beat the current one on tasks that tuning never saw",
    "inconclusive": "the held-out tasks cannot tell the new wording from the current one",
    "worse": "the new wording lost to the current one on tasks that tuning never saw",
}


def confirm(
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
    shut = Confirmation(
        winner.id,
        reps=reps,
        rehearsal=rehearsal,
        lock=workspace.digests,
        corrections=corrections(workspace),
    )
    if winner.wording == baseline:
        return replace(shut, reason="no edit beat the current wording, so none was tested")
    wordings = (wording_id(baseline), wording_id(winner.wording))
    name = digest(*wordings, sorted(bench.identities), reps, workspace.digests)[:20]
    opening = openings.find(name)
    # An answer from before a correction to the checker is worked out again, in the same opening.
    if opening and opening.result and opening.result.corrections == shut.corrections:
        progress.say("This wording has met the held-out tasks before; the stored answer stands.")
        return replace(opening.result, candidate=winner.id)

    on_run_set = _Cells(bench, workspace.run_set, baseline, winner.wording)
    grid = _full_grid(on_run_set, reps, progress)
    shut = replace(
        shut,
        grid={"baseline": grid.baseline, "winner": grid.winner},
        fixed=[workspace.run_set[task].id for task in grid.fixed],
        broken=[workspace.run_set[task].id for task in grid.broken],
        whose={"run_set": on_run_set.anchor().result()},
        done=_done(run_set=on_run_set),
        counts={"run_set": paired(*on_run_set.sides)},
    )
    if not grid.holds:
        scores = f"{grid.winner:.0%} against {grid.baseline:.0%}"
        return replace(shut, reason=f"the edit was no better on all tuning tasks ({scores})")

    if opening is None:
        opening = HeldOutUse(name, openings.count() + 1, openings.tasks)
        if why := why_shut(workspace, opening.number):
            return replace(shut, reason=why, spent=opening.number > significance.MAX_OPENINGS)
        sizes = sizes_of(workspace, len(bench.models), opening.number)
        _require_room(bench, sizes.to_open(reps), on_run_set.gathered)
        _warn_if_feeble(sizes, progress)
        openings.save(opening)
    on_reserve = _Cells(bench, workspace.reserve, baseline, winner.wording, draw=name)
    tested = _reserve(on_reserve, reps, opening.number, progress)
    # Before the user's own tasks get further runs, which the verdict does not rest on.
    counts = {"reserve": paired(*on_reserve.sides), **shut.counts}
    whose = {
        "reserve": on_reserve.anchor(MOST_IN_RESERVE).settle(on_reserve.measure, int(name, 16)),
        "run_set": on_run_set.anchor().settle(on_run_set.measure),
    }
    done = _done(reserve=on_reserve, run_set=on_run_set)
    opened = replace(shut, opening=opening.number, whose=whose, done=done, counts=counts)
    result = _weigh(opened, tested, on_reserve, {task.kind for task in workspace.run_set})
    openings.save(replace(opening, result=result))
    return result


def why_shut(workspace: Workspace, opening: int) -> str | None:
    if opening > significance.MAX_OPENINGS:
        return (
            "the held-out tasks are used up after three tests; "
            "run `wordopt draft --renew`, or replace them, and relock"
        )
    positives, negatives = count_groups(workspace.reserve)
    if significance.can_confirm(positives, negatives, opening):
        return None
    size = f"{positives + negatives}"
    if positives + negatives < len(workspace.reserve):
        size += f" ({len(workspace.reserve)} tasks, with rewordings counted as one)"
    return (
        f"a held-out set of {size} is too small ever to confirm; "
        "add tasks to reserve/ that should and should not use the plugin, and relock"
    )


def _require_room(bench: Bench, count: int, like: list[Cell]) -> None:
    """An opening is too precious to spend on a test that cannot finish."""
    left = bench.left
    usd = count * fmean(cell.usd for cell in like)
    seconds = count * fmean(cell.seconds for cell in like) / bench.jobs
    needs = Amount(count, usd, seconds)
    if left.cells < count:
        raise HeldOutTestDoesNotFit("cells", needs)
    if left.usd < usd:
        raise HeldOutTestDoesNotFit("usd", needs)
    if left.seconds < seconds:
        raise HeldOutTestDoesNotFit("time", needs)


def _warn_if_feeble(sizes: Sizes, progress: Progress) -> None:
    if sizes.power < significance.FEEBLE_POWER:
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
        scenarios: Sequence[Task],
        baseline: Wording,
        winner: Wording,
        draw: str = "",
    ) -> None:
        self.scenarios = scenarios
        self.positive = [scenario.polarity == "positive" for scenario in scenarios]
        self.models = bench.models
        self.jobs = bench.jobs
        self.draw = draw
        self.sides: tuple[list[Cell], list[Cell]] = ([], [])
        """The baseline's cells so far, and the winner's."""
        self._scores: dict[Request, float | None] = {}
        self._bench = bench
        self._wordings = (baseline, winner)

    @property
    def gathered(self) -> list[Cell]:
        return [*self.sides[BASELINE_SIDE], *self.sides[WINNER_SIDE]]

    def order(self, request: Request) -> Order:
        wording = self._wordings[request.winner]
        scenario = self.scenarios[request.task]
        return Order(wording, scenario, self.models[request.model], request.rep, draw=self.draw)

    def measure(self, requests: Sequence[Request]) -> list[float | None]:
        cells = self._bench.gather([self.order(request) for request in requests])
        for request, cell in zip(requests, cells, strict=True):
            # A reserve cell is stored without its task's name.
            named = replace(cell, scenario=self.scenarios[request.task].id) if self.draw else cell
            self.sides[request.winner].append(named)
            self._scores[request] = cell.verdict.score
        return [cell.verdict.score for cell in cells]

    def anchor(self, most: int | None = None) -> OwnTaskCheck:
        """The user's own tasks, as the cells so far show them."""
        own = [not scenario.model_written for scenario in self.scenarios]
        return OwnTaskCheck(self.positive, own, len(self.models), self._scores, most)


def _done(**sets: _Cells) -> dict[str, WorkDone]:
    found = {name: completion(*cells.sides) for name, cells in sets.items()}
    return {name: tasks for name, tasks in found.items() if tasks}


def _full_grid(cells: _Cells, reps: int, progress: Progress) -> held_out_test.FullGrid:
    def measure(requests: Sequence[Request]) -> list[float | None]:
        is_winner = requests[0].winner
        label = "winner" if is_winner else "baseline"
        progress.phase(f"full grid, {label}", len(requests))
        scores = cells.measure(requests)
        side = cells.sides[is_winner]
        rows = ((cell.scenario, cell.model, str(cell.rep)) for cell in side)
        require_rows(rows, [cells.order(request) for request in requests], f"the {label}'s grid")
        once_each = slots.is_large(len(cells.scenarios))
        _require_complete(side, f"the {label}'s full grid", once_each)
        return scores

    return held_out_test.full_grid(cells.positive, len(cells.models), reps, measure)


def _reserve(
    cells: _Cells, reps: int, opening: int, progress: Progress
) -> held_out_test.HeldOutResult:
    tasks = len(cells.scenarios)
    models = len(cells.models)
    groups = groups_of(cells.scenarios)
    known_size = None if significance.is_sequential(len(set(groups))) else 2 * tasks * models * reps
    progress.phase("reserve", known_size)
    tested = held_out_test.reserve_test(
        cells.positive,
        models,
        reps,
        cells.measure,
        opening=opening,
        width=cells.jobs,
        groups=groups,
        seed=int(cells.draw, 16),
    )
    for side in cells.sides:
        _require_complete(side, "the reserve", once_each=tested.sequential)
    return tested


def _require_complete(cells: Sequence[Cell], name: str, once_each: bool) -> None:
    """Where a task is run only once, a single error leaves it unmeasured, so some may be."""
    errors = sum(cell.verdict.status == "error" and not cell.verdict.excused for cell in cells)
    if once_each and errors <= rates.MAX_ERROR_SHARE * len(cells):
        return
    if why := rates.incomplete(cells):
        raise CheckFailed(
            f"{name} is incomplete, so it is not scored: {why}. "
            "`wordopt confirm --resume` retries them."
        )


def _weigh(
    result: Confirmation,
    tested: held_out_test.HeldOutResult,
    cells: _Cells,
    run_set_kinds: set[str | None],
) -> Confirmation:
    tally = tested.tally
    guard = {"negatives": tested.guard.negatives}
    by_model = {}
    for model, alias in enumerate(cells.models):
        guard[f"model {alias}"] = tested.guard.models[model]
        if tally.pairs(model).any():
            by_model[alias] = _compare(tally, model=model)
    by = {
        "polarity": _compare_by(tally, [task.polarity for task in cells.scenarios]),
        "model": dict(sorted(by_model.items())),
        "level": _compare_by(tally, [task.level for task in cells.scenarios]),
    }
    # The name of a kind that only the reserve has could give its tasks away.
    kinds = [task.kind if task.kind in run_set_kinds else None for task in cells.scenarios]
    if by_kind := _compare_by(tally, kinds):
        by["kind"] = by_kind
    return replace(
        result,
        verdict=tested.test.verdict,
        reason=_REASONS[tested.test.verdict],
        confidence=1 - tested.test.p,
        gain=tested.test.gain,
        interval=tested.interval(),
        baseline_score=tally.score(BASELINE_SIDE),
        winner_score=tally.score(WINNER_SIDE),
        by=by,
        reserve_cells=len(cells.gathered),
        errors=sum(cell.verdict.status == "error" for cell in cells.gathered),
        sequential=tested.sequential,
        guard=guard,
    )


def _compare_by(tally: PairedTable, labels: Sequence[str | None]) -> dict[str, Comparison]:
    """For each label that the test reached."""
    comparisons = {}
    for label in sorted(set(filter(None, labels))):
        among = np.zeros_like(tally.positive)
        among[tally.unit_of[np.array(labels) == label]] = True
        if tally.pairs()[among].any():
            comparisons[label] = _compare(tally, among)
    return comparisons


def _compare(
    tally: PairedTable, among: Flags | bool = True, model: int | None = None
) -> Comparison:
    before = tally.score(BASELINE_SIDE, among, model)
    after = tally.score(WINNER_SIDE, among, model)
    return Comparison(before, after, after - before)
