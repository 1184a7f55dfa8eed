"""The measured half of a survey.

python -m benchmarks.trials planted [SEED...]   # rehearsed, on the real binary
python -m benchmarks.trials allocation          # simulated: against an even split
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from benchmarks.marketplace import Marketplace, generate
from benchmarks.rig import environment, wordopt
from optimizer.commands.draft.needs import Need
from optimizer.commands.survey import allocation, ranking
from optimizer.commands.survey.command import survey
from optimizer.commands.survey.folder import SurveyCell
from optimizer.commands.survey.rounds import ROUND
from optimizer.files.words import words
from optimizer.plugin import frontmatter
from optimizer.report.results.survey import Share

SKILLS = 30
COLLISIONS = 3
CELLS = 600
WORLDS = 300
Rule = Callable[[Mapping[str, Share], int, int], Need]


def planted(
    root: Path, skills: int, collisions: int, seed: int = 0, per_plugin: int = 5
) -> Marketplace:
    """Each skill's body has its own subject, so it is plain whose every task is.

    In a collision, the first's description names only half of its subject, and the second's claims
    all of that subject besides its own.
    """
    market = generate(root, skills, per_plugin=per_plugin, seed=seed)
    files = {
        name: root / "plugins" / name.replace(":", "/skills/") / "SKILL.md"
        for name in market.skills
    }
    texts = {
        name: frontmatter.field(file.read_text(), "description") for name, file in files.items()
    }
    stock = set.intersection(*(set(words(text)) for text in texts.values()))
    subjects = {name: [w for w in words(text) if w not in stock] for name, text in texts.items()}
    chosen = random.Random(seed).sample(market.skills, 2 * collisions)
    pairs = list(zip(chosen[::2], chosen[1::2], strict=True))
    for first, second in pairs:
        texts[second] += f" Also for {' '.join(subjects[first])}."
        texts[first] = texts[first].partition(" Use when")[0]
    for name, file in files.items():
        header = f"name: {file.parent.name}\ndescription: {texts[name]}"
        body = "".join(f"- The {word}, and how it is done.\n" for word in sorted(subjects[name]))
        file.write_text(f"---\n{header}\n---\n\n{body}")
    return replace(market, collisions=pairs)


def rehearse(seed: int, cells: int, *, scripted: bool) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        market = planted(root / "market", SKILLS, COLLISIONS, seed)
        began = time.perf_counter()
        if scripted:
            from tests.support.scripted import scripted_claude

            with scripted_claude():
                found = survey(plugin=market.root, rehearse=True, cells=cells, dir=root / "survey")
            result = found.as_json()
        else:
            flags = ("--plugin", market.root, "--rehearse", "--cells", cells)
            result = wordopt(root, environment(root / "home"), "survey", *flags)
        seconds = time.perf_counter() - began
    print(f"seed {seed}: {result['measured']['cells']} runs, {seconds:.0f} s")
    return judged(market, result)


def judged(market: Marketplace, result: dict) -> bool:
    """Whether the planted pairs lead the confusions, and a planted skill the targets."""
    pairs = [(each["skill"], each["taken_by"]) for each in result["confusions"]]
    members = {name for pair in market.collisions for name in pair}
    places = [n for n, skill in enumerate(result["skills"], 1) if skill["name"] in members]
    found = len(set(pairs[:COLLISIONS]) & set(market.collisions))
    print(
        f"  {found} planted pairs among the first {COLLISIONS} of {len(pairs)} confusions; "
        f"their skills rank {', '.join(map(str, places))} of {len(result['skills'])}"
    )
    for each in result["confusions"][: COLLISIONS + 1]:
        taken = each["taken"]
        print(f"    {each['taken_by']} took {taken['count']}/{taken['of']} of {each['skill']}")
    return found == COLLISIONS and result["targets"][0]["skill"] in members


def even(recalls: Mapping[str, Share], negatives: int, most: int) -> Need:
    """The same number for each skill, and the same share for none."""
    tasks = {skill: recall.of for skill, recall in recalls.items()}
    need: Need = Counter()
    while need.total() < most:
        owed = (negatives + need[None] + 1) * allocation.POSITIVES_A_NEGATIVE <= sum(tasks.values())
        skill = None if owed else min(tasks, key=tasks.__getitem__)
        need[skill] += 1
        if skill:
            tasks[skill] += 1
    return need


def simulate(rule: Rule, budget: int, seed: int) -> tuple[float, ...]:
    """Most skills are sound and some are weak. Three lose 30 to 60% of their tasks to another."""
    chance = random.Random(seed)
    skills = [f"s{number}" for number in range(SKILLS)]
    chosen = chance.sample(skills, 2 * COLLISIONS)
    takers = dict(zip(chosen[::2], chosen[1::2], strict=True))
    odds = {}
    for skill in skills:
        own = chance.uniform(0.5, 0.85) if chance.random() < 0.15 else chance.uniform(0.92, 1)
        taken = chance.uniform(0.3, 0.6) if skill in takers else 0
        # A third of its other misses go to some skill by chance.
        missed = (1 - taken) * (1 - own)
        odds[skill] = [(1 - taken) * own, taken, missed / 3, missed * 2 / 3]

    trials: list[SurveyCell] = []
    while len(trials) < budget:
        negatives = sum(trial.skill is None for trial in trials)
        need = rule(ranking.recalls(skills, trials), negatives, min(ROUND, budget - len(trials)))
        if not need:
            break
        for skill in need.elements():
            used = None
            if skill:
                stray = chance.choice([other for other in skills if other != skill])
                used = chance.choices([skill, takers.get(skill), stray, None], odds[skill])[0]
            trials.append(SurveyCell("", "", skill, used, "", ""))

    recalls = ranking.recalls(skills, trials)
    first = {(each.skill, each.taken_by) for each in ranking.confusions(trials)[:COLLISIONS]}
    holds = {skill: each.low <= odds[skill][0] <= each.high for skill, each in recalls.items()}
    weak = [skill for skill in skills if odds[skill][0] < 0.85]
    return (
        len(trials),
        first == set(takers.items()),
        statistics.mean(recalls[skill].high - recalls[skill].low for skill in weak),
        statistics.mean(holds.values()),
        statistics.mean(holds[skill] for skill in weak),
    )


def compare() -> None:
    print("limit  rule    runs  all 3 first  width, weak skills  intervals hold: all, weak")
    for budget in (200, 400, 800):
        for name, rule in (("doubt", allocation.next_tasks), ("even", even)):
            results = [simulate(rule, budget, seed) for seed in range(WORLDS)]
            runs, first, width, holds, weak = map(statistics.mean, zip(*results, strict=True))
            found = f"{runs:5.0f} {first:12.0%} {width:19.2f}"
            print(f"{budget:5}  {name:6} {found} {holds:20.1%} {weak:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["planted", "allocation"])
    parser.add_argument("seeds", nargs="*", type=int, default=[0])
    parser.add_argument("--cells", type=int, default=CELLS)
    parser.add_argument("--scripted", action="store_true", help="Play Claude Code in Python.")
    given = parser.parse_args()
    if given.what == "allocation":
        compare()
    else:
        outcomes = [rehearse(seed, given.cells, scripted=given.scripted) for seed in given.seeds]
        sys.exit(not all(outcomes))
