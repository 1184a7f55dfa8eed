"""What a verdict costs, beside a full run in a new folder.

Requests from the real binary are priced by Anthropic's documented cache rules: a prefix that ends
at an earlier request's breakpoint is read at 0.1×, the rest up to the last breakpoint is written at
1.25×, and output costs 5×. Tokens are taken as 4 bytes. Both sides start cold and keep their cache
throughout. The agents are scripted: they work for 1 to 20 replies, each length once on a negative,
and once on a positive after acting in the first reply. How long real tasks take is not measured.

    python benchmarks/cost.py [math-olympiad] [bpmn] [os-vault]
"""

import hashlib
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from rig import BINARY, environment, wordopt

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge
from optimizer.checks.passable.agent_steps import acting_steps
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.claude.price import Model
from optimizer.claude.transcript import blocks
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Step
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent
TRIGGER_SETS = ROOT.parent / "shared" / "trigger-sets"
UNITS = {
    "cache_read_input_tokens": 0.1,
    "cache_creation_input_tokens": 1.25,
    "input_tokens": 1.0,
    "output_tokens": 5.0,
}
OUTPUT_TOKENS = 150
CANDIDATES = 4
MOST_REPLIES = 20


def price(request: ApiRequest, cache: set[str]) -> float:
    """In units of one uncached input token."""
    return Model("", "", "", UNITS).price(usage(request, cache))


def usage(request: ApiRequest, cache: set[str]) -> dict[str, float]:
    """As the provider would count it. The request's breakpoints are added to the `cache`."""
    body = request.body
    # Claude Code's billing line is for the API itself. It varies with the task, and is not counted
    # as prompt.
    system = [
        block
        for block in body["system"]
        if not block["text"].startswith("x-anthropic-billing-header")
    ]
    parts = [
        *body["tools"],
        *system,
        *(block for message in request.messages for block in blocks(message)),
    ]
    prefix, size, read, written, fresh = hashlib.sha256(request.model.encode()), 0, 0, 0, set()
    for part in parts:
        data = json.dumps(
            {key: value for key, value in part.items() if key != "cache_control"}
        ).encode()
        prefix.update(data)
        size += len(data)
        read = size if prefix.hexdigest() in cache else read
        if "cache_control" in part:
            written = size
            fresh.add(prefix.hexdigest())
    cache |= fresh
    return {
        "cache_read_input_tokens": read / 4,
        "cache_creation_input_tokens": max(0, written - read) / 4,
        "input_tokens": (size - max(read, written)) / 4,
        "output_tokens": OUTPUT_TOKENS,
    }


@dataclass(frozen=True)
class Priced:
    positive: bool
    units: float
    status: str


def cells(workspace: Workspace) -> Iterator[tuple[Wording, Task, int]]:
    """For each length of work, a positive and a negative. No task meets a wording twice."""
    positives = itertools.cycle(task for task in workspace.tuning_tasks if task.positive)
    negatives = itertools.cycle(task for task in workspace.tuning_tasks if not task.positive)
    for replies in range(1, MOST_REPLIES + 1):
        candidate = (replies - 1) * CANDIDATES // MOST_REPLIES
        wording = {name: f"{text} Edit {candidate}." for name, text in workspace.baseline.items()}
        yield wording, next(positives), replies
        yield wording, next(negatives), replies


def cost(workspace: Workspace, scratch: Path, *, ours: bool) -> list[Priced]:
    """With an agent that first acts on a positive, and works for the given replies on any task."""
    judge = Judge("never offers", lambda _: '{"answer": false, "right": false}')
    checker = Checker(workspace, judge)
    cache: set[str] = set()
    priced = []
    for number, (wording, task, replies) in enumerate(cells(workspace)):
        os.environ["WORDOPT_SANDBOXES"] = str(scratch / ("fixed" if ours else f"new{number}"))
        job = cell_job(workspace, wording, task, "sonnet")
        if ours:
            job = checker.settled(task).ending(job)
        # The last reply calls no tool.
        steps = [Step(tool="Bash", input={"command": "ls"})] * (replies - 1)
        if task.positive:
            steps = [*acting_steps(workspace, task), *steps]
        values = {"id": task.id, "fact": task.fact}
        agent = scripted(steps, len(job.turns), job.stores, values)
        transcript, requests = converse(BINARY, job, agent)
        units = sum(price(request, cache) for request in requests)
        status = checker.grade(transcript, task, wording).status
        priced.append(Priced(task.positive, units, status))
    return priced


def compare(name: str, workspace: Workspace, scratch: Path) -> None:
    ours = cost(workspace, scratch, ours=True)
    full = cost(workspace, scratch, ours=False)
    statuses = [cell.status for cell in ours]
    assert statuses == [cell.status for cell in full], "a verdict changed"
    assert "error" not in statuses, "a cell gave no verdict"
    for label, sides in (("all", (True, False)), ("positives", (True,)), ("negatives", (False,))):
        verdict = fmean(cell.units for cell in ours if cell.positive in sides)
        run = fmean(cell.units for cell in full if cell.positive in sides)
        figures = f"{verdict:,.0f} against {run:,.0f} token-units: {verdict / run:.2f}×"
        print(f"{name}, {label}: {figures}", flush=True)


def main(names: Sequence[str], scratch: Path) -> None:
    for name in names:
        if name == "os-vault":
            compare(name, open_locked(ROOT), scratch)
            continue
        skill = TRIGGER_SETS / name
        if not skill.is_dir():
            print(f"Skipping {name}: {skill} is absent.")
            continue
        arguments = "init", scratch / name, "--plugin", skill, "--import", *skill.glob("*.json")
        wordopt(scratch, environment(scratch / "home"), *arguments)
        compare(name, open_locked(scratch / name), scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ("math-olympiad", "bpmn", "os-vault"), Path(folder))
