"""How long `reach` takes beside a bare run of the binary, and `usage` beside reading the files.

python benchmarks/reach.py
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from rig import BINARY, always_right, command, environment, seconds, wordopt

from optimizer.claude.loopback.server import serve
from optimizer.files.tree import File, write_tree

PLUGIN = Path(__file__).resolve().parent.parent / "plugins" / "os-vault"
RULES, TASKS, BYTES = 20, 200, 10**9


def project(root: Path) -> Path:
    """Every task reads its own files, and half of the rules have a nested CLAUDE.md nearby."""
    texts = {
        f".claude/rules/r{n}.md": f"---\npaths: ['area{n}/**']\n---\nRule {n}."
        for n in range(RULES)
    }
    texts |= {f"area{n}/deep/CLAUDE.md": f"Deep in area {n}." for n in range(0, RULES, 2)}
    tasks = [
        {
            "task": f"Task {n}.",
            "paths": [f"area{n % RULES}/{'deep/' * (n % 3 == 0)}file{n}.py", f"other/file{n}.txt"],
            "expect": [{"path": f".claude/rules/r{n % RULES}.md"}],
            "absent": [{"path": f".claude/rules/r{(n + 1) % RULES}.md"}],
        }
        for n in range(TASKS)
    ]
    texts["evals.json"] = json.dumps({"version": 1, "scenarios": tasks})
    write_tree(root, {name: File(text.encode()) for name, text in texts.items()})
    return root


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serve(always_right) as url:
        scratch, env = Path(folder), environment(Path(folder, "home"), url)
        (scratch / "work").mkdir()
        call = [BINARY, "-p", "Hello.", "--plugin-dir", PLUGIN]
        one = seconds(
            lambda: subprocess.run(
                call, env=env, cwd=scratch / "work", input=b"", capture_output=True, check=True
            )
        )
        taken = seconds(lambda: wordopt(scratch, env, "reach", "--strict", "--plugin", PLUGIN))
        print(f"reach, one plugin: {taken:.1f} s, {taken / one:.1f}× one bare run")
        root = project(scratch / "project")
        taken = seconds(lambda: wordopt(root, env, "reach", "--strict", root / "evals.json"))
        print(
            f"reach, {TASKS} tasks: {taken:.1f} s, {taken / one / TASKS:.2f}× a bare run for each"
        )

        # One real transcript, repeated; its short rows many times over, since those are the slow
        # ones to parse.
        lines = (
            next((scratch / "home").rglob("projects/*/*.jsonl"))
            .read_bytes()
            .splitlines(keepends=True)
        )
        data = b"".join(lines + [line for line in lines if len(line) < 2000] * 100)
        write_tree(
            scratch / "saved", {f"p/{n}.jsonl": File(data) for n in range(BYTES // len(data) + 1)}
        )
        reading = seconds(
            lambda: [len(path.read_bytes().splitlines()) for path in scratch.glob("saved/p/*")]
        )
        usage = subprocess.Popen(
            command(scratch, "usage", "--transcripts", scratch / "saved"),
            env=env,
            stdout=subprocess.DEVNULL,
        )
        ended = []
        taken = seconds(lambda: ended.extend(os.wait4(usage.pid, 0)))
        assert ended[1] == 0
        print(
            f"usage, 1 GB: {taken:.1f} s, {taken / reading:.1f}× just reading; "
            f"{ended[2].ru_maxrss / 1000:.0f} MB"
        )
