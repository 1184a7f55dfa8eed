"""How long the free survey of a generated marketplace takes, and whether it finds what was planted.

python benchmarks/survey.py
"""

import os
import tempfile
import time
from pathlib import Path

from marketplace import generate
from rig import add_packages, environment, processor_seconds, wordopt

SKILLS = 200
COLLISIONS = 3
CHARACTERS = 400


def survey(scratch: Path, per_plugin: int, ignored: int) -> None:
    made = generate(
        scratch / "shop",
        SKILLS,
        per_plugin=per_plugin,
        collisions=COLLISIONS,
        characters=CHARACTERS,
    )
    add_packages(made.root / "plugins/kit-01", ignored)
    began = time.perf_counter()
    used_before = processor_seconds()
    found = wordopt(
        made.root, environment(scratch / "home"), "survey", "--html", scratch / "s.html"
    )
    taken = time.perf_counter() - began
    used = processor_seconds() - used_before
    closest = {tuple(pair["skills"]) for pair in found["overlaps"][:COLLISIONS]}
    print(
        f"{len(found['skills'])} skills in {len(found['plugins'])} plugins, "
        f"with {ignored:,} ignored files: {taken:.1f} s, "
        f"{used:.1f} s of processor, at a load of {os.getloadavg()[0]:.0f}; "
        f"{len(closest & set(made.collisions))} of {COLLISIONS} planted pairs are the closest"
    )


if __name__ == "__main__":
    for per_plugin, ignored in ((5, 0), (5, 50_000), (1, 0)):
        with tempfile.TemporaryDirectory() as folder:
            survey(Path(folder), per_plugin, ignored)
