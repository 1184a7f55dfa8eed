"""What today's workspace adds to a stored run. A report does without whatever cannot be read."""

from dataclasses import dataclass
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.tree import moved, read_tree
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.config import read_config
from optimizer.workspace.snapshot import MAX_FOLDER_FILES
from optimizer.workspace.task import Task
from optimizer.workspace.task_folders import read_tasks


@dataclass(frozen=True)
class Sources:
    surfaces: dict[str, Surface]
    tuning_tasks: dict[str, Task]
    """By id. The held-out tasks are never read."""


def read_sources(root: Path) -> Sources:
    return Sources(_surfaces(root), _tuning_tasks(root))


def _surfaces(root: Path) -> dict[str, Surface]:
    try:
        return read_config(root).surfaces
    except (BadInput, OSError):
        return {}


def _tuning_tasks(root: Path) -> dict[str, Task]:
    try:
        files = moved(read_tree(root / "scenarios", max_files=MAX_FOLDER_FILES), "scenarios")
        return {task.id: task for task in read_tasks(files, "scenarios", to_run=False).values()}
    except (BadInput, OSError):
        return {}
