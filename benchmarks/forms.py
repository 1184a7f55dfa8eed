"""What optuna's choice of forms adds: the product's proposer with each sampler, and with none.

A world gives each arrangement of forms a true score. The proposer sees it with noise, and a
candidate is kept if it measures better than its parent. Run `python benchmarks/forms.py`.
"""

import argparse
import csv
import itertools
import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, stdev

from optuna.samplers import RandomSampler, TPESampler

from optimizer.claude.faults import Fault
from optimizer.files.tree import File
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search.clauses import ClauseSearch
from optimizer.search.forms import OFF, Arrangement, Form, arrangement_of, forms_for
from optimizer.search.proposal import Brief
from optimizer.search.proposers import choose
from optimizer.search.sampler import FormSampler
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate, Standing

TRIALS = Path(__file__).resolve().parents[2] / "shared/recorded/trials.csv"
CHECKPOINTS = (5, 10, 15)
PROPOSALS = 20
NOISE = 0.02
"""Of a measured score: about two tasks of 120."""
World = Callable[[Arrangement], float]


class OneChange(FormSampler):
    """A climber that learns nothing: one random change to the best trial."""

    def sample_relative(self, study, trial, search_space):
        name = str(self._rng.choice(list(search_space)))
        place = self.sample_independent(study, trial, name, search_space[name])
        return study.best_trial.params | {name: place}


SAMPLERS = {
    "wordopt": FormSampler,
    "RandomSampler": RandomSampler,
    "TPESampler": lambda seed: TPESampler(seed=seed, n_startup_trials=3, multivariate=True),
    "one random change": OneChange,
}


def plugin_with(*kinds: str) -> Plugin:
    files = {
        "skills/draw/SKILL.md": b"---\ndescription: Draws. Use for pictures.\n---\nDraw it.\n",
        "note.md": b"The art plugin is installed.\n",
        "section.md": b"This project uses the art plugin.\n",
    }
    file_of = dict(zip(("description", "hook_note", "claude_md"), files, strict=True))
    surfaces = {kind: Surface(kind=kind, file=file_of[kind]) for kind in kinds}
    return Plugin(Path("art"), {name: File(data) for name, data in files.items()}, surfaces)


def placed(arrangement: Arrangement) -> list[tuple[str, str]]:
    return [(name, place) for name, place in arrangement.items() if place != OFF]


def interacting(rng: random.Random, forms: list[Form]) -> World:
    """Every form does a little, by its place; a third of the pairs help or spoil each other."""
    alone = {}
    for form in forms:
        own = rng.gauss(0.005, 0.03)
        alone |= {(form.name, place): own + rng.gauss(0, 0.025) for place in form.texts}
    together = {
        pair: rng.gauss(-0.01, 0.04) * (rng.random() < 1 / 3)
        for pair in itertools.combinations([form.name for form in forms], 2)
    }

    def truth(arrangement: Arrangement) -> float:
        present = placed(arrangement)
        pairs = itertools.combinations([name for name, _ in present], 2)
        return 0.7 + sum(alone[each] for each in present) + sum(together[pair] for pair in pairs)

    return truth


def one_lever(rng: random.Random, forms: list[Form]) -> World:
    """One form lifts many tasks in one place, and half as many elsewhere. Another undoes it."""
    lever, spoiler = rng.sample(forms, 2)
    best_place = rng.choice(list(lever.texts))

    def truth(arrangement: Arrangement) -> float:
        lift = {OFF: 0.0, best_place: 0.14}.get(arrangement[lever.name], 0.07)
        if arrangement[spoiler.name] != OFF:
            lift = -0.03
        return 0.7 + lift - 0.005 * len(placed(arrangement))

    return truth


def overeager(rng: random.Random, forms: list[Form]) -> World:
    """Forms add up to one urge to act, which wins positives and then loses negatives."""
    urge_of = {
        (form.name, place): rng.expovariate(1.5) * (-1 if form.name == "boundary" else 1)
        for form in forms
        for place in form.texts
    }

    def truth(arrangement: Arrangement) -> float:
        urge = sum(urge_of[each] for each in placed(arrangement))
        positives = 1 / (1 + 3**-urge)
        negatives = 1 / (1 + 3 ** (urge - 2.5))
        return (positives + negatives) / 2

    return truth


def recorded(rng: random.Random, forms: list[Form]) -> World:
    """The recorded rates. Any form in a note or in CLAUDE.md stands for the author's own text."""
    calls = defaultdict(list)
    with TRIALS.open() as file:
        for row in csv.DictReader(file):
            key = row["description"], row["claude_md"] == "1", row["hook"] == "1"
            calls[key].append(int(row["called"]))

    def truth(arrangement: Arrangement) -> float:
        form = "directive" if arrangement["directive"] == "description" else "passive"
        places = arrangement.values()
        positives = fmean(calls[form, "claude_md" in places, "hook_note" in places])
        return (positives + 1) / 2  # It has no negatives, so they are taken to pass.

    return truth


def inert(rng: random.Random, forms: list[Form]) -> World:
    """No form does anything, so every trial of one is wasted."""
    return lambda arrangement: 0.7


def night(plugin: Plugin, make_world, sampler, seed: int, *, with_edits=False) -> list[float]:
    """The leader's true gain after each proposal. With no sampler, all are focused edits."""
    forms = forms_for(Subject.of(plugin))
    rng = random.Random(seed)
    world = make_world(rng, forms)
    failing_share = {"c0": 1.0}  # What focused edits have left of the failures.

    def truth(wording, share: float) -> float:
        return 1 - share * max(0.0, 1 - world(arrangement_of(wording, forms)))

    start = truth(plugin.baseline, 1.0)
    standing = Standing("baseline", start + rng.gauss(0, NOISE))
    leader = Candidate(0, None, plugin.baseline, "baseline", "", standing)
    candidates = [leader]
    names = ["dspy"] if with_edits else []
    if sampler:
        names.append("optuna")
    propose = ClauseSearch(plugin, forms, lambda number: sampler(seed=1000 * seed + number))
    gains = []
    while len(gains) < (PROPOSALS if with_edits else max(CHECKPOINTS)):
        name = choose(names, candidates, {}, rng)
        wording = leader.wording
        share = failing_share[leader.id]
        if name == "dspy":
            share *= focused_edit(rng)
        else:
            try:
                wording = propose(Brief(leader, candidates, [], [], [])).wording
            except Fault:
                gains.append(gains[-1])
                continue
        score = truth(wording, share) + rng.gauss(0, NOISE)
        kept = score > leader.standing.score
        standing = Standing("kept" if kept else "dropped", score)
        child = Candidate(len(candidates), leader.id, wording, name, "", standing)
        candidates.append(child)
        failing_share[child.id] = share
        if kept:
            leader = child
        gains.append(truth(leader.wording, failing_share[leader.id]) - start)
    return gains


def focused_edit(rng: random.Random) -> float:
    """The factor on failures. Half of the edits mend some, and two in five break some."""
    mended = rng.uniform(0.05, 0.3) if rng.random() < 0.5 else 0.0
    broken = rng.uniform(0.05, 0.2) if rng.random() < 0.4 else 0.0
    return 1 - mended + broken


def lead(ours: list[float], theirs: list[float]) -> str:
    """The mean paired difference in points, with its 95% margin."""
    leads = [100 * (one - other) for one, other in zip(ours, theirs, strict=True)]
    return f"{fmean(leads):+.1f} ± {1.96 * stdev(leads) / len(leads) ** 0.5:.1f}"


def alone(plugin: Plugin, make_world, seeds: range) -> list[str]:
    cells = []
    midway = {}
    for label, sampler in SAMPLERS.items():
        nights = [night(plugin, make_world, sampler, seed) for seed in seeds]
        at = [[gains[trials - 1] for gains in nights] for trials in CHECKPOINTS]
        cells.append(" / ".join(f"{100 * fmean(gains):.1f}" for gains in at))
        midway[label] = at[1]
    return [*cells, lead(midway["wordopt"], midway["RandomSampler"])]


def beside_edits(plugin: Plugin, make_world, seeds: range) -> list[str]:
    ours, at_random, none = (
        [night(plugin, make_world, sampler, seed, with_edits=True)[-1] for seed in seeds]
        for sampler in (FormSampler, RandomSampler, None)
    )
    means = [f"{100 * fmean(gains):.1f}" for gains in (ours, at_random, none)]
    return [*means, lead(ours, at_random), lead(ours, none)]


def print_table(columns: list[str], measure, worlds: dict, seeds: range) -> None:
    print(f"| World | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name, (plugin, make_world) in worlds.items():
        print(f"| {name} | {' | '.join(measure(plugin, make_world, seeds))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.worlds)
    three_surfaces = plugin_with("description", "hook_note", "claude_md")
    worlds = {
        "forms interact": (three_surfaces, interacting),
        "the same, a description only": (plugin_with("description"), interacting),
        "one lever and its spoiler": (three_surfaces, one_lever),
        "too much urging loses negatives": (three_surfaces, overeager),
    }
    if TRIALS.is_file():
        worlds["recorded Opus runs"] = (three_surfaces, recorded)
    else:
        print(f"Skipping the recorded world: {TRIALS} is absent.")
    print(f"True gain in points after {CHECKPOINTS} trials of forms alone.\n")
    print_table([*SAMPLERS, f"Lead over random at {CHECKPOINTS[1]}"], alone, worlds, seeds)
    print(f"\nTrue gain in points after {PROPOSALS} proposals, shared with focused edits.\n")
    worlds["no form does anything"] = (three_surfaces, inert)
    columns = ["wordopt", "RandomSampler", "no forms", "Lead over random", "Lead over no forms"]
    print_table(columns, beside_edits, worlds, seeds)


if __name__ == "__main__":
    main()
