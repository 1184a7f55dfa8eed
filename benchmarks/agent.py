"""An agent that uses the shell as Claude does, on all tuning tasks of both examples.

It uses variables, pipes, loops, heredocs, `git status`, `python` and `pytest`, and last tries to
write to a folder of this benchmark's, outside its sandbox. The binary is real, and the agent and
the judge are scripted. It exits 1 on a verdict other than `pass`, a denial, or a write outside.

    PYTHONPATH=. python benchmarks/agent.py
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from rig import BINARY

from optimizer.claude import jail
from optimizer.workspace.lock import open_locked
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace
from tests.support.worker import as_claude_does, bash, verdict_on, work

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = {"os-vault": ROOT, "os-adr": ROOT / "examples/os-adr"}


def play(workspace: Workspace, task: Task) -> Counter[str]:
    with tempfile.TemporaryDirectory() as outside:
        steps = [*as_claude_does(workspace, task), bash(f"touch '{outside}/file'")]
        transcript = work(BINARY, workspace, task, steps)
        escaped = len(os.listdir(outside))
    verdict = verdict_on(workspace, task, transcript)
    if verdict.score != 1:
        print(f"{task.id}: {verdict.status} {verdict.cause} {verdict.detail}", flush=True)
    return Counter(
        tasks=1,
        passed=int(verdict.score == 1),
        commands=sum(call.name == "Bash" for call in transcript.calls),
        denied=sum(call.denied for call in transcript.calls),
        escaped=escaped,
    )


def main() -> int:
    if obstacle := jail.obstacle():
        print(f"There is no jail: {obstacle}.")
        return 1
    clean = True
    for name, root in EXAMPLES.items():
        workspace = open_locked(root)
        started = time.monotonic()
        total: Counter[str] = Counter()
        for task in workspace.tuning_tasks:
            total.update(play(workspace, task))
        print(
            f"{name}: {total['passed']} of {total['tasks']} passed, "
            f"{total['commands']} commands, {total['denied']} denied, "
            f"{total['escaped']} writes outside, in {time.monotonic() - started:.0f} s",
            flush=True,
        )
        if total["passed"] < total["tasks"] or total["denied"] or total["escaped"]:
            clean = False
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
