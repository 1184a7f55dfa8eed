"""How long the free survey of a generated marketplace takes, and whether it finds what was planted.

python benchmarks/survey.py
"""

import tempfile
import time
from pathlib import Path

from marketplace import generate
from rig import environment, wordopt

SKILLS = 200
COLLISIONS = 3
CHARACTERS = 400

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        env = environment(scratch / "home")
        for skills, per_plugin in ((SKILLS, 5), (SKILLS, 1)):
            made = generate(
                scratch / f"{skills}-{per_plugin}",
                skills,
                per_plugin=per_plugin,
                collisions=COLLISIONS,
                characters=CHARACTERS,
            )
            began = time.perf_counter()
            found = wordopt(made.root, env, "survey", "--html", scratch / "survey.html")
            taken = time.perf_counter() - began
            closest = {tuple(pair["skills"]) for pair in found["overlaps"][:COLLISIONS]}
            fitting = ", ".join(
                f"{each['whole']} for {each['model']}" for each in found["listings"]
            )
            print(
                f"{len(found['skills'])} skills in {len(found['plugins'])} plugins: {taken:.1f} s; "
                f"{len(closest & set(made.collisions))} of {COLLISIONS} planted pairs come first; "
                f"descriptions that fit: {fitting}"
            )
