"""What the benchmarks share: a workspace of any size, and the command in a scrubbed environment."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from optimizer.claude.binary import find_binary
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.init.create import create
from optimizer.files.schema import dump_yaml
from optimizer.files.tree import File, write_tree

BINARY = find_binary(prefer_bundled=True)


def make_workspace(root: Path, tasks: int, **config: Any) -> Path:
    surfaces = {"description": {"kind": "description", "file": "skills/draw/SKILL.md"}}
    texts = {
        "wordopt.yaml": dump_yaml(
            {"plugin": "plugin", "models": ["sonnet"], "surfaces": surfaces, **config}
        ),
        "frozen/checker.yaml": "act: {skill: draw}\n",
        "plugin/.claude-plugin/plugin.json": '{"name": "art"}',
        "plugin/skills/draw/SKILL.md": (
            "---\nname: draw\ndescription: Draws pictures.\n---\n\nDraw it.\n"
        ),
    }
    for number in range(tasks):
        polarity, task = ("negative", "Sort list") if number % 2 else ("positive", "Draw picture")
        texts[f"scenarios/s{number}.yaml"] = dump_yaml(
            {"polarity": polarity, "task": f"{task} {number}."}
        )
    create(root, {name: File(text.encode()) for name, text in texts.items()}, own_repository=True)
    return root


def add_packages(plugin: Path, files: int) -> None:
    """A `node_modules` that git ignores, with ten files in each package."""
    names = (f"node_modules/p{number // 10}/{number}.js" for number in range(files))
    write_tree(plugin, dict.fromkeys(names, File(b"module.exports = 1;\n")))
    (plugin / ".gitignore").write_text("node_modules/\n")


def always_right(request: ApiRequest) -> Reply:
    draws = "picture" in request.turns[0] and not request.calls
    return Reply([use("Skill", skill="art:draw") if draws else say("Done.")])


def environment(home: Path, url: str | None = None) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    paying = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url} if url else {}
    own = {
        "HOME": str(home),
        "WORDOPT_CLAUDE": str(BINARY),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
        **own,
        **paying,
    }


def command(root: Path, *arguments: object) -> list[str]:
    return [sys.executable, "-m", "optimizer", "-C", str(root), *map(str, arguments)]


def wordopt(root: Path, env: dict[str, str], *arguments: object) -> Any:
    done = subprocess.run(
        command(root, *arguments, "--json"), env=env, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def processor_seconds() -> float:
    """Of the child processes that have ended."""
    times = os.times()
    return times.children_user + times.children_system


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
