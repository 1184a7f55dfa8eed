"""How a budget is shared between search and confirmation, and what that can then detect."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from optimizer.claude.price import Model
from optimizer.errors import BadInput
from optimizer.files.english import counted
from optimizer.measure.budget import Amount
from optimizer.measure.provider import TYPICAL_CELL
from optimizer.stats import power, rates, significance, slots
from optimizer.stats.own_tasks import MOST_HELD_OUT
from optimizer.stats.skill_guard import LEAST_PASSES
from optimizer.store.good_already import good_already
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
CELLS_A_PROPOSAL = 6
TYPICAL_PROPOSAL = {"input_tokens": 6000, "output_tokens": 1500}
"""Both are guesses, used until the run's own spend says otherwise."""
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


def pace(
    cells: Sequence[Cell],
    models: Mapping[str, Model],
    tasks: Sequence[Task],
    jobs: float,
    guess: float,
) -> Pace:
    """The race picks cells unevenly, so each model and level is priced apart and then weighted."""
    usd, seconds = [], []
    by_model = rates.grouped(
        (cell for cell in cells if cell.verdict.status != "error"), lambda cell: cell.model
    )
    for alias, model in models.items():
        own = by_model.get(alias, [])
        levels = rates.grouped(own, lambda cell: cell.level)
        for level in (task.level for task in tasks):
            alike = levels.get(level) or own
            usd.append(fmean([cell.usd for cell in alike] or [model.price(TYPICAL_CELL)]))
            seconds.append(fmean([cell.seconds for cell in alike or cells] or [guess]))
    return Pace(fmean(usd), max(fmean(seconds), 0.01) / jobs, len(cells))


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

    @property
    def opens(self) -> bool:
        if self.opening > significance.MAX_OPENINGS:
            return False
        return power.can_confirm(self.positives, self.negatives, self.opening)

    @property
    def power(self) -> float:
        """The one figure that the plan, `check` and a run all quote."""
        if not self.opens:
            return 0.0
        return power.power(self.positives, self.negatives, self.models, opening=self.opening)

    @property
    def smallest_gain(self) -> float | None:
        if not self.opens:
            return None
        return power.smallest_gain(self.positives, self.negatives, self.models, self.opening)

    def grid(self, reps: int) -> int:
        """One wording's cells on the full grid."""
        if reps and slots.is_large(self.tuning):
            return self.tuning
        return self.tuning * self.models * reps

    def held_out(self, reps: int, budget: float = math.inf) -> int:
        """The cells to hold back for the held-out test, out of a whole run's `budget` of cells."""
        if not self.opens:
            return 0
        tasks = self.positives + self.negatives
        most = 2 * (tasks + self.rewordings) * self.models * reps
        if not significance.is_sequential(tasks):
            return most
        # Cells grow with the log of the wealth that the test must reach.
        harder = math.log(significance.ALPHA / self.opening) / math.log(significance.ALPHA)
        least = LEAST_HELD_OUT * harder
        ample = max(2 * tasks, 2 * least)
        for_test = min(ample, max(least, HELD_OUT_SHARE * budget))
        for_own = 2 * min(self.own, MOST_HELD_OUT)
        return int(min(most, for_test + for_own))

    def to_open(self, reps: int) -> int:
        """The fewest cells worth starting with. A sequential test may end early, or be resumed."""
        least = self.held_out(reps, budget=0)
        return least // 2 if significance.is_sequential(self.positives + self.negatives) else least

    def skill_guard(self, reps: int, budget: float = math.inf) -> int:
        """What each skill lacks in each set, a pair each for flukes, and one break's follow-up."""
        if not (self.skills and reps):
            return 0
        sets = [self.grid(reps), *([self.held_out(reps, budget) // 2] if self.opens else [])]
        least = LEAST_PASSES * self.models * self.skills
        # About half of a set's pairs are on positives.
        lacking = sum(max(0, least - pairs // 2) for pairs in sets)
        return 2 * (lacking + self.skills + PAIRS_TO_NAME_A_SKILL)

    def confirmation(self, reps: int, budget: float = math.inf) -> int:
        """Baseline and winner, on the full grid and in the held-out test if that can be run."""
        return 2 * self.grid(reps) + self.held_out(reps, budget) + self.skill_guard(reps, budget)


def sizes_of(workspace: Workspace, models: int, opening: int) -> Sizes:
    positives, negatives = count_groups(workspace.held_out)
    tasks = len(workspace.held_out)
    own = sum(not task.model_written for task in workspace.held_out)
    return Sizes(
        tuning=len(workspace.tuning_tasks),
        positives=positives,
        negatives=negatives,
        models=models,
        opening=opening,
        rewordings=tasks - positives - negatives,
        own=own if own < tasks else 0,
        skills=len(set(workspace.owners([*workspace.tuning_tasks, *workspace.held_out]).values())),
    )


def fitting_reps(sizes: Sizes, most: int, affordable: float) -> int:
    """The most reps that leave the search a third of the budget; one rep may squeeze it further."""
    for reps in range(most, 0, -1):
        needed = sizes.confirmation(reps, affordable)
        is_least = needed == sizes.confirmation(1, affordable)
        if affordable - needed >= (LEAST_SEARCH if is_least else affordable / 3):
            return reps
    return 0


def make_plan(
    sizes: Sizes,
    most_reps: int,
    budget: Amount,
    speed: Pace,
    proposals: Proposals | None = None,
    baseline_cells: Sequence[Cell] = (),
) -> Plan:
    proposals = proposals or Proposals()
    affordable = speed.cells_in(budget)
    reps = fitting_reps(sizes, most_reps, affordable)
    confirm_cells = sizes.confirmation(reps, affordable)

    held = speed.of(confirm_cells, MARGIN)
    left = Amount(budget.cells - held.cells, budget.usd - held.usd, budget.seconds - held.seconds)
    search_pace = proposals.search_pace(speed)
    searchable = search_pace.cells_in(left)
    unlimited = math.isinf(searchable)
    search_cells = 0 if unlimited else max(0, int(searchable))
    priced = speed.of(confirm_cells) + search_pace.of(search_cells)
    calls = proposals.share * search_cells

    baseline_score = rates.score(baseline_cells)
    return Plan(
        cells=None if unlimited else search_cells + confirm_cells,
        search_cells=None if unlimited else search_cells,
        confirm_cells=confirm_cells,
        reps=reps,
        cost_usd=priced.usd,
        hours=priced.seconds / 3600,
        priced_from=speed.measured,
        smallest_gain=sizes.smallest_gain,
        power=sizes.power,
        note=_note(sizes, reps, most_reps),
        sequential=sizes.opens and significance.is_sequential(sizes.positives + sizes.negatives),
        proposer_calls=round(calls),
        proposer_usd=calls * proposals.usd,
        baseline_score=baseline_score,
        baseline_tasks=len({cell.task for cell in baseline_cells}),
        room=None if baseline_score is None else 1 - baseline_score,
    )


def _note(sizes: Sizes, reps: int, most_reps: int) -> str:
    if reps == most_reps:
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


def good_already_warning(workspace: Workspace) -> str | None:
    if (screened := good_already(workspace)) is None:
        return None
    return (
        f"the wording is good already: it passed {screened.passed} of {screened.tasks} tuning "
        f"tasks on {screened.model}, so no held-out task was drafted; to confirm a change all the "
        "same, first run `wordopt draft --reserve-pairs 100`"
    )


def held_out_warnings(workspace: Workspace) -> list[str]:
    """For a set that would miss a gain of 20 points more often than not."""
    if warning := good_already_warning(workspace):
        return [warning]
    sizes = sizes_of(workspace, len(workspace.config.models), opening=1)
    if sizes.power >= power.WEAK_POWER:
        return []
    positives, negatives = power.tasks_lacking(sizes.positives, sizes.negatives, sizes.models)
    warning = (
        f"the held-out set of {sizes.positives + sizes.negatives} is too small: it has "
        f"{sizes.power:.0%} power to confirm a 20-point gain, and needs "
        f"{counted(positives + negatives, 'more task')} "
        f"({positives} positive, {negatives} negative) for 80%; `wordopt draft` writes some"
    )
    if sizes.rewordings:
        warning += f" (it has {len(workspace.held_out)} tasks, but rewordings count as one)"
    return [warning]
