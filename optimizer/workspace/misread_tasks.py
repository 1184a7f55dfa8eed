"""Tasks that are valid YAML or CSV, and yet are not what their author typed.

They are warned of, and read as they always were, so that a lock and its cells stay valid.
"""

from collections.abc import Iterator

from optimizer.files.as_typed import Altered, yaml_as_typed
from optimizer.files.csv_rows import HOW_TO_QUOTE, joins_rows
from optimizer.files.schema import as_list, parse_yaml
from optimizer.files.text import decode
from optimizer.workspace.task_folders import table_of
from optimizer.workspace.task_rows import read_table
from optimizer.workspace.workspace import Workspace

_TEXTS = ("task", "turns", "fact")


def misread_tasks(workspace: Workspace) -> list[str]:
    """A warning for each, with none of its text."""
    warnings: list[str] = []
    places = workspace.file_of.values()
    for name in dict.fromkeys(table_of(where) or where for where in places):
        data = workspace.snapshot.files[name].data
        warnings += _in_file(data, name) if name in places else _in_table(data, name)
    return warnings


def _in_file(data: bytes, name: str) -> Iterator[str]:
    text = decode(data, name)
    typed = yaml_as_typed(text, name)
    read = parse_yaml(text, name)
    for key in _TEXTS:
        for meant, got in zip(as_list(typed.get(key)), as_list(read.get(key)), strict=False):
            if isinstance(meant, Altered):
                yield f"{name}: its {key} is cut short: {meant.why}"
            elif isinstance(got, int | float) and str(got) != meant:
                yield f"{name}: YAML reads its {key} as a number, and changes it; put it in quotes"


def _in_table(data: bytes, name: str) -> Iterator[str]:
    def is_polarity(cell: str) -> bool:
        return cell.lower() in ("positive", "negative")

    sheet = read_table(data, name)
    column = sheet.columns.index("polarity")
    for row in sheet.rows:
        if joins_rows(row.cells, sheet.dialect.delimiter, column, is_polarity):
            yield (
                f"{name}:{row.line}: a stray quote seems to join several rows into one task; "
                f"{HOW_TO_QUOTE}"
            )
