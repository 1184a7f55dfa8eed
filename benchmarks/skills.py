"""Do `test` and `confirm` find one broken skill among many, and what does it cost?

Drives the product's rules on simulated cells, with nothing stored. Each skill has 6 tasks, and
there is a negative for every three positives. A fifth of the tasks fail already, and 5% of all runs
are flukes, either way. The rules were tried on seeds below 1,000, and the figures use later ones.

    python benchmarks/skills.py [--seeds 100] [--skills 5 20 50] [--tasks 6] [--models 1]
"""

import argparse
import os
from collections.abc import Sequence
from itertools import product

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from numbering import model_ids, task_ids

from optimizer.checker.verdict import Verdict
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.change_test import ChangeTest
from optimizer.stats.paired_table import AFTER, SIDES, PairedTable
from optimizer.stats.skill_guard import SkillGuard

EDITS = ("stops firing", "sibling takes its tasks", "loses half", "harmless")
VICTIM, SIBLING = "skill-0", "skill-1"
GRID_REPS = 3
HELD_OUT_TASKS = 3
"""Of each skill."""


class Plugin:
    """The rules are told that the victim was edited, unless its sibling was."""

    def __init__(self, skills: int, each: int, edit: str, options: argparse.Namespace, rng) -> None:
        positives = skills * each
        self.tasks = task_ids(np.arange(positives + positives // 3) < positives)
        self.owners = {str(task): f"skill-{task // each}" for task in range(positives)}
        self.first = [SIBLING if edit == "sibling takes its tasks" else VICTIM]
        works = rng.random(len(self.tasks)) >= options.failing
        works[0] = True  # Or the victim might have nothing to lose.
        self._works = np.array([works, works])
        own = np.flatnonzero(works[:each])
        lost = {"harmless": own[:0], "loses half": own[::2]}.get(edit, own)
        self._works[AFTER, lost] = False
        self._taken = set(lost) if edit == "sibling takes its tasks" else set()
        self._options = options
        self._rng = rng

    def measure(self, requests: Sequence[CellRequest]) -> list[Verdict]:
        return [self._run(request.wording, int(request.task)) for request in requests]

    def _run(self, side: int, task: int) -> Verdict:
        if self._rng.random() < self._options.errors:
            return Verdict("error")
        if self._works[side, task] != (self._rng.random() < self._options.flukes):
            return Verdict("pass")
        return Verdict("fail", called=SIBLING if side == AFTER and task in self._taken else None)


def test(plugin: Plugin, models: list[str], seed: int, jobs: int) -> tuple[bool, bool, bool, int]:
    """Whether it is worse, names the victim, and exits 4; and its cells."""
    rule = ChangeTest(plugin.tasks, models, seed=seed, owners=plugin.owners, first=plugin.first)
    while requests := rule.next_cells(jobs):
        for request, verdict in zip(requests, plugin.measure(requests), strict=True):
            rule.record(request, verdict)
    found = rule.verdict()
    is_named = found.skills[VICTIM].state == "harmed"
    return found.outcome == "worse", is_named, bool(found.unchecked), len(rule.table.verdicts)


def confirm(plugins: Sequence[Plugin], models: list[str], seed: int) -> tuple[set[str], int]:
    """The skills named on the tuning or the held-out tasks, and the cells that the guard added."""
    named, added = set(), 0
    for plugin, reps in zip(plugins, (GRID_REPS, 1), strict=True):
        table = PairedTable(plugin.tasks, models)
        grid = [
            CellRequest(*cell) for cell in product(SIDES, plugin.tasks, models, range(1, reps + 1))
        ]
        table.run(grid, plugin.measure)
        results = SkillGuard(table, plugin.owners, seed=seed).settle(plugin.measure)
        named |= {name for name, result in results.items() if result.state == "harmed"}
        added += len(table.verdicts) - len(grid)
    return named, added


def report(skills: int, edit: str, options: argparse.Namespace) -> None:
    models = model_ids(options.models)
    rows = []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        rng = np.random.default_rng([seed, skills, EDITS.index(edit)])
        sizes = (options.tasks, HELD_OUT_TASKS)
        plugins = [Plugin(skills, each, edit, options, rng) for each in sizes]
        tested = test(plugins[0], models, seed, options.jobs)
        named, added = confirm(plugins, models, seed)
        rows.append((*tested, bool(named) if edit == "harmless" else VICTIM in named, added))
    worse, is_named, unchecked, cells, confirmed, added = np.mean(rows, axis=0)
    full = 2 * GRID_REPS * len(plugins[0].tasks) * len(models)
    print(
        f"| {skills} | {edit} | {worse:.0%} | {is_named:.0%} | {unchecked:.0%} | {cells:.0f} "
        f"| {full} | {confirmed:.0%} | {added:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--skills", type=int, nargs="+", default=[5, 20, 50])
    parser.add_argument("--edit", action="append", choices=EDITS)
    parser.add_argument("--tasks", type=int, default=6, help="of each skill")
    parser.add_argument("--models", type=int, default=1)
    parser.add_argument("--flukes", type=float, default=0.05)
    parser.add_argument("--failing", type=float, default=0.2, help="the share that fail already")
    parser.add_argument("--errors", type=float, default=0.0, help="the share of runs")
    parser.add_argument("--jobs", type=int, default=16, help="runs at once")
    options = parser.parse_args()
    print("| Skills | Edit | worse | Named | Exit 4 | Runs | 3 of each | confirm names | Adds |")
    for skills, edit in product(options.skills, options.edit or EDITS):
        report(skills, edit, options)


if __name__ == "__main__":
    main()
