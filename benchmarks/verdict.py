"""How often the held-out test confirms, what it costs, and what the harm guard catches.

All of it is simulated, at -j 4, with 2 models and 3 reps unless a row says otherwise. Settings were
tuned on seeds below 10,000. A useless winner gets all of the worlds, and other rows a quarter.

    python benchmarks/verdict.py [--worlds 2000] [--first-seed 10000] [--only TABLE]
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from numbering import model_ids, places, task_ids, verdicts

from optimizer.checker.verdict import Verdict
from optimizer.errors import LimitReached
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import HeldOutResult, held_out_test
from optimizer.stats.power import power, smallest_gain
from optimizer.stats.score import Flags, Floats

TRIALS = Path(__file__).resolve().parents[2] / "shared/recorded/trials.csv"
JOBS = 4
HANDLED = 0.95
UNHANDLED = 0.08

Chances = Callable[[np.random.Generator, Flags, int], tuple[Floats, Floats]]
"""Draws the baseline's and the winner's chances, for each task and model."""


@dataclass(frozen=True)
class Setting:
    positives: int = 100
    negatives: int = 100
    models: int = 2
    reps: int = 3
    limit: float = math.inf


def steady(
    positives: tuple[float, float] = (0, 0),
    negatives: tuple[float, float] = (0, 0),
    last_model: tuple[float, float] | None = None,
    rates: tuple[float, float] = (UNHANDLED, HANDLED),
) -> Chances:
    """Each pair is the points gained by fixing whole tasks, and those lost by breaking others."""
    low, high = rates

    def draw(rng: np.random.Generator, positive: Flags, models: int) -> tuple[Floats, Floats]:
        points = np.where(positive[:, None], positives, negatives)
        points = np.repeat(points[:, None, :], models, axis=1).astype(float)
        if last_model:
            points[:, -1] = last_model
        shares = points / 100 / (high - low)
        place = rng.random((len(positive), 1))
        fixed = place < shares[..., 0]
        broken = place > 1 - shares[..., 1]
        otherwise = np.where(rng.random(place.shape) < 0.85, high, low)
        before = np.select([fixed, broken], [low, high], otherwise)
        return before, np.select([fixed, broken], [high, low], otherwise)

    return draw


def coins(positives: float = 0, negatives: float = 0) -> Chances:
    """Every cell is noisy, and every task of a polarity moves by the same points."""

    def draw(rng: np.random.Generator, positive: Flags, models: int) -> tuple[Floats, Floats]:
        middle = rng.uniform(0.25, 0.75, (len(positive), models))
        half = np.where(positive, positives, negatives)[:, None] / 200
        return middle - half, middle + half

    return draw


def recorded(*, every_setting: bool) -> Chances:
    """Passive to directive. A positive is a recorded query, and a negative never fires."""
    calls = defaultdict(list)
    with TRIALS.open() as file:
        for row in csv.DictReader(file):
            if every_setting or row["claude_md"] == row["hook"] == "0":
                task = (row["query"], row["claude_md"], row["hook"])
                calls[row["description"], task].append(int(row["called"]))
    tasks = sorted({task for _, task in calls})
    passive = np.array([fmean(calls["passive", task]) for task in tasks])
    directive = np.array([fmean(calls["directive", task]) for task in tasks])

    def draw(rng: np.random.Generator, positive: Flags, models: int) -> tuple[Floats, Floats]:
        drawn = rng.integers(len(tasks), size=len(positive))
        before = np.where(positive, passive[drawn], 1.0)
        after = np.where(positive, directive[drawn], 1.0)
        return np.outer(before, np.ones(models)), np.outer(after, np.ones(models))

    return draw


def simulate(chances: Chances, context: Setting, seed: int) -> tuple[HeldOutResult | None, int]:
    """The result, which is None if the limit came first, and the cells spent."""
    rng = np.random.default_rng([seed, 1])
    positive = np.arange(context.positives + context.negatives) < context.positives
    chance = np.stack(chances(rng, positive, context.models))
    spent = 0

    def measure(requests: Sequence[CellRequest]) -> list[Verdict]:
        nonlocal spent
        spent += len(requests)
        if spent > context.limit:
            raise LimitReached("cells")
        return verdicts(rng.random(len(requests)) < chance[places(requests)])

    try:
        result = held_out_test(
            task_ids(positive),
            model_ids(context.models),
            context.reps,
            measure,
            width=JOBS,
            seed=seed,
        )
    except LimitReached:
        result = None
    return result, int(min(spent, context.limit))


def row(label: str, chances: Chances, context: Setting, seeds: range) -> str:
    runs = [simulate(chances, context, seed) for seed in seeds]
    confirmed = [result for result, _ in runs if result and result.test.verdict == "confirmed"]
    clear = sum(set(result.guard.states) == {"clear"} for result in confirmed)
    figures = (
        f"{context.positives} + {context.negatives}",
        f"{len(confirmed) / len(runs):.1%}",
        f"{fmean(cells for _, cells in runs):.0f}",
        f"{clear / len(runs):.1%}",
        f"{(len(confirmed) - clear) / len(runs):.1%}",
    )
    return f"| {label} | {' | '.join(figures)} |"


Case = tuple[str, Chances, Setting]
LARGE = Setting()
SMALL = Setting(12, 12)


def useless() -> Iterator[Case]:
    churn = steady((15, 15), (15, 15))
    trade = steady((20, 0), (0, 20))
    yield "Changes nothing", steady(), LARGE
    yield "Changes nothing, noisy cells", coins(), LARGE
    yield "Fixes 15 points, breaks 15", churn, LARGE
    yield "Positives +20, negatives -20", trade, LARGE
    yield "Positives +20, negatives -20", trade, Setting(170, 30)
    yield "One model +20, the other -20", steady((20, 0), (20, 0), (0, 20)), LARGE
    yield "Fixes 15 points, breaks 15", churn, SMALL
    yield "Positives +20, negatives -20", trade, SMALL
    yield "Positives +20, negatives -20", trade, Setting(20, 4)


def gains() -> Iterator[Case]:
    if TRIALS.exists():
        one_model = replace(LARGE, models=1)
        yield "Recorded, description alone", recorded(every_setting=False), one_model
        yield "Recorded, all four settings", recorded(every_setting=True), one_model
    else:
        print(f"The recorded rows are skipped, since {TRIALS} is absent.")
    eighteen = steady((30, 1), (8, 1))
    for limit in (180, 240, 300):
        yield f"18 points, at most {limit} cells", eighteen, replace(LARGE, limit=limit)
    yield "18 points", eighteen, LARGE
    yield "18 points", eighteen, Setting(40, 40)
    yield "10 points", steady((16, 1), (6, 1)), LARGE
    yield "10 points, noisy cells", coins(10, 10), LARGE


def harms() -> Iterator[Case]:
    for context in (LARGE, SMALL):
        yield "Positives +40", steady((40, 0)), context
        yield "Positives +40, noisy cells", coins(40), context
        yield "Positives +50, negatives -15", steady((50, 0), (0, 15)), context
        yield "Positives +50, negatives -15, noisy cells", coins(50, -15), context
        yield "One model +50, the other -15", steady((50, 0), (50, 0), (0, 15)), context


def print_power(seeds: range) -> None:
    """The quoted figure beside the whole procedure's, in the world that the figure assumes."""
    print("| Held out | Quoted power | Confirmed, 1 rep | 3 reps | Least gain for 80% |")
    world = steady((20, 0), (20, 0), rates=(0.05, 0.95))
    for half in (6, 12, 24, 40, 100):
        shares = []
        for reps in (1, 3):
            runs = (simulate(world, Setting(half, half, reps=reps), seed) for seed in seeds)
            share = fmean(bool(run and run.test.verdict == "confirmed") for run, _ in runs)
            shares.append(f"{share:.0%}")
        least = 100 * (smallest_gain(half, half, 2) or math.nan)
        quoted = power(half, half, 2)
        print(f"| {half} + {half} | {quoted:.0%} | {' | '.join(shares)} | {least:.0f} points |")


def main() -> None:
    tables = {"useless": useless, "gains": gains, "harms": harms}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--only", choices=[*tables, "power"])
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.worlds)
    fewer_seeds = seeds[: max(1, len(seeds) // 4)]
    for name, cases in tables.items():
        if given.only in (None, name):
            print(f"| {name} | Held out | Confirmed | Cells | No harm found | Held by the guard |")
            for label, chances, context in cases():
                used = seeds if cases is useless else fewer_seeds
                print(row(label, chances, context, used), flush=True)
    if given.only in (None, "power"):
        print_power(fewer_seeds)


if __name__ == "__main__":
    main()
