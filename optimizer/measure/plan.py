"""How a budget is shared between search and confirmation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from optimizer.errors import BadInput
from optimizer.measure.budget import Amount
from optimizer.measure.pace import MARGIN, Pace, Paces, Proposals
from optimizer.measure.sizes import Sizes
from optimizer.stats import rates
from optimizer.store.models import Cell

LEAST_SEARCH = 8
LIKELY_PROPOSALS = 3
"""From simulated nights."""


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
    if reps:
        return f"the limit pays for {reps} of the {most_reps} repeats of each task in the test"
    needed = sizes.confirmation(1, budget=0)
    return (
        f"within this limit it only searches, since `wordopt confirm` needs {needed} runs or more"
    )


def require_learnable(budget: Amount, speed: Pace) -> None:
    """Time is not held against a run: nothing is known of it until a cell has run."""
    if budget.cells < LEAST_SEARCH or budget.seconds <= 0 or budget.usd < 2 * speed.usd:
        raise BadInput(
            f"the limit is too small to learn anything: a search needs at least {LEAST_SEARCH} "
            f"runs, about ${speed.of(LEAST_SEARCH).usd:.2f}; raise it (see `wordopt tune --plan`)"
        )
