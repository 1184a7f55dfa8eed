"""How often is `wordopt test` right, at what cost, and do simpler rules do as well?

Drives the product's rule on simulated runs, with nothing stored. It was tuned on seeds below 20,000
of "plain", "two models" and "nothing", and on a sketch of "unsteady tasks". The figures come from
later seeds. Runs are counted per model.

    python benchmarks/regression.py [--seeds 200] [breaks] [harmless] [others] [rivals]
"""

import argparse
import itertools
import math
import os
from collections.abc import Iterator

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import edits
import numpy as np
from numbering import model_ids, places, task_ids, verdicts

from optimizer.stats import betting
from optimizer.stats.change_test import ChangeTest

FIRST_SEED = 20_000
TASKS = 120
QUARTER = TASKS * 2 * 3 // 4
SCREENING_PAIRS = 8
BREAKS = edits.breaks(edits.FIFTH)
OTHERS = [
    ("breaks a fifth of the negatives", "plain", edits.breaks(0.2, positive=False), TASKS),
    ("breaks any fifth, failing ones too", "plain", edits.breaks_any_fifth, TASKS),
    ("fixes a fifth of the positives", "plain", edits.fixes(0.2), TASKS),
    ("positives lose 15 points, evenly", "plain", edits.lowers_all, TASKS),
    ("breaks a tenth, lifts many a little", "plain", edits.breaks_few_lifts_many, TASKS),
    ("fixes positives, breaks negatives", "plain", edits.trades_polarities, TASKS),
    ("fixes one model, breaks the other", "two models", edits.trades_models, TASKS),
    ("8 tasks, breaks the positives", "plain", edits.breaks(1), 8),
    ("8 tasks, nothing", "plain", edits.nothing, 8),
    ("3,000 tasks, breaks a fifth", "plain", BREAKS, 3000),
    ("3,000 tasks, nothing", "plain", edits.nothing, 3000),
]


def trials(world: str, edit: edits.Edit, count: int, seeds: range) -> Iterator[tuple]:
    for seed in seeds:
        tasks = edits.make_tasks(world, seed, count)
        rng = np.random.default_rng([seed, 1])
        yield tasks.positive, np.array(edit(tasks, rng)), rng


def ours(positive: np.ndarray, chances: np.ndarray, rng: np.random.Generator, jobs: int) -> tuple:
    models = chances.shape[-1]
    rule = ChangeTest(task_ids(positive), model_ids(models))
    spent = 0
    while requests := rule.next_cells(jobs * models):
        spent += len(requests)
        passed = rng.random(len(requests)) < chances[places(requests)]
        for request, verdict in zip(requests, verdicts(passed), strict=True):
            rule.record(request, verdict)
    return rule.outcome(), spent / models


def report(
    label: str, world: str, edit: edits.Edit, seeds: range, jobs: int, count: int = TASKS
) -> None:
    results = [ours(*trial, jobs) for trial in trials(world, edit, count, seeds)]
    outcomes, runs = map(np.array, zip(*results, strict=True))
    names = ("worse", "same", "better", "unclear")
    shares = "  ".join(f"{name} {np.mean(outcomes == name):4.0%}" for name in names)
    early = np.mean((outcomes == "worse") & (runs <= QUARTER))
    cost = f"runs {runs.mean():4.0f}  worse by {QUARTER} {early:4.0%}"
    print(f"{label:36} {shares}  {cost}", flush=True)


def sign_test(differences: np.ndarray) -> float:
    broken, fixed = int((differences < 0).sum()), int((differences > 0).sum())
    tail = sum(math.comb(broken + fixed, fewer) for fewer in range(fixed + 1))
    return tail / 2 ** (broken + fixed)


def screening(positive: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> bool:
    """Runs the new side alone, and pairs only where it fails, for as long as the old side wins."""
    cases = chances[:, positive].reshape(2, -1).T
    runs_left = QUARTER * chances.shape[-1]
    wealth = np.ones(len(betting.BETS))
    for old, new in itertools.cycle(rng.permutation(cases)):
        runs_left -= 1
        pairs = 0 if rng.random() < new else SCREENING_PAIRS
        for _ in range(pairs):
            runs_left -= 2
            loss = int(rng.random() < old) - int(rng.random() < new)
            wealth *= 1 + np.array(list(betting.BETS)) * loss
            if loss <= 0:
                break
        if runs_left < 0 or wealth.mean() >= 20:
            break
    return runs_left >= 0


def rivals(positive: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> dict[str, bool]:
    """Whether each says `worse`. One sign test is told that only positives can be harmed."""
    passed = rng.random((3, *chances.shape)) < chances
    differences = passed[:, 1].astype(float) - passed[:, 0]
    positives = differences[:, positive]
    told = np.concatenate([positives[0], positives[1, : positive.sum() // 2]])
    blocks = betting.deal(np.repeat(positive, chances.shape[-1]), rng)
    losses = -differences[0].ravel()[blocks.order]
    return {
        "sign, 240 runs": sign_test(differences[0]) <= 0.05,
        "sign, told, 180": sign_test(told) <= 0.05,
        "betting, up to 240": betting.wealth(blocks, losses).max() >= 20,
        "any fails, 240": (differences[0] < 0).any(),
        "any fails 3 of 3": (differences < 0).all(0).any(),
        "screening, told, 180": screening(positive, chances, rng),
    }


def report_rivals(world: str, seeds: range) -> None:
    for label, edit in (("breaks", BREAKS), ("nothing", edits.nothing), ("level", edits.balanced)):
        said = [rivals(*trial) for trial in trials(world, edit, TASKS, seeds)]
        shares = [f"{name} {np.mean([one[name] for one in said]):4.0%}" for name in said[0]]
        print(f"{world + ', ' + label:26}", " | ".join(shares), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["breaks", "harmless", "others", "rivals"])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=8, help="runs at once, for each model")
    parser.add_argument("--world", action="append", choices=edits.WORLDS)
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    if not edits.TRIALS.exists():
        print(f"The recorded world is skipped: {edits.TRIALS} is absent.")
    for world in options.world or edits.WORLDS:
        if "breaks" in options.tables:
            report(f"{world}, breaks a fifth", world, BREAKS, seeds, options.jobs)
        if "harmless" in options.tables:
            report(f"{world}, nothing", world, edits.nothing, seeds, options.jobs)
            report(f"{world}, level", world, edits.balanced, seeds, options.jobs)
        if "rivals" in options.tables:
            report_rivals(world, seeds)
    if "others" in options.tables:
        for label, world, edit, count in OTHERS:
            report(label, world, edit, seeds, options.jobs, count)


if __name__ == "__main__":
    main()
