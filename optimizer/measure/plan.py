"""How a budget is shared between search and confirmation, and what that can then detect."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from optimizer.errors import BadInput
from optimizer.measure.budget import Amount
from optimizer.stats import no_worse_test, power, rates, significance, slots
from optimizer.stats.own_tasks import MOST_HELD_OUT
from optimizer.stats.skill_guard import LEAST_PASSES
from optimizer.stats.two_part_test import LEAST_ORDINARY, has_two_parts
from optimizer.store.models import Cell
from optimizer.workspace.task import Task
from optimizer.workspace.task_groups import count_groups
from optimizer.workspace.workspace import Workspace

TYPICAL_SECONDS = 40.0
REHEARSED_SECONDS = 0.8
LEAST_SEARCH = 8
LEAST_HELD_OUT = 180
"""The cells in which a sequential test usually confirms a worthwhile gain."""
HELD_OUT_SHARE = 0.35
"""Of a budget that allows more than that."""
CELLS_ON_WEAK_KINDS = 80
"""In which the first part of a two-part test usually ends."""
LIKELY_ORDINARY = 80
"""The tasks in which its second part does."""
LIKELY_SHARE_FOR_NO_LOSS = 0.65
"""Of the cells held back for a shortening's test, the share in which a harmless one ends."""
LIKELY_PROPOSALS = 3
CELLS_A_PROPOSAL = 24
"""Beyond the full grids. These four are from simulated nights."""
TYPICAL_PROPOSAL = {"input_tokens": 8000, "output_tokens": 2000}
"""A guess, thinking included, used until the run's own spend says otherwise."""
PAIRS_TO_NAME_A_SKILL = 12
"""About what it takes to show that a skill has stopped firing."""
MARGIN = 1.2
"""On the dollars and time held back, which are estimates."""


@dataclass(frozen=True)
class Pace:
    """What a cell costs on average, and the wall-clock time that it takes up."""

    usd: float
    seconds: float
    measured: int

    def of(self, cells: float, margin: float = 1.0) -> Amount:
        return Amount(cells, cells * self.usd * margin, cells * self.seconds * margin)

    def cells_in(self, amount: Amount) -> float:
        by_usd = amount.usd / (self.usd * MARGIN) if self.usd else math.inf
        return min(amount.cells, by_usd, amount.seconds / (self.seconds * MARGIN))


class LikelyCell(NamedTuple):
    """A cell that a run may need."""

    model: str
    polarity: str
    level: str
    usd: float
    """Estimated from its requests."""
    weight: float = 1.0


def pace(cells: Sequence[Cell], expected: Sequence[LikelyCell], jobs: float, guess: float) -> Pace:
    """Cells are run unevenly, so each model, polarity and level is priced apart, then weighted."""
    graded = [cell for cell in cells if cell.verdict.status != "error"]
    sides = rates.grouped(graded, lambda cell: f"{cell.model} {cell.polarity}")
    usd, seconds, weights = [], [], []
    for sort, count in Counter(expected).items():
        side = sides.get(f"{sort.model} {sort.polarity}", [])
        alike = [cell for cell in side if cell.level == sort.level] or side
        usd.append(fmean([cell.usd for cell in alike] or [sort.usd]))
        seconds.append(fmean([cell.seconds for cell in alike or cells] or [guess]))
        weights.append(count * sort.weight)
    return Pace(fmean(usd, weights), max(fmean(seconds, weights), 0.01) / jobs, len(cells))


@dataclass(frozen=True)
class Paces:
    """The parts of a run share their tasks between the models differently."""

    tuning: Pace
    held_out: Pace
    """The ordinary tasks, shared equally."""
    weak: Pace
    """The held-out tasks that are shared by price: those of weak kinds, or a shortening's."""

    def of(self, cells: "CellsByPart", margin: float = 1.0) -> Amount:
        return (
            self.tuning.of(cells.tuning, margin)
            + self.held_out.of(cells.held_out, margin)
            + self.weak.of(cells.weak, margin)
        )


class CellsByPart(NamedTuple):
    tuning: int
    held_out: int
    weak: int


@dataclass(frozen=True)
class Proposals:
    """The proposer's part in a search. Against a limit in cells, each call counts as one."""

    usd: float = 0.0
    """For one call."""
    share: float = 1 / (1 + CELLS_A_PROPOSAL)
    """Of the search's calls and cells together."""

    def updated(self, calls: int, usd: float, cells: int) -> "Proposals":
        """By what a run has spent. The guessed share counts as one call, so that it fades."""
        if not calls:
            return self
        return Proposals(usd / calls, (calls + 1) / (calls + cells + 1 / self.share))

    def search_pace(self, cell: Pace) -> Pace:
        return replace(cell, usd=self.share * self.usd + (1 - self.share) * cell.usd)


@dataclass(frozen=True)
class Plan:
    cells: int | None
    """All that the budget buys; None with no limit."""
    search_cells: int | None
    confirm_cells: int
    reps: int
    """For confirmation; 0 if there is none."""
    cost_usd: float
    hours: float
    """Both if every cell is used. With no limit, they leave out the search."""
    likely_usd: float
    likely_hours: float
    """Both if the search ends by itself after `likely_proposals`, and its best is confirmed."""
    likely_proposals: int
    priced_from: int
    smallest_gain: float | None
    power: float
    """To confirm a gain of 20 points that lies in some of the tasks."""
    note: str = ""
    sequential: bool = False
    """If so, the held-out test may take fewer cells than are held back for it, or more."""
    proposer_calls: int = 0
    """Counted among `search_cells`, as their cost is in `cost_usd`."""
    proposer_usd: float = 0.0
    baseline_score: float | None = None
    """On the tuning tasks that it has met; None until those include both polarities."""
    baseline_tasks: int = 0
    room: float | None = None
    """The most that any wording could gain over that."""
    resolved: dict[str, str] = field(default_factory=dict)
    """The model that each alias stands for."""
    claude_code: str = ""
    stored_cells: int = 0
    """Of the baseline's full grid. They cost nothing, and are not among `cells`."""
    weak_tasks: int = 0
    """In a two-part test, the held-out tasks that `power` and `smallest_gain` speak of."""
    margin: float | None = None
    """For a shortening. `power` is then the chance to confirm one that is harmless."""
    tasks_lacking: int = 0
    """How many more ordinary held-out tasks would bring that to three in four."""


@dataclass(frozen=True)
class Sizes:
    tuning: int
    positives: int
    negatives: int
    """Both count held-out groups: rewordings of one task count as one."""
    models: int
    opening: int = 1
    rewordings: int = 0
    """The held-out tasks beyond one for each group. They add cells, and no power."""
    own: int = 0
    """The user's own among model-written held-out tasks, which are run however soon a test ends."""
    skills: int = 0
    """How many the tasks are for, if several."""
    weak: int = 0
    """The held-out groups of weak kinds, if the test has two parts."""
    shares: tuple[float, ...] = ()
    """Each model's, of a large tuning set. By default they are equal."""
    margin: float | None = None
    """For a shortening, whose held-out tasks are the ordinary ones alone."""
    tuning_positives: float = 0.5
    """Their share of the tuning tasks."""

    @property
    def opens(self) -> bool:
        if self.opening > significance.MAX_OPENINGS:
            return False
        if self.margin:
            counts = self.positives, self.negatives
            return no_worse_test.can_rule_out(*counts, self.margin, self.opening)
        return power.can_confirm(self.positives, self.negatives, self.opening)

    @property
    def power(self) -> float:
        """The one figure that the plan, `check` and a run all quote."""
        if not self.opens:
            return 0.0
        if self.margin:
            return no_worse_test.power(self.positives, self.negatives, self.margin, self.opening)
        return self._power_for(power.WORTHWHILE_GAIN)

    @property
    def tasks_lacking(self) -> int:
        """For a shortening to have the wanted power. The rarer polarity sets the pace."""
        if not self.margin or self.power >= no_worse_test.WANTED_POWER:
            return 0
        each = no_worse_test.tasks_needed(self.margin, self.opening) // 2
        return max(0, each - self.positives) + max(0, each - self.negatives)

    def _power_for(self, gain: float) -> float:
        if self.weak:
            return power.power_on_weak_kinds(self.weak, gain, self.opening)
        return power.power(self.positives, self.negatives, self.models, gain, self.opening)

    @property
    def smallest_gain(self) -> float | None:
        return power.least_confirmed(self._power_for) if self.opens and not self.margin else None

    @property
    def ordinary(self) -> int:
        return self.positives + self.negatives - self.weak

    @property
    def is_sequential(self) -> bool:
        return bool(self.weak or self.margin) or significance.is_sequential(self.ordinary)

    def grid(self, reps: int) -> int:
        """One wording's cells on the full grid."""
        if reps and slots.is_large(self.tuning):
            return self.tuning
        return self.tuning * self.models * reps

    def held_out(self, reps: int, budget: float = math.inf) -> int:
        """The cells to hold back for the held-out test, out of a whole run's `budget` of cells."""
        if not (self.opens and reps):
            return 0
        tasks = self.positives + self.negatives
        for_own = 2 * min(self.own, MOST_HELD_OUT)
        if self.margin:
            # Cut short, it would prove nothing, so a small budget takes nothing from it.
            return 2 * self._tasks_for_no_loss(self.margin) + for_own
        most = 2 * (tasks + self.rewordings) * self.models * reps
        if not self.is_sequential:
            return most
        least = LEAST_HELD_OUT * self._harder
        ample = max(2 * tasks, 2 * least)
        if self.weak:
            least = self._on_weak_kinds(reps) + 2 * min(self.ordinary, LEAST_ORDINARY)
            ample = self._on_weak_kinds(reps) + 2 * self.ordinary
        for_test = min(ample, max(least, HELD_OUT_SHARE * budget))
        return int(min(most, for_test + for_own))

    def _tasks_for_no_loss(self, margin: float) -> int:
        if self.power <= no_worse_test.WANTED_POWER:
            return self.ordinary
        return min(self.ordinary, no_worse_test.tasks_needed(margin, self.opening))

    @property
    def _harder(self) -> float:
        """Cells grow with the log of the wealth that the test must reach."""
        return math.log(significance.ALPHA / self.opening) / math.log(significance.ALPHA)

    def _on_weak_kinds(self, reps: int) -> int:
        return int(min(2 * self.weak * reps, CELLS_ON_WEAK_KINDS * self._harder))

    def to_open(self, reps: int) -> int:
        """The fewest cells worth starting with. A sequential test may end early, or be resumed."""
        least = self.held_out(reps, budget=0)
        return least // 2 if self.is_sequential else least

    def skill_guard(self, reps: int, budget: float = math.inf) -> int:
        """What each skill lacks in each set, a pair each for flukes, and one break's follow-up."""
        if not (self.skills and reps):
            return 0
        equal = (1 / self.models,) * self.models
        of_grid = self.shares if self.shares and slots.is_large(self.tuning) else equal
        on_each_model = [self.grid(reps) * self.tuning_positives * share for share in of_grid]
        if self.opens:
            of_test = self.shares if self.shares and self.margin else equal
            # About half of the test's pairs are on positives.
            on_each_model += [self.held_out(reps, budget) // 2 / 2 * share for share in of_test]
        least = LEAST_PASSES * self.skills
        lacking = math.ceil(sum(max(0, least - pairs) for pairs in on_each_model))
        return 2 * (lacking + self.skills + PAIRS_TO_NAME_A_SKILL)

    def confirmation(self, reps: int, budget: float = math.inf) -> int:
        """Baseline and winner, on the full grid and in the held-out test if that can be run."""
        return 2 * self.grid(reps) + self.held_out(reps, budget) + self.skill_guard(reps, budget)

    def by_part(self, reps: int, budget: float, known: int = 0) -> CellsByPart:
        """`confirmation`, less the full grids' cells that are `known` already."""
        weak = self._on_weak_kinds(reps) if self.opens else 0
        if self.margin and reps:
            weak = self.held_out(reps)
        # The guard shares its cells equally, as the ordinary tasks do.
        equally = self.held_out(reps, budget) - weak + self.skill_guard(reps, budget)
        return CellsByPart(max(0, 2 * self.grid(reps) - known), equally, weak)

    def likely(self, reps: int, budget: float, known: int) -> CellsByPart:
        """What a gain usually takes of those."""
        held = self.by_part(reps, budget, known)
        if self.margin:
            return held._replace(weak=round(LIKELY_SHARE_FOR_NO_LOSS * held.weak))
        usual = self.held_out(reps, budget=0) - held.weak
        if self.weak:
            usual += 2 * max(0, min(self.ordinary, LIKELY_ORDINARY) - LEAST_ORDINARY)
        return held._replace(held_out=min(held.held_out, usual + self.skill_guard(reps, budget)))


def tested_tasks(workspace: Workspace, margin: float | None) -> list[Task]:
    """The held-out ones. A margin is about ordinary use, of which weak kinds are no sample."""
    return [task for task in workspace.held_out if not (margin and task.weak_kind)]


def sizes_of(workspace: Workspace, models: int, opening: int, margin: float | None = None) -> Sizes:
    held_out = tested_tasks(workspace, margin)
    positives, negatives = count_groups(held_out)
    tasks = len(held_out)
    own = sum(not task.model_written for task in held_out)
    weak = [task for task in held_out if task.weak_kind]
    polarities = {task.id: task.positive for task in held_out}
    in_two = has_two_parts(polarities, {task.id for task in weak})
    return Sizes(
        weak=sum(count_groups(weak)) if in_two else 0,
        tuning=len(workspace.tuning_tasks),
        positives=positives,
        negatives=negatives,
        models=models,
        opening=opening,
        rewordings=tasks - positives - negatives,
        own=own if own < tasks else 0,
        skills=len(set(workspace.owners([*workspace.tuning_tasks, *held_out]).values())),
        margin=margin,
        tuning_positives=fmean([task.positive for task in workspace.tuning_tasks] or [0.5]),
    )


def _useful_reps(sizes: Sizes, most: int) -> int:
    """With no held-out test to come, repeats would prove nothing, and the search has their cost."""
    return most if sizes.opens else min(most, 1)


def fitting_reps(sizes: Sizes, most: int, affordable: float) -> int:
    """The most reps that leave the search a third of the budget; one rep may squeeze it further."""
    for reps in range(_useful_reps(sizes, most), 0, -1):
        needed = sizes.confirmation(reps, affordable)
        is_least = needed == sizes.confirmation(1, affordable)
        if affordable - needed >= (LEAST_SEARCH if is_least else affordable / 3):
            return reps
    return 0


def cells_afforded(sizes: Sizes, budget: Amount, paces: Paces, stored: int = 0) -> float:
    """At the prices of the least confirmation. `stored` cells come on top, as they are free."""
    least = sizes.by_part(1, 0, stored)
    cost = paces.of(least)
    return stored + Pace(cost.usd / cost.cells, cost.seconds / cost.cells, 0).cells_in(budget)


def make_plan(
    sizes: Sizes,
    most_reps: int,
    budget: Amount,
    paces: Paces,
    proposals: Proposals | None = None,
    baseline_cells: Sequence[Cell] = (),
    stored: int = 0,
) -> Plan:
    """`stored` counts the slots on which earlier work has paid for the baseline's first cell."""
    proposals = proposals or Proposals()
    affordable = cells_afforded(sizes, budget, paces, stored)
    reps = fitting_reps(sizes, most_reps, affordable)
    to_confirm = sizes.by_part(reps, affordable, stored)
    confirm_cells = sum(to_confirm)

    held = paces.of(to_confirm, MARGIN)
    left = Amount(budget.cells - held.cells, budget.usd - held.usd, budget.seconds - held.seconds)
    search_pace = proposals.search_pace(paces.tuning)
    searchable = max(0, search_pace.cells_in(left))
    unlimited = math.isinf(searchable)
    search_cells = 0 if unlimited else int(searchable)
    priced = paces.of(to_confirm) + search_pace.of(search_cells)
    calls = proposals.share * search_cells

    # Without confirmation, it is the search that runs the baseline and its best on every task.
    grids = 0 if reps else 2 * sizes.grid(1) - stored
    room = searchable if unlimited else search_cells
    edits = min(room, LIKELY_PROPOSALS / proposals.share)
    likely = paces.of(sizes.likely(reps, affordable, stored))
    likely += search_pace.of(edits) + paces.tuning.of(min(grids, room - edits))

    baseline_score = rates.score(baseline_cells)
    return Plan(
        cells=None if unlimited else search_cells + confirm_cells,
        search_cells=None if unlimited else search_cells,
        confirm_cells=confirm_cells,
        reps=reps,
        cost_usd=priced.usd,
        hours=priced.seconds / 3600,
        likely_usd=likely.usd,
        likely_hours=likely.seconds / 3600,
        likely_proposals=round(edits * proposals.share),
        priced_from=paces.tuning.measured,
        smallest_gain=sizes.smallest_gain,
        power=sizes.power,
        note=_note(sizes, reps, most_reps),
        sequential=sizes.opens and sizes.is_sequential,
        proposer_calls=round(calls),
        proposer_usd=calls * proposals.usd,
        baseline_score=baseline_score,
        baseline_tasks=len({cell.task for cell in baseline_cells}),
        room=None if baseline_score is None else 1 - baseline_score,
        stored_cells=stored,
        weak_tasks=sizes.weak,
        margin=sizes.margin,
        tasks_lacking=sizes.tasks_lacking,
    )


def _note(sizes: Sizes, reps: int, most_reps: int) -> str:
    if reps == _useful_reps(sizes, most_reps):
        return ""
    fits = f"the budget fits {reps} of {most_reps} repeats"
    if reps:
        return fits
    needed = sizes.confirmation(1, budget=0)
    return f"{fits}, so this run only searches: `wordopt confirm` needs {needed} runs or more"


def require_learnable(budget: Amount, speed: Pace) -> None:
    """Time is not held against a run: nothing is known of it until a cell has run."""
    if budget.cells < LEAST_SEARCH or budget.seconds <= 0 or budget.usd < 2 * speed.usd:
        raise BadInput(
            f"the limit is too small to learn anything: a search needs at least {LEAST_SEARCH} "
            f"runs, about ${speed.of(LEAST_SEARCH).usd:.2f}; raise it (see `wordopt tune --plan`)"
        )
