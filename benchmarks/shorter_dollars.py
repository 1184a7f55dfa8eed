"""What it costs at list prices to fit a plugin of 48 skills into the listing, by phase.

No model is asked. The requests are real, and the replies' lengths assumed, as in `dollars.py`. The
cells of the full grid, the held-out test and each skill's guard come from a harmless shortening in
the typical field world. The search's cells beyond the grid are taken to be as many as it allows.

    python benchmarks/shorter_dollars.py [--seeds 40]
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from dollars import Call, CellPrices, Drafter, cell_prices, critique, first_call, model
from draft import THINKING_TOKENS, filler
from field_worlds import KINDS, FieldWorld
from numbering import model_ids, verdicts
from rig import environment, wordopt
from shorter import FIRST_SEED, JOBS, MARGIN

from optimizer.claude.loopback.server import CHARACTERS_A_TOKEN, serve
from optimizer.claude.text_model import Ask
from optimizer.measure.cell_price import shares_of
from optimizer.search.condense import Condenser
from optimizer.search.short_lab import TEXTS_A_CALL
from optimizer.search.short_texts import ShortBrief
from optimizer.search.shorten import CELLS_A_SKILL
from optimizer.search.subject import Subject
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.held_out_test import full_grid
from optimizer.stats.no_worse_test import no_worse_test
from optimizer.stats.skill_guard import SkillGuard
from optimizer.stats.slots import slots
from optimizer.workspace.lock import open_locked
from optimizer.workspace.workspace import Workspace

SKILLS = 48
DESCRIPTION_CHARACTERS = 400
SHORT_CHARACTERS = 120
BODY_CHARACTERS = 6000
TUNING = (96, 48)
HELD_OUT = (125, 125)
"""Positives and negatives, as `tune --shorten` drafts them if the limit allows."""


def drafted(folder: Path) -> tuple[Workspace, list[Call]]:
    rng = random.Random(0)
    plugin = folder / "many"
    (plugin / ".claude-plugin").mkdir(parents=True)
    (plugin / ".claude-plugin/plugin.json").write_text('{"name": "many"}')
    for number in range(SKILLS):
        description, body = (filler(rng, n) for n in (DESCRIPTION_CHARACTERS, BODY_CHARACTERS))
        skill = plugin / f"skills/skill-{number:02}"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text(f"---\ndescription: {description}\n---\n\n{body}\n")
    root = folder / "ws"
    drafter = Drafter()
    with serve(drafter) as url:
        env = environment(folder / "home", url)
        wordopt(folder, env, "init", root, "--plugin", plugin)
        sizes = ("--pairs", sum(TUNING) // 2, "--reserve-pairs", sum(HELD_OUT) // 2)
        wordopt(root, env, "draft", *sizes, "--usd", 50)
        wordopt(root, env, "lock")
    return open_locked(root), drafter.noted


def proposals(workspace: Workspace) -> list[Call]:
    """Each text is written once, and one call more mends those that lost."""
    limits = dict.fromkeys(list(workspace.baseline)[:TEXTS_A_CALL], SHORT_CHARACTERS)

    def propose(ask: Ask) -> object:
        condenser = Condenser(ask, Subject.of(workspace.plugin, ()))
        return condenser(ShortBrief(workspace.baseline, limits))

    written = 2 * TEXTS_A_CALL * SHORT_CHARACTERS // CHARACTERS_A_TOKEN
    call = first_call(workspace.config.proposer_model, written, propose)
    return [call] * (SKILLS // TEXTS_A_CALL + 1)


def cells_bill(seed: int, prices: list[CellPrices], shares: list[float]) -> Counter[str]:
    world = FieldWorld("typical", seed, len(shares))
    models = model_ids(len(shares))
    bill: Counter[str] = Counter()
    owners: dict[str, str] = {}

    def draft(positives: int, negatives: int) -> dict[str, bool]:
        should = [str(world.draft(turn % KINDS)) for turn in range(positives)]
        should_not = [str(world.draft(KINDS + turn % KINDS)) for turn in range(negatives)]
        owners.update({task: str(turn % SKILLS) for turn, task in enumerate(should)})
        return dict.fromkeys(should, True) | dict.fromkeys(should_not, False)

    def measure(phase: str, requests: Sequence[CellRequest]) -> list:
        scores = [world.cell(world.start, int(each.task)) for each in requests]
        for each, score in zip(requests, scores, strict=True):
            price = prices[int(each.model)]
            bill[phase] += price.fires_at_once if score and each.task in owners else price.runs_on
        return verdicts(scores)

    tuning = draft(*TUNING)
    dealt = slots(list(tuning.values()), len(models), shares)
    grid = full_grid(tuning, models, 1, partial(measure, "full grid"), dealt)
    bill["search"] = bill["full grid"] / len(grid.verdicts) * CELLS_A_SKILL * SKILLS
    # Each of the two wordings is cached anew, on each job's own path.
    bill["search"] += 2 * JOBS * sum(price.cold for price in prices)
    held_out = partial(measure, "held-out test")
    tested = no_worse_test(
        draft(*HELD_OUT), models, MARGIN, held_out, shares=shares, width=JOBS, seed=seed
    )
    for table in [grid, tested.table] if tested.test.verdict == "confirmed" else [grid]:
        own = {task: name for task, name in owners.items() if task in table.tasks}
        guard = SkillGuard(table.ungrouped(), own, on_each_model=table is grid)
        guard.settle(partial(measure, "each skill"))
    return bill


def main(folder: Path, seeds: int) -> None:
    os.environ["WORDOPT_SANDBOXES"] = str(folder / "sandboxes")
    workspace, drafting = drafted(folder)
    aliases = workspace.config.models
    prices = [cell_prices(workspace, alias) for alias in aliases]
    shares = shares_of(map(model, aliases))
    tasks = len(workspace.tuning_tasks), len(workspace.held_out)
    print(f"{tasks[0]} + {tasks[1]} tasks were drafted in {len(drafting)} calls.")
    for alias, share, each in zip(aliases, shares, prices, strict=True):
        print(f"{model(alias).id}: {share:.0%} of the tasks; {each}")
    bills = [cells_bill(seed, prices, shares) for seed in range(FIRST_SEED, FIRST_SEED + seeds)]
    cells = {phase: fmean(bill[phase] for bill in bills) for phase in bills[0]}
    calls = {"drafting": drafting, "proposer": proposals(workspace), "critic": critique(workspace)}
    for thinking in THINKING_TOKENS:
        bill = {name: sum(call.usd(thinking) for call in made) for name, made in calls.items()}
        bill |= cells
        parts = ", ".join(f"{phase} {usd:.2f}" for phase, usd in bill.items())
        print(f"{thinking:,} tokens of thinking: ${sum(bill.values()):.2f}; {parts}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=40)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().seeds)
