"""A task as a row of a table, and back."""

import difflib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import yaml_as_typed
from optimizer.files.csv_rows import HOW_TO_QUOTE, CsvRow, joins_rows
from optimizer.files.schema import parse_yaml, validate
from optimizer.files.sheet import Sheet, read_sheet
from optimizer.workspace.task import Task
from optimizer.workspace.task_fields import NOT_TEXT

REQUIRED = frozenset({"id", "polarity", "task"})
"""A file without these columns is no table of tasks."""
FORBID = "forbid_skill"
"""Short for a negative's `act: {skill: NAME}`."""
USUAL_COLUMNS = (
    "id",
    "polarity",
    "task",
    "kind",
    "group",
    "level",
    "expect_skill",
    FORBID,
    "fixture",
    "fact",
    "labelled",
    "version",
)
_COLUMNS = (*Task.model_fields, FORBID)
_VERBATIM = ("task", "fact")
_NESTED = ("turns", "commands", "keywords", "act", "quality", "done", "steps")
_MISSPELT = 0.8


def read_table(data: bytes, name: str) -> Sheet:
    """A column of the user's own is left alone, unless it looks like one of ours misspelt."""
    sheet = read_sheet(data, name, REQUIRED)
    where = f"{name}:{len(sheet.title) + 1}"
    for number, column in enumerate(sheet.columns, 1):
        if column in _COLUMNS:
            if sheet.columns.count(column) > 1:
                raise BadInput(f"{where}: has two columns named {column}; keep one")
        elif close := difflib.get_close_matches(column, _COLUMNS, n=1, cutoff=_MISSPELT):
            raise BadInput(
                f'{where}: column {number} is nearly "{close[0]}"; '
                "spell it so, or give it a name less like it"
            )
    return sheet


def refuse_joined_rows(sheet: Sheet, name: str) -> None:
    def is_polarity(cell: str) -> bool:
        return cell.lower() in ("positive", "negative")

    delimiter = sheet.dialect.delimiter
    for row in sheet.rows:
        if not joins_rows(row.cells, delimiter, sheet.columns.index("polarity"), is_polarity):
            continue
        lines = delimiter.join(row.cells).split("\n")
        # wordopt writes every column and a version. If such a row's first line lacks columns,
        # that line was never a row: the task itself quotes a table.
        if "version" in sheet.values(row) and lines[0].count(delimiter) < len(sheet.header) - 1:
            continue
        raise BadInput(
            f"{name}:{row.line}: a quote joins this row and those down to line "
            f"{row.line + len(lines) - 1}; {HOW_TO_QUOTE}. If it is one task, make it a YAML file"
        )


def task_rows(sheet: Sheet) -> Iterator[CsvRow]:
    """All but the empty rows, and the header that joined tables repeat."""
    for row in sheet.rows:
        values = sheet.values(row)
        repeats_header = values.get("polarity", "").strip().lower() == "polarity"
        if not repeats_header and not values.keys().isdisjoint(_COLUMNS):
            yield row


def task_from(values: Mapping[str, str], where: str, *, sealed: bool) -> Task:
    fields: dict[str, Any] = {}
    for column, text in values.items():
        if column in _VERBATIM:
            fields[column] = text
        elif column in (*_NESTED, "expect_call") and text.lstrip().startswith(("[", "{")):
            fields[column] = _nested(text, column, where)
        elif column in _COLUMNS:
            fields[column] = text.strip()
    forbidden = fields.pop(FORBID, None)
    if forbidden and "act" in fields:
        raise BadInput(f"{where}: has both {FORBID} and act; keep one")
    if forbidden:
        fields["act"] = {"skill": forbidden}
    task = validate(Task, fields, where, sealed=sealed)
    if forbidden and task.positive:
        raise BadInput(
            f"{where}: {FORBID} is for a `negative` task; use expect_skill for a `positive` one"
        )
    return task


def _nested(text: str, column: str, where: str) -> Any:
    try:
        return (parse_yaml if column in NOT_TEXT else yaml_as_typed)(text, where)
    except BadInput:
        raise BadInput(
            f"{where}: {column} is not valid YAML or JSON; check its brackets and quotes"
        ) from None


def cells_of(task: Task) -> dict[str, str]:
    """A text for every column, which is empty where there is nothing to say."""
    fields = task.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    fields |= {"level": task.level, "version": task.version}
    act = fields.get("act", {})
    if not task.positive and list(act) == ["skill"] and len(act["skill"]) == 1:
        fields[FORBID] = fields.pop("act")["skill"][0]
    fields["expect_call"] = ", ".join(task.expect_call)
    cells = dict.fromkeys(_COLUMNS, "")
    for column, value in fields.items():
        cells[column] = json.dumps(value, ensure_ascii=False) if column in _NESTED else str(value)
    return cells
