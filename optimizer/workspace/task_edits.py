"""Add, change, remove and move tasks on disk, whether each is a row or a file of its own.

Each file is replaced atomically. Rows are found by id in the file as it is now, so one `Workspace`
serves several edits, though it shows none of them. The caller locks afterwards.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from optimizer.files.csv_rows import MAX_TABLE_BYTES, CsvRow
from optimizer.files.schema import dump_yaml, validate
from optimizer.files.sheet import Sheet
from optimizer.files.text import read_bytes, refuse_large, write_atomically
from optimizer.files.tree import write_tree
from optimizer.workspace.task import Task
from optimizer.workspace.task_fields import task_fields
from optimizer.workspace.task_folders import table_of
from optimizer.workspace.task_rows import (
    USUAL_COLUMNS,
    cells_of,
    read_table,
    task_from,
    task_rows,
)
from optimizer.workspace.workspace import Workspace

TABLE = "tasks.csv"


def table_bytes(tasks: Iterable[Task]) -> bytes:
    sheet = Sheet(list(USUAL_COLUMNS))
    for task in tasks:
        sheet.append(cells_of(task))
    return sheet.as_bytes()


def add_tasks(root: Path, folder: str, tasks: Iterable[Task]) -> None:
    """Appends to `folder`/tasks.csv, which keeps its rows, columns and dialect."""
    _append(root, folder, [cells_of(task) for task in tasks])


def change_tasks(workspace: Workspace, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """`changes` has the new fields by id. None clears a field."""
    contents: dict[str, str | bytes] = {}
    for name, sheet, rows in _tables(workspace, changes):
        for task, row in rows.items():
            where = f"{name}:{row.line}"
            sealed = name.startswith("reserve/")
            old = task_from(sheet.values(row), where, sealed=sealed)
            fields = _updated(old.model_dump(by_alias=True, exclude_defaults=True), changes[task])
            new = validate(Task, fields, where, sealed=sealed)
            before = cells_of(old)
            after = cells_of(new)
            sheet.put(row, {key: text for key, text in after.items() if text != before[key]})
        contents[name] = sheet.as_bytes()
    for task, name in _own_files(workspace, changes).items():
        fields = _updated(task_fields(read_bytes(workspace.root / name), name), changes[task])
        validate(Task, {"id": task, **fields}, name, sealed=name.startswith("reserve/"))
        contents[name] = dump_yaml(fields)
    for name, content in contents.items():
        write_atomically(workspace.root / name, content)


def remove_tasks(workspace: Workspace, ids: Iterable[str]) -> None:
    """Their fixtures stay."""
    ids = list(ids)
    for name, sheet, rows in _tables(workspace, ids):
        lines = {row.line for row in rows.values()}
        sheet.rows = [row for row in sheet.rows if row.line not in lines]
        write_atomically(workspace.root / name, sheet.as_bytes())
    for name in _own_files(workspace, ids).values():
        (workspace.root / name).unlink(missing_ok=True)


def move_to_tuning(workspace: Workspace) -> None:
    """All held-out tasks keep their ids, and take their fixtures along. See `move_held_out`."""
    root = workspace.root
    moving = [task.id for task in workspace.held_out]
    fixtures = _copy_fixtures(workspace)

    def with_fixture(task: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        fixture = workspace.tasks[task].fixture
        return {**fields, "fixture": fixtures[fixture]} if fixture in fixtures else dict(fields)

    cells = [
        with_fixture(task, sheet.values(row))
        for _, sheet, rows in _tables(workspace, moving)
        for task, row in rows.items()
    ]
    _append(root, "scenarios", cells)
    for task, name in _own_files(workspace, moving).items():
        fields = task_fields(read_bytes(root / name), name)
        wanted = with_fixture(task, fields)
        stem = _free_name(root / "scenarios", task)
        if stem != Path(name).stem:
            wanted["id"] = task
        # A file that needs no change keeps its comments.
        content = read_bytes(root / name) if wanted == fields else dump_yaml(wanted)
        write_atomically(root / "scenarios" / f"{stem}.yaml", content)
    remove_tasks(workspace, moving)
    for fixture in fixtures:
        shutil.rmtree(root / "reserve/fixtures" / fixture, ignore_errors=True)
        (root / "reserve/fixtures" / f"{fixture}.yaml").unlink(missing_ok=True)


def _copy_fixtures(workspace: Workspace) -> dict[str, str]:
    """Copies the held-out tasks' fixtures to frozen/, and gives the name that each has there."""
    home = workspace.root / "frozen/fixtures"
    names: dict[str, str] = {}
    for fixture in dict.fromkeys(task.fixture for task in workspace.held_out if task.fixture):
        files = workspace.fixture_files.get(f"reserve/fixtures/{fixture}", {})
        spec = workspace.snapshot.files.get(f"reserve/fixtures/{fixture}.yaml")
        if files or spec:
            names[fixture] = _free_name(home, fixture)
            write_tree(home / names[fixture], files)
        if spec:
            write_atomically(home / f"{names[fixture]}.yaml", spec.data)
    return names


def _free_name(folder: Path, wanted: str) -> str:
    name = wanted
    numbers = count(2)
    while (folder / name).exists() or (folder / f"{name}.yaml").exists():
        name = f"{wanted}-{next(numbers)}"
    return name


def _append(root: Path, folder: str, rows: list[dict[str, str]]) -> None:
    if not rows:
        return
    name = f"{folder}/{TABLE}"
    sheet = _read(root, name) if (root / name).exists() else Sheet(list(USUAL_COLUMNS))
    for cells in rows:
        sheet.append(cells)
    data = sheet.as_bytes()
    refuse_large(name, len(data), MAX_TABLE_BYTES)
    write_atomically(root / name, data)


def _read(root: Path, name: str) -> Sheet:
    return read_table(read_bytes(root / name, MAX_TABLE_BYTES), name)


def _tables(
    workspace: Workspace, ids: Iterable[str]
) -> Iterator[tuple[str, Sheet, dict[str, CsvRow]]]:
    """Each table that holds some of the tasks, and their rows by id."""
    wanted = defaultdict(set)
    for task in ids:
        if name := table_of(workspace.file_of[task]):
            wanted[name].add(task)
    for name, tasks in wanted.items():
        sheet = _read(workspace.root, name)
        rows = {sheet.values(row).get("id", "").strip(): row for row in task_rows(sheet)}
        yield name, sheet, {task: row for task, row in rows.items() if task in tasks}


def _own_files(workspace: Workspace, ids: Iterable[str]) -> dict[str, str]:
    places = {task: workspace.file_of[task] for task in ids}
    return {task: where for task, where in places.items() if table_of(where) is None}


def _updated(fields: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**fields, **changes}.items() if value is not None}
