"""How long the free survey of a generated marketplace takes, and whether it finds what was planted.

python benchmarks/survey.py
"""

import os
import tempfile
import time
from pathlib import Path

from marketplace import generate
from rig import environment, wordopt

SKILLS = 200
COLLISIONS = 3
CHARACTERS = 400


def processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def survey(scratch: Path, per_plugin: int) -> None:
    made = generate(
        scratch / "shop",
        SKILLS,
        per_plugin=per_plugin,
        collisions=COLLISIONS,
        characters=CHARACTERS,
    )
    began = time.perf_counter()
    used_before = processor_seconds()
    found = wordopt(
        made.root, environment(scratch / "home"), "survey", "--html", scratch / "s.html"
    )
    taken = time.perf_counter() - began
    used = processor_seconds() - used_before
    closest = {tuple(pair["skills"]) for pair in found["overlaps"][:COLLISIONS]}
    print(
        f"{len(found['skills'])} skills in {len(found['plugins'])} plugins: {taken:.1f} s, "
        f"{used:.1f} s of processor, at a load of {os.getloadavg()[0]:.0f}; "
        f"{len(closest & set(made.collisions))} of {COLLISIONS} planted pairs are the closest"
    )


if __name__ == "__main__":
    for per_plugin in (5, 1):
        with tempfile.TemporaryDirectory() as folder:
            survey(Path(folder), per_plugin)
