"""Rows from other tools' files, which are known by their shape. `queries` reads the labels."""

import re
from collections.abc import Iterator

from optimizer.errors import BadInput
from optimizer.files.as_typed import json_as_typed, yaml_as_typed
from optimizer.files.text import decode, read_bytes
from optimizer.files.workbook import is_workbook
from optimizer.workspace.importing.eval_cases import case_rows
from optimizer.workspace.importing.labels import ImportRow, ImportSource, Section
from optimizer.workspace.importing.markdown import markdown_rows
from optimizer.workspace.importing.promptfoo import csv_tests, is_promptfoo, promptfoo_rows
from optimizer.workspace.importing.records import record_row, record_rows
from optimizer.workspace.importing.tables import delimited_rows, workbook_rows

_FENCE_OR_COMMENT = re.compile(r"(?m)^[ \t]*(```|~~~|//|#).*")
"""No line of JSON starts so, since its strings hold no line break."""


def read_rows(source: ImportSource) -> list[ImportRow]:
    """The rows of a file, or of a folder of cases."""
    path = source.path
    if path.is_dir():
        return list(case_rows(source))
    data = read_bytes(path)
    if is_workbook(data):
        return list(workbook_rows(data, source))
    text = decode(data, str(path))
    suffix = path.suffix.lower()
    bare = _FENCE_OR_COMMENT.sub("", text)
    is_json = re.fullmatch(r"(?s)(\[\s*)?\{.*[}\]]", bare.strip())
    if suffix in (".json", ".jsonl") or (is_json and suffix not in (".yaml", ".yml")):
        text = bare
    numbered = enumerate(text.split("\n"), 1)
    lines = {f"{path}:{number}": line for number, line in numbered if line.strip()}
    are_objects = all(re.fullmatch(r"\s*\{.*\}\s*", line) for line in lines.values())
    if are_objects and (len(lines) > 1 or suffix == ".jsonl"):
        return list(_json_lines(lines, source))
    if suffix in (".yaml", ".yml"):
        parsed = yaml_as_typed(text, str(path))
    elif suffix == ".json" or re.match(r"\s*(\{|\[\s*[{\]])", text):
        parsed = json_as_typed(text, str(path))
    elif "__expected" in text.partition("\n")[0].lower():
        parsed = csv_tests(text, path)
    else:
        return _text_rows(text, source)
    reader = promptfoo_rows if is_promptfoo(parsed) else record_rows
    return list(reader(parsed, source))


def _json_lines(lines: dict[str, str], source: ImportSource) -> Iterator[ImportRow]:
    items = {where: json_as_typed(line, where) for where, line in lines.items()}
    if is_promptfoo(list(items.values())):
        yield from promptfoo_rows(list(items.values()), source)
        return
    for where, item in items.items():
        yield from record_row(where, item, Section(), source)


def _text_rows(text: str, source: ImportSource) -> list[ImportRow]:
    if source.path.suffix.lower() in (".md", ".markdown"):
        return markdown_rows(text, source) or delimited_rows(text, source) or []
    rows = delimited_rows(text, source)
    if rows is not None:
        return rows
    if rows := markdown_rows(text, source):
        return rows
    raise BadInput(
        f"{source.path}:1: has no header row with labels; "
        "name one column `query` and another `should_trigger`"
    )
