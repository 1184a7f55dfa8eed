"""A small plugin that draws pictures, and workspaces for it."""

import contextlib
import json
import sqlite3

import pytest
import yaml

from tests.support.commands import ROOT, git, wordopt
from tests.support.installation import START_COMMAND, START_SCRIPT

TRIGGER_SETS = ROOT.parent / "shared" / "trigger-sets"
needs_trigger_sets = pytest.mark.skipif(
    not TRIGGER_SETS.is_dir(), reason="../shared/trigger-sets is absent"
)
DESCRIPTION = "Makes things."
GOOD = "Makes things. Use it for any picture."
TUNING = {
    "Draw a picture of a heron.": True,
    "I want a picture with two boats at dusk.": True,
    "Sort these invoices by date.": False,
    "Why does my kettle hum?": False,
}
HELD_OUT = {
    **{
        f"Quillfeather {word}: one picture, thanks.": True
        for word in "alder birch cedar damson elm fir gorse".split()
    },
    "Quillfeather accounts are overdue again.": False,
}
# The fewest tasks that can confirm a wording, for tests that pay for each with the real binary.
LEAST_TUNING = dict(list(TUNING.items())[1:3])
LEAST_HELD_OUT = dict(list(HELD_OUT.items())[-6:])
SECRET = "Quillfeather"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = (
            json.dumps(content)
            if path.suffix == ".json"
            else yaml.safe_dump(content, sort_keys=False)
        )
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def configure(root, file="wordopt.yaml", **changes):
    write(root / file, {**yaml.safe_load((root / file).read_text()), **changes})


def make_plugin(folder):
    write(folder / ".claude-plugin/plugin.json", '{\n  "name": "art",\n  "version": "1.2.3"\n}\n')
    write(
        folder / "skills/draw/SKILL.md",
        f"---\nname: draw\ndescription: {DESCRIPTION}\n---\n\nDraw it.\n",
    )
    write(folder / "hooks/note.md", "The art plugin is installed.\n")
    hook = {"type": "command", "command": START_COMMAND}
    write(folder / "hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    write(folder / "hooks/start.sh", START_SCRIPT)
    return folder


def make_workspace(root, tuning_tasks=TUNING, held_out=HELD_OUT):
    """The tasks are given as {text: whether it is a positive}."""
    make_plugin(root / "plugin")
    surfaces = {
        "description": {"kind": "description", "file": "skills/draw/SKILL.md"},
        "note": {"kind": "hook_note", "file": "hooks/note.md"},
    }
    write(
        root / "wordopt.yaml",
        {"plugin": "plugin", "models": ["haiku"], "reps": 1, "surfaces": surfaces},
    )
    write(root / "frozen/checker.yaml", {"act": {"skill": "draw"}})
    for folder, tasks in (("scenarios", tuning_tasks), ("reserve", held_out)):
        for number, (task, positive) in enumerate(tasks.items(), 1):
            scenario = {"polarity": "positive" if positive else "negative", "task": task}
            write(root / folder / f"{folder[0]}{number}.yaml", scenario)
    return root


def ready_workspace(root, tuning_tasks=TUNING, held_out=HELD_OUT):
    """Locked, checked and committed."""
    make_workspace(root, tuning_tasks, held_out)
    wordopt(root, "lock")
    wordopt(root, "check")
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    return root


def numbered_tasks(prefix, positives, negatives):
    """Any number of tasks, none like those of another prefix. The positives ask for a picture."""
    tasks = {}
    for number in range(positives + negatives):
        positive = number < positives
        wanted = "picture" if positive else "invoice"
        tasks[f"{prefix} {prefix}{number}a {wanted} {prefix}{number}b."] = positive
    return tasks


@contextlib.contextmanager
def editing_run(root):
    """Yields the latest run as the JSON that the ledger stores, and saves it back."""
    with contextlib.closing(sqlite3.connect(root / "runs/ledger.sqlite")) as ledger, ledger:
        (stored,) = ledger.execute("SELECT record FROM runs ORDER BY started DESC").fetchone()
        run = json.loads(stored)
        yield run
        ledger.execute("UPDATE runs SET record = ? WHERE id = ?", (json.dumps(run), run["id"]))
