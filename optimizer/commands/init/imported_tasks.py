"""Imported queries as the files of `scenarios/` and `reserve/`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optimizer.files.schema import dump_yaml
from optimizer.files.text import one_line
from optimizer.files.tree import File
from optimizer.workspace.callees import Callees, calling
from optimizer.workspace.importing.queries import Query
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import TABLE, table_bytes

MAX_TASK_FILES = 40


def task_files(
    tuning_tasks: Sequence[Query], held_out: Sequence[Query], callees: Callees
) -> dict[str, File]:
    """A few tasks get a file each, and more get a table for each set."""
    as_tables = len(tuning_tasks) + len(held_out) > MAX_TASK_FILES
    files = {}
    for folder, queries in (("scenarios", tuning_tasks), ("reserve", held_out)):
        documents = {
            f"{folder[0]}{number:03}": _task(query, callees)
            for number, query in enumerate(queries, 1)
        }
        if as_tables:
            tasks = [Task(id=name, **fields) for name, fields in documents.items()]
            files[f"{folder}/{TABLE}"] = File(table_bytes(tasks))
            continue
        for name, fields in documents.items():
            files[f"{folder}/{name}.yaml"] = File(dump_yaml(fields).encode())
    return files


def _task(query: Query, callees: Callees) -> dict[str, Any]:
    document: dict[str, Any] = {
        "version": 1,
        "polarity": "positive" if query.positive else "negative",
        "task": query.text,
    }
    if query.level:
        document["level"] = query.level
    document |= callees.expecting(query.expects)
    if query.forbids:
        document["act"] = calling(map(callees.find, query.forbids)).as_document()
    if query.group:
        document["group"] = query.group
    # `where` is "PATH, row N", "PATH:LINE" or a case's folder.
    path = Path(query.where.partition(", row")[0])
    source = path.name.partition(":")[0]
    document["labelled"] = f"imported from {one_line(source, 60)}"
    return document
