"""How long `lock` and `check` take on hundreds and thousands of tasks, through the real binary.

The plugin has seven skills and a hook. Half of the tasks have their own three-file project.

    python benchmarks/check.py [TASKS ...]
"""

import os
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from rig import BINARY, environment, make_workspace, seconds, wordopt

from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.files.schema import dump_yaml
from optimizer.files.tree import File, write_tree
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks

SKILLS = ("draw", "paint", "crop", "frame", "print", "scan", "trace")
TUNING_SHARE = 120 / 320
# Word frequencies follow Zipf's law, so that tasks share common words as real ones do.
WORDS = [f"word{rank}" for rank in range(1, 3001)]
WEIGHTS = [1 / rank for rank in range(1, 3001)]
HOOK = '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Hi."}]}]}}'


def fill(root: Path, count: int) -> None:
    chance = random.Random(0)
    texts = {
        "frozen/checker.yaml": dump_yaml({"act": {"skill": list(SKILLS)}}),
        "plugin/hooks/hooks.json": HOOK,
    }
    for skill in SKILLS[1:]:
        texts[f"plugin/skills/{skill}/SKILL.md"] = f"---\ndescription: Can {skill}.\n---\n\nGo.\n"
    sets: dict[str, list[Task]] = {"scenarios": [], "reserve": []}
    for number in range(count):
        name = f"t{number}"
        in_tuning = number < TUNING_SHARE * count
        positive = number % 2 == 0
        has_project = number % 4 < 2
        task = Task(
            id=name,
            polarity="positive" if positive else "negative",
            task=" ".join(chance.choices(WORDS, WEIGHTS, k=chance.randint(8, 60))),
            expect_skill=chance.choice(SKILLS) if positive else None,
            fixture=name if has_project else None,
        )
        sets["scenarios" if in_tuning else "reserve"].append(task)
        if has_project:
            project = f"{'frozen' if in_tuning else 'reserve'}/fixtures/{name}"
            for file in ("README.md", f"src/{name}.py", f"data/{name}.csv"):
                texts[f"{project}/{file}"] = f"{file} of {name}\n" * 20
    write_tree(root, {name: File(text.encode()) for name, text in texts.items()})
    for folder, tasks in sets.items():
        add_tasks(root, folder, tasks)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time in all processes."""
    before = sum(os.times()[:4])
    wall = seconds(work)
    return wall, sum(os.times()[:4]) - before


def measure(count: int, bare_cpu: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = make_workspace(Path(folder, "workspace"), 0)
        env = environment(Path(folder, "home"))
        fill(root, count)
        lock_wall, lock_cpu = timed(lambda: wordopt(root, env, "lock"))
        gates = []
        wall, cpu = timed(lambda: gates.extend(wordopt(root, env, "check")["gates"]))
    summary = next(gate["summary"] for gate in gates if gate["gate"] == "conformance")
    print(
        f"{count:,} tasks: lock {lock_wall:.1f} s ({lock_cpu:.1f} CPU s); "
        f"check {wall:.1f} s ({cpu:.1f} CPU s, or {cpu / bare_cpu:.0f} bare runs); {summary}"
    )


if __name__ == "__main__":
    runs = [timed(lambda: converse(BINARY, Job(("Hello.",), "haiku"), silent)) for _ in range(3)]
    bare_wall, bare_cpu = map(statistics.median, zip(*runs, strict=True))
    print(f"A bare run of the binary: {bare_wall:.2f} s ({bare_cpu:.2f} CPU s)")
    for count in map(int, sys.argv[1:] or (320, 3200)):
        measure(count, bare_cpu)
