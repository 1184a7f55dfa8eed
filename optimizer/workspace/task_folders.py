"""The tasks of `scenarios/` or `reserve/`, whether each is a file or a row of a table."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.schema import validate
from optimizer.files.sheet import has_header
from optimizer.files.text import decode
from optimizer.files.tree import Tree
from optimizer.workspace.task import MAX_TASKS, Task
from optimizer.workspace.task_fields import task_fields
from optimizer.workspace.task_rows import (
    REQUIRED,
    read_table,
    refuse_joined_rows,
    task_from,
    task_rows,
)

_YAML = (".yaml", ".yml")
_TABLE = (".csv", ".tsv")
_SHEETS = (*_TABLE, ".xlsx", ".ods", ".numbers")


def read_tasks(files: Tree, folder: str, *, to_run: bool = True) -> dict[str, Task]:
    """By where each stands: `FILE`, or `FILE:LINE` for a row.

    Text that is not as it was typed is refused `to_run`, and kept to tell of an earlier run.
    """
    sealed = folder == "reserve"
    names = list(_named(files, folder, _YAML))
    rows = dict(_rows(files, folder, to_run))
    count = len(names) + len(rows)
    if count > MAX_TASKS:
        raise BadInput(
            f"{folder}/: holds {count:,} tasks, and the limit is {MAX_TASKS:,}; remove some"
        )
    tasks = {}
    for name in names:
        data = files[name].data
        fields = {"id": PurePosixPath(name).stem, **task_fields(data, name, refuses=to_run)}
        tasks[name] = validate(Task, fields, name, decode(data, name), sealed=sealed)
    for where, values in rows.items():
        tasks[where] = task_from(values, where, sealed=sealed)
    return tasks


def unread_tables(files: Tree) -> list[str]:
    """A warning for each file that is named like a table of tasks, and is not read as one."""
    names = [*_named(files, "scenarios", _SHEETS), *_named(files, "reserve", _SHEETS)]
    return [
        f"{name} is not read as tasks; save it as CSV, with the columns id, polarity and task"
        for name in names
        if "task" in PurePosixPath(name).stem.lower()
        and not (name.lower().endswith(_TABLE) and has_header(files[name].data, REQUIRED))
    ]


def table_of(where: str) -> str | None:
    """The file of a row, or None if the task is a file of its own."""
    return None if where.lower().endswith(_YAML) else where.rpartition(":")[0]


def _rows(files: Tree, folder: str, to_run: bool) -> Iterator[tuple[str, dict[str, str]]]:
    for name in _named(files, folder, _TABLE):
        if has_header(files[name].data, REQUIRED):
            sheet = read_table(files[name].data, name)
            if to_run:
                refuse_joined_rows(sheet, name)
            for row in task_rows(sheet):
                yield f"{name}:{row.line}", sheet.values(row)


def _named(files: Tree, folder: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    for name in files:
        ours = name.startswith(f"{folder}/") and not name.startswith(f"{folder}/fixtures/")
        if ours and name.lower().endswith(suffixes):
            yield name
