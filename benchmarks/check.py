"""How long `lock` and `check` take on hundreds and thousands of tasks, through the real binary.

The plugin has seven skills and a hook. Half of the tasks have their own three-file project.

With --growth, it compares 20 skills and 320 tasks with ten times both, by the processor time of
wordopt's own process: for `check`, and then for a grid that is stopped after six cells.

    python benchmarks/check.py [TASKS ... | --growth]
"""

import contextlib
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rig import BINARY, always_right, environment, make_workspace, seconds, wordopt

import wordopt as library
from optimizer.claude.job import Job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.claude.loopback.server import serve
from optimizer.errors import LimitReached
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


def fill(root: Path, count: int, skills: Sequence[str] = SKILLS) -> None:
    chance = random.Random(0)
    texts = {
        "frozen/checker.yaml": dump_yaml({"act": {"skill": list(skills)}}),
        "plugin/hooks/hooks.json": HOOK,
    }
    for skill in skills[1:]:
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
            expect_skill=chance.choice(skills) if positive else None,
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


def own_seconds(skills: int) -> tuple[float, float]:
    """Of `check` and of the grid. Start-up is left out, since it would flatter the ratio."""
    with tempfile.TemporaryDirectory() as folder, serve(always_right) as url:
        env = environment(Path(folder, "home"), url)
        os.environ.clear()
        os.environ.update(env)
        root = make_workspace(Path(folder, "workspace"), 0)
        fill(root, 16 * skills, ["draw", *(f"s{skills}-{number}" for number in range(1, skills))])
        library.lock(root)
        began = time.process_time()
        library.check(root)
        checked = time.process_time()
        with contextlib.suppress(LimitReached):
            library.grid(root, cells=6)
        return checked - began, time.process_time() - checked


def growth() -> None:
    own_seconds(2)  # Imports what is loaded on first use.
    for name, small, large in zip(
        ("check", "grid"), own_seconds(20), own_seconds(200), strict=True
    ):
        print(f"{name}: {small:.1f} CPU s, then {large:.1f}: {large / small:.1f} times")


if __name__ == "__main__" and sys.argv[1:] == ["--growth"]:
    growth()
elif __name__ == "__main__":
    runs = [timed(lambda: converse(BINARY, Job(("Hello.",), "haiku"), silent)) for _ in range(3)]
    bare_wall, bare_cpu = map(statistics.median, zip(*runs, strict=True))
    print(f"A bare run of the binary: {bare_wall:.2f} s ({bare_cpu:.2f} CPU s)")
    for count in map(int, sys.argv[1:] or (320, 3200)):
        measure(count, bare_cpu)
