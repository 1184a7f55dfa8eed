"""Make all held-out tasks tuning tasks, so that being killed never leaves only some moved.

The move is made in a copy, and a journal then lists what differs. Until the journal is written
nothing has changed. After that, the next command finishes the move.
"""

import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

from optimizer.files.text import write_atomically
from optimizer.files.tree import write_tree
from optimizer.workspace.task_edits import move_to_tuning
from optimizer.workspace.workspace import Workspace

JOURNAL = "runs/moving.json"
_COPY = "runs/sealed/moving"


def move_held_out(workspace: Workspace) -> None:
    before = workspace.snapshot.files
    copy = workspace.root / _COPY
    shutil.rmtree(copy, ignore_errors=True)
    write_tree(copy, before)
    copied = Workspace(replace(workspace.snapshot, root=copy))
    move_to_tuning(copied)

    after = {path.relative_to(copy).as_posix(): path for path in copy.rglob("*") if path.is_file()}
    written = [
        name
        for name, path in after.items()
        if name not in before or path.read_bytes() != before[name].data
    ]
    journal = {"written": written, "removed": sorted(before.keys() - after.keys())}
    write_atomically(workspace.root / JOURNAL, json.dumps(journal))
    finish_move(workspace.root)


def recover(root: Path) -> None:
    """Finish a move that was killed."""
    if (root / JOURNAL).exists():
        finish_move(root)


def finish_move(root: Path) -> None:
    """Every step can be repeated."""
    journal = json.loads((root / JOURNAL).read_text("utf-8"))
    for name in journal["written"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            (root / _COPY / name).replace(root / name)
    for name in journal["removed"]:
        (root / name).unlink(missing_ok=True)
    for folder in sorted((root / "reserve/fixtures").glob("**/"), reverse=True):
        with contextlib.suppress(OSError):  # It still holds something.
            folder.rmdir()
    (root / JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(root / _COPY, ignore_errors=True)
