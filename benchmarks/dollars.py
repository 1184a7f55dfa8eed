"""What a whole night costs at list prices, by phase, beside what `tune --plan` says.

No model is asked. The requests are real: those of the binary, the drafter, the proposer and the
critic. The lengths of the replies are assumed, here and in `draft.py`, and so is the thinking. How
many cells each model runs, and which pass, comes from simulated nights of `field_worlds.py`.

    python benchmarks/dollars.py [--seeds 200]
"""

import argparse
import contextlib
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean, quantiles

from cost import usage
from draft import BODY_CHARACTERS, THINKING_TOKENS, Realistic, filler
from field_worlds import KINDS, FieldWorld, Wording
from ours import DEFAULT_JOBS, HELD_OUT, field_night, screened
from rig import BINARY, environment, wordopt

from optimizer.checker.early_end import Settled
from optimizer.checker.verdict import Verdict
from optimizer.checks.passable.agent_steps import acting_steps
from optimizer.claude.access import Access
from optimizer.claude.faults import Fault
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.probe import converse, resolve
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.claude.loopback.server import CHARACTERS_A_TOKEN, Reply, say, serve
from optimizer.claude.price import Model
from optimizer.claude.text_model import Ask, Prompt
from optimizer.commands.promote.critic import criticise
from optimizer.measure.cell_price import REPLIES, shares_of
from optimizer.search.proposal import Brief, failed, passed
from optimizer.search.reflect import Reflector
from optimizer.search.subject import Subject
from optimizer.stats import weak_kinds
from optimizer.store.models import Candidate, Cell
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Step
from optimizer.workspace.workspace import Workspace

FIRST_SEED = 40_000
AMPLE = 2000
"""Cells, so that each night ends by itself."""
LIMIT = 6
DESCRIPTION_CHARACTERS = 600
FAILURES_SHOWN = 20
TRACE_CHARACTERS = 600
PROPOSAL_TOKENS = 500
CRITIQUE_TOKENS = 400
WORK = Step(tool="Bash", input={"command": "seq 100 349", "description": "look " * 110})
"""A reply of about 150 tokens, and a result of about 300."""


@cache
def model(name: str) -> Model:
    return resolve(BINARY, name, Access({}))


@dataclass(frozen=True)
class Call:
    """To a text model."""

    model: str
    read: int
    written: int

    def usd(self, thinking: int) -> float:
        tokens = {"input_tokens": self.read, "output_tokens": self.written + thinking}
        return model(self.model).price(tokens)


class Drafter(Realistic):
    """Notes the text model's calls. Screening's cells are counted with the simulated ones."""

    def __init__(self) -> None:
        super().__init__(thinking=0)
        self.noted: list[Call] = []

    def __call__(self, request: ApiRequest) -> Reply:
        if request.is_agent:
            return Reply([say("Done.")])
        reply = super().__call__(request)
        tokens = reply.usage["input_tokens"], reply.usage["output_tokens"]
        self.noted.append(Call(request.model, *tokens))
        return reply


def drafted(folder: Path) -> tuple[Workspace, list[Call], list[Call], dict]:
    """A workspace of the default sizes, the calls that wrote its two sets, and its plan."""
    rng = random.Random(0)
    description, body = (filler(rng, n) for n in (DESCRIPTION_CHARACTERS, BODY_CHARACTERS))
    (folder / "draw").mkdir()
    (folder / "draw/SKILL.md").write_text(f"---\ndescription: {description}\n---\n\n{body}\n")
    root = folder / "ws"
    drafter = Drafter()
    with serve(drafter) as url:
        env = environment(folder / "home", url)
        wordopt(folder, env, "init", root, "--plugin", folder / "draw")
        pairs = FieldWorld.tuning_tasks // 2
        wordopt(root, env, "draft", "--pairs", pairs, "--reserve-pairs", 0, "--usd", 50)
        tuning, drafter.noted = drafter.noted, []
        wordopt(root, env, "draft", "--pairs", 0, "--reserve-pairs", HELD_OUT // 2, "--usd", 50)
        wordopt(root, env, "lock")
        plan = wordopt(root, env, "tune", "--plan", "--usd", LIMIT)
    return open_locked(root), tuning, drafter.noted, plan


@dataclass(frozen=True)
class CellPrices:
    fires_at_once: float
    runs_on: float
    cold: float
    """What a cell costs on top if nothing is cached."""


def cell_prices(workspace: Workspace, alias: str) -> CellPrices:
    cached: set[str] = set()
    positives = (task for task in workspace.tuning_tasks if task.positive)
    negative = next(task for task in workspace.tuning_tasks if not task.positive)
    prices = []
    for task in (next(positives), next(positives), negative):
        job = Settled.of(workspace, task, {}).ending(
            cell_job(workspace, workspace.baseline, task, alias)
        )
        steps = acting_steps(workspace, task) if task.positive else [WORK] * (REPLIES - 1)
        values = {"id": task.id, "fact": task.fact}
        _, requests = converse(BINARY, job, scripted(steps, len(job.turns), job.stores, values))
        assert len(requests) == (1 if task.positive else REPLIES), "a cell took another course"
        prices.append(sum(model(alias).price(usage(each, cached)) for each in requests))
    cold, warm, runs_on = prices
    return CellPrices(warm, runs_on, cold - warm)


def first_call(alias: str, written: int, work: Callable[[Ask], object]) -> Call:
    prompts: list[Prompt] = []

    def ask(prompt: Prompt) -> str:
        prompts.append(prompt)
        raise Fault("broken", "only the prompt is wanted")

    with contextlib.suppress(Fault):
        work(ask)
    prompt = prompts[0]
    shape = json.dumps(prompt.shape.model_json_schema()) if prompt.shape else ""
    return Call(alias, len(prompt.system + prompt.user + shape) // CHARACTERS_A_TOKEN, written)


def proposal(workspace: Workspace) -> Call:
    tasks = workspace.tuning_tasks
    trace = [filler(random.Random(0), TRACE_CHARACTERS)]
    miss = Cell("", "", "", "haiku", 1, "positive", "L2", False, "", Verdict("fail"), 0, 0)
    failures = [failed(miss, task, None) | {"trace": trace} for task in tasks[:FAILURES_SHOWN]]
    baseline = Candidate(0, None, workspace.baseline, "baseline", "")
    brief = Brief(baseline, [baseline], failures, list(map(passed, tasks[-8:])), [], rewrite=True)
    config = workspace.config
    subject = Subject.of(workspace.plugin, ())
    return first_call(
        config.proposer_model,
        PROPOSAL_TOKENS,
        lambda ask: Reflector(ask, config.goal, subject)(brief),
    )


def critique(workspace: Workspace) -> list[Call]:
    """It reads both orders."""
    tasks = [task.text for task in workspace.tuning_tasks]
    old = workspace.baseline
    new = {name: f"{text} More." for name, text in old.items()}
    goal = workspace.config.goal
    call = first_call(
        "opus", CRITIQUE_TOKENS, lambda ask: criticise(ask, workspace.plugin, goal, tasks, old, new)
    )
    return [call, call]


class Metered(FieldWorld):
    """Counts its cells by phase, model, and whether a positive fired."""

    def __init__(self, name: str, seed: int, models: int) -> None:
        twin = FieldWorld(name, seed, models)
        screening, _ = screened(twin)
        super().__init__(name, seed, models)
        self._screening = twin.spent
        weak = round(weak_kinds.HELD_OUT_SHARE * HELD_OUT) if screening.weak else 0
        self._first_ordinary = self.tuning_tasks + weak
        self.cells: Counter[tuple[str, int, bool]] = Counter()
        self.proposals = 0

    def cell(self, wording: Wording, task: int, model: int = 0) -> int:
        phase = "search and full grid"
        if self.spent < self._screening:
            phase = "screening"
        elif task >= self.tuning_tasks:
            phase = "weak kinds" if task < self._first_ordinary else "ordinary tasks"
        score = super().cell(wording, task, model)
        self.cells[phase, model, bool(score) and self.kind[task] < KINDS] += 1
        return score

    def propose(self, parent: Wording, failures: Sequence[int]) -> Wording:
        self.proposals += 1
        return super().propose(parent, failures)


@dataclass(frozen=True)
class PriceList:
    cells: list[CellPrices]
    tuning_tasks: list[Call]
    held_out_tasks: list[Call]
    proposal: Call
    critique: list[Call]

    def bill(self, world: Metered, thinking: int, *, tuned: bool, confirmed: bool) -> Counter[str]:
        def total(calls: list[Call]) -> float:
            return sum(call.usd(thinking) for call in calls)

        bill: Counter[str] = Counter()
        bill["drafting"] = total(self.tuning_tasks) + tuned * total(self.held_out_tasks)
        for (phase, number, fired), count in world.cells.items():
            prices = self.cells[number]
            bill[phase] += count * (prices.fires_at_once if fired else prices.runs_on)
        # Each of the cells that run at once has a path of its own, which each verb caches anew.
        bill["screening"] += DEFAULT_JOBS * self.cells[-1].cold
        bill["search and full grid"] += tuned * DEFAULT_JOBS * sum(p.cold for p in self.cells)
        bill["proposer"] = world.proposals * self.proposal.usd(thinking)
        bill["critic"] = confirmed * total(self.critique)
        return bill


def report(name: str, prices: PriceList, shares: list[float], seeds: int) -> Iterator[str]:
    nights = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        world = Metered(name, seed, len(shares))
        nights.append((world, field_night(world, AMPLE, shares=shares)))
    yield (
        f"{name}: {fmean(night.cells for _, night in nights):.0f} cells, "
        f"{fmean(night.confirmed for _, night in nights):.0%} confirmed, "
        f"{fmean(night.good_already for _, night in nights):.0%} good already"
    )
    for thinking in THINKING_TOKENS:
        bills = [
            prices.bill(world, thinking, tuned=not night.good_already, confirmed=night.confirmed)
            for world, night in nights
        ]
        phases = dict.fromkeys(phase for bill in bills for phase in bill)
        parts = ", ".join(f"{phase} {fmean(b[phase] for b in bills):.2f}" for phase in phases)
        totals = [bill.total() for bill in bills]
        tune = [bill.total() - bill["drafting"] - bill["screening"] for bill in bills]
        yield (
            f"  {thinking:,} tokens of thinking: ${fmean(totals):.2f} "
            f"(nine in ten under ${quantiles(totals, n=10)[-1]:.2f}); {parts}; "
            f"`tune` alone ${fmean(tune):.2f}, and ${max(tune):.2f} at most"
        )


def main(folder: Path, seeds: int) -> None:
    os.environ["WORDOPT_SANDBOXES"] = str(folder / "sandboxes")
    workspace, tuning, held_out, plan = drafted(folder)
    aliases = workspace.config.models
    cells = [cell_prices(workspace, alias) for alias in aliases]
    prices = PriceList(cells, tuning, held_out, proposal(workspace), critique(workspace))
    shares = shares_of(map(model, aliases))
    for alias, share, each in zip(aliases, shares, cells, strict=True):
        print(
            f"{model(alias).id}: {share:.0%} of the tasks; ${each.fires_at_once:.4f} to fire at "
            f"once, ${each.runs_on:.4f} for {REPLIES} replies, ${each.cold:.4f} more when cold"
        )
    print(f"Drafting takes {len(tuning)} + {len(held_out)} calls.")
    print(f"The proposer reads {prices.proposal.read:,} tokens.")
    print(
        f"`tune --plan --usd {LIMIT}`: ${plan['likely_usd']:.2f}, with {plan['stored_cells']} "
        f"stored cells and {plan['weak_tasks']} held-out tasks of weak kinds."
    )
    for name in ("typical", "already good"):
        print("\n".join(report(name, prices, shares, seeds)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=200)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().seeds)
