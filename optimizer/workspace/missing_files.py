"""Tasks that speak of files which their project lacks. Claude may look, find none, and give up."""

from collections.abc import Sequence

from optimizer.files.tree import Tree
from optimizer.workspace.mentioned_files import mentions
from optimizer.workspace.task import EMPTY_FIXTURE, Task
from optimizer.workspace.workspace import Workspace

_MAX_NAMED = 3


def lacks_files(workspace: Workspace, task: Task) -> bool:
    if task.fixture == EMPTY_FIXTURE:
        return False
    spoken_of = mentions(task.text)
    files = workspace.fixtures[task.id].files
    # Claude can also read the stores and the plugin, which may itself be a project.
    readable = [files, workspace.plugin.files, *workspace.stores.values()]
    if any(not _is_among(path, readable) for path in spoken_of.paths):
        return True
    return not files and (spoken_of.refers or spoken_of.git)


def names_outside_paths(task: Task) -> bool:
    return task.fixture != EMPTY_FIXTURE and bool(mentions(task.text).outside)


def missing_file_warnings(workspace: Workspace) -> list[str]:
    # A person who chose a task's fixture has decided which of its files matter.
    tasks = [
        task
        for task in workspace.tasks.values()
        if task.fixture is None or workspace.fixtures[task.id].drafted
    ]
    warnings = []
    if lacking := [task for task in tasks if lacks_files(workspace, task)]:
        warnings.append(
            f"the project lacks files that are spoken of in {_counts(workspace, lacking)}, so "
            "Claude may look, find nothing and give up; `wordopt draft` writes a project for each "
            "task that has none, and docs/tasks.md has other ways"
        )
    if outside := [task for task in tasks if names_outside_paths(task)]:
        warnings.append(
            f"a path outside the project is named in {_counts(workspace, outside)}, and Claude "
            f"cannot read it; make it relative, or set `fixture: {EMPTY_FIXTURE}` if it need not"
        )
    return warnings


def _is_among(path: str, trees: Sequence[Tree]) -> bool:
    """People leave out a file's folders, and Claude finds it all the same."""
    wanted = f"/{path.strip('/')}/".casefold()
    return any(wanted in f"/{name}/".casefold() for tree in trees for name in tree)


def _counts(workspace: Workspace, tasks: Sequence[Task]) -> str:
    """Names a few tuning tasks, and no held-out one."""
    tuning_tasks = [task.id for task in tasks if not workspace.is_sealed(task)]
    held_out = len(tasks) - len(tuning_tasks)
    parts = []
    if tuning_tasks:
        named = ", ".join(tuning_tasks[:_MAX_NAMED])
        more = ", …" if len(tuning_tasks) > _MAX_NAMED else ""
        parts.append(f"{len(tuning_tasks)} of the tuning tasks ({named}{more})")
    if held_out:
        parts.append(f"{held_out} of the held-out tasks")
    return " and ".join(parts)
